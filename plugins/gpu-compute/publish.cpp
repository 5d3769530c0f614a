#include "publish.hpp"

#include <format>
#include <probehost/draft/coverage.hpp>
#include <probehost/draft/ranges.hpp>
#include <probehost/draft/watch.hpp>
#include <probehost/gpu/select.hpp>
#include <set>

#include "rules.hpp"

namespace probehost::compute {
namespace {

void publish_metrics(const Probe& probe, const Tested& tested) {
  if (!tested.load.has_results()) return;
  const Labels labels{{"gpu", tested.gpu.number()}};
  for (const PathTotals& totals : tested.load.paths) {
    if (totals.rate <= 0) continue;
    probe.metric("throughput", totals.rate, "TFLOP/s",
                 {{"gpu", tested.gpu.number()}, {"path", std::string(name_of(totals.path))}});
  }
  probe.metric("sms_tested", static_cast<double>(tested.load.sms_reached()), "", labels);
  probe.metric("load_time", static_cast<double>(tested.load.elapsed) / 1000, "s", labels);
  const auto if_known = [&](const char* name, std::optional<double> value, const char* unit) {
    if (value) probe.metric(name, *value, unit, labels);
  };
  const Conditions& seen = tested.conditions;
  if_known("power", seen.watts.median(), "W");
  if_known("power_limit", seen.watts_allowed, "W");
  if_known("highest_temperature", seen.celsius.highest(), "C");
  if_known("shutdown_margin", seen.shutdown_margin, "C");
  if_known("sm_clock", seen.megahertz.median(), "MHz");
  if (seen.corrected.known())
    if_known("new_corrected_errors", static_cast<double>(seen.corrected.total()), "");
}

/// Says what was covered, since no test can show that a GPU never errs.
std::string summary_of(const std::vector<Tested>& all, bool is_burn) {
  std::set<Path> paths;
  std::uint64_t sms = 0;
  std::uint64_t reached = 0;
  std::size_t gpus = 0;
  std::optional<Millis> shortest;
  double hottest = 0;
  for (const Tested& tested : all) {
    if (!tested.load.has_results()) continue;
    ++gpus;
    sms += tested.load.sms;
    reached += tested.load.sms_reached();
    for (const PathTotals& totals : tested.load.paths) paths.insert(totals.path);
    shortest = std::min(shortest.value_or(tested.load.elapsed), tested.load.elapsed);
    hottest = std::max(hottest, tested.conditions.celsius.highest().value_or(0));
  }
  if (!shortest) return {};
  Strings names;
  for (const Path path : paths) names.emplace_back(name_of(path));
  std::string what = paths.size() == path_count ? cat("all ", path_count, " paths") : join(names);
  if (std::ranges::any_of(all, [&](const Tested& tested) {
        return tested.load.has_results() && tested.load.paths.size() < paths.size();
      }))
    what += ", where a GPU has them,";
  // One MIG instance, or a load without the tensor cores, draws far less power.
  const bool is_full = std::ranges::none_of(all, [](const Tested& tested) {
    return tested.gpu.mig || !uses_tensor_cores(tested.load.main_path);
  });
  const char* load = is_full ? " of full load" : " of partial load";
  return cat(what, " checked on ", reached == sms ? cat("all ", sms) : cat(reached, " of ", sms),
             " SMs of ", count_of(gpus, "GPU"), " for ", duration_text(*shortest),
             is_burn ? load : "",
             hottest > 0 ? cat(", at up to ", static_cast<int>(hottest), " C") : "");
}

std::string status_of(const Tested& tested) {
  const auto cell = [](std::optional<double> value, const char* unit) {
    return std::format("{:>6} {}", value ? std::format("{:.0f}", *value) : "-", unit);
  };
  const Reading& reading = tested.conditions.latest;
  std::string remark;
  if (tested.load.result.failed()) remark = "  failed";
  if (!tested.load.wrong.empty()) remark = "  wrong results";
  if (tested.overheated) remark = "  stopped: too hot";
  return std::format(
      "{:<6}{}{}{}{}{}", tested.gpu.label(),
      cell(tested.has_rate() ? std::optional(tested.load.recent_rate) : std::nullopt, "TFLOP/s"),
      cell(reading.watts, "W"), cell(reading.celsius, "C"), cell(reading.megahertz, "MHz"), remark);
}

using GpusByGap = std::map<std::string, std::vector<Gpu>>;

/// `gaps` gets what cannot be tested on such a node. `untested` gets what another run could test,
/// so that this one does not vouch for it.
void find_gaps_of_burn(const std::vector<Tested>& all, const Tested& tested, GpusByGap& gaps,
                       GpusByGap& untested) {
  const auto add = [&](GpusByGap& list, const char* what) { list[what].push_back(tested.gpu); };
  const Reading& latest = tested.conditions.latest;
  if (!latest.celsius) {
    add(untested, "the temperature, which NVML does not give");
  } else if (!latest.shutdown_margin) {
    add(gaps, "stopping the load near the shutdown temperature, which NVML does not give");
  }
  if (!latest.reasons) add(untested, "the reasons for slowdowns, which NVML does not give");
  if (!latest.uncorrected)
    add(latest.ecc_query_failed ? untested : gaps, "new ECC errors, which NVML does not give");
  if (tested.speed.worst()) return;
  const bool is_left_out = std::ranges::any_of(all, [&](const Tested& other) {
    return other.gpu.name == tested.gpu.name && other.speed.worst();
  });
  add(is_left_out ? untested : gaps,
      is_left_out ? "the speed, which could not be compared with the other GPUs'"
                  : "comparing the speed, which needs a like GPU and a few seconds of load");
}

}  // namespace

void publish_results(const Probe& probe, const std::vector<Tested>& all, bool is_burn) {
  replace_results(probe, [&] {
    report(probe, judge_results(all));
    report(probe, judge_conditions(all));
    for (const Tested& tested : all) publish_metrics(probe, tested);
  });
  if (const std::string summary = summary_of(all, is_burn); !summary.empty())
    probe.summary(summary);
}

void publish_readings(const Probe& probe, const std::vector<Tested>& all, Millis time_left) {
  Strings lines{duration_text(std::max<Millis>(time_left, 1'000)) + " left"};
  for (const Tested& tested : all) {
    lines.push_back(status_of(tested));
    const Labels labels{{"gpu", tested.gpu.number()}};
    const Reading& reading = tested.conditions.latest;
    if (!tested.running || tested.load.recent_rate > 0) {
      sample(probe, "throughput", tested.running ? tested.load.recent_rate : 0, "TFLOP/s",
             {{"gpu", tested.gpu.number()}, {"path", std::string(name_of(tested.load.main_path))}});
    }
    if (reading.watts) sample(probe, "power", *reading.watts, "W", labels);
    if (reading.celsius) sample(probe, "temperature", *reading.celsius, "C", labels);
    if (reading.megahertz) sample(probe, "sm_clock", *reading.megahertz, "MHz", labels);
  }
  show_status(probe, join(lines, "\n"));
}

void publish_gaps(const Probe& probe, const std::vector<Tested>& all, bool is_burn) {
  GpusByGap gaps;
  GpusByGap untested;
  for (const Tested& tested : all) {
    const Load& load = tested.load;
    for (const auto& gap : load.not_covered) gaps[gap].push_back(tested.gpu);
    if (load.sms > 0 && load.paths.empty())
      leave_untested(probe,
                     cat(tested.gpu.label(), ", which has none of the paths in params.paths"));
    if (!load.has_results()) continue;
    const auto reached = load.sms_reached();
    if (reached < load.sms && load.result.passed() && load.wrong.empty()) {
      leave_untested(probe,
                     cat(load.sms - reached, " of the ", load.sms, " SMs of ", tested.gpu.label(),
                         ", which the kernels did not reach; MPS may limit this process"));
    }
    if (is_burn && load.result.passed()) find_gaps_of_burn(all, tested, gaps, untested);
  }
  for (const auto& [what, gpus] : untested) leave_untested(probe, cat(ranges_of(gpus), ": ", what));
  for (const auto& [gap, gpus] : gaps) probe.not_covered(cat(ranges_of(gpus), ": ", gap));
}

}  // namespace probehost::compute
