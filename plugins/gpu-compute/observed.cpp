#include "observed.hpp"

#include <nvml.h>

#include <cmath>

namespace probehost::compute {
namespace {

constexpr std::size_t readings_in_a_stretch = 10'000 / reading_interval;
constexpr std::size_t fewest_readings = 3;

/// A greater difference is a finding of its own.
bool have_like_power_limits(const Tested& one, const Tested& other) {
  const double first = one.conditions.watts_allowed.value_or(0);
  const double second = other.conditions.watts_allowed.value_or(0);
  return std::min(first, second) >= warning_share * std::max(first, second);
}

/// The rates of like GPUs. A rate falls less than the power limit does, down to half of that limit,
/// so the `scaled` rates of GPUs with higher limits are the least that this one should reach.
std::vector<double> rates_to_compare(const std::vector<Tested>& all, const Tested& tested,
                                     bool scaled) {
  std::vector<double> rates;
  for (const Tested& other : all) {
    if (!are_alike(tested, other) || !other.has_rate()) continue;
    if (have_like_power_limits(tested, other)) {
      rates.push_back(other.load.recent_rate);
    } else if (scaled && other.conditions.watts_allowed > 0) {
      const double share =
          tested.conditions.watts_allowed.value_or(0) / other.conditions.watts_allowed.value_or(1);
      if (share >= 0.5 && share < 1) rates.push_back(share * other.load.recent_rate);
    }
  }
  return rates;
}

}  // namespace

void Histogram::add(std::optional<double> value) {
  if (!value) return;
  ++m_counts[std::lround(*value)];
  ++m_total;
}

std::optional<double> Histogram::median() const {
  for (std::uint64_t below = 0; const auto& [value, count] : m_counts) {
    below += count;
    if (2 * below >= m_total) return static_cast<double>(value);
  }
  return {};
}

std::optional<double> Histogram::highest() const {
  if (m_counts.empty()) return {};
  return static_cast<double>(m_counts.rbegin()->first);
}

void Growth::add(std::optional<std::uint64_t> value) {
  if (!value) return;
  // An operator may clear a counter.
  if (m_last && *value > *m_last) m_total += *value - *m_last;
  m_last = value;
}

void Conditions::add(const Reading& reading, bool loaded) {
  latest = reading;
  if (reading.watts_allowed) watts_allowed = reading.watts_allowed;
  too_hot_ns.add(reading.too_hot_ns);
  braked_ns.add(reading.braked_ns);
  corrected.add(reading.corrected);
  uncorrected.add(reading.uncorrected);
  if (!loaded) return;
  watts.add(reading.watts);
  celsius.add(reading.celsius);
  megahertz.add(reading.megahertz);
  if (const auto margin = reading.shutdown_margin)
    shutdown_margin = std::min(*margin, shutdown_margin.value_or(*margin));
  if (!reading.reasons) return;
  const auto has_reason = [reasons = *reading.reasons](std::uint64_t reason) {
    return (reasons & reason) != 0;
  };
  const bool hot = has_reason(nvmlClocksThrottleReasonHwThermalSlowdown);
  const bool brake = has_reason(nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
  ++readings;
  if (hot) ++too_hot;
  if (brake) ++braked;
  if (has_reason(nvmlClocksThrottleReasonHwSlowdown) && !hot && !brake) ++slowed_without_reason;
  if (has_reason(nvmlClocksThrottleReasonSwThermalSlowdown)) {
    ++slowed_by_driver_for_heat;
    megahertz_when_hot.add(reading.megahertz);
  }
}

void Speed::add(const Comparison& comparison) {
  m_recent.push_back(comparison);
  if (m_recent.size() < readings_in_a_stretch) return;
  const Comparison stretch = recent_median();
  if (!m_worst || stretch.share() < m_worst->share()) m_worst = stretch;
  m_recent.pop_front();
}

std::optional<Comparison> Speed::worst() const {
  if (m_worst || m_recent.size() < fewest_readings) return m_worst;
  return recent_median();
}

Comparison Speed::recent_median() const {
  std::vector<Comparison> sorted(m_recent.begin(), m_recent.end());
  std::ranges::sort(sorted, {}, &Comparison::share);
  return sorted[sorted.size() / 2];
}

bool are_alike(const Tested& one, const Tested& other) {
  const auto is_whole = [](const Tested& tested) {
    const Gpu& gpu = tested.gpu;
    return !gpu.mig && !gpu.mps_server && gpu.processes.empty() && gpu.busy().empty() &&
           tested.load.sms_reached() >= tested.load.sms;
  };
  return &one != &other && one.gpu.name == other.gpu.name && is_whole(one) && is_whole(other);
}

void compare_speeds(std::vector<Tested>& all) {
  for (Tested& tested : all) {
    std::vector<double> rates = rates_to_compare(all, tested, false);
    const bool is_scaled = rates.empty();
    if (is_scaled) rates = rates_to_compare(all, tested, true);
    if (rates.empty() || !tested.has_rate()) continue;
    // The upper median, so that the slow are still found when half of the GPUs are slow.
    std::ranges::sort(rates);
    Comparison comparison{.rate = tested.load.recent_rate,
                          .of_others = rates[rates.size() / 2],
                          .others = rates.size()};
    // When most are slow, one that is far faster still shows it.
    if (comparison.share() >= warning_share && comparison.rate < failing_share * rates.back())
      comparison = {.rate = comparison.rate, .of_others = rates.back(), .others = 1};
    comparison.is_scaled = is_scaled;
    tested.speed.add(comparison);
  }
}

}  // namespace probehost::compute
