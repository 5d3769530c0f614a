// NVML and nvidia-smi.
#include "tables.hpp"

namespace probehost::errors {
namespace {

struct NvmlError {
  int number;
  std::string name;
  std::string python_name;
  std::string message;
};

/// The most usual cause of each error that ends a job, and nvidia-smi's own words for it.
std::vector<Entry> explained_errors() {
  return {
      {.code = "nvml-4",
       .scope = Scope::environment,
       .title = "This user or container may not open the GPU's device nodes (NVML error 4).",
       .fix = "Compare ls -l /dev/nvidia* with the user's groups. Under SELinux, start the "
              "container with --security-opt label=disable. In a MIG instance, queries of the "
              "whole GPU are refused."},
      {.code = "nvml-8",
       .scope = Scope::node,
       .title = "A GPU does not get enough power (NVML error 8).",
       .fix = "Power the node off and check the GPU's power cables."},
      {.code = "nvml-9",
       .scope = Scope::node,
       .title = "The driver's kernel module is not loaded, mostly after a kernel update or under "
                "Secure Boot (NVML error 9).",
       .fix = "Load the module:\n  sudo modprobe nvidia\nIf that fails, build the module for this "
              "kernel (dkms status) or sign it, and read dmesg.",
       .signatures = {"NVIDIA-SMI has failed because it couldn't communicate"}},
      {.code = "nvml-10",
       .scope = Scope::node,
       .title = "The driver does not answer, mostly because a GPU or its firmware hangs (NVML "
                "error 10).",
       .fix = "Look for Xids in dmesg, then drain the node and reboot it."},
      {.code = "nvml-11",
       .scope = Scope::node,
       .title = "A GPU cannot deliver interrupts (NVML error 11).",
       .fix = "Check MSI and interrupt remapping in the firmware or hypervisor, then reboot."},
      {.code = "nvml-12",
       .scope = Scope::environment,
       .title = "The driver's libnvidia-ml.so.1 is not there, mostly in a container that was "
                "started without GPUs (NVML error 12).",
       .fix = "Start the container with --gpus all or NVIDIA's runtime class, and "
              "NVIDIA_DRIVER_CAPABILITIES=compute,utility. On a host, install the driver's "
              "libraries and run ldconfig.",
       .signatures = {"NVIDIA-SMI couldn't find libnvidia-ml",
                      R"(libnvidia-ml\.so\.1: cannot open shared object)"}},
      {.code = "nvml-14",
       .scope = Scope::node,
       .title = "A GPU's InfoROM, which holds its error counts, is corrupt (NVML error 14).",
       .fix = "Power the node off and on. If the message stays, send nvidia-bug-report.sh to the "
              "vendor.",
       .signatures = {"infoROM is corrupted"}},
      {.code = "nvml-15",
       .scope = Scope::node,
       .title = "A GPU fell off the bus (NVML error 15).",
       .fix = "Drain the node and power it off and on. If it happens again, check the GPU's "
              "seating, power and cooling.",
       .signatures = {R"((?:: |\[)GPU is lost)", R"(\[NV_ERR_GPU_IS_LOST\])"}},
      {.code = "nvml-16",
       .scope = Scope::node,
       .title = "A GPU had a fault and cannot be used until it is reset (NVML error 16).",
       .fix = "Drain the node, read the Xid in dmesg, and run:\n  sudo nvidia-smi --gpu-reset"},
      {.code = "nvml-17",
       .scope = Scope::environment,
       .title = "A control group, or WSL, keeps this process from the GPUs (NVML error 17).",
       .fix = "Ask the scheduler or the container runtime for the GPUs. Under WSL, update Windows, "
              "NVIDIA's Windows driver and WSL."},
      {.code = "nvml-18",
       .scope = Scope::node,
       .title = "The driver's libraries were upgraded, but the old kernel module is still loaded "
                "(NVML error 18).",
       .fix = "Reboot. If the mismatch stays, reinstall the driver so that all its packages have "
              "one version, and remove any copy of its libraries from the image.",
       .signatures = {"(?i)driver/library version mismatch"}},
      {.code = "nvml-20",
       .scope = Scope::environment,
       .title = "NVML could not allocate memory (NVML error 20).",
       .fix = "Check the host's free memory and ulimit -v."},
      {.code = "nvml-23",
       .scope = Scope::environment,
       .title =
           "The GPU has no room for what was asked, such as another MIG instance (NVML error 23).",
       .fix = "See what is in use with nvidia-smi, and free it or ask for less."},
      {.code = "nvml-27",
       .scope = Scope::node,
       .title = "The GPUs have not been set ready for work (NVML error 27).",
       .fix = "Check Fabric Manager:\n  systemctl status nvidia-fabricmanager\nIn a confidential "
              "guest, attest the GPUs first."},
      {.code = "nvml-28",
       .scope = Scope::node,
       .title = "The driver is loaded, but could not start any GPU (NVML error 28).",
       .fix = "Read the reason with:\n  sudo dmesg | grep NVRM\nBlackwell GPUs need the open "
              "kernel module. In a job, first check that it asked for GPUs. In a guest, check the "
              "64-bit PCI window, and hide the hypervisor from a GeForce driver older than 465.",
       .signatures = {"No devices were found"}},
      {.code = "nvml-999",
       .scope = Scope::environment,
       .title = "The container has lost its access to the GPUs, mostly through a reload of systemd "
                "on the host (NVML error 999).",
       .fix = "Restart the container. To prevent it, use CDI or Docker's cgroupfs driver, and keep "
              "no-cgroups = false in the toolkit's config.toml. If nvidia-smi fails on the host "
              "too, a GPU is at fault."}};
}

}  // namespace

std::vector<Entry> nvml_entries() {
  const std::vector<NvmlError> all{
      {1, "UNINITIALIZED", "Uninitialized", "Uninitialized"},
      {2, "INVALID_ARGUMENT", "InvalidArgument", "Invalid Argument"},
      {3, "NOT_SUPPORTED", "NotSupported", "Not Supported"},
      {4, "NO_PERMISSION", "NoPermission", "Insufficient Permissions"},
      {5, "ALREADY_INITIALIZED", "AlreadyInitialized", "Already Initialized"},
      {6, "NOT_FOUND", "NotFound", "Not Found"},
      {7, "INSUFFICIENT_SIZE", "InsufficientSize", "Insufficient Size"},
      {8, "INSUFFICIENT_POWER", "InsufficientPower", "Insufficient External Power"},
      {9, "DRIVER_NOT_LOADED", "DriverNotLoaded", "Driver Not Loaded"},
      {10, "TIMEOUT", "Timeout", "Timeout"},
      {11, "IRQ_ISSUE", "IrqIssue", "Interrupt request issue"},
      {12, "LIBRARY_NOT_FOUND", "LibraryNotFound", "Shared Library Not Found"},
      {13, "FUNCTION_NOT_FOUND", "FunctionNotFound", "Function Not Found"},
      {14, "CORRUPTED_INFOROM", "CorruptedInforom", "Corrupted infoROM"},
      {15, "GPU_IS_LOST", "GpuIsLost", "GPU is lost"},
      {16, "RESET_REQUIRED", "ResetRequired", "GPU requires res"},
      {17, "OPERATING_SYSTEM", "OperatingSystem", "blocked by the operating system"},
      {18, "LIB_RM_VERSION_MISMATCH", "LibRmVersionMismatch", "version mismatch"},
      {19, "IN_USE", "InUse", "In use by another client"},
      {20, "MEMORY", "Memory", "Insufficient Memory"},
      {21, "NO_DATA", "NoData", "No data"},
      {22, "VGPU_ECC_NOT_SUPPORTED", "VgpuEccNotSupported", "because ECC is enabled"},
      {23, "INSUFFICIENT_RESOURCES", "InsufficientResources", "Insufficient resources"},
      {24, "FREQ_NOT_SUPPORTED", "FreqNotSupported", "frequency is not supported"},
      {25, "ARGUMENT_VERSION_MISMATCH", "ArgumentVersionMismatch", "Argument version mismatch"},
      {26, "DEPRECATED", "Deprecated", "Deprecated"},
      {27, "NOT_READY", "NotReady", "System is not in ready state"},
      {28, "GPU_NOT_FOUND", "GpuNotFound", "GPU not found"},
      {29, "INVALID_STATE", "InvalidState", "Invalid state"},
      {999, "UNKNOWN", "Unknown", "Unknown Error"}};
  const std::vector<Entry> explained = explained_errors();
  std::vector<Entry> entries;
  for (const auto& [number, name, python_name, message] : all) {
    // Monitoring code meets the errors without an explanation all the time, and goes on.
    Entry& entry = entries.emplace_back(Entry{
        .code = cat("nvml-", number),
        .scope = Scope::application,
        .title = cat("This GPU or driver does not offer what NVML was asked for (NVML error ",
                     number, ": ", name, ")."),
        .fix =
            "Check the call's arguments, and use a version of nvidia-ml-py that suits the driver.",
        .log_role = LogRole::echo});
    const auto own = std::ranges::find(explained, entry.code, &Entry::code);
    if (own != explained.end()) entry = *own;
    entry.keywords = {entry.code};
    // Go's bindings leave the prefix out, so only the names that no other library has count.
    if (has(std::vector{8, 9, 12, 14, 15, 16, 18}, number))
      entry.signatures.push_back(cat(": ERROR_", name, R"(\b)"));
    extend(entry.signatures,
           {cat("NVML_ERROR_", name, R"(\b)"), cat("NVMLError_", python_name, R"(\b)"),
            cat(R"(\bnvml\w+(?:\(\))? returned )", number, R"(\b)"),
            cat("(?i)nvml error ", number, R"(\b)"),
            cat(R"((?i)(?:\bnvml|determine the device handle).{0,80})", literal(message))});
  }
  return entries;
}

}  // namespace probehost::errors
