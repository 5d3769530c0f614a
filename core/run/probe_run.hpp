#pragma once

#include "base/ownership.hpp"
#include "plan/plan.hpp"
#include "run/child.hpp"
#include "run/series.hpp"

namespace host {

/// One running probe: gathers what its worker streams, and gives it a status when it ends.
class ProbeRun {
 public:
  /// `start` holds what the probe inherits and the run's deadline. Results go to
  /// `report.probes[index]` as they arrive.
  ProbeRun(const PlannedProbe& probe, message::Start start, Millis run_started, Report& report,
           std::size_t index);

  void watch(Poller& poller) const { m_child.watch(poller); }
  /// True, once, when the probe has finished and its result is complete.
  bool pump();
  /// No process of it is left.
  [[nodiscard]] bool gone() const { return m_child.ending().has_value(); }
  /// The probe has finished, but its worker is still running.
  [[nodiscard]] bool is_resident() const { return m_finished && !gone(); }
  void dismiss() {
    if (is_resident()) m_child.dismiss();
  }
  /// Whether it has asked for the resident workers to be ended, and waits for that.
  [[nodiscard]] bool awaits_dismissal() const { return m_awaits_dismissal; }
  void confirm_dismissal();
  /// What it tells a probe that starts early. Empty unless it allows that.
  [[nodiscard]] const std::string& overlap_note() const { return m_overlap_note; }
  /// Whether it waits for the probe that it overlaps.
  [[nodiscard]] bool awaits_other() const { return m_awaits_other; }
  [[nodiscard]] bool is_at_work() const { return !m_finished && !m_awaits_other; }
  void end_overlap();
  void cut_short(const std::string& why) {
    m_child.stop({.kind = End::stopped, .description = "was stopped: " + why});
  }

  [[nodiscard]] std::size_t index() const { return m_index; }
  [[nodiscard]] const std::string& step() const { return m_child.step().name; }
  /// The lines that it wants a terminal to show.
  [[nodiscard]] const std::string& status() const { return m_status; }

  /// Whether the probes that need it may run although it has failed.
  [[nodiscard]] bool unblocks() const { return m_unblocks; }

 private:
  /// Findings and metrics that the probe may yet replace.
  struct Results {
    std::vector<Finding> findings;
    std::vector<Metric> metrics;
  };

  void take(Finding finding);
  void take(Metric metric);
  void take(const message::Sample& sample);
  void take(message::Status status) { m_status = std::move(status.lines); }
  void take(message::BeginResults /*begin*/) { m_next_results = Results{}; }
  void take(message::EndResults /*end*/);
  void take(const message::Step& step);
  void take(message::Fact fact);
  void take(const message::Subject& subject);
  void take(message::NotCovered gap);
  void take(message::Unblock /*unblock*/) { m_unblocks = true; }
  void take(const message::Untrusted& library);
  void take(const message::Log& log) const;
  void take(const message::Deadline& deadline);
  void take(message::Dismiss /*request*/) { m_awaits_dismissal = true; }
  void take(message::Overlap overlap);
  /// Ignores messages that Child handles, and those that are not meant for the host.
  void take(const auto& /*other*/) const {}

  bool has_room(std::size_t count, std::size_t limit, std::string_view what);
  [[nodiscard]] bool stalled_on_node(const Ending& ending) const;
  void keep_last_results();
  void report_stall();
  void set_status(const Ending& ending);

  const PlannedProbe& m_probe;
  Report& m_report;
  std::size_t m_index;
  ProbeResult& m_result;
  Ownership m_ownership;
  Millis m_run_started;
  Millis m_started = now();
  Millis m_deadline;
  std::string m_plugin_error;
  std::string m_status;
  std::string m_overlap_note;
  Results m_results;
  std::optional<Results> m_next_results;
  std::vector<SeriesRecorder> m_recorders;  // one for each series of the result
  bool m_refused_library = false;
  bool m_finished = false;
  bool m_unblocks = false;
  bool m_awaits_dismissal = false;
  bool m_awaits_other = false;
  Child m_child;
};

/// Applies `required` and `on_fail` to a probe's own status.
void apply_policy(const ProbeSettings& settings, ProbeResult& result);

}  // namespace host
