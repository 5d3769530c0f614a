// What the kernel has on record of the GPUs: its log, and its counts of PCIe errors.
#pragma once

#include <lab/log_events.hpp>
#include <probehost/gpu/inventory.hpp>
#include <probehost/gpu/node.hpp>

namespace probehost::health {

/// A GPU or a bridge, with the errors that it has reported through AER since the boot.
struct PcieDevice {
  std::string address;
  std::uint64_t corrected = 0;
  /// Without unsupported requests, which probing the bus causes on healthy nodes.
  std::uint64_t uncorrected = 0;
};

enum class Presence : std::uint8_t {
  present,
  /// It is kept from this process, by a container, a control group or CUDA_VISIBLE_DEVICES.
  hidden,
  /// The PCI bus lists it, but it does not answer.
  silent,
  /// Only the log knows it.
  gone
};

struct PlacedGpu {
  gpu::Gpu gpu;
  Presence presence = Presence::present;
  /// From the root port down to the GPU itself.
  std::vector<PcieDevice> path{};
};

struct KernelRecord {
  bool readable = true;
  std::vector<lab::LogEvent> events{};
  /// In seconds, as `window` is.
  double uptime = 0;
  double window = 0;
  /// Those to judge, whether or not NVML lists them.
  std::vector<PlacedGpu> gpus{};
  /// The last lines that are the driver's or have an event, for a ticket.
  Strings lines{};

  [[nodiscard]] bool is_recent(const lab::LogEvent& event) const {
    return event.seconds >= uptime - window;
  }
};

/// Whether CUDA_VISIBLE_DEVICES hides a GPU that NVML lists.
bool is_masked(const gpu::Gpu& gpu);

/// `named` are the GPUs of `inventory` that the probe is to judge.
KernelRecord read_kernel_record(const Probe& probe, const gpu::PciBus& bus,
                                const gpu::Inventory& inventory,
                                const std::vector<gpu::Gpu>& named);

}  // namespace probehost::health
