#include "errors_seen.hpp"

#include <csignal>

#include "log_reader.hpp"

namespace probehost::jobs {
namespace {

bool is_lasting(const Sighting& sighting) {
  return sighting.entry().scope == Scope::node && weight_of(sighting) >= Weight::node_wrapper;
}

bool is_own(const Sighting& sighting) {
  return weight_of(sighting) >= Weight::unknown && !sighting.second_hand;
}

/// The last value of a file's `progress` at which each kind of line stands.
struct Latest {
  int anything = -1;
  int own_error = -1;
  int timeout = -1;
  int stopped = -1;  // a launcher's report that it has asked a rank to end
  int victims_line = -1;

  void add(const Sighting& sighting) {
    const auto raise = [&](int& latest, bool fits) {
      if (fits) latest = std::max(latest, sighting.at.progress);
    };
    if (sighting.marked) return;
    raise(anything, weight_of(sighting) >= Weight::echo);
    const bool stops = sighting.from_launcher && sighting.entry().code == "errors.signal-term";
    raise(stops ? stopped : own_error, is_own(sighting));
    raise(timeout, sighting.entry().is_a_timeout());
    raise(victims_line, sighting.second_hand);
  }
};

/// Output that was buffered appears late, so progress after an error proves little by itself.
bool was_survived(const Sighting& sighting, const Process& writer, const Latest* writers,
                  const Latest& files, const LogRecord& log) {
  const int at = sighting.at.progress;
  const int files_end = log.progress;
  if (is_lasting(sighting) || sighting.from_launcher) return false;
  if (sighting.marked || weight_of(sighting) == Weight::vague) return files_end > at;
  if (sighting.uncaught) return writers != nullptr && writers->own_error > at;
  if (!sighting.second_hand) {
    // Other ranks may finish the step in which one has crashed.
    const int went_on = at + (sighting.reaches_top ? lasting_progress : 1);
    if (writers != nullptr
            ? std::max(writers->own_error, writers->victims_line) > at
            : files.own_error > at || std::max(files.timeout, files.stopped) >= went_on)
      return true;
  }
  if (writers != nullptr && writer.exit && writer.exit->noticed_first) return false;
  return std::max(files.own_error, files.stopped) >= at + lasting_progress ||
         (files.anything <= at && files_end >= at + lasting_progress &&
          !sighting.entry().is_a_timeout() && !may_precede_buffered_output(sighting, log));
}

/// A program that an exception ends exits with 1. Under a launcher, that may be one rank's fate and
/// the signal another's.
bool died_of_no_exception(const Ranks& job) {
  const auto& exit = job.facts.wrapped_exit;
  return exit && failing_exit(job) == nullptr &&
         has(std::array{SIGKILL, SIGSEGV, SIGBUS, SIGILL, SIGFPE}, -exit->status.value_or(0));
}

}  // namespace

bool may_be_another_programs(const Sighting& sighting) {
  return sighting.entry().code.starts_with("errors.xid-") &&
         sighting.entry().scope == Scope::application;
}

bool may_precede_buffered_output(const Sighting& sighting, const LogRecord& log) {
  // Python's buffer of 8 KiB holds between so many lines.
  constexpr std::size_t fewest = 50;
  constexpr std::size_t most = 400;
  // Steps that appeared before a buffer could have filled were not buffered.
  const bool unbuffered = sighting.at.progress > 0 && sighting.at.line < fewest;
  return sighting.reaches_top && !unbuffered && log.line_count <= sighting.at.line + most;
}

Weight weight_of(const Sighting& sighting) {
  const Known& entry = sighting.entry();
  if (entry.code == unknown_error) return Weight::vague;
  if (entry.log_role == LogRole::echo) return Weight::echo;
  if (entry.code == "errors.signal-abort" || sighting.ends_job) return Weight::ending;
  if (entry.is_a_timeout()) return Weight::second_hand;
  if (entry.log_role == LogRole::error) {
    // A program that warns of its own lack of memory, say, mostly deals with it.
    if (sighting.marked && entry.scope == Scope::application) return Weight::ending;
    if (sighting.marked || sighting.second_hand) return Weight::known;
    const KnownPlugin& plugin = *entry.plugin;
    return plugin.is_vendors && plugin.has_probe && !plugin.is_enabled ? Weight::outside_profile
                                                                       : Weight::real;
  }
  if (sighting.second_hand) return Weight::second_hand;
  if (entry.log_role == LogRole::wrapper && entry.scope == Scope::node) return Weight::node_wrapper;
  return is_unknown(entry) ? Weight::unknown : Weight::known;
}

void mark_survived(Ranks& job, const std::deque<LogRecord>& logs) {
  std::map<std::size_t, Latest> in_files;
  for (const Sighting* sighting : all_sightings(job)) in_files[sighting->at.file].add(*sighting);
  const auto mark = [&](Process& process, bool is_rank) {
    std::map<std::size_t, Latest> own;
    for (const auto& sighting : process.sightings) own[sighting.at.file].add(sighting);
    for (auto& sighting : process.sightings) {
      const std::size_t file = sighting.at.file;
      sighting.survived = was_survived(sighting, process, is_rank ? &own[file] : nullptr,
                                       in_files[file], logs[file]);
    }
  };
  mark(job.others, false);
  for (auto& [number, rank] : job.ranks) mark(rank, true);
  if (died_of_no_exception(job)) {
    for (auto& sighting : job.others.sightings)
      sighting.survived = sighting.survived || sighting.entry().log_role == LogRole::generic;
  }
  std::set<std::size_t> files_with_errors;
  for (const Sighting* one : all_sightings(job)) {
    if (!one->survived && !may_be_another_programs(*one) && weight_of(*one) >= Weight::ending)
      files_with_errors.insert(one->at.file);
  }
  for (auto& sighting : job.others.sightings) {
    const bool job_shows_error =
        files_with_errors.size() > files_with_errors.count(sighting.at.file);
    if (may_be_another_programs(sighting) && job_shows_error) sighting.survived = true;
  }
}

const Sighting* choose_error(const std::vector<const Sighting*>& sightings) {
  const auto key = [](const Sighting* sighting) {
    return sighting->survived ? Weight::none : weight_of(*sighting);
  };
  const auto best = std::ranges::max_element(sightings, {}, key);
  if (best == sightings.end() || key(*best) == Weight::none) return nullptr;
  // A wrapper only passes an error on, and the log may name that error further down.
  const auto with_role = [&](LogRole role) {
    return std::ranges::find_if(sightings, [&](const Sighting* other) {
      return key(other) == key(*best) && other->entry().log_role == role;
    });
  };
  const Known& entry = (*best)->entry();
  if (entry.log_role == LogRole::wrapper && with_role(LogRole::error) != sightings.end())
    return *with_role(LogRole::error);
  // An exception that nobody knows is mostly how a program reports a library's error before it.
  const auto passed_on = std::ranges::find_if(sightings, [&](const Sighting* other) {
    return key(other) == Weight::second_hand && other->entry().log_role == LogRole::wrapper &&
           other->at.is_before((*best)->at);
  });
  if (is_unknown(entry) && passed_on != sightings.end()) return *passed_on;
  const bool says_little =
      is_unknown(entry) || ((*best)->second_hand && entry.log_role == LogRole::generic);
  return says_little && with_role(LogRole::wrapper) != sightings.end()
             ? *with_role(LogRole::wrapper)
             : *best;
}

std::vector<const Sighting*> all_sightings(const Ranks& job) {
  std::vector<const Sighting*> all;
  for (const auto& sighting : job.others.sightings) all.push_back(&sighting);
  for (const auto& [number, rank] : job.ranks) {
    for (const auto& sighting : rank.sightings) all.push_back(&sighting);
  }
  std::ranges::stable_sort(all,
                           [](auto* one, auto* other) { return one->at.is_before(other->at); });
  return all;
}

const Sighting* own_error(const Process& process) {
  const Quote* waited = victims_line(process);
  std::vector<const Sighting*> own;
  for (const auto& sighting : process.sightings) {
    if (!is_own(sighting) || sighting.from_launcher || sighting.marked) continue;
    // What follows a timeout or a lost connection is mostly its consequence. A real error may also
    // stand below the wrapper that passes it on.
    const bool follows = waited != nullptr && waited->is_before(sighting.at);
    const bool timed_out = process.timeout && process.timeout->at.is_before(sighting.at);
    if (is_lasting(sighting) || !follows || (!timed_out && weight_of(sighting) == Weight::real))
      own.push_back(&sighting);
  }
  return choose_error(own);
}

const Exit* failing_exit(const Ranks& job) {
  const Exit* found = nullptr;
  const auto consider = [&](const std::optional<Exit>& exit) {
    if (exit && !exit->forced && exit->status != 0 && (found == nullptr || exit->noticed_first))
      found = &*exit;
  };
  consider(job.facts.nameless_exit);
  consider(job.others.exit);
  for (const auto& [number, rank] : job.ranks) consider(rank.exit);
  return found;
}

const Quote* victims_line(const Process& process) {
  for (const auto& sighting : process.sightings) {
    if (sighting.second_hand && !sighting.survived && !sighting.from_launcher && !sighting.marked)
      return &sighting.at;
  }
  if (process.timeout) return &process.timeout->at;
  return process.counters && process.counters->enqueued > process.counters->completed
             ? &process.counters->at
             : nullptr;
}

}  // namespace probehost::jobs
