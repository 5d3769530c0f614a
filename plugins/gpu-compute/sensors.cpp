#include "sensors.hpp"

#include <nvml.h>

#include <lab/each.hpp>
#include <thread>

namespace probehost::compute {
namespace {

/// Another program's queries can hold NVML up for seconds.
constexpr Millis longest_reading = 10'000;

// As NVML 13 numbers them.
constexpr unsigned hardware_thermal_slowdown_field = 270;
constexpr unsigned power_brake_slowdown_field = 271;

class Sensors {
 public:
  Sensors(Api nvml, int index) : m_nvml(std::move(nvml)) {
    if (index >= 0)
      (void)m_nvml.status(GPU_FN(nvmlDeviceGetHandleByIndex), static_cast<unsigned>(index),
                          &m_device);
  }

  [[nodiscard]] Reading read(bool has_event_counters) const {
    if (m_device == nullptr) return {};
    const auto in_watts = [](auto milliwatts) { return static_cast<double>(milliwatts) / 1000; };
    Reading reading{
        .watts = field(NVML_FI_DEV_POWER_INSTANT).transform(in_watts),
        .watts_allowed =
            number<unsigned>(GPU_FN(nvmlDeviceGetEnforcedPowerLimit)).transform(in_watts),
        .celsius = number<unsigned>(GPU_FN(nvmlDeviceGetTemperature), NVML_TEMPERATURE_GPU),
        .megahertz = number<unsigned>(GPU_FN(nvmlDeviceGetClockInfo), NVML_CLOCK_SM),
        .reasons = number<unsigned long long>(GPU_FN(nvmlDeviceGetCurrentClocksThrottleReasons)),
        .corrected =
            number<unsigned long long>(GPU_FN(nvmlDeviceGetTotalEccErrors),
                                       NVML_MEMORY_ERROR_TYPE_CORRECTED, NVML_VOLATILE_ECC)};
    read_uncorrected(reading);
    // This one is the mean over a second.
    if (!reading.watts)
      reading.watts = number<unsigned>(GPU_FN(nvmlDeviceGetPowerUsage)).transform(in_watts);
    reading.shutdown_margin = shutdown_margin(reading.celsius);
    if (has_event_counters) {
      reading.too_hot_ns = field(hardware_thermal_slowdown_field);
      reading.braked_ns = field(power_brake_slowdown_field);
    }
    return reading;
  }

 private:
  /// Calls a function whose last argument is its result.
  template <class Number, class Signature, class... Arguments>
  [[nodiscard]] std::optional<Number> number(Function<Signature> function,
                                             Arguments... arguments) const {
    Number value{};
    if (m_nvml.status(function, m_device, arguments..., &value) != NVML_SUCCESS) return {};
    return value;
  }

  void read_uncorrected(Reading& reading) const {
    unsigned long long count = 0;
    const int status = m_nvml.status(GPU_FN(nvmlDeviceGetTotalEccErrors), m_device,
                                     NVML_MEMORY_ERROR_TYPE_UNCORRECTED, NVML_VOLATILE_ECC, &count);
    if (status == NVML_SUCCESS) {
      reading.uncorrected = count;
    } else {
      reading.ecc_query_failed =
          status != NVML_ERROR_NOT_SUPPORTED && status != NVML_ERROR_NO_PERMISSION;
    }
  }

  [[nodiscard]] std::optional<std::uint64_t> field(unsigned id) const {
    nvmlFieldValue_t field{.fieldId = id};
    if (m_nvml.status(GPU_FN(nvmlDeviceGetFieldValues), m_device, 1, &field) != NVML_SUCCESS ||
        field.nvmlReturn != NVML_SUCCESS)
      return {};
    const bool wide = field.valueType == NVML_VALUE_TYPE_UNSIGNED_LONG_LONG ||
                      field.valueType == NVML_VALUE_TYPE_UNSIGNED_LONG;
    return wide ? field.value.ullVal : field.value.uiVal;
  }

  /// From Ada on, temperatures are also given as "T.Limit": the degrees below the highest at which
  /// the GPU runs at full speed. The shutdown's is negative.
  [[nodiscard]] std::optional<double> shutdown_margin(std::optional<double> celsius) const {
    nvmlMarginTemperature_t margin{.version = nvmlMarginTemperature_v1};
    const auto shutdown = field(NVML_FI_DEV_TEMPERATURE_SHUTDOWN_TLIMIT);
    if (shutdown && static_cast<std::int32_t>(*shutdown) < 0 &&
        m_nvml.status(GPU_FN(nvmlDeviceGetMarginTemperature), m_device, &margin) == NVML_SUCCESS)
      return margin.marginTemperature - static_cast<std::int32_t>(*shutdown);
    const auto threshold = number<unsigned>(GPU_FN(nvmlDeviceGetTemperatureThreshold),
                                            NVML_TEMPERATURE_THRESHOLD_SHUTDOWN);
    if (!celsius || threshold.value_or(0) == 0) return {};
    return threshold.value_or(0) - *celsius;
  }

  Api m_nvml;
  nvmlDevice_t m_device = nullptr;
};

}  // namespace

void sensors_role(const Probe& probe) {
  const Parent parent = lab::begin(probe);
  const auto request = parent.receive<SensorRequest>();
  probe.step({.name = "start NVML", .limit = request.start_limit});
  const Api nvml = open_nvml();
  const bool started = nvml.status(GPU_FN(nvmlInit)) == NVML_SUCCESS;
  std::vector<Sensors> all;
  all.reserve(request.indices.size());
  for (const int index : request.indices) all.emplace_back(nvml, started ? index : -1);
  while (true) {
    const auto next =
        std::chrono::steady_clock::now() + std::chrono::milliseconds(reading_interval);
    probe.step({.name = "read the sensors", .limit = longest_reading});
    std::vector<Reading> readings;
    readings.reserve(all.size());
    for (const auto& sensors : all) readings.push_back(sensors.read(request.has_event_counters));
    parent.send(readings);
    std::this_thread::sleep_until(next);
  }
}

}  // namespace probehost::compute
