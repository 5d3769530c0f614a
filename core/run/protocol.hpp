// The messages between a worker and its parent: one JSON line per message. Both ends are the same
// executable, so this is private and has no version.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "model/descriptor.hpp"
#include "model/report.hpp"

namespace host {
namespace message {

/// Asks a worker to read a job's files; see draft/triage.h.
struct JobRequest {
  Strings paths;
  std::string host_process;
  Strings plugin_paths;
  Strings vendors;
  Strings enabled;
  Strings settings;
  bool use_readers = true;
  Millis deadline = never;
};

struct JobAnswer {
  std::string text;
};

/// The first message to every worker.
struct Start {
  std::string plugin_path;
  bool describe_only = false;
  bool strict_ownership = false;
  std::string probe_id;
  std::string role;
  Values params;
  Values facts;
  std::vector<Finding> earlier_findings;
  Millis started = 0;
  Millis deadline = never;
  Millis run_deadline = never;
  bool deadline_fixed = false;
  bool may_stay = false;
  bool beside_stayers = false;
  bool may_overlap = false;
  std::string overlap_note;
  std::optional<JobRequest> job;
};

struct Step {
  std::string name;
  std::string stall_code;
  Strings subjects;
  Millis limit = 0;
  Millis usual = 0;
  Millis started = 0;
};

struct Fact {
  std::string name;
  Value value;
};

struct Subject {
  std::string id;
  Labels labels;
};

struct NotCovered {
  std::string text;
  /// It is a part of the node that the probe is meant to test.
  bool untested = false;
};

/// The probes that need this one may run even if it fails.
struct Unblock {};

/// Another user can change a library of this worker's. Under strict ownership the worker has not
/// gone on, and waits to be ended.
struct Untrusted {
  std::string reason;
};

// These four are for draft/watch.h.
struct Status {
  std::string lines;
};
struct Sample {
  Metric metric;
};
struct BeginResults {};
struct EndResults {};

struct Log {
  std::string text;
};

struct Conclusion {
  Outcome outcome = Outcome::judged;
  std::string text;
};

struct Deadline {
  Millis at = 0;
};

/// Between a probe and its sub-workers.
struct Data {
  std::vector<std::uint8_t> bytes;
};

/// From a sub-worker: it has reached the barrier. From its parent: it may go on.
struct Barrier {
  bool complete = false;
};

/// The worker will not exit after Done.
struct Stay {};

/// From a worker: a request to end the workers that stay. From the host: they have ended.
struct Dismiss {};

/// For draft/overlap.h. With a note it allows an overlap. Without one it asks that the overlap end,
/// and the host answers with the same.
struct Overlap {
  std::string note;
};

/// The plugin's code has returned, or could not be loaded.
struct Done {
  std::string load_error;
};

}  // namespace message

using Message =
    std::variant<message::Start, Descriptor, message::Step, Finding, Metric, message::Fact,
                 message::Subject, message::NotCovered, message::Log, message::Conclusion,
                 message::Deadline, message::Data, message::Barrier, message::Done, message::Stay,
                 message::Dismiss, message::Unblock, message::Untrusted, message::JobAnswer,
                 message::Status, message::Sample, message::BeginResults, message::EndResults,
                 message::Overlap>;

inline constexpr std::size_t largest_message = std::size_t{4} << 20;

/// Ends in a newline.
std::string encode(const Message& message);
std::optional<Message> decode(std::string_view line);

/// Cuts a byte stream into lines.
class LineBuffer {
 public:
  void append(std::string_view bytes) {
    m_bytes.erase(0, std::exchange(m_start, 0));
    m_bytes += bytes;
  }
  /// The next whole line, valid until append is called.
  std::optional<std::string_view> next() {
    const auto end = m_bytes.find('\n', m_start);
    if (end == std::string::npos) return {};
    const auto start = std::exchange(m_start, end + 1);
    return std::string_view(m_bytes).substr(start, end - start);
  }
  [[nodiscard]] std::size_t pending() const { return m_bytes.size() - m_start; }

 private:
  std::string m_bytes;
  std::size_t m_start = 0;
};

}  // namespace host
