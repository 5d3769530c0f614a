// The options and the state of the driver's kernel modules.
#include <probehost/draft/ranges.hpp>

#include "rules.hpp"

namespace probehost::cuda_init {
namespace {

Cause ban_on(const Observed& seen, const std::string& module) {
  const auto ban = seen.setup.bans.find(module);
  if (ban == seen.setup.bans.end()) return {};
  return Finding{.code = "module-forbidden",
                 .summary = cat("The node's settings forbid the kernel module ", module,
                                " to load, and CUDA needs it."),
                 .evidence = {ban->second}};
}

/// NVML does not need nvidia_uvm, so its success narrows the fault down to that module.
bool only_cuda_fails(const Observed& seen) {
  return !seen.nvml.gpus.empty() && !seen.module.empty();
}

std::string nvml_works(const Observed& seen) {
  return "NVML, which does not need nvidia_uvm, lists " + count_of(seen.nvml.gpus.size(), "GPU");
}

Finding stale_uvm_node(const Observed& seen) {
  Finding finding{.code = "uvm-node-stale", .evidence = {seen.uvm.text(), nvml_works(seen)}};
  if (seen.container) {
    finding.scope = Scope::environment;
    finding.fix =
        "Start a new container. If that does not help, the host's CDI file holds the old number, "
        "and its operator runs:\n  nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml";
  }
  return finding;
}

}  // namespace

Cause blame_forbidden_module(const Observed& seen) {
  const Cause absent = blame_kernel_module(seen);
  return absent && absent->code == "module-not-loaded" ? ban_on(seen, "nvidia") : Cause{};
}

Cause blame_vgpu_host(const Observed& seen) {
  if (!seen.setup.vgpu_host || seen.uvm_loaded) return {};
  return Finding{
      .code = "vgpu-host",
      .evidence = {"the kernel module nvidia_vgpu_vfio is loaded, and nvidia_uvm is not"},
      .confidence = Confidence::likely};
}

Finding excluded_gpus(const Observed& seen) {
  Finding finding{
      .code = "gpus-excluded",
      .summary = cat("The kernel module is told to leave out ", ranges_of(seen.excluded), "."),
      .evidence = {cat("the PCI bus has ", count_of(seen.bus.gpus.size(), "GPU"),
                       "; the module marks ", seen.excluded.size(), " as excluded")},
      .subjects = subjects_of(seen.excluded)};
  extend(finding.evidence, seen.setup.options);
  return finding;
}

Cause blame_exclusion(const Observed& seen) {
  const auto bound = std::ranges::count(seen.bus.gpus, "nvidia", &PciDevice::driver);
  if (seen.excluded.empty() || std::ssize(seen.excluded) < bound) return {};
  return excluded_gpus(seen);
}

Cause blame_memory_onlining(const Observed& seen) {
  const Setup& setup = seen.setup;
  // The log also holds failures from before the setting was put right.
  const Strings logged = setup.memory_onlining == "online_movable"
                             ? Strings{}
                             : log_evidence(seen.log, {"Failing GPU memory onlining"}, 1);
  if (logged.empty() && setup.failed_onlining.empty()) return {};
  Finding finding{.code = "memory-not-online",
                  .evidence = logged,
                  .confidence = logged.empty() ? Confidence::likely : Confidence::confirmed};
  for (const auto& address : setup.failed_onlining)
    finding.evidence.push_back(cat("the numa_status of GPU ", address, " is online_failed"));
  if (!setup.memory_onlining.empty())
    finding.evidence.push_back("auto_online_blocks is " + setup.memory_onlining);
  return finding;
}

Cause blame_uvm_setup(const Observed& seen) {
  if (!only_cuda_fails(seen)) return {};
  if (seen.uvm_loaded) {
    // A mount may be someone's way to hide the node.
    const bool stale = seen.uvm.access == Access::wrong &&
                       contains(seen.uvm.detail, "major number") && !seen.setup.uvm_node_is_mount;
    return stale ? stale_uvm_node(seen) : Cause{};
  }
  if (auto finding = ban_on(seen, "nvidia_uvm")) return finding;
  if (!seen.setup.uvm_not_installed) return {};
  return Finding{.code = "uvm-not-installed",
                 .evidence = {"the running kernel's modules.dep lists nvidia, but no nvidia-uvm",
                              nvml_works(seen)}};
}

Cause blame_uvm_state(const Observed& seen) {
  const Failure& failure = seen.start.result.failure;
  const Setup& setup = seen.setup;
  if (!only_cuda_fails(seen) || !seen.uvm_loaded || failure.call != "cuInit") return {};
  if (failure.code == CUDA_ERROR_NOT_INITIALIZED && setup.hmm) {
    // HMM is on by default, so it is only the error and the circumstances that point to it.
    return Finding{
        .code = "uvm-hmm",
        .evidence = {nvml_works(seen),
                     cat("uvm_disable_hmm is off, the kernel module is the ",
                         setup.open_module ? "open" : "proprietary", " one, and the kernel ",
                         setup.kaslr ? "was booted without" : "has", " nokaslr")},
        .confidence = setup.open_module && setup.kaslr ? Confidence::likely : Confidence::possible};
  }
  Strings slept = log_evidence(seen.log, {"PM: suspend exit", "hibernation exit"}, 1);
  if (setup.suspends > 0) {
    slept.push_back(cat("the node has been suspended ",
                        count_of(static_cast<std::size_t>(setup.suspends), "time")));
  }
  if (failure.code != CUDA_ERROR_UNKNOWN || slept.empty()) return {};
  slept.push_back(nvml_works(seen));
  return Finding{.code = "uvm-after-suspend", .evidence = slept, .confidence = Confidence::likely};
}

Finding with_device_file_options(const Observed& seen, Finding finding) {
  constexpr std::int64_t others_read_and_write = 6;
  const Setup& setup = seen.setup;
  const auto mode = setup.parameter("DeviceFileMode").value_or(others_read_and_write);
  if (finding.code == "device-permission" &&
      (mode & others_read_and_write) != others_read_and_write) {
    const auto group = setup.parameter("DeviceFileGID").value_or(0);
    finding.evidence.push_back(cat("the kernel module has NVreg_DeviceFileMode=0", mode / 64 % 8,
                                   mode / 8 % 8, mode % 8, " and NVreg_DeviceFileGID=", group));
    finding.fix =
        "A chmod does not last, since the driver sets the mode again. Have "
        "NVreg_DeviceFileMode=0666 put in /etc/modprobe.d, and the node rebooted.";
    if (group != 0) {
      finding.fix += seen.container ? "\nOr start the container with --group-add "
                                    : "\nOr have the user added to group ";
      finding.fix += cat(group, ".");
    }
  }
  if (finding.code != "device-node-missing" || seen.container) return finding;
  if (setup.nodes_in_driver_root) {
    finding.scope = Scope::environment;
    finding.evidence.emplace_back("the driver's container has its nodes in /run/nvidia/driver/dev");
    finding.fix = "Run in a pod that is given the GPUs, as with NVIDIA_VISIBLE_DEVICES=all.";
  } else if (setup.parameter("ModifyDeviceFiles") == 0) {
    finding.evidence.emplace_back("the kernel module has NVreg_ModifyDeviceFiles=0");
    finding.fix =
        "With that option nvidia-modprobe makes no nodes. Repair the udev rule or service that "
        "should make them, or take the option out of /etc/modprobe.d and reboot.";
  }
  return finding;
}

}  // namespace probehost::cuda_init
