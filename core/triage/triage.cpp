#include "triage/triage.hpp"

#include <format>

#include "judge/causes.hpp"

namespace host {
namespace {

constexpr std::size_t most_causes_shown = 3;

void compare_versions(Report& report, const Labels& in_log) {
  for (const auto& probe : report.probes) {
    for (const auto& [fact, logged] : in_log) {
      const auto tested = probe.facts.find(fact);
      if (tested == probe.facts.end() || to_text(tested->second) == logged) continue;
      report.triage->warnings.push_back(std::format(
          "The log's {} is {}, but {} tested {}. Run this in the job's own environment.", fact,
          logged, probe.id, to_text(tested->second)));
    }
  }
}

/// The gravest finding that can give the job's error, or the one to fix if that is only a symptom.
const Finding* cause_found(const Report& report) {
  const Finding* cause = nullptr;
  for (const auto& probe : report.probes) {
    for (const auto& finding : probe.findings) {
      if (contains(report.triage->causes, finding.code) &&
          (cause == nullptr || finding.severity > cause->severity))
        cause = &finding;
    }
  }
  return cause != nullptr ? &root_of(report, *cause) : nullptr;
}

/// The culprit that ran on another host, unless one ran on this.
const Culprit* culprit_elsewhere(const Report& report) {
  const auto short_name = [](const std::string& host) { return host.substr(0, host.find('.')); };
  const auto may_be_here = [&](const Culprit& culprit) {
    return !culprit.host || culprit.host == "localhost" ||
           short_name(*culprit.host) == short_name(report.host.name);
  };
  const auto& culprits = report.triage->culprits;
  return culprits.empty() || std::ranges::any_of(culprits, may_be_here) ? nullptr
                                                                        : &culprits.front();
}

/// Puts the cause that was found first, and those that a probe has ruled out last.
void reorder_causes(Report& report, const Finding* found) {
  auto& causes = report.triage->likely_causes;
  std::ranges::stable_partition(causes, [&](const LikelyCause& cause) {
    return std::ranges::none_of(report.probes, [&](const ProbeResult& probe) {
      return probe.status == Status::pass && !probe.incomplete &&
             cause.code.starts_with(probe.plugin + ".");
    });
  });
  if (found != nullptr) {
    std::erase_if(causes, [&](const LikelyCause& cause) { return cause.code == found->code; });
    causes.insert(causes.begin(), {.code = found->code,
                                   .title = found->summary,
                                   .scope = found->scope.value_or(Scope::environment),
                                   .fix = found->fix});
  }
  if (!causes.empty()) report.triage->scope = causes.front().scope;
}

std::pair<const char*, std::string> outcome_without_run(const Triage& triage,
                                                        const Reading& reading) {
  if (reading.plugins.empty() && triage.scope == Scope::application)
    return {"application", "This is the application's own error, so the node was not tested."};
  if (triage.probes.empty()) return {"not-run", "No probe of this profile tests for it."};
  if (!reading.no_run.empty()) return {"not-run", reading.no_run};
  if (triage.causes.empty() && !triage.code.empty() && triage.scope != Scope::node)
    return {"not-run", "No probe tests for that error."};
  return {"not-run", std::format("To test this node{}, run:\n  probehost --only {}",
                                 triage.code.empty() ? "" : " for it", join(triage.probes, ","))};
}

std::pair<const char*, std::string> outcome_of_run(const Report& report, const Finding* cause) {
  const Triage& triage = *report.triage;
  if (cause != nullptr) {
    // By severity. What is no fault, such as a busy GPU, may not have been so when the job ran.
    constexpr std::array openings{"The likely cause is",
                                  "This node's record confirms it. The cause is",
                                  "Reproduced here. The cause is"};
    return {"reproduced",
            std::format("{} {}: {}", openings.at(static_cast<std::size_t>(cause->severity)),
                        cause->code, cause->summary)};
  }
  if (report.verdict == Verdict::fail) {
    if (culprit_elsewhere(report) != nullptr)
      return {"other-fault", "A fault was found here, but the culprit ran on another host."};
    return {"other-fault",
            triage.code.empty()
                ? "A fault was found all the same."
                : "A fault was found, though not one that is known to give that error."};
  }
  if (report.verdict == Verdict::inconclusive)
    return {"inconclusive", "It could not be tested here."};
  std::string text = triage.causes.empty() && !triage.code.empty()
                         ? "No probe tests for that error."
                         : "Not reproduced here.";
  for (const auto& [status, ending] : {std::pair{Status::pass, "passed"},
                                       {Status::warn, "warned of something else"},
                                       {Status::skip, "did not apply, so that is not ruled out"}}) {
    Strings ids;
    for (const auto& probe : report.probes) {
      if (probe.status == status) ids.push_back(probe.id);
    }
    if (!ids.empty()) text += std::format(" {} {}.", join(ids, ", "), ending);
  }
  if (!triage.likely_causes.empty()) text += " Cause 1 says where to look next.";
  return {"not-reproduced", text};
}

void judge_with_run(Report& report, const Reading& reading) {
  compare_versions(report, reading.versions);
  Triage& triage = *report.triage;
  const Culprit* elsewhere = culprit_elsewhere(report);
  const Finding* cause = elsewhere == nullptr ? cause_found(report) : nullptr;
  std::tie(triage.outcome, triage.conclusion) = outcome_of_run(report, cause);
  if (elsewhere != nullptr) {
    triage.warnings.push_back(std::format("Rank {} ran on {}, but the probes tested {}.",
                                          elsewhere->rank, elsewhere->host.value_or(""),
                                          report.host.name));
  }
  if (elsewhere == nullptr) reorder_causes(report, cause);
  if (cause == nullptr || report.verdict == Verdict::fail) return;
  // The node may be sound, but it is no plain pass for a job that it breaks.
  if (report.verdict == Verdict::pass) report.verdict = Verdict::warn;
  report.summary =
      cause->summary + (report.verdict == Verdict::inconclusive ? " " + report.summary : "");
}

}  // namespace

void conclude_triage(Report& report, const Reading& reading, bool ran) {
  Triage& triage = report.triage.emplace(reading.triage);
  for (const auto& host : reading.hosts) report.subjects["host-" + host] = {{"host", host}};
  if (ran) {
    judge_with_run(report, reading);
  } else {
    std::tie(triage.outcome, triage.conclusion) = outcome_without_run(triage, reading);
    const bool named = !triage.culprits.empty() && !triage.culprits.front().evidence.empty();
    report.summary = named ? triage.culprits.front().evidence.front() : triage.title;
  }
  triage.likely_causes.resize(std::min(triage.likely_causes.size(), most_causes_shown));
}

}  // namespace host
