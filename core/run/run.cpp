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
    for (const auto& probe : plan.probes) {
      m_report.probes.emplace_back(probe.id, probe.settings.plugin,
                                   probe.plugin->descriptor.version);
      if (const auto index = m_report.probes.size() - 1; welcomes_stayers(index))
        m_last_welcoming = index;
    }
  }

  Report execute() {
    const RunLock lock(m_options.share_node);
    wait_for(lock);
    Progress progress(m_options.progress_columns);
    while (true) {
      begin_what_can();
      if (m_scheduler.done() && m_running.empty()) break;
      if (now() >= progress.due()) progress.show(progress_text());
      wait_until(progress.due());
      m_running.remove_if([&](ProbeRun& run) {
        if (run.pump()) finish(run.index());
        return run.gone();
      });
    }
    m_report.duration_ms = now() - m_started;
    return std::move(m_report);
  }

 private:
  [[nodiscard]] bool any_lingers() const {
    return std::ranges::any_of(m_running, &ProbeRun::lingers);
  }

  [[nodiscard]] bool welcomes_stayers(std::size_t index) const {
    const auto& probe = m_plan.probes[index];
    return probe.settings.enabled && probe.plugin->descriptor.welcomes_stayers;
  }

  /// A turn that must have the node to itself is held until those that stayed are gone.
  void begin_what_can() {
    while (m_held || (m_held = m_scheduler.next())) {
      if (m_held->runs && !welcomes_stayers(m_held->index) && any_lingers()) break;
      begin(*std::exchange(m_held, std::nullopt));
    }
    if (!any_lingers()) {
      std::ranges::for_each(m_running, &ProbeRun::grant_solitude);
    } else if (m_held || m_scheduler.done() ||
               std::ranges::any_of(m_running, &ProbeRun::wants_solitude)) {
      std::ranges::for_each(m_running, &ProbeRun::dismiss);
    }
  }

  void wait_for(const RunLock& lock) {
    if (lock.try_acquire()) return;
    log_notice(std::format("another run holds {}; waiting up to {}", lock.path(),
                           format_duration(m_options.lock_wait)));
    while (m_report.cut_short.empty() && !lock.try_acquire()) {
      if (now() >= m_started + m_options.lock_wait) {
        cut_short(std::format("another run held {} for more than {}", lock.path(),
                              format_duration(m_options.lock_wait)));
      }
      wait_until(now() + 20);
    }
  }

  void wait_until(Millis time) {
    Poller poller;
    poller.wake_at(time);
    if (!m_cut) poller.wake_at(m_deadline);
    m_interrupts.watch(poller);
    for (const auto& run : m_running) run.watch(poller);
    poller.wait();
    if (const auto why = m_interrupts.take()) cut_short(*why);
    if (now() >= m_deadline) {
      cut_short(std::format("the run's time limit of {} passed", format_duration(m_plan.timeout)));
    }
  }

  void cut_short(const std::string& why) {
    if (std::exchange(m_cut, true)) return;
    if (!m_scheduler.done()) m_report.cut_short = why;
    for (auto& run : m_running) run.cut_short(why);
  }

  void begin(const Scheduler::Turn& turn) {
    const auto& probe = m_plan.probes[turn.index];
    auto& result = m_report.probes[turn.index];
    result.start_ms = now() - m_started;
    const auto settle = [&](Status status, std::string reason) {
      result.status = status;
      result.reason = std::move(reason);
      finish(turn.index);
    };
    if (!probe.settings.enabled) {
      settle(Status::disabled, probe.disabled_reason);
    } else if (!m_report.cut_short.empty()) {
      settle(Status::blocked, "not started: " + m_report.cut_short);
    } else if (!turn.runs) {
      result.blocked_by = turn.blocked_by;
      settle(Status::blocked,
             std::format("needs {}, which did not pass", join(turn.blocked_by, ", ")));
    } else if (!probe.plugin->error.empty()) {
      settle(Status::error,
             std::format("cannot load {}: {}", probe.plugin->path, probe.plugin->error));
    } else {
      log_detail(std::format("{}: starting {}", probe.id, probe.plugin->path));
      message::Start start = inheritance(m_plan, m_report, turn.index);
      start.run_deadline = m_deadline;
      start.may_stay = turn.index < m_last_welcoming;
      start.beside_stayers = any_lingers();
      m_running.emplace_back(probe, std::move(start), m_started, m_report, turn.index);
    }
  }

  void finish(std::size_t index) {
    auto& result = m_report.probes[index];
    apply_policy(m_plan.probes[index].settings, result);
    log_detail(std::format("{}: {} {}", result.id, name_of(result.status), result.reason));
    m_scheduler.finish(index, result.status);
    ++m_finished;
  }

  [[nodiscard]] std::string progress_text() const {
    Strings doing;
    for (const auto& run : m_running) {
      if (run.lingers()) continue;
      doing.push_back(m_plan.probes[run.index()].id +
                      (run.step().empty() ? "" : ": " + run.step()));
    }
    return std::format("[{}/{}] {}  {}", m_finished, m_plan.probes.size(),
                       format_elapsed(now() - m_started), join(doing, "; "));
  }

  const Plan& m_plan;
  const RunOptions& m_options;
  const Interrupts& m_interrupts;
  Millis m_started = now();
  Millis m_deadline;
  Scheduler m_scheduler;
  Report m_report;
  std::list<ProbeRun> m_running;
  std::optional<Scheduler::Turn> m_held;
  std::size_t m_last_welcoming = 0;
  bool m_cut = false;
  std::size_t m_finished = 0;
};

}  // namespace

Report run_plan(const Plan& plan, const RunOptions& options, const Interrupts& interrupts) {
  return Run(plan, options, interrupts).execute();
}

message::Start inheritance(const Plan& plan, const Report& report, std::size_t index) {
  const auto& probe = plan.probes[index];
  message::Start start{
      .plugin_path = probe.plugin->path, .probe_id = probe.id, .params = probe.settings.params};
  for (const auto ancestor : ancestors_of(plan, index)) {
    const auto& result = report.probes[ancestor];
    for (const auto& [name, value] : result.facts) start.facts[name] = value;
    start.earlier_findings.insert(start.earlier_findings.end(), result.findings.begin(),
                                  result.findings.end());
  }
  return start;
}

}  // namespace host
