// The sub-worker that reads the GPUs' sensors during a burn. NVML may hang as a GPU fails.
#pragma once

#include <optional>

#include "load.hpp"

namespace probehost::compute {

inline constexpr Millis reading_interval = 250;

struct SensorRequest {
  std::vector<int> indices{};  // NVML's
  /// Before CUDA 13, the numbers of the counters of clock events belong to other fields.
  bool has_event_counters = false;
  Millis start_limit = 0;
  PROBEHOST_FIELDS(indices, has_event_counters, start_limit)
};

/// A value is absent if the GPU lacks it, or did not answer.
struct Reading {
  std::optional<double> watts{};
  std::optional<double> watts_allowed{};
  std::optional<double> celsius{};
  /// How many degrees it is below the temperature at which it shuts down.
  std::optional<double> shutdown_margin{};
  std::optional<double> megahertz{};
  /// NVML's reasons for clock events.
  std::optional<std::uint64_t> reasons{};
  /// Nanoseconds of hardware slowdown, which also count what falls between two readings.
  std::optional<std::uint64_t> too_hot_ns{};
  std::optional<std::uint64_t> braked_ns{};
  std::optional<std::uint64_t> corrected{};
  std::optional<std::uint64_t> uncorrected{};
  /// NVML gave an error for the ECC counts, and not merely that this GPU has none to give.
  bool ecc_query_failed = false;
  PROBEHOST_FIELDS(watts, watts_allowed, celsius, shutdown_margin, megahertz, reasons, too_hot_ns,
                   braked_ns, corrected, uncorrected, ecc_query_failed)
};

/// Sends a vector of Reading, with one for each index, until it is stopped.
void sensors_role(const Probe& probe);

}  // namespace probehost::compute
