#include "run/run.hpp"

#include <format>
#include <list>

#include "base/log.hpp"
#include "plan/scheduler.hpp"
#include "run/lock.hpp"
#include "run/probe_run.hpp"
#include "run/progress.hpp"

namespace host {
namespace {

class Run {
 public:
  Run(const Plan& plan, const RunOptions& options, const Interrupts& interrupts)
      : m_plan(plan),
        m_options(options),
        m_interrupts(interrupts),
        m_deadline(plan.deadline),
        m_scheduler(plan, options.jobs) {
    m_report.waivers = plan.waivers;
    for (const auto& probe : plan.probes) {
      m_report.probes.push_back({.id = probe.id,
                                 .plugin = probe.settings.plugin,
                                 .plugin_version = probe.plugin->descriptor.version});
      if (const auto index = m_report.probes.size() - 1; welcomes_stayers(index))
        m_last_to_welcome_stayers = index;
    }
  }

  Report execute() {
    const RunLock lock(m_options.share_node);
    wait_for(lock);
    Progress progress(m_options.progress_columns);
    while (true) {
      start_ready_probes();
      end_overlaps();
      if (m_scheduler.done() && m_running.empty()) break;
      if (now() >= progress.due()) progress.show(progress_text(), status_lines());
      wait_until(progress.due());
      m_running.remove_if([&](ProbeRun& run) {
        if (run.pump()) finish(run.index(), run.unblocks());
        return run.gone();
      });
    }
    m_report.duration_ms = now() - m_started;
    return std::move(m_report);
  }

 private:
  [[nodiscard]] bool any_resident() const {
    return std::ranges::any_of(m_running, &ProbeRun::is_resident);
  }

  [[nodiscard]] bool welcomes_stayers(std::size_t index) const {
    const auto& probe = m_plan.probes[index];
    return probe.settings.enabled && probe.plugin->descriptor.welcomes_stayers;
  }

  [[nodiscard]] std::optional<std::size_t> allows_overlap() const {
    for (const auto& run : m_running) {
      if (run.is_at_work() && !run.overlap_note().empty() && !m_overlaps.contains(run.index()))
        return run.index();
    }
    return {};
  }

  /// Of two probes that wait for each other, the one that started first goes on first.
  void end_overlaps() {
    for (auto& run : m_running) {
      const auto other = m_overlaps.find(run.index());
      const auto holds_it_up = [&](const ProbeRun& one) {
        return other != m_overlaps.end() && one.index() == other->second && one.is_at_work();
      };
      if (run.awaits_other() && std::ranges::none_of(m_running, holds_it_up)) run.end_overlap();
    }
  }

  /// A probe that does not welcome stayers is kept pending until all resident workers have ended.
  void start_ready_probes() {
    while (m_pending || (m_pending = m_scheduler.next(allows_overlap()))) {
      if (m_pending->runs && !welcomes_stayers(m_pending->index) && any_resident()) break;
      begin(*std::exchange(m_pending, std::nullopt));
    }
    if (!any_resident()) {
      std::ranges::for_each(m_running, &ProbeRun::confirm_dismissal);
    } else if (m_pending || m_scheduler.done() ||
               std::ranges::any_of(m_running, &ProbeRun::awaits_dismissal)) {
      std::ranges::for_each(m_running, &ProbeRun::dismiss);
    }
  }

  void wait_for(const RunLock& lock) {
    if (lock.try_acquire()) return;
    log_notice(std::format("another run holds {}; waiting up to {}", lock.path(),
                           format_duration(m_options.lock_wait)));
    while (m_report.cut_short.empty() && !lock.try_acquire()) {
      if (now() >= m_started + m_options.lock_wait) {
        if (m_options.lock_optional) return log_notice("going on without " + lock.path());
        cut_short(std::format("another run held {} for more than {}", lock.path(),
                              format_duration(m_options.lock_wait)));
      }
      wait_until(now() + 20);
    }
  }

  void wait_until(Millis time) {
    Poller poller;
    poller.wake_at(time);
    if (!m_stopping) poller.wake_at(m_deadline);
    m_interrupts.watch(poller);
    for (const auto& run : m_running) run.watch(poller);
    poller.wait();
    if (const auto why = m_interrupts.take()) cut_short(*why);
    if (now() >= m_deadline) {
      cut_short(std::format("the run's time limit of {} passed", format_duration(m_plan.timeout)));
    }
  }

  void cut_short(const std::string& why) {
    if (std::exchange(m_stopping, true)) return;
    if (!m_scheduler.done()) m_report.cut_short = why;
    for (auto& run : m_running) run.cut_short(why);
  }

  void begin(const Scheduler::Decision& decision) {
    const auto& probe = m_plan.probes[decision.index];
    auto& result = m_report.probes[decision.index];
    result.start_ms = now() - m_started;
    const auto finish_as = [&](Status status, std::string reason) {
      result.status = status;
      result.reason = std::move(reason);
      finish(decision.index);
    };
    if (!probe.settings.enabled) {
      finish_as(Status::disabled, probe.disabled_reason);
    } else if (!m_report.cut_short.empty()) {
      finish_as(Status::blocked, "not started: " + m_report.cut_short);
    } else if (!decision.runs) {
      result.blocked_by = decision.blocked_by;
      finish_as(Status::blocked,
                std::format("needs {}, which did not pass", join(decision.blocked_by, ", ")));
    } else if (!probe.plugin->error.empty()) {
      finish_as(Status::error,
                std::format("cannot load {}: {}", probe.plugin->path, probe.plugin->error));
    } else {
      log_detail(std::format("{}: starting {}", probe.id, probe.plugin->path));
      message::Start start = start_message(m_plan, m_report, decision.index);
      start.run_deadline = m_deadline;
      start.may_stay = decision.index < m_last_to_welcome_stayers;
      start.beside_stayers = any_resident();
      start.may_overlap = true;
      for (const auto& other : m_running) {
        if (other.index() != decision.beside) continue;
        start.overlap_note = other.overlap_note();
        m_overlaps.insert({{decision.index, other.index()}, {other.index(), decision.index}});
      }
      m_running.emplace_back(probe, std::move(start), m_started, m_report, decision.index);
    }
  }

  void finish(std::size_t index, bool unblocks = false) {
    auto& result = m_report.probes[index];
    apply_policy(m_plan.probes[index].settings, result);
    log_detail(std::format("{}: {} {}", result.id, name_of(result.status), result.reason));
    m_scheduler.finish(index, unblocks ? Status::warn : result.status);
    ++m_finished;
  }

  [[nodiscard]] std::string progress_text() const {
    Strings doing;
    for (const auto& run : m_running) {
      if (run.is_resident()) continue;
      doing.push_back(m_plan.probes[run.index()].id +
                      (run.step().empty() ? "" : ": " + run.step()));
    }
    return std::format("[{}/{}] {}  {}", m_finished, m_plan.probes.size(),
                       format_elapsed(now() - m_started), join(doing, "; "));
  }

  [[nodiscard]] Strings status_lines() const {
    Strings lines;
    for (const auto& run : m_running) {
      if (!run.is_resident() && !run.status().empty())
        std::ranges::move(split(run.status(), '\n'), std::back_inserter(lines));
    }
    return lines;
  }

  const Plan& m_plan;
  const RunOptions& m_options;
  const Interrupts& m_interrupts;
  Millis m_started = now();
  Millis m_deadline;
  Scheduler m_scheduler;
  Report m_report;
  std::list<ProbeRun> m_running;
  std::optional<Scheduler::Decision> m_pending;
  std::map<std::size_t, std::size_t> m_overlaps;  // each probe of a pair, and the other
  std::size_t m_last_to_welcome_stayers = 0;
  bool m_stopping = false;
  std::size_t m_finished = 0;
};

}  // namespace

Report run_plan(const Plan& plan, const RunOptions& options, const Interrupts& interrupts) {
  return Run(plan, options, interrupts).execute();
}

message::Start start_message(const Plan& plan, const Report& report, std::size_t index) {
  const auto& probe = plan.probes[index];
  message::Start start{.plugin_path = probe.plugin->path,
                       .strict_ownership = plan.strict_ownership,
                       .probe_id = probe.id,
                       .params = probe.settings.params};
  for (const auto ancestor : ancestors_of(plan, index)) {
    const auto& result = report.probes[ancestor];
    for (const auto& [name, value] : result.facts) start.facts[name] = value;
    // A probe that knew of a waived fault might take its own for a symptom of it.
    std::ranges::copy_if(result.findings, std::back_inserter(start.earlier_findings),
                         [](const Finding& finding) { return !finding.waived; });
  }
  return start;
}

}  // namespace host
