// Heat, power, speed, ECC errors and Xids under load.
#include <cmath>
#include <lab/findings.hpp>

#include "rules.hpp"

namespace probehost::compute {
namespace {

/// The driver reports a slowdown for a moment when the clocks change.
constexpr std::uint64_t lasting_readings = 3;
constexpr std::uint64_t least_counted_ns = 1'000'000;
/// Memory corrects a stray error now and then, but this many come from a weak cell.
constexpr std::uint64_t many_corrected = 100;

long whole(double value) { return std::lround(value); }

/// So few would add up by chance in a long burn.
bool is_lasting(std::uint64_t count, const Conditions& conditions) {
  return count >= lasting_readings && 100 * count >= conditions.readings;
}

/// A GPU whose hottest spot just touches its limit reports this reason now and then, and loses no
/// speed. It counts if it is frequent, or if the clock drops with it.
bool is_slowed_by_driver_for_heat(const Conditions& seen) {
  constexpr double least_clock_share = 0.95;
  if (!is_lasting(seen.slowed_by_driver_for_heat, seen)) return false;
  const auto usual = seen.megahertz.median();
  const auto when_hot = seen.megahertz_when_hot.median();
  return 10 * seen.slowed_by_driver_for_heat >= seen.readings || !usual || !when_hot ||
         *when_hot < least_clock_share * *usual;
}

std::optional<Severity> slowness(const Tested& tested) {
  const auto worst = tested.speed.worst();
  if (!worst) return {};
  // One other GPU is no median, and a desktop's cards differ in their cooling and clocks.
  if (worst->others < 2 || tested.gpu.desktop())
    return worst->share() < failing_share ? std::optional(Severity::warn) : std::nullopt;
  if (worst->share() >= warning_share) return {};
  return worst->share() < failing_share ? Severity::fail : Severity::warn;
}

std::string from_shutdown(double margin) {
  return cat(std::abs(whole(margin)), margin < 0 ? " C above" : " C below",
             " its shutdown temperature");
}

/// Gives both sensors, since a GPU with a hot spot slows down at a temperature that looks harmless.
std::string heat_of(const Conditions& seen) {
  const auto hottest = seen.celsius.highest();
  std::string text = hottest ? cat("; it reached ", whole(*hottest), " C") : "";
  if (seen.shutdown_margin)
    text += "; its hottest sensor came to " + from_shutdown(*seen.shutdown_margin);
  return text;
}

void judge_clock_events(const Tested& tested, lab::Gathered& found) {
  const Conditions& seen = tested.conditions;
  const auto how_often = [&](std::uint64_t count, std::uint64_t nanoseconds = 0) {
    const auto time = nanoseconds / 1'000'000;
    if (count == 0) return cat(" for ", time, " ms between readings");
    return cat(" in ", count, " of ", seen.readings, " readings",
               time > 0 ? cat(", for ", time, " ms in all") : "");
  };
  if (const auto& reading = tested.overheated) {
    const std::string shown =
        reading->celsius ? cat("; the GPU's temperature read ", whole(*reading->celsius), " C")
                         : "";
    found.add(tested.gpu,
              {.code = "near-shutdown",
               .summary = "The load on {} was stopped near the shutdown temperature.",
               .evidence = {cat("after ", duration_text(tested.load.elapsed),
                                " of load, its hottest sensor was ",
                                from_shutdown(reading->shutdown_margin.value_or(0)), shown)}});
  }
  if (seen.too_hot > 0 || seen.too_hot_ns.total() >= least_counted_ns) {
    found.add(tested.gpu,
              {.code = "too-hot",
               .summary = "Under load, heat slows down {}.",
               .evidence = {"the hardware cut its clocks" +
                            how_often(seen.too_hot, seen.too_hot_ns.total()) + heat_of(seen)}});
  } else if (is_slowed_by_driver_for_heat(seen) && !tested.gpu.desktop()) {
    // Desktop and laptop cards are built to run against this limit.
    const bool is_slow = slowness(tested).has_value();
    found.add(tested.gpu,
              {.code = "too-hot",
               .summary = "Under load, heat slows down {}.",
               .evidence = {"the driver lowered its clocks" +
                            how_often(seen.slowed_by_driver_for_heat) + heat_of(seen)},
               .severity = is_slow ? Severity::fail : Severity::warn,
               .fix = is_slow ? ""
                              : "The node can stay in service. At its next maintenance, check its "
                                "cooling and the temperature at its inlet."});
  }
  if (seen.braked > 0 || seen.braked_ns.total() >= least_counted_ns) {
    found.add(tested.gpu,
              {.code = "power-brake",
               .summary = "Under load, the node's power brake slows down {}.",
               .evidence = {"the brake was on" + how_often(seen.braked, seen.braked_ns.total())}});
  }
  if (is_lasting(seen.slowed_without_reason, seen)) {
    found.add(tested.gpu,
              {.code = "slowdown",
               .summary = "Under load, the hardware slows down {}.",
               .evidence = {"it gave no reason" + how_often(seen.slowed_without_reason)}});
  }
}

void judge_power_limit(const std::vector<Tested>& all, const Tested& tested, lab::Gathered& found) {
  const auto own = tested.conditions.watts_allowed;
  std::vector<double> limits;
  for (const Tested& other : all) {
    if (&other != &tested && other.gpu.name == tested.gpu.name)
      limits.push_back(other.conditions.watts_allowed.value_or(0));
  }
  std::ranges::sort(limits);
  // One GPU with a raised limit does not make the others' limits low.
  const double usual = limits.empty() ? 0 : limits[limits.size() - (limits.size() > 2 ? 2 : 1)];
  // Desktop cards of one name come with many limits.
  if (!own || *own >= usual * warning_share || tested.gpu.desktop()) return;
  found.add(
      tested.gpu,
      {.code = "low-power-limit",
       .summary = "The power limit is lower on {} than on other GPUs of that model.",
       .evidence = {cat(whole(*own), " W; others may draw ", whole(usual), " W")},
       .severity = Severity::warn,
       .fix =
           cat("Unless that is meant, set the limit that the others have:\n  sudo nvidia-smi -pl ",
               whole(usual), " -i INDEX")});
}

void judge_errors(const Tested& tested, lab::Gathered& found) {
  const Conditions& seen = tested.conditions;
  if (seen.uncorrected.total() > 0) {
    found.add(tested.gpu, {.code = "ecc-errors",
                           .summary = "There were uncorrectable ECC errors on {} under load.",
                           .evidence = {count_of(seen.uncorrected.total(), "new error")}});
  }
  if (seen.corrected.total() >= many_corrected) {
    found.add(tested.gpu, {.code = "corrected-errors",
                           .summary = "ECC corrected many errors on {} under load.",
                           .evidence = {count_of(seen.corrected.total(), "new error")},
                           .confidence = Confidence::likely,
                           .severity = Severity::warn});
  }
}

Finding xids_of(const Tested& tested) {
  const lab::LogEvent& worst = *std::ranges::max_element(tested.xids, {}, &lab::LogEvent::action);
  Finding finding{.code = "xid",
                  .summary = cat("Under load, ", tested.gpu.label(), " logged ", worst.text(), "."),
                  .severity = lab::is_lasting(worst.action()) ? Severity::fail : Severity::warn,
                  .subjects = {tested.gpu.subject()},
                  .fix = worst.meaning->advice()};
  for (const auto& event : tested.xids) finding.evidence.push_back("kernel log: " + event.line);
  return finding;
}

Finding slow(const Tested& tested, const Comparison& worst, Severity severity) {
  Finding finding{
      .code = "slow",
      .summary = cat("Under load, ", tested.gpu.label(), " is ", whole(100 * (1 - worst.share())),
                     "% slower than like GPUs."),
      .evidence = {cat(whole(worst.rate), " TFLOP/s on the path ", name_of(tested.load.main_path),
                       "; ",
                       worst.others > 1 ? cat("the median of ", worst.others, " others is ")
                                        : "another GPU reaches ",
                       whole(worst.of_others),
                       worst.is_scaled ? ", scaled down to this GPU's power limit" : "")},
      .severity = severity,
      .subjects = {tested.gpu.subject()}};
  const auto clock = tested.conditions.megahertz.median();
  const auto power = tested.conditions.watts.median();
  if (clock && power)
    finding.evidence.push_back(
        cat("it ran at ", whole(*clock), " MHz and drew ", whole(*power), " W"));
  return finding;
}

}  // namespace

Findings judge_conditions(const std::vector<Tested>& all) {
  lab::Gathered found;
  Findings of_one_gpu;
  for (const Tested& tested : all) {
    judge_clock_events(tested, found);
    judge_power_limit(all, tested, found);
    judge_errors(tested, found);
    if (!tested.xids.empty()) of_one_gpu.push_back(xids_of(tested));
    const auto worst = tested.speed.worst();
    if (const auto severity = slowness(tested); severity && worst)
      of_one_gpu.push_back(slow(tested, *worst, *severity));
  }
  Findings findings = found.findings();
  extend(findings, of_one_gpu);
  return findings;
}

}  // namespace probehost::compute
