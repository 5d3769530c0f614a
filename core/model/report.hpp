#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/names.hpp"
#include "model/value.hpp"

namespace host {

/// A site's acceptance of a known fault.
struct Waiver {
  std::string code;  // a glob
  std::string hosts;
  Strings gpus;
  std::string until;  // its last day, as 2027-02-01
  std::string reason;
  bool expired = false;
};

struct Waived {
  Severity severity = Severity::fail;  // what the finding had
  std::string until;
  std::string reason;
};

struct Finding {
  std::string id;
  std::string code;
  Severity severity = Severity::fail;
  /// A worker may leave it empty. The host then fills in the scope from the catalogue.
  std::optional<Scope> scope;
  Confidence confidence = Confidence::possible;
  std::string summary;
  Strings evidence;
  std::string fix;
  Strings subjects;
  /// A code as the probe reported it; a finding's id once the report is concluded.
  std::optional<std::string> caused_by;
  /// If it is set, the severity is `info`.
  std::optional<Waived> waived;
};

struct Metric {
  std::string name;
  double value = 0;
  std::string unit;
  Labels labels;
};

/// A metric over time.
struct TimeSeries {
  std::string name;
  std::string unit;
  Labels labels;
  std::vector<Millis> times_ms;  // from the start of the run
  std::vector<double> values;
};

struct StepTime {
  std::string name;
  Millis start_ms = 0;  // from the start of the run
};

struct ProbeResult {
  std::string id;
  std::string plugin;
  std::string plugin_version;
  Status status = Status::error;
  std::string reason;   // for every status but pass
  std::string summary;  // what a probe that judged the node checked
  Millis start_ms = 0;
  Millis duration_ms = 0;
  Values facts;
  Strings not_covered;
  std::vector<Metric> metrics;
  std::vector<TimeSeries> series;
  std::vector<Finding> findings;
  std::vector<StepTime> steps;
  Strings blocked_by;
  std::string output;
  std::vector<int> unkillable_pids;
  /// It left a part of the node out, or it was stopped, stalled, crashed or gave up, perhaps after
  /// findings that decide its status. A saved report records this in `untested`.
  bool incomplete = false;
  /// Those of `not_covered` that are such parts.
  Strings left_out;
};

/// A probe of the merged profile, with the plugin's defaults filled in.
struct ProbeSettings {
  std::string plugin;
  bool enabled = true;
  Strings needs;
  Strings after;
  Strings locks;
  Millis timeout_ms = 0;
  bool required = false;
  std::string on_fail = "fail";
  Labels env;
  Values params;
};

struct MergedProfile {
  Strings files;
  std::string description;
  Millis timeout_ms = 0;  // zero without a limit
  std::map<std::string, ProbeSettings> probes;
};

struct HostInfo {
  std::string name;
  std::string kernel;
  std::string version;  // of probehost
};

/// A rank that stands out from the rest of its job.
struct Culprit {
  int rank = 0;
  std::optional<std::string> host;
  std::optional<int> gpu;
  std::string what;  // raised, died, stalled, mismatched or unreachable
  Confidence confidence = Confidence::possible;
  Strings evidence;  // the first is a sentence that says what the rank did
};

struct LikelyCause {
  std::string code;
  std::string title;
  Scope scope = Scope::environment;
  std::string fix;
};

/// What `triage` made of a job's files.
struct Triage {
  std::string log;
  std::size_t line_number = 0;
  std::string line;
  std::string code;  // empty when the log has no known error
  std::string title;
  Scope scope = Scope::node;
  Strings causes;  // the codes of the findings that can give this error
  Strings probes;  // those that can find them
  std::string outcome;
  std::string conclusion;
  std::string advice;
  Strings warnings;
  std::vector<Culprit> culprits;
  std::vector<LikelyCause> likely_causes;  // best first
};

struct Report {
  int schema = 1;
  Verdict verdict = Verdict::inconclusive;
  std::string summary;
  Strings root_causes;
  /// The ids of the probes that did not run in full. Release 0.1 did not write it.
  std::optional<Strings> untested;
  HostInfo host;
  std::string profile;
  std::string started_at;
  Millis duration_ms = 0;
  std::string cut_short;  // why the run ended early, if it did
  std::map<std::string, Labels> subjects;
  std::vector<ProbeResult> probes;
  /// Those for this host.
  std::vector<Waiver> waivers;
  MergedProfile merged_profile;
  std::optional<Triage> triage;
};

}  // namespace host
