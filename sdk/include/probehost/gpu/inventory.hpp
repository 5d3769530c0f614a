// The GPUs as NVML sees them, which needs no CUDA context.
#pragma once

#include <probehost/gpu/api.hpp>
#include <probehost/gpu/confidential.hpp>
#include <probehost/plugin.hpp>

namespace probehost::gpu {

// The values of these two are NVML's.
enum class ComputeMode : std::uint8_t { shared = 0, prohibited = 2, exclusive = 3 };
enum class FabricState : std::uint8_t { none, not_started, in_progress, completed };

struct Fabric {
  FabricState state = FabricState::none;
  int status = 0;  // has meaning only when completed
  unsigned health_mask = 0;
  unsigned health_summary = 0;
};

struct NvLinks {
  unsigned active = 0;
  unsigned to_switches = 0;
  Strings peers{};  // the PCI address at the far end of each link to a GPU
};

struct Process {
  unsigned pid = 0;
  std::uint64_t memory = 0;  // zero when the driver does not say
};

struct Gpu {
  int index = -1;  // as nvidia-smi numbers it
  std::string uuid{};
  std::string name{};
  std::string pci{};
  std::string vbios{};
  int minor_number = -1;
  int architecture = 0;  // ten times the compute capability
  bool geforce = false;
  std::uint64_t total_memory = 0;
  std::uint64_t used_memory = 0;
  std::uint64_t free_memory = 0;
  ComputeMode compute_mode = ComputeMode::shared;
  bool persistent = false;
  bool mig = false;
  unsigned mig_instances = 0;
  Fabric fabric{};
  NvLinks nvlinks{};
  std::vector<Process> processes{};  // with a compute context, less an MPS server
  bool mps_server = false;
  /// Why the GPU cannot be queried, such as being lost. Most other fields are then empty.
  Failure failure{};
  /// Its memory is a NUMA node of the host, as on a GH200. The kernel then keeps pages there that
  /// no job uses, so `used_memory` says little.
  bool numa_node = false;

  /// The id by which findings blame it.
  [[nodiscard]] std::string subject() const { return uuid.empty() ? "PCI-" + pci : uuid; }
  /// Its index, or its address where NVML gives it none.
  [[nodiscard]] std::string number() const { return index < 0 ? pci : cat(index); }
  /// "GPU 3".
  [[nodiscard]] std::string label() const { return "GPU " + number(); }
  /// A card for desktops or workstations, whose cooling and slot are not held to a server's
  /// standard.
  [[nodiscard]] bool desktop() const;
  /// Why it seems to run someone's job. Empty when it is idle.
  [[nodiscard]] std::string busy() const;
};

struct Inventory {
  std::string library{};     // the NVML that was loaded
  std::string load_error{};  // or why none was
  Failure failure{};         // of nvmlInit
  std::string driver{};
  int cuda_version = 0;  // the newest that the driver runs
  std::vector<Gpu> gpus{};
  CcState cc{};

  [[nodiscard]] const Gpu* at(const std::string& pci) const;
};

/// Why starting the driver would harm this node; empty when it is safe. In a confidential guest, a
/// GPU that its last user closes cannot be opened again without a reset.
std::string attach_hazard();
/// Throws if there is such a hazard and the probe's `allow_detach` is not set.
void guard_attach(const Probe& probe);
/// The same, but it throws Skip: for a probe that leaves it to others to raise the alarm.
void skip_if_attach_harms(const Probe& probe);

/// How long the driver may take to start: the probe's `init_timeout`, or one that suits the node.
/// That is short once an earlier probe has reported a code named `driver-stalled`.
Millis init_timeout(const Probe& probe);

/// Asks NVML, after guard_attach. A stall fails the probe with `stall_code`, if there is one.
Inventory survey(const Probe& probe, const std::string& stall_code = {});

/// Whether a process that starts CUDA on this GPU becomes a client of the Multi-Process Service.
bool under_mps(const Gpu& gpu);

Strings subjects_of(const std::vector<Gpu>& gpus);
/// "GPU 3", "GPUs 0, 1".
std::string label_of(const std::vector<Gpu>& gpus);

}  // namespace probehost::gpu
