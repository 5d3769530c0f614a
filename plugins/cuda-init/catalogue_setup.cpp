// The findings of rules_setup.cpp and rules_sandbox.cpp.
#include "rules.hpp"

namespace probehost::cuda_init {

std::vector<Entry> setup_entries() {
  return {
      {.code = "module-forbidden",
       .scope = Scope::node,
       .title = "The node's settings forbid one of the driver's kernel modules to load.",
       .cause =
           "A line in modprobe.d or on the kernel's command line disables the module. The command "
           "prime-select intel writes such lines, and so do scripts that harden a system.",
       .fix = "Remove that setting, or run:\n  sudo prime-select on-demand\nThen rebuild the "
              "initramfs and reboot.",
       .keywords = {"100", "999", "nvml-9"}},
      {.code = "gpus-excluded",
       .scope = Scope::node,
       .title = "The kernel module is told to leave GPUs out.",
       .cause =
           "The module option NVreg_ExcludedGpus, or the older NVreg_GpuBlacklist, lists the UUIDs "
           "of these GPUs. Someone may have used it to take a faulty GPU out of service.",
       .fix = "Find out why they were excluded. To bring them back, take the option out of "
              "/etc/modprobe.d, rebuild the initramfs and reboot.",
       .keywords = {"100"}},
      {.code = "memory-not-online",
       .scope = Scope::node,
       .title = "The kernel could not bring the GPUs' memory online.",
       .cause = "On some systems, such as Grace, a GPU's memory is a NUMA node, and the driver "
                "needs that memory in the kernel's movable zone. The kernel or a udev rule put it "
                "in a different zone.",
       .fix = "Add memhp_default_state=online_movable to the kernel's command line, remove any "
              "udev rule that brings memory online, and reboot.",
       .keywords = {"3", "100"},
       .explains = {"gpu-not-initialised", "gpu-health.unreachable"}},
      {.code = "vgpu-host",
       .scope = Scope::node,
       .title = "This node has the vGPU host driver, which does not run CUDA.",
       .cause = "That driver divides GPUs among virtual machines. It comes without libcuda and "
                "nvidia_uvm.",
       .fix = "Run CUDA in a guest, with the guest driver. To compute on this node itself, replace "
              "the vgpu-kvm driver with the data-centre one.",
       .keywords = {"35"}},
      {.code = "uvm-not-installed",
       .scope = Scope::node,
       .title = "The kernel module nvidia_uvm is not installed, and CUDA needs it.",
       .cause =
           "The driver was installed without nvidia_uvm, its module for unified memory, or that "
           "module comes in a separate package. nvidia-smi works even when the module is missing.",
       .fix = "Reinstall the driver with all of its kernel modules, then:\n  sudo nvidia-modprobe "
              "-c 0 -u",
       .keywords = {"999"}},
      {.code = "uvm-node-stale",
       .scope = Scope::node,
       .title = "/dev/nvidia-uvm has another major number than the kernel module.",
       .cause = "nvidia_uvm is assigned a major device number each time it loads. A udev rule, a "
                "Container Device Interface (CDI) file or a container's settings still use the "
                "number from an earlier load.",
       .fix = "  sudo rm /dev/nvidia-uvm /dev/nvidia-uvm-tools && sudo nvidia-modprobe -c 0 "
              "-u\nThen take the fixed number out of whatever made the node.",
       .keywords = {"999"}},
      {.code = "uvm-hmm",
       .scope = Scope::node,
       .title = "CUDA cannot start (error 3) although NVML works, which points to HMM.",
       .cause = "On some kernels that randomise their address layout (KASLR), nvidia_uvm cannot "
                "set up heterogeneous memory management (HMM). Only programs that pass memory from "
                "malloc to a GPU need HMM.",
       .fix = "Put 'options nvidia_uvm uvm_disable_hmm=1' in /etc/modprobe.d/uvm.conf and reboot. "
              "To keep HMM, boot with nokaslr or a newer kernel instead.",
       .keywords = {"3"}},
      {.code = "uvm-after-suspend",
       .scope = Scope::node,
       .title = "CUDA cannot start (error 999) on a node that has been suspended.",
       .cause = "Suspending the node while a program uses CUDA can leave the kernel module "
                "nvidia_uvm unusable.",
       .fix = "Stop all GPU jobs, then:\n  sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm\nTo "
              "prevent it, end GPU jobs before a suspend.",
       .keywords = {"999"}},
      {.code = "container-without-gpus",
       .scope = Scope::environment,
       .title = "This container was given no GPU.",
       .cause = "NVIDIA_VISIBLE_DEVICES was none, void or empty when it started. Changing the "
                "variable inside the container has no effect.",
       .fix = "Start it with Docker's --gpus=all, an nvidia.com/gpu limit in Kubernetes, or "
              "NVIDIA_VISIBLE_DEVICES=all.",
       .keywords = {"35", "100"}},
      {.code = "container-without-compute",
       .scope = Scope::environment,
       .title = "This container was given the driver without libcuda.",
       .cause = "The container's NVIDIA_DRIVER_CAPABILITIES does not include compute, so "
                "nvidia-smi may work but CUDA cannot.",
       .fix = "Start the container with NVIDIA_DRIVER_CAPABILITIES=compute,utility.",
       .keywords = {"35"}},
      {.code = "selinux-denies",
       .scope = Scope::environment,
       .title = "SELinux keeps this container from the driver's device nodes.",
       .cause = "SELinux does not let processes of the type container_t open devices, whatever the "
                "permissions of the device files are.",
       .fix = "Start the container with --security-opt label=disable. Or the host's operator "
              "runs:\n  sudo setsebool -P container_use_devices on",
       .keywords = {"100", "nvml-4"}},
      {.code = "wsl-linux-driver",
       .scope = Scope::environment,
       .title = "On WSL, a Linux driver's libcuda hides that of the Windows driver.",
       .cause = "WSL reaches the GPU through the Windows driver, whose libraries are in "
                "/usr/lib/wsl/lib. Packages such as cuda and cuda-drivers bring a Linux driver.",
       .fix = "Remove NVIDIA's Linux driver packages, and keep only cuda-toolkit. Until then, put "
              "the Windows driver's folder first:\n  export "
              "LD_LIBRARY_PATH=/usr/lib/wsl/lib:$LD_LIBRARY_PATH",
       .keywords = {"100"}},
      {.code = "wsl-windows-driver",
       .scope = Scope::node,
       .title = "On WSL, CUDA cannot reach a GPU through the Windows driver.",
       .cause = "Windows has no NVIDIA GPU, its NVIDIA driver is too old, or that driver was "
                "changed while WSL was running.",
       .fix = "In Windows, check that nvidia-smi works and update NVIDIA's Windows driver, then "
              "run: wsl --update; wsl --shutdown\nWSL needs no Linux driver. A container there "
              "needs --gpus all.",
       .keywords = {"35", "100"}},
  };
}

}  // namespace probehost::cuda_init
