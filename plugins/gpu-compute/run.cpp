#include "run.hpp"

#include <lab/each.hpp>
#include <lab/environment.hpp>
#include <probehost/gpu/node.hpp>
#include <probehost/gpu/select.hpp>

#include "publish.hpp"
#include "rules.hpp"

namespace probehost::compute {
namespace {

/// Clocks settle in this time. A short burn allows a quarter of its own.
constexpr Millis warm_up = 2'000;
constexpr Millis publish_interval = 1'000;
/// A load that has not reported for this long may be hanging.
constexpr Millis silence = 2'000;
constexpr std::size_t most_xids = 8;
/// To find that a GPU hangs, and to report.
constexpr Millis time_to_end = 3'000;

std::pair<Spawn, Request> task_for(const Gpu& gpu, Request request) {
  request.pci = gpu.pci;
  request.architecture = gpu.architecture;
  return {{.role = "load", .env = with_one_queue(showing_only({gpu}))}, request};
}

/// Grows with each new mismatch, and with each replay.
int news_in(const Load& load) {
  int count = 0;
  for (const WrongResult& wrong : load.wrong) count += 1 + wrong.replays;
  return count;
}

/// Finds the Xids that the GPUs log from its making on.
class XidWatch {
 public:
  XidWatch() {
    if (const auto records = kernel_records(); !records.empty())
      m_read_until = records.back().seconds;
  }

  [[nodiscard]] bool readable() const { return m_read_until.has_value(); }

  void look(std::vector<Tested>& all) {
    if (!m_read_until) return;
    auto records = kernel_records();
    std::erase_if(records, [until = *m_read_until](const LogRecord& record) {
      return record.seconds <= until;
    });
    if (!records.empty()) m_read_until = records.back().seconds;
    for (const auto& event : lab::read_events(records)) {
      const auto own =
          std::ranges::find(all, event.pci, [](const Tested& tested) { return tested.gpu.pci; });
      if (own == all.end() || event.number == 0 || !lab::is_alarming(event.action())) continue;
      if (own->xids.size() < most_xids &&
          !std::ranges::contains(own->xids, event.number, &lab::LogEvent::number))
        own->xids.push_back(event);
    }
  }

 private:
  std::optional<double> m_read_until;
};

class Run {
 public:
  Run(const Probe& probe, const Request& request, std::vector<Tested>& all)
      : m_probe(probe), m_request(request), m_all(all), m_workers(probe), m_heard(all.size()) {
    for (Tested& tested : all) {
      const auto [spawn, own] = task_for(tested.gpu, request);
      m_workers.start(spawn, own);
      tested.running = true;
    }
  }

  void watch_sensors(int cuda_version) {
    SensorRequest request{.has_event_counters = cuda_version >= 13000,
                          .start_limit = m_request.start_limit};
    for (const Tested& tested : m_all) request.indices.push_back(tested.gpu.index);
    m_workers.start({.role = "sensors"}, request);
    if (!m_xids.emplace().readable())
      m_probe.not_covered("Xids under load: the kernel's log cannot be read");
  }

  /// Returns why a burn was cut short, if it was.
  std::string finish() {
    while (const auto event = m_workers.team().next()) {
      event->member < m_all.size() ? take_from_load(*event) : take_from_sensors(*event);
      if (is_burn() && !m_began && m_has_readings && !std::ranges::contains(m_heard, 0)) begin();
    }
    if (m_xids) m_xids->look(m_all);
    for (const Tested& tested : m_all) {
      // A tenth, so that a moment's stall does not spoil a long burn.
      if (is_burn() && m_cut_short.empty() && 10 * tested.load.paused > m_duration)
        m_cut_short = cat("the load on ", tested.gpu.label(), " stood still for ",
                          duration_text(tested.load.paused), ", as when a job is suspended");
    }
    return m_cut_short;
  }

 private:
  [[nodiscard]] bool is_burn() const { return m_request.duration > 0; }
  [[nodiscard]] bool any_running() const { return std::ranges::any_of(m_all, &Tested::running); }

  void begin() {
    m_duration = std::clamp<Millis>(m_probe.time_left() - time_to_end, 1, m_request.duration);
    if (m_duration < m_request.duration) {
      m_cut_short = cat("the time limit left ", duration_text(m_duration), " of the ",
                        duration_text(m_request.duration), " of load");
    }
    m_began = now();
    m_probe.step("burn " + count_of(m_all.size(), "GPU"));
    for (std::size_t member = 0; member < m_all.size(); ++member)
      m_workers.send(member, Begin{.duration = m_duration});
  }

  void take_from_load(const Event& event) {
    Tested& tested = m_all[event.member];
    const bool has_replied = m_heard[event.member] > 0;
    m_heard[event.member] = now();
    const auto wrong_before = news_in(tested.load);
    if (!event.ending) {
      tested.load = event.as<Load>();
    } else if (tested.running = false; tested.load.result.passed()) {
      tested.load.result =
          has_replied ? lab::classify(*event.ending) : lab::classify_early(*event.ending);
    }
    // An error before the first result may yet turn out to be the environment's.
    const bool has_failed =
        event.ending && tested.load.result.failed() && tested.load.has_results();
    if (has_failed || news_in(tested.load) > wrong_before) publish();
  }

  void take_from_sensors(const Event& event) {
    if (event.ending) {
      if (!any_running()) return;
      m_cut_short = "the load was stopped, since the sensors could no longer be read: " +
                    lab::classify_early(*event.ending).detail;
      // A GPU that hangs may be what stalled NVML, and is left to run into its own limit.
      for (std::size_t member = 0; member < m_all.size(); ++member) {
        if (!m_began || now() < m_heard[member] + silence) m_workers.team().stop(member);
      }
      return;
    }
    m_has_readings = true;
    const auto readings = event.as<std::vector<Reading>>();
    for (std::size_t member = 0; member < m_all.size(); ++member) {
      Tested& tested = m_all[member];
      const Reading& reading = readings.at(member);
      tested.conditions.add(reading, m_began && tested.running);
      if (tested.running && !tested.overheated && reading.shutdown_margin &&
          *reading.shutdown_margin <= least_shutdown_margin) {
        tested.overheated = reading;
        m_workers.team().stop(member);
        publish();
      }
    }
    // This last reading has the counters as the load left them.
    if (!any_running()) return m_workers.team().stop(event.member);
    if (m_began) follow_burn(now() - *m_began);
  }

  void follow_burn(Millis elapsed) {
    if (elapsed >= std::min(warm_up, m_duration / 4)) compare_speeds(m_all);
    // The GPUs end a moment apart, which would show as a drop in the plots.
    if (elapsed < m_duration) publish_readings(m_probe, m_all, m_duration - elapsed);
    if (now() >= m_published + publish_interval) publish();
  }

  void publish() {
    if (m_xids) m_xids->look(m_all);
    std::vector<Tested> known = m_all;
    for (Tested& tested : known) {
      if (!tested.load.has_results()) tested.load.result = {};
    }
    publish_results(m_probe, known, is_burn());
    m_published = now();
  }

  const Probe& m_probe;
  const Request& m_request;
  std::vector<Tested>& m_all;
  /// A member for each GPU, and then one for the sensors.
  lab::Workers m_workers;
  /// When each load last reported; zero until it is ready.
  std::vector<Millis> m_heard;
  bool m_has_readings = false;
  std::optional<XidWatch> m_xids;
  std::optional<Millis> m_began;
  Millis m_duration = 0;
  Millis m_published = 0;
  std::string m_cut_short;
};

}  // namespace

Observed load_gpus(const Probe& probe, const std::vector<Gpu>& gpus, const Request& request,
                   int cuda_version) {
  Observed observed;
  for (const Gpu& gpu : gpus) observed.all.push_back({.gpu = gpu});
  {
    Run run(probe, request, observed.all);
    if (request.duration > 0) run.watch_sensors(cuda_version);
    observed.cut_short = run.finish();
  }
  // Once kernels have run, the environment is not what stops them.
  lab::Environment environment(probe);
  for (Tested& tested : observed.all) {
    if (tested.load.has_results() || !tested.load.result.failed() || !why_untested(tested).empty())
      continue;
    auto task = task_for(tested.gpu, request);
    task.second.duration = 0;
    tested.load = environment.rule_out(tested.load, [&](const lab::Change& change) {
      return lab::run_each<Load, Request>(probe, {task}, change).front();
    });
    if (request.duration > 0 && tested.load.result.passed())
      observed.cut_short =
          cat(tested.gpu.label(), " did not start at first, and had only the short check");
  }
  return observed;
}

}  // namespace probehost::compute
