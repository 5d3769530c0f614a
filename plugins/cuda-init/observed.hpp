// All that the probe sees. The rules read this and nothing else.
#pragma once

#include <lab/cure.hpp>
#include <probehost/gpu/access.hpp>
#include <probehost/gpu/software.hpp>

#include "attempt.hpp"
#include "setup.hpp"

namespace probehost::cuda_init {

struct FabricManager {
  bool installed = false;
  bool runs = false;
  std::string version{};
  /// FABRIC_MODE=1 or 2: the fabric stays down until someone activates a partition.
  bool awaits_partition = false;
  Strings missing_parts{};  // of those through which it manages Blackwell's switches
  Strings log{};
};

struct Observed {
  bool container = false;
  bool virtual_machine = false;
  bool confidential = false;
  PciBus bus;
  Inventory nvml;
  std::string module;  // the version of the loaded kernel module
  bool uvm_loaded = false;
  DeviceNode control;
  DeviceNode uvm;
  std::vector<DeviceNode> nodes;
  Strings log;
  std::vector<Gpu> unlisted;
  std::vector<Gpu> excluded;  // by an option of the kernel module
  std::optional<std::string> visible_devices;
  std::optional<std::int64_t> local_world_size;
  PythonEnvironment python;

  Start start;
  std::vector<Gpu> visible;
  std::vector<GpuTest> tests;

  // These are gathered only after a failure.
  std::string module_on_disk;
  Setup setup;
  FabricManager fabric_manager;
  std::vector<Limit> limits;
  TaskLimit tasks;
  Strings variables;  // as NAME=VALUE
  /// What reruns made of a failed start, and of each failed test by its GPU's address.
  lab::Cure start_cure;
  std::map<std::string, lab::Cure> test_cures;
  /// CUDA starts in the probe's own process, although it does not in that process's children.
  bool parent_starts = false;

  /// The change that is confirmed to make CUDA start, or null.
  [[nodiscard]] const lab::Change* cure() const;
  [[nodiscard]] Gpu gpu_at(const std::string& pci) const;
};

/// Reads the node's files and asks NVML.
Observed observe(const Probe& probe);
/// Reads what would show that a node without a kernel module has, or once had, GPUs.
Observed observe_traces(const Probe& probe);
/// Adds what only a failure makes worth reading.
void observe_more(const Probe& probe, Observed& seen);
/// The time that the reruns after a hang would take.
Millis time_to_rerun_hang(const Probe& probe);
/// Starts CUDA again, and then tests the GPU at `pci`, if any.
lab::Rerun rerun_of(const Probe& probe, const std::string& pci);
/// Does that with one thing changed at a time.
lab::Cure find_cure(const Probe& probe, const Observed& seen, const lab::Result& failure,
                    const std::string& pci = "");

/// Of the library that a job would load, from the name of its file or of its package. It is not
/// loaded, since a broken one must not crash this probe.
std::string nccl_version();
/// It runs a sub-worker, so no other may be running.
std::string fabric_manager_version(const Probe& probe);
/// A sub-worker that becomes the program that its parent names.
void program_role(const Probe& probe);

}  // namespace probehost::cuda_init
