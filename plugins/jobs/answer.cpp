#include "answer.hpp"

#include <ranges>

#include "advice.hpp"
#include "causes.hpp"
#include "errors_seen.hpp"
#include "judged.hpp"
#include "old_dumps.hpp"
#include "signals.hpp"

namespace probehost::jobs {
namespace {

constexpr std::size_t most_culprits = 4096;
constexpr std::size_t most_with_evidence = 64;
constexpr std::size_t most_causes = 12;
constexpr std::size_t most_warnings = 20;
constexpr std::size_t most_earlier_attempts = 3;
constexpr std::size_t longest_quote = 240;

class Writing {
 public:
  Writing(const Job& job, const Request& request, const Catalogues& catalogues, const Judged& last)
      : m_job(job),
        m_request(request),
        m_catalogues(catalogues),
        m_last(last),
        m_error(last.error) {}

  Answer write(const Machine& machine) {
    m_answer.log = join(m_request.paths | std::views::take(3), " ") +
                   (m_request.paths.size() > 3 ? " ..." : "");
    note_survived();
    quote_error();
    weigh_causes();
    for (const auto& blamed : m_last.blame.culprits | std::views::take(most_culprits))
      add_culprit(blamed);
    if (!m_evidence.error.empty())
      suspect_exclusive_mode(m_answer, *m_evidence.error.front(), m_last.job, machine);
    choose_probes(m_answer, only_ended(), m_catalogues, machine);
    advise(machine);
    return std::move(m_answer);
  }

 private:
  [[nodiscard]] std::string place_of(const Quote& quote) const {
    return cat(m_job.logs[quote.file].name, ", line ", quote.line);
  }

  /// A job may go on without its GPU, so an error of the environment still counts if it is all
  /// there is.
  void note_survived() {
    const Sighting* gravest = nullptr;
    for (const Sighting* sighting : all_sightings(m_last.job)) {
      if (!sighting->survived || sighting->second_hand || weight_of(*sighting) < Weight::ending)
        continue;
      if (gravest == nullptr || weight_of(*sighting) > weight_of(*gravest)) gravest = sighting;
    }
    if (gravest == nullptr) return;
    const Known& entry = gravest->entry();
    const bool nothing_else = m_last.blame.culprits.empty() &&
                              (m_error == nullptr || weight_of(*m_error) == Weight::vague);
    if (nothing_else && entry.log_role == LogRole::error && entry.scope != Scope::application) {
      m_error = gravest;
      m_answer.warnings.emplace_back("The job went on after this error.");
    } else if (may_be_another_programs(*gravest)) {
      m_answer.warnings.push_back(
          cat("The fault at ", place_of(gravest->at), " may be another program's: ", entry.title));
    } else if (!is_unknown(entry)) {
      m_answer.warnings.push_back(
          cat("The job went on after an error at ", place_of(gravest->at), ": ", entry.title));
    }
  }

  void quote(const Quote& at) {
    m_answer.log = m_job.logs[at.file].name;
    m_answer.line_number = at.line;
    m_answer.line = at.text;
  }

  /// Of a rank that died, the launcher's line says more than any victim's.
  void quote_exit(const Blamed& culprit) {
    const Signal* signal = find_signal(-culprit.exit->status.value_or(0));
    const Known* entry = signal != nullptr ? m_catalogues.find(std::string(signal->code)) : nullptr;
    // That line may also say why, as Slurm's "Out Of Memory" does.
    for (const auto& said : m_last.job.others.sightings) {
      if (!said.at.is_before(culprit.exit->at) && !culprit.exit->at.is_before(said.at) &&
          said.entry().log_role <= LogRole::wrapper &&
          !said.entry().code.starts_with("errors.signal-") && !said.second_hand)
        entry = &said.entry();
    }
    if (entry != nullptr) m_evidence.from_blame = {entry->code};
    m_evidence.error = {entry != nullptr ? entry : m_catalogues.find(culprit.causes.front())};
    std::erase(m_evidence.error, nullptr);
    quote(culprit.exit->at);
  }

  void quote_error() {
    const Blamed* first = m_last.blame.culprits.empty() ? nullptr : &m_last.blame.culprits.front();
    m_evidence.from_blame = first != nullptr ? first->causes : m_last.blame.causes;
    if (first != nullptr && first->exit != nullptr && first->error == nullptr) {
      quote_exit(*first);
    } else if (m_error != nullptr) {
      m_evidence.error = m_error->entries;
      quote(m_error->at);
      if (const LogRecord& log = m_job.logs[m_error->at.file];
          first == nullptr && !m_error->survived && may_precede_buffered_output(*m_error, log) &&
          log.progress >= m_error->at.progress + lasting_progress) {
        m_answer.warnings.emplace_back(
            "Steps follow this error in the log. They may be output that was buffered until the "
            "program ended. If the job exited with 0, it has caught the error.");
      }
      // An error that names its cause says more than the waiting that followed it.
      if (weight_of(*m_error) >= Weight::known && m_error->entry().log_role == LogRole::error &&
          (first == nullptr || m_error->second_hand)) {
        if (first == nullptr || first->culprit.what != What::died) m_evidence.from_blame.clear();
      }
    } else if (!m_evidence.from_blame.empty() &&
               m_last.dumps.kind != Waiting::Kind::dumps_missing) {
      m_evidence.error = {m_catalogues.find(m_evidence.from_blame.front())};
    }
    if (m_evidence.error.empty()) return tell_without_error();
    const Known& entry = *m_evidence.error.front();
    m_answer.title = entry.title;
    if (!is_unknown(entry)) m_answer.code = entry.code;
  }

  void tell_without_error() {
    const Waiting& dumps = m_last.dumps;
    std::string& title = m_answer.title;
    if (const Exit* exit = failing_exit(m_last.job)) {
      quote(exit->at);
      title = "The cause is unknown: a process failed, but its error is not in these logs.";
      m_answer.advice.emplace_back(
          "Give triage the whole log, and the ranks' own logs if they have any. The process that "
          "a launcher reports first may be a victim.");
    } else if (!dumps.waiting.empty() && !dumps.absent.empty()) {
      std::vector<int> absent;
      for (const auto& [number, awaited] : dumps.absent) absent.push_back(number);
      title = cat("The dumps show ", ranks_text({dumps.waiting.begin(), dumps.waiting.end()}),
                  " waiting in ", dumps.absent.begin()->second, ". There is no dump of ",
                  ranks_text(absent), ".");
    } else if (m_job.is_empty) {
      title = m_job.is_late ? "Nothing was read within the time limit."
                            : "Nothing was read: the logs are empty.";
    } else if (m_job.is_late) {
      title = "What was read within the time limit shows no error.";
    } else if (const auto& wrapped = m_last.job.facts.wrapped_exit) {
      quote(wrapped->at);
      title = "The cause is unknown: the job failed, but its output shows no error that ended it.";
    } else if (m_job.logs.size() == 1) {
      title = "The dumps show no fault.";
    } else {
      title = m_answer.warnings.empty() ? "The logs show no error."
                                        : "The logs show no error that ended the job.";
    }
  }

  void weigh_causes() {
    std::vector<const Sighting*> others = all_sightings(m_last.job);
    std::erase_if(others, [&](const Sighting* one) { return one->survived || one == m_error; });
    if (m_error != nullptr && !m_evidence.error.empty() &&
        m_evidence.error.front() != &m_error->entry())
      others.push_back(m_error);
    std::ranges::stable_sort(others, std::greater{},
                             [](const Sighting* one) { return weight_of(*one); });
    for (const Sighting* other : others) {
      const Known* entry = &other->entry();
      if (has(m_evidence.other_errors, entry) || has(m_evidence.error, entry)) continue;
      m_evidence.other_errors.push_back(entry);
      if (weight_of(*other) >= Weight::node_wrapper && m_evidence.other_causes.size() < most_causes)
        m_evidence.other_causes.push_back(entry);
    }
    // The blame says who held the others up, and a real error may say why.
    if (!m_evidence.from_blame.empty() && m_error != nullptr &&
        has(m_evidence.error, &m_error->entry()) && weight_of(*m_error) >= Weight::node_wrapper)
      m_evidence.other_causes.insert(m_evidence.other_causes.begin(), &m_error->entry());
    m_evidence.fills_the_gpu = shows_a_filled_gpu(m_answer.line);
    m_evidence.clues = m_job.clues;
    m_evidence.settings = m_request.settings;
    auto& causes = m_answer.likely_causes = likely_causes(m_evidence, m_catalogues);
    m_answer.findings = possible_findings(m_evidence, causes, m_catalogues);
    causes.resize(std::min(causes.size(), most_causes));
    if (!causes.empty()) m_answer.scope = causes.front()->scope;
  }

  void add_culprit(const Blamed& blamed) {
    const Rank* known = m_last.rank(blamed.culprit.rank);
    PlacedCulprit placed{.culprit = blamed.culprit,
                         .host = m_last.host_of(blamed.culprit),
                         .gpu = known != nullptr ? known->gpu : -1};
    Strings& evidence = placed.culprit.evidence;
    evidence.insert(evidence.begin(), m_last.sentence(blamed.culprit));
    for (const Quote* line : blamed.quotes) {
      evidence.push_back(cat(place_of(*line), ": ", line->text.substr(0, longest_quote),
                             line->text.size() > longest_quote ? "..." : ""));
    }
    if (m_answer.culprits.size() >= most_with_evidence) evidence.resize(1);
    m_answer.culprits.push_back(std::move(placed));
  }

  void advise(const Machine& machine) {
    const Ranks& job = m_last.job;
    Strings& advice = m_answer.advice;
    if (!m_evidence.error.empty() && m_evidence.from_blame.empty()) {
      const Known& entry = *m_evidence.error.front();
      // Beside causes with fixes of their own, the error's general advice is only for a wrapper.
      if (m_answer.likely_causes.empty() || has(m_answer.likely_causes, &entry) ||
          entry.log_role != LogRole::error)
        advice.push_back(entry.fix);
    }
    if (advice.empty() && !m_answer.likely_causes.empty())
      advice.push_back(m_answer.likely_causes.front()->fix);

    const bool waited =
        m_error != nullptr && m_error->second_hand && weight_of(*m_error) < Weight::known;
    if (m_answer.culprits.empty() && (waited || !m_last.blame.why_nobody.empty())) {
      advice.push_back(trim("The evidence singles out no rank. " + m_last.blame.why_nobody));
      if (waited || m_error == nullptr) extend(advice, settings_for_next_time(job, m_last.dumps));
    }
    if (m_evidence.error.empty() && !job.made_progress && m_job.versions.contains("nccl.version"))
      advice.push_back(advice_for_a_silent_start());
    if (may_be_the_nodes()) extend(advice, test_of_hosts(suspect_hosts(), job.facts, machine));
  }

  [[nodiscard]] bool only_ended() const {
    if (has(Strings{"jobs.rank-exited", "errors.time-limit"}, m_answer.code)) return true;
    return m_evidence.from_blame.empty() && m_error != nullptr && m_error->ends_job;
  }

  [[nodiscard]] bool may_be_the_nodes() const {
    const bool silent = !m_answer.culprits.empty() &&
                        m_answer.culprits.front().culprit.what != What::raised &&
                        m_answer.culprits.front().culprit.what != What::mismatched &&
                        !m_last.blame.culprits.front().causes.empty() &&
                        m_last.blame.culprits.front().causes.front() != "jobs.uneven-work";
    return silent || m_last.job.lost_launcher ||
           std::ranges::any_of(m_answer.likely_causes | std::views::take(3),
                               [](auto* cause) { return cause->scope == Scope::node; });
  }

  [[nodiscard]] std::set<std::string> suspect_hosts() const {
    std::set<std::string> hosts = m_last.job.facts.failed_hosts;
    for (const auto& placed : m_answer.culprits) hosts.insert(placed.host);
    if (m_last.job.lost_launcher) hosts.insert(m_last.job.lost_launcher->host);
    hosts.erase("");
    if (!hosts.empty() || m_error == nullptr) return hosts;
    // Those that logged the error, and the peers that they name.
    if (!m_error->host.empty()) hosts.insert(m_error->host);
    for (const auto& [number, rank] : m_last.job.ranks) {
      if (std::ranges::contains(rank.sightings, &m_error->entry(),
                                [](auto& one) { return &one.entry(); }))
        hosts.insert(rank.host);
    }
    if (!m_answer.culprits.empty()) hosts.clear();
    if (m_error->second_hand && m_answer.culprits.empty())
      hosts.insert(m_last.job.facts.peer_hosts.begin(), m_last.job.facts.peer_hosts.end());
    return hosts;
  }

  const Job& m_job;
  const Request& m_request;
  const Catalogues& m_catalogues;
  const Judged& m_last;
  const Sighting* m_error;
  Evidence m_evidence;
  Answer m_answer;
};

void note_earlier_attempts(Answer& answer, const Job& job, const std::vector<Attempt>& attempts) {
  for (const auto& attempt :
       attempts | std::views::drop(1) | std::views::take(most_earlier_attempts)) {
    const Judged earlier(attempt, job.logs, Waiting{});
    std::string end =
        earlier.error != nullptr ? earlier.error->entry().title : "It shows no error.";
    if (!earlier.blame.culprits.empty())
      end = earlier.sentence(earlier.blame.culprits.front().culprit);
    answer.warnings.push_back(
        cat("Only the last attempt is judged. Earlier, in ", attempt.name, ": ", end));
  }
}

/// The hosts of all attempts that the answer's texts mention.
Strings hosts_mentioned(const Answer& answer, const Job& job) {
  std::string text =
      cat(answer.log, " ", answer.line, " ", join(answer.advice), " ", join(answer.warnings));
  std::set<std::string> mentioned;
  for (const auto& placed : answer.culprits) {
    if (!placed.host.empty()) mentioned.insert(placed.host);
    if (placed.culprit.evidence.size() > 1) text += join(placed.culprit.evidence);
  }
  std::set<std::string> known;
  for (const auto& log : job.logs) {
    for (const auto& part : log.parts) {
      for (const auto& [writer, process] : part.processes) known.insert(writer.host);
      for (const auto* hosts :
           {&part.facts.failed_hosts, &part.facts.peer_hosts, &part.facts.other_hosts})
        known.insert(hosts->begin(), hosts->end());
    }
  }
  for (const auto& host : known) {
    if (!host.empty() && text.contains(host)) mentioned.insert(host);
  }
  mentioned.erase("localhost");
  return {mentioned.begin(), mentioned.end()};
}

}  // namespace

Answer answer_for(const Job& job, const Request& request, const Catalogues& catalogues,
                  const Machine& machine) {
  const std::vector<Attempt> attempts = attempts_of(job.logs);
  const Judged by_logs(attempts.front(), job.logs, {});
  const std::string why_old = why_dumps_are_old(job, by_logs);
  // The dumps of an earlier attempt stay in place when the last one writes none.
  const bool uses_dumps = !job.dumps.dumped.empty() && why_old.empty() &&
                          (attempts.size() == 1 || by_logs.error != nullptr);
  std::optional<Judged> with_dumps;
  if (uses_dumps) with_dumps.emplace(attempts.front(), job.logs, job.dumps);
  Answer answer =
      Writing(job, request, catalogues, with_dumps ? *with_dumps : by_logs).write(machine);
  if (!why_old.empty()) {
    answer.warnings.push_back(cat("The dumps were left out as an older job's: ", why_old,
                                  ". To judge them, name them alone."));
  } else if (uses_dumps && !job.dumps.waiting.empty() && by_logs.job.made_progress &&
             by_logs.error == nullptr) {
    answer.warnings.emplace_back(
        "The logs show no timeout, so check that the dumps are not an older job's.");
  }
  note_earlier_attempts(answer, job, attempts);
  for (const auto& warning : job.warnings | std::views::take(most_warnings))
    answer.warnings.push_back(warning);
  if (job.warnings.size() > most_warnings)
    answer.warnings.push_back(
        cat("There are ", job.warnings.size() - most_warnings, " more warnings about files."));
  answer.hosts = hosts_mentioned(answer, job);
  return answer;
}

}  // namespace probehost::jobs
