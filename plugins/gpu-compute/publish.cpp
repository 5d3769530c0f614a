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
  return cat(what, " checked on ", reached == sms ? cat("all ", sms) : cat(reached, " of ", sms),
             " SMs of ", count_of(gpus, "GPU"), " for ", duration_text(*shortest),
             is_burn ? " of full load" : "",
             hottest > 0 ? cat(", at up to ", static_cast<int>(hottest), " C") : "");
}

std::string status_of(const Tested& tested) {
  const auto cell = [](std::optional<double> value, const char* unit) {
    return std::format("{:>6} {}", value ? std::format("{:.0f}", *value) : "-", unit);
  };
  const Reading& reading = tested.conditions.latest;
  const bool has_rate = tested.running && tested.load.recent_rate > 0;
  std::string remark;
  if (tested.load.result.failed()) remark = "  failed";
  if (!tested.load.wrong.empty()) remark = "  wrong results";
  if (tested.overheated) remark = "  stopped: too hot";
  return std::format(
      "{:<6}{}{}{}{}{}", tested.gpu.label(),
      cell(has_rate ? std::optional(tested.load.recent_rate) : std::nullopt, "TFLOP/s"),
      cell(reading.watts, "W"), cell(reading.celsius, "C"), cell(reading.megahertz, "MHz"), remark);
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
  std::map<std::string, std::vector<Gpu>> gaps;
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
    if (!is_burn) continue;
    const Conditions& seen = tested.conditions;
    if ((!seen.latest.reasons || !seen.latest.celsius) && load.result.passed()) {
      leave_untested(probe, cat("the temperature and clock events of ", tested.gpu.label(),
                                ", which NVML does not give"));
    } else if (!seen.latest.shutdown_margin && load.result.passed()) {
      gaps["stopping the load near the shutdown temperature, which NVML does not give"].push_back(
          tested.gpu);
    }
    if (!tested.speed.worst() && load.result.passed())
      gaps["comparing the speed, which needs a like GPU and a few seconds of load"].push_back(
          tested.gpu);
  }
  for (const auto& [gap, gpus] : gaps) probe.not_covered(cat(ranges_of(gpus), ": ", gap));
}

}  // namespace probehost::compute
