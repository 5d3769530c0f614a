// What is kept of a log: a little for each process, however long the log is.
#pragma once

#include <set>

#include "catalogues.hpp"
#include "culprit.hpp"
#include "labels.hpp"

namespace probehost::jobs {

/// A line of a log.
struct Quote {
  std::size_t file = 0;
  std::size_t line = 0;
  /// Grows as the file shows the job going on. Between two equal numbers it did not.
  int progress = 0;
  std::string text{};

  [[nodiscard]] bool is_before(const Quote& other) const {
    return std::pair(file, line) < std::pair(other.file, other.line);
  }
};

/// A line that matches a signature.
struct Sighting {
  Quote at;
  /// All that match the line equally well, the longest match first. Never empty.
  std::vector<const Known*> entries;
  bool marked = false;  // as a warning or as information
  bool uncaught = false;
  /// A rank may have logged it only because another had failed.
  bool second_hand = false;
  /// A launcher or a scheduler wrote it, about the end of a process or of the job.
  bool from_launcher = false;
  /// It tells that the job was cancelled, or ran out of time.
  bool ends_job = false;
  std::size_t tracebacks = 0;  // how many ended in this error
  /// The traceback starts in the main program, as that of an exception which ends it does.
  bool reaches_top = false;
  std::size_t folded = 0;  // how many like lines of other ranks it stands for
  std::string frame{};     // the application's own file and line, from the traceback
  std::string host{};
  bool survived = false;

  [[nodiscard]] const Known& entry() const { return *entries.front(); }
};

struct Exit {
  Quote at;
  /// Minus a signal, or an exit status. Empty if the launcher does not say.
  std::optional<int> status{};
  /// The launcher saw this one fail, before it stopped the others.
  bool noticed_first = false;
  /// The launcher or the scheduler ended it.
  bool forced = false;
};

/// A collective that a watchdog gave up on.
struct Timeout {
  Quote at;
  std::int64_t sequence = -1;
  std::string operation{};
  std::string size{};
};

/// How far a process had come in one process group.
struct Counters {
  Quote at;
  std::int64_t enqueued = 0;
  std::int64_t completed = 0;
};

/// What a library or a vendor's reader says of a rank.
struct Accusation {
  Quote at;
  Culprit culprit;
};

struct Process {
  std::vector<Sighting> sightings{};  // one for each code
  std::optional<Exit> exit{};
  std::optional<Timeout> timeout{};
  /// The name of the group whose work failed. It is empty for the default group.
  std::optional<std::string> failed_group{};
  std::optional<Counters> counters{};  // of the default group
  std::optional<Accusation> accusation{};
  bool waits = false;  // another says so
  bool in_summary = false;
  /// It is only named in a list of the job's ranks, so its own output may be missing.
  bool is_listed = false;
  std::string frame{};
  bool in_traceback = false;
  bool traceback_reaches_top = false;
  /// A traceback that ends before this line is one that Python has only printed.
  std::size_t ignored_until = 0;
  /// Its place in the largest NCCL communicator that it has logged.
  int nccl_rank = -1;
  int nccl_size = 0;
  int gpu = -1;
  /// It has destroyed that communicator in good order, and has made no other since.
  bool closed_nccl = false;
};

/// What a log says of the job as a whole.
struct JobFacts {
  int world_size = 0;
  bool cancelled = false;
  bool under_slurm = false;
  bool in_pods = false;
  /// A launcher that starts several ranks runs inside each task.
  bool has_inner_launcher = false;
  /// Like lines of different ranks were folded into one, so silence proves nothing.
  bool folds_lines = false;
  std::set<std::string> failed_hosts{};  // by the scheduler's word
  std::set<std::string> peer_hosts{};    // that a rank lost its connection to
  std::set<std::string> other_hosts{};   // that a line names, for --redact
  /// The end of a process that its launcher does not name.
  std::optional<Exit> nameless_exit{};
  /// The end of the command that `probehost exec` has run; the first, if there are several.
  std::optional<Exit> wrapped_exit{};

  void add(const JobFacts& other);
};

/// A stretch of a log in which no restart can lie. Attempts are made of these.
struct Part {
  std::map<Writer, Process> processes{};
  JobFacts facts{};
  /// The log has shown that an attempt begins here.
  bool begins_attempt = false;
  /// The log's progress, if a launcher starts here after a summary. It may be another node's.
  std::optional<int> launcher_starts_at{};

  /// A launcher's report of a failure, after which it either gives up or restarts its ranks.
  struct Failure {
    Writer launcher;
    int child = -1;
    int progress = 0;
  };
  std::optional<Failure> ends_with{};
};

struct LogRecord {
  std::string name;
  std::int64_t modified = 0;
  PathLabels path{};
  std::deque<Part> parts = std::deque<Part>(1);
  std::size_t process_count = 0;
  std::size_t line_count = 0;
  int progress = 0;
  /// The PID of each rank in a launcher's summary, and the time of the last summary.
  std::map<int, int> summarised{};
  std::set<int> summarised_pids{};
  std::string summary_time{};
  std::size_t summarised_at = 0;  // a line
  /// From here on, the scheduler or the launcher is ending the job's processes.
  bool cancelled = false;
  bool has_task_exit = false;
  bool requeued = false;
};

}  // namespace probehost::jobs
