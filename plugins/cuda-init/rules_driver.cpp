// The kernel module, the driver's libraries and the device nodes.
#include <nvml.h>

#include "rules.hpp"

namespace probehost::cuda_init {
namespace {

/// "580.95.05" for /usr/lib/libcuda.so.580.95.05; empty for a file that is not named so.
std::string version_of(const std::string& library) {
  const std::string version = text_after(base_name(library), ".so.");
  return contains(version, ".") ? version : "";
}

bool is_absent(const std::string& load_error) {
  return load_error.starts_with("libcuda.so.1: cannot open shared object file: No such file");
}

std::string module_evidence(const Observed& seen) {
  return seen.module.empty() ? "no NVIDIA kernel module is loaded"
                             : "the kernel module is " + seen.module;
}

std::string prefer(const std::string& working) {
  return cat("\n  export LD_LIBRARY_PATH=", shell_word(folder_of(working)), ":$LD_LIBRARY_PATH");
}

Finding mismatch(const Observed& seen, const std::string& library) {
  const std::string version = version_of(library);
  Finding finding{
      .code = "driver-mismatch",
      .summary = cat("The driver's libraries", version.empty() ? "" : " (" + version + ")",
                     " do not match its kernel module (", seen.module, ")."),
      .evidence = {"loaded " + library, module_evidence(seen)}};
  if (seen.nvml.failure) finding.evidence.push_back(seen.nvml.failure.text());
  if (seen.container) {
    finding.scope = Scope::environment;
    finding.fix =
        "Start a new container. If that does not help, remove the driver's libraries from the "
        "image; if it holds none, the host's driver is half upgraded and needs a reboot.";
  } else if (!seen.module_on_disk.empty()) {
    finding.evidence.push_back("the module on disk is " + seen.module_on_disk);
    finding.fix = seen.module_on_disk == version
                      ? "Reboot: the matching module is installed. Then keep the NVIDIA packages "
                        "out of automatic upgrades."
                      : "A reboot will not help, since the module on disk differs too. Reinstall "
                        "the driver so that all of its packages have one version, then reboot.";
  }
  return finding;
}

/// The installed libcuda that suits the kernel module, or empty.
std::string drivers_own_library(const Observed& seen) {
  for (const auto& file : seen.setup.driver_libraries) {
    if (seen.setup.wsl ? contains(file, "/wsl/") : version_of(file) == seen.module) return file;
  }
  return {};
}

Cause missing_library(const Observed& seen, const lab::Change* cure) {
  Finding finding{.code = "library-missing", .evidence = {module_evidence(seen)}};
  if (seen.setup.wsl) finding = {.code = finding.code, .summary = "libcuda.so.1 cannot be found."};
  // The rerun with it may have had no time, or may have met a second fault.
  const std::string installed = cure != nullptr ? cure->library : drivers_own_library(seen);
  if (!installed.empty()) {
    finding.scope = Scope::environment;
    finding.fix = "It is installed, but not where the loader looks:" + prefer(installed);
  } else if (seen.container) {
    finding.fix =
        "Start the container with the driver mounted: with Apptainer's --nv, an nvidia.com/gpu "
        "limit in Kubernetes, or as in:\n  docker run --gpus all IMAGE\nNVIDIA_DRIVER_CAPABILITIES "
        "must include compute.";
  } else if (seen.setup.wsl) {
    return {};
  } else {
    finding.scope = Scope::node;
  }
  return finding;
}

/// libcuda loads, but does not suit this kernel module or GPU.
Cause unsuitable_library(const Observed& seen, const lab::Change* cure) {
  const Start& start = seen.start;
  const std::string version = version_of(start.library);
  const bool compat = contains(start.library, "/compat");
  const int age = version.empty() ? 0 : compare_versions(version, seen.module);
  const bool refused = start.result.failure.code == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
  Finding finding{.evidence = {"loaded " + start.library, module_evidence(seen)},
                  .confidence = cure != nullptr ? Confidence::confirmed : Confidence::likely};
  if (start.result.failure.code == CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE ||
      (compat && age > 0 && (refused || cure != nullptr))) {
    finding.code = "compat-unsupported";
    finding.summary =
        cat("A forward-compatibility libcuda is loaded, which this GPU, mode or driver (",
            seen.module, ") does not support (error ", start.result.failure.code, ").");
    if (!seen.nvml.gpus.empty()) finding.evidence.push_back("the GPU is " + seen.nvml.gpus[0].name);
  } else if (compat && (refused || cure != nullptr)) {
    finding.code = "stale-compat";
    finding.summary = cat("An old libcuda from a compat folder hides the driver's own (error ",
                          start.result.failure.code, ").");
    if (cure != nullptr) {
      finding.fix =
          cat("Take ", shell_word(folder_of(start.library)),
              " out of LD_LIBRARY_PATH and /etc/ld.so.conf.d, or put the driver's folder first:",
              prefer(cure->library));
    }
  } else if (cure != nullptr) {
    finding.code = "wrong-library";
    finding.fix = "Remove that copy, or put the driver's folder first:" + prefer(cure->library);
  } else if (!seen.setup.wsl &&
             (refused || seen.nvml.failure.code == NVML_ERROR_LIB_RM_VERSION_MISMATCH)) {
    return mismatch(seen, refused ? start.library : seen.nvml.library);
  } else {
    return {};
  }
  return finding;
}

bool has_other_driver(const PciDevice& gpu) {
  return !gpu.driver.empty() && gpu.driver != "nvidia";
}

Finding held_by_other_driver(const PciDevice& gpu) {
  return {.code = "other-driver",
          .summary = cat("The GPU at ", gpu.address, " is held by ", gpu.driver,
                         ", not by NVIDIA's driver.")};
}

Cause unusable(const Observed& seen, const DeviceNode& node, Strings evidence) {
  Finding finding{.evidence = std::move(evidence)};
  switch (node.access) {
    case Access::usable: return {};
    case Access::missing: finding.code = "device-node-missing"; break;
    case Access::wrong: finding.code = "device-node-wrong"; break;
    case Access::denied: finding.code = "device-permission"; break;
    case Access::revoked: finding.code = "device-access-revoked"; break;
  }
  finding.summary = cat("CUDA cannot reach the driver: ", node.text(), ".");
  if (node.access != Access::missing && node.access != Access::wrong) return finding;
  if (seen.container) {
    finding.fix =
        cat("Start the container again with the GPUs, so that it is given the host's ", node.path,
            ". If the host lacks it, its operator runs:\n  nvidia-modprobe -c 0 -u");
  } else if (node.access == Access::missing) {
    finding.scope = Scope::node;
  }
  return finding;
}

}  // namespace

Cause blame_kernel_module(const Observed& seen) {
  // Some sandboxes pass the driver through without its files in /proc and /sys.
  if (!seen.module.empty() || !seen.nvml.failure || seen.setup.wsl) return {};
  const Start& start = seen.start;
  const bool installed =
      !seen.module_on_disk.empty() || !seen.setup.driver_libraries.empty() ||
      (!version_of(start.library).empty() && !contains(start.library, "/compat"));
  Finding finding{.evidence = {module_evidence(seen),
                               count_of(seen.bus.gpus.size(), "NVIDIA GPU") + " on the PCI bus"}};
  const auto taken =
      std::ranges::find_if(seen.bus.gpus, [](auto& gpu) { return !gpu.driver.empty(); });
  if (taken != seen.bus.gpus.end() && has_other_driver(*taken)) {
    const Strings evidence = finding.evidence;
    finding = held_by_other_driver(*taken);
    finding.evidence = evidence;
  } else if (!installed) {
    finding.code = "driver-missing";
    if (seen.bus.gpus.empty()) {
      finding.summary = "No NVIDIA driver is installed, and the PCI bus shows no NVIDIA GPU.";
      finding.fix =
          "Check that this node has GPUs at all:\n  lspci -d 10de:\nThen install NVIDIA's driver.";
    }
  } else if (seen.bus.gpus.empty()) {
    finding.code = "no-gpu";
  } else {
    finding.code = "module-not-loaded";
    if (!seen.container) {
      finding.evidence.push_back(seen.module_on_disk.empty()
                                     ? "modinfo finds no nvidia module for the running kernel"
                                     : "the module on disk is " + seen.module_on_disk);
    }
    extend(finding.evidence, log_evidence(seen.log, {"NVRM", "nvidia:", "unsigned module"}));
    return with_refusal(seen, finding);
  }
  return finding;
}

Cause blame_library(const Observed& seen) {
  const Start& start = seen.start;
  const lab::Change* cure = seen.cure();
  if (cure != nullptr && cure->library.empty()) return {};
  if (is_absent(start.load_error)) return missing_library(seen, cure);
  if (start.result.failure.code == CUDA_ERROR_STUB_LIBRARY) {
    return Finding{
        .code = "stub-library",
        .summary = "The toolkit's stub is loaded in place of the driver's libcuda (error 34).",
        .evidence = {"loaded " + start.library}};
  }
  if (start.result.failure.code == Api::missing && !contains(start.load_error, "failed to map")) {
    Finding finding{.code = "library-broken"};
    if (!start.library.empty()) finding.evidence = {"loaded " + start.library};
    if (cure != nullptr) finding.fix = "Remove the damaged copy, or:" + prefer(cure->library);
    return finding;
  }
  return unsuitable_library(seen, cure);
}

Cause blame_device_nodes(const Observed& seen) {
  Strings evidence{seen.nvml.failure ? seen.nvml.failure.text()
                                     : "NVML lists " + count_of(seen.nvml.gpus.size(), "GPU")};
  if (seen.control.access != Access::usable) return unusable(seen, seen.control, evidence);
  if (seen.nodes.empty() && !seen.bus.gpus.empty() &&
      std::ranges::all_of(seen.bus.gpus, has_other_driver))
    return held_by_other_driver(seen.bus.gpus.front());
  if (seen.nodes.empty()) {
    return unusable(seen,
                    {.path = "/dev/nvidia0",
                     .access = Access::missing,
                     .detail = "is missing, as is every GPU's node"},
                    evidence);
  }
  if (std::ranges::contains(seen.nodes, Access::usable, &DeviceNode::access)) return {};
  for (const auto& node : seen.nodes) evidence.push_back(node.text());
  // Beside the nodes that a scheduler has fenced off, a wrong one is the fault.
  const auto wrong = std::ranges::find(seen.nodes, Access::wrong, &DeviceNode::access);
  auto finding = unusable(seen, wrong != seen.nodes.end() ? *wrong : seen.nodes.front(), evidence);
  if (finding && finding->code == "device-access-revoked" && !seen.container) {
    finding->fix = "Ask the scheduler for a GPU, as in: srun --gpus=1";
  }
  return finding;
}

Cause blame_uvm(const Observed& seen) {
  if (seen.nvml.gpus.empty() || seen.module.empty() || seen.setup.wsl) return {};
  if (auto finding = blame_uvm_setup(seen)) return finding;
  const Strings works{"NVML, which does not need nvidia_uvm, lists " +
                      count_of(seen.nvml.gpus.size(), "GPU")};
  if (!seen.uvm_loaded) return Finding{.code = "uvm-not-loaded", .evidence = works};
  if (auto finding = unusable(seen, seen.uvm, works)) return finding;
  const Failure& failure = seen.start.result.failure;
  if (failure.code != CUDA_ERROR_UNKNOWN || failure.call != "cuInit") return {};
  Finding finding{.code = "uvm-broken", .evidence = works, .confidence = Confidence::possible};
  const Strings logged = log_evidence(seen.log, {"uvm encountered", "nvidia-uvm: uvm", "Xid"});
  if (!log_evidence(seen.log, {"uvm encountered"}).empty()) finding.confidence = Confidence::likely;
  extend(finding.evidence, logged);
  return finding;
}

Findings judge_nvml(const Observed& seen) {
  if (!seen.nvml.failure) return {};
  if (seen.nvml.failure.code == NVML_ERROR_LIB_RM_VERSION_MISMATCH) {
    Finding finding = mismatch(seen, seen.nvml.library);
    // With a libcuda that suits the module, only this copy of NVML is out of place.
    if (version_of(seen.start.library) == seen.module) {
      finding.scope = Scope::environment;
      finding.fix = cat(
          "Remove ", shell_word(seen.nvml.library),
          ", or take its folder off the library path. NCCL and nvidia-smi need an NVML of version ",
          seen.module, ".");
    }
    return {finding};
  }
  return {{.code = "nvml-unusable",
           .evidence = {seen.nvml.library.empty()
                            ? seen.nvml.load_error
                            : cat(seen.nvml.library, ": ", seen.nvml.failure.text())},
           .severity = Severity::warn}};
}

}  // namespace probehost::cuda_init
