#include "model/heat.hpp"

#include <nvml.h>

#include <cmath>
#include <fstream>
#include <probehost/probe.hpp>

namespace probehost::sim {
namespace {

/// A busy host must not look like a pause in the load.
constexpr Number longest_gap_ms = 500;
// Degrees below the shutdown temperature at which the driver, and then the hardware, step in.
constexpr Number driver_margin = 8;
constexpr Number hardware_margin = 6;

}  // namespace

Heat heat_of(const World& world, int gpu) {
  const Gpu& spec = world.node().gpus.at(static_cast<std::size_t>(gpu));
  const LoadState& state = world.state().loads.at(static_cast<std::size_t>(gpu));
  const auto idle = static_cast<double>(spec.health.temperature);
  Heat heat{.temperature = idle};
  const Number time = now();
  if (const Number until = state.until_ms; until > 0) {
    const auto left_after = [&](Number ms) {
      return std::exp(-static_cast<double>(std::max<Number>(ms, 0)) /
                      static_cast<double>(spec.load.heating_ms));
    };
    const double rise = std::max(static_cast<double>(spec.load.temperature) - idle, 0.0);
    heat.loaded = time < until + longest_gap_ms;
    heat.temperature += rise * (1 - left_after(std::min(time, until) - state.since_ms)) *
                        left_after(time - until - longest_gap_ms);
  }
  heat.hottest = heat.temperature + (heat.loaded ? static_cast<double>(spec.load.hot_spot) : 0);
  if (!heat.loaded) return heat;

  heat.faulty = heat.temperature >= static_cast<double>(spec.load.from_temperature);
  heat.reasons =
      Number{nvmlClocksThrottleReasonSwPowerCap} | (heat.faulty ? spec.load.slowdown : 0);
  const double margin = static_cast<double>(spec.load.shutdown_temperature) - heat.hottest;
  if (margin <= driver_margin) heat.reasons |= Number{nvmlClocksThrottleReasonSwThermalSlowdown};
  if (margin <= hardware_margin)
    heat.reasons |=
        Number{nvmlClocksThrottleReasonHwThermalSlowdown | nvmlClocksThrottleReasonHwSlowdown};

  const Number all_reasons =
      heat.reasons | (spec.health.slowdown_looks > 0 ? 0 : spec.health.slowdown);
  heat.speed = (heat.faulty ? spec.load.speed : 1) *
               std::min(std::sqrt(static_cast<double>(spec.load.power_limit) /
                                  static_cast<double>(spec.load.watts)),
                        1.0);
  if ((all_reasons & Number{nvmlClocksThrottleReasonHwSlowdown}) != 0) {
    heat.speed *= 0.5;
  } else if ((all_reasons & Number{nvmlClocksThrottleReasonSwThermalSlowdown}) != 0) {
    heat.speed *= 0.95;
  }
  return heat;
}

void keep_loaded(const World& world, int gpu, Number until_ms) {
  LoadState& state = world.state().loads.at(static_cast<std::size_t>(gpu));
  if (!heat_of(world, gpu).loaded) state.since_ms = now();
  state.until_ms = until_ms;
  if (!heat_of(world, gpu).faulty || state.has_struck.exchange(true)) return;
  const std::string log = world.path("/dev/kmsg");
  if (!exists(log)) return;
  for (const auto& line : world.node().gpus.at(static_cast<std::size_t>(gpu)).load.kernel_log)
    std::ofstream(log, std::ios::app)
        << cat("3,0,", (world.node().node.uptime_s * 1'000'000) + 1 + gpu, ",-;", line, "\n");
}

}  // namespace probehost::sim
