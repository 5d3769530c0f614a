// What NVML reads of a GPU's temperature, power and clocks.
#include <cmath>

#include "model/heat.hpp"
#include "nvml/library.hpp"

using namespace probehost;       // NOLINT(google-build-using-namespace)
using namespace probehost::sim;  // NOLINT(google-build-using-namespace)

namespace {

constexpr Number ada = 89;
constexpr Number idle_watts = 70;
constexpr Number idle_megahertz = 345;
/// T.Limit is zero this many degrees below the shutdown temperature.
constexpr Number shutdown_t_limit = -8;

Heat heat_of(nvmlDevice_t device) { return sim::heat_of(World::get(), device->gpu); }

Number milliwatts(nvmlDevice_t device, const Gpu& gpu) {
  return 1000 *
         (heat_of(device).loaded ? std::min(gpu.load.watts, gpu.load.power_limit) : idle_watts);
}

nvmlReturn_t on_sensor(const char* function, nvmlDevice_t device,
                       const std::function<nvmlReturn_t(const Gpu&)>& body) {
  return on_device(function, device, [&](auto&, auto& gpu) {
    return gpu.load.sensors ? body(gpu) : NVML_ERROR_NOT_SUPPORTED;
  });
}

}  // namespace

bool probehost::sim::has_struck(nvmlDevice_t device) {
  return World::get().state().loads.at(static_cast<std::size_t>(device->gpu)).has_struck;
}

std::optional<Number> probehost::sim::sensor_field(const Node& node, const Gpu& gpu,
                                                   nvmlDevice_t device, unsigned id) {
  // As NVML 13 numbers them.
  constexpr unsigned thermal_slowdown_ns = 270;
  constexpr unsigned power_brake_ns = 271;
  if (!gpu.load.sensors) return {};
  if (id == NVML_FI_DEV_POWER_INSTANT) return milliwatts(device, gpu);
  if (id == NVML_FI_DEV_TEMPERATURE_SHUTDOWN_TLIMIT && gpu.architecture >= ada)
    return shutdown_t_limit;
  if (node.driver.cuda < 13000) return {};
  if (id == thermal_slowdown_ns) return 0;
  if (id == power_brake_ns) return has_struck(device) ? gpu.load.brake_ms * 1'000'000 : 0;
  return {};
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long* reasons) {
  static std::array<std::atomic<Number>, most_gpus> looks{};
  return on_sensor(__func__, device, [&](auto& gpu) {
    const bool over = gpu.health.slowdown_looks > 0 &&
                      ++looks.at(static_cast<std::size_t>(device->gpu)) > gpu.health.slowdown_looks;
    return give(reasons, heat_of(device).reasons | (over ? 0 : gpu.health.slowdown));
  });
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t /*sensor*/,
                                      unsigned* degrees) {
  return on_sensor(__func__, device,
                   [&](auto&) { return give(degrees, std::lround(heat_of(device).temperature)); });
}

nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t device,
                                               nvmlTemperatureThresholds_t kind,
                                               unsigned* degrees) {
  return on_sensor(__func__, device, [&](auto& gpu) {
    return kind == NVML_TEMPERATURE_THRESHOLD_SHUTDOWN
               ? give(degrees, gpu.load.shutdown_temperature)
               : NVML_ERROR_NOT_SUPPORTED;
  });
}

nvmlReturn_t nvmlDeviceGetMarginTemperature(nvmlDevice_t device, nvmlMarginTemperature_t* margin) {
  return on_sensor(__func__, device, [&](auto& gpu) {
    if (margin->version != nvmlMarginTemperature_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    if (gpu.architecture < ada) return NVML_ERROR_NOT_SUPPORTED;
    return give(&margin->marginTemperature, gpu.load.shutdown_temperature + shutdown_t_limit -
                                                std::lround(heat_of(device).hottest));
  });
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* power) {
  return on_sensor(__func__, device,
                   [&](auto& gpu) { return give(power, milliwatts(device, gpu)); });
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned* limit) {
  return on_sensor(__func__, device,
                   [&](auto& gpu) { return give(limit, 1000 * gpu.load.power_limit); });
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* clock) {
  return on_sensor(__func__, device, [&](auto& gpu) {
    if (type != NVML_CLOCK_SM) return NVML_ERROR_NOT_SUPPORTED;
    const Heat heat = heat_of(device);
    return give(clock, heat.loaded
                           ? std::lround(static_cast<double>(gpu.load.megahertz) * heat.speed)
                           : idle_megahertz);
  });
}
