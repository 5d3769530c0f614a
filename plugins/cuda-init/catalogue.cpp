#include "rules.hpp"

namespace probehost::cuda_init {
namespace {

std::vector<Entry> driver_entries() {
  return {
      {.code = "driver-missing",
       .scope = Scope::node,
       .title = "No NVIDIA driver is installed.",
       .cause = "Neither the kernel module nor the driver's libcuda is there. The CUDA toolkit and "
                "Python wheels do not include them.",
       .fix = "Install NVIDIA's driver with your distribution's packages, then reboot.",
       .keywords = {"35", "nvml-9", "nvml-12"}},
      {.code = "no-gpu",
       .scope = Scope::node,
       .title = "The driver is installed, but the PCI bus shows no NVIDIA GPU.",
       .cause = "The GPUs are not installed, have no power, or were not passed through to this "
                "virtual machine. The kernel module therefore finds no device to drive.",
       .fix = "If this should be a GPU node, power it off and on, and check its GPUs in the BMC or "
              "hypervisor.",
       .keywords = {"100", "nvml-9", "nvml-28"}},
      {.code = "other-driver",
       .scope = Scope::node,
       .title = "Another kernel driver holds the GPU.",
       .cause = "Another driver claimed the GPU before NVIDIA's module could. It is either "
                "nouveau, or vfio-pci, which reserves devices for virtual machines.",
       .fix = "Blacklist nouveau in /etc/modprobe.d, or take the GPU out of vfio-pci's ids. "
              "Rebuild the initramfs and reboot.",
       .keywords = {"100", "nvml-9"},
       .explains = {"gpu-health.nouveau"}},
      {.code = "module-not-loaded",
       .scope = Scope::node,
       .title = "The driver is installed, but its kernel module is not loaded.",
       .cause = "The module was not rebuilt for a new kernel, Secure Boot refused its signature, "
                "or nothing loaded it.",
       .fix = "  sudo modprobe nvidia\nIf it is not found:\n  sudo dkms autoinstall\nIf its key is "
              "rejected: sign it, or enrol the key with mokutil.",
       .keywords = {"100", "nvml-9"}},
      {.code = "library-missing",
       .scope = Scope::environment,
       .title = "The kernel module is loaded, but libcuda.so.1 cannot be found.",
       .cause = "A container was started without the driver's libraries, or only the kernel's part "
                "of the driver is installed.",
       .fix = "Install the driver's compute libraries, of the same version as the module, and run "
              "ldconfig.",
       .keywords = {"35", "nvml-12"}},
      {.code = "library-broken",
       .scope = Scope::environment,
       .title = "libcuda.so.1 is there, but cannot be used.",
       .cause = "The file is empty, was built for another architecture, or is not a CUDA driver. "
                "An image that was committed from a running GPU container keeps empty copies of "
                "the driver's libraries.",
       .fix = "Remove the damaged file from the image or the library path. If it is the driver's "
              "own, reinstall the driver.",
       .keywords = {"35", "302", "303"}},
      {.code = "stub-library",
       .scope = Scope::environment,
       .title = "The toolkit's stub is loaded in place of the driver's libcuda.",
       .cause =
           "The toolkit's stubs folder is meant for linking, but is on the run-time library path.",
       .fix = "Take the stubs folder, and any link into it, out of LD_LIBRARY_PATH and "
              "/etc/ld.so.conf.d.",
       .keywords = {"34"}},
      {.code = "stale-compat",
       .scope = Scope::environment,
       .title = "An old libcuda from a compat folder hides the driver's own.",
       .cause = "A forward-compatibility library works only with a kernel module older than "
                "itself, and this node's is newer.",
       .fix = "Take the compat folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d, then run "
              "ldconfig.",
       .keywords = {"803"}},
      {.code = "compat-unsupported",
       .scope = Scope::environment,
       .title = "A forward-compatibility libcuda is loaded where it is not supported.",
       .cause = "The image needs a newer driver than the node has, so it brings a "
                "forward-compatibility libcuda. Such a library works only on data-centre GPUs and "
                "only with some driver branches. It does not work under confidential computing.",
       .fix = "Use an image for the CUDA version that nvidia-smi shows on the host, or have the "
              "driver upgraded. Within one major version, taking the compat folder off the library "
              "path may do.",
       .keywords = {"803", "804"}},
      {.code = "wrong-library",
       .scope = Scope::environment,
       .title = "The libcuda that the loader picks fails, and another copy works.",
       .cause = "A copy from another driver version comes first on the library path.",
       .fix = "Remove that copy, or put the driver's folder first in LD_LIBRARY_PATH.",
       .keywords = {"803"}},
      {.code = "driver-mismatch",
       .scope = Scope::node,
       .title = "The driver's libraries do not match its kernel module.",
       .cause = "The driver's packages were upgraded while the old kernel module stayed loaded, or "
                "only some of the packages were upgraded.",
       .fix = "Reboot. If the mismatch stays, reinstall the driver so that all of its packages "
              "have one version.",
       .keywords = {"803", "nvml-18"}},
      {.code = "nvml-unusable",
       .scope = Scope::environment,
       .title = "CUDA works, but NVML does not, so nvidia-smi and NCCL will fail.",
       .cause =
           "NVML, the driver's management library libnvidia-ml.so.1, is missing or is only a stub. "
           "A container gets this library only if NVIDIA_DRIVER_CAPABILITIES includes utility.",
       .fix = "Set NVIDIA_DRIVER_CAPABILITIES=compute,utility for the container, and keep the "
              "toolkit's stubs folder off the library path.",
       .keywords = {"nvml-9", "nvml-12", "nvml-13"},
       .explains = {"nccl-allreduce.nvml-unusable"}},
      {.code = "driver-stalled",
       .scope = Scope::node,
       .title = "The driver does not answer.",
       .cause = "A call that starts the driver never returned, as happens when a GPU or its "
                "firmware hangs.",
       .fix = "Look for Xids with:\n  sudo dmesg | grep NVRM\nThen drain the node and reboot it. "
              "If it only starts slowly, switch persistence on or raise params.init_timeout.",
       .keywords = {"nvml-10"},
       .explains = {"gpu-health.driver-stalled", "gpu-health.recent-xid"}},
      {.code = "device-node-missing",
       .scope = Scope::environment,
       .title = "A device node of the driver is missing.",
       .cause = "The container was not given this device file, or nothing created the file after "
                "the kernel module loaded.",
       .fix =
           "  sudo nvidia-modprobe -c 0 -u\nTo have it done at boot, enable nvidia-persistenced.",
       .keywords = {"100", "999", "nvml-9"}},
      {.code = "device-node-wrong",
       .scope = Scope::environment,
       .title = "A device node is not the driver's.",
       .cause = "Something is mounted over the device file, or the file is out of date because the "
                "kernel module has since been reloaded with a different major number.",
       .fix = "Undo what is mounted over it (see findmnt). If nothing is, remove the node and "
              "run:\n  sudo nvidia-modprobe -c 0 -u",
       .keywords = {"100", "999"}},
      {.code = "device-permission",
       .scope = Scope::environment,
       .title = "This user may not open the driver's device nodes.",
       .cause = "Only members of one group, often video, may open the device files, and this user "
                "is not in that group.",
       .fix = "Have the user added to the nodes' group, and log in again. For a container: "
              "--group-add with that group's number.",
       .keywords = {"100", "nvml-4"}},
      {.code = "device-access-revoked",
       .scope = Scope::environment,
       .title = "A control group forbids this process the GPUs.",
       .cause =
           "No GPU was allocated to this process. Or someone ran systemctl daemon-reload on the "
           "host, which removed the GPUs from the devices that a running container may use.",
       .fix = "Restart the container. To prevent it, the host's operator runs:\n  nvidia-ctk "
              "system create-dev-char-symlinks --create-all",
       .keywords = {"100", "nvml-17", "nvml-999"}},
      {.code = "uvm-not-loaded",
       .scope = Scope::node,
       .title = "The kernel module nvidia_uvm is not loaded, and CUDA needs it.",
       .cause = "CUDA loads nvidia_uvm by running nvidia-modprobe, but that program is missing or "
                "not allowed here. nvidia-smi works even without the module.",
       .fix = "  sudo nvidia-modprobe -c 0 -u",
       .keywords = {"999"}},
      {.code = "uvm-broken",
       .scope = Scope::node,
       .title = "CUDA cannot start although NVML works, which points to nvidia_uvm.",
       .cause = "A suspend or a fatal GPU error has left the kernel module nvidia_uvm unusable, or "
                "/dev/nvidia-uvm points to a different device.",
       .fix = "Check that /dev/nvidia-uvm has the major number in /proc/devices. Then stop all GPU "
              "jobs and run:\n  sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm",
       .keywords = {"999"},
       .explains = {"gpu-health.kernel-message"}},
  };
}

std::vector<Entry> readiness_entries() {
  const Strings not_ready{"802"};
  return {
      {.code = "cc-not-ready",
       .scope = Scope::node,
       .title = "The confidential GPUs have not been set ready, so CUDA cannot start (error 802).",
       .cause = "Under confidential computing the GPUs refuse work until the guest marks them "
                "ready. Fabric Manager is not the cause.",
       .fix = "Attest the GPUs, then:\n  sudo nvidia-smi conf-compute -srs 1\nNever set it back to "
              "0: only a restart of the guest recovers from that.",
       .keywords = {"802", "nvml-27"}},
      {.code = "fabric-not-ready",
       .scope = Scope::node,
       .title = "The NVLink fabric is not up, so CUDA cannot start (error 802).",
       .cause = "On a board with NVSwitches, CUDA waits until Fabric Manager has registered every "
                "GPU. nvidia-smi and torch.cuda.device_count() work all the same.",
       .fix = "  systemctl status nvidia-fabricmanager\nRead /var/log/fabricmanager.log. Just "
              "after boot, wait a minute and try again.",
       .keywords = not_ready},
      {.code = "fabric-manager-missing",
       .scope = Scope::node,
       .title = "Fabric Manager is not installed, so CUDA cannot start (error 802).",
       .cause = "A board with NVSwitches needs Fabric Manager, which is packaged separately from "
                "the driver.",
       .fix = "Install nvidia-fabricmanager of exactly the driver's version, then:\n  sudo "
              "systemctl enable --now nvidia-fabricmanager",
       .keywords = not_ready},
      {.code = "fabric-manager-version",
       .scope = Scope::node,
       .title = "Fabric Manager's version is not the driver's, so it cannot run.",
       .cause = "Fabric Manager and the driver must match in all three parts of the version "
                "number, and one was upgraded without the other.",
       .fix = "Install nvidia-fabricmanager of exactly the driver's version, then:\n  sudo "
              "systemctl restart nvidia-fabricmanager",
       .keywords = not_ready},
      {.code = "fabric-manager-stopped",
       .scope = Scope::node,
       .title = "Fabric Manager is not running, so CUDA cannot start (error 802).",
       .cause = "Its service is disabled, or it exited.",
       .fix = "  sudo systemctl enable --now nvidia-fabricmanager\nIf it exits again:\n  "
              "journalctl -u nvidia-fabricmanager",
       .keywords = not_ready},
      {.code = "fabric-parts-missing",
       .scope = Scope::node,
       .title = "Fabric Manager cannot reach the NVSwitches, so CUDA cannot start (error 802).",
       .cause = "Blackwell's switches are managed through the InfiniBand stack, which needs "
                "ib_umad, mlx5_ib and nvlsm.",
       .fix = "Install nvlsm if it is missing, then:\n  sudo modprobe -a ib_umad mlx5_ib && sudo "
              "systemctl restart nvidia-fabricmanager",
       .keywords = not_ready},
      {.code = "switches-missing",
       .scope = Scope::node,
       .title = "The GPUs wait for NVSwitches that this guest does not have (error 802).",
       .cause = "The switches were not passed through, and no Fabric Manager on the hypervisor has "
                "activated a partition for these GPUs.",
       .fix = "Ask the hypervisor's operator to pass the NVSwitches (PCI class 0680) through, or "
              "to activate this guest's partition.",
       .keywords = not_ready},
      {.code = "fabric-awaits-partition",
       .scope = Scope::node,
       .title = "The fabric waits for a partition to be activated, as it is set up to.",
       .cause = "When Fabric Manager's FABRIC_MODE is not 0, GPUs join the fabric only once they "
                "are assigned to a tenant. This is not a fault.",
       .fix = "Activate a partition, or set FABRIC_MODE=0 in fabricmanager.cfg to use the GPUs on "
              "this host.",
       .keywords = not_ready},
      {.code = "fabric-unhealthy",
       .scope = Scope::node,
       .title = "The NVLink fabric is unhealthy.",
       .cause =
           "A GPU joined the fabric with an error, or the driver reports degraded links or routes.",
       .fix = "Read /var/log/fabricmanager.log, and the fabric's state:\n  nvidia-smi -q\nDrain "
              "the node and reboot it; if the state returns, the board needs repair.",
       .keywords = not_ready},
  };
}

std::vector<Entry> gpu_entries() {
  const Strings shortage{"gpu-count",
                         "visibility-list-cut",
                         "too-many-ranks",
                         "gpu-health.unreachable",
                         "gpu-health.recent-xid",
                         "gpu-health.pcie-errors"};
  return {
      {.code = "gpu-lost",
       .scope = Scope::node,
       .title = "A GPU fell off the bus.",
       .cause = "The GPU's PCIe link is gone, which the driver logs as Xid 79. Overheating, power "
                "problems and old firmware are the usual reasons.",
       .fix = "Drain the node and power it off and on. If it happens again, check the GPU's "
              "seating, power and cooling, and send nvidia-bug-report.sh to the vendor.",
       .keywords = {"100", "101", "999", "nvml-15", "xid-79", "719", "nccl-timeout"},
       .explains = shortage},
      {.code = "gpu-not-initialised",
       .scope = Scope::node,
       .title = "A GPU is on the bus, but the driver could not start it.",
       .cause = "Its firmware did not boot, it was given no address space, or this driver does not "
                "support it.",
       .fix = "Read the reason with:\n  sudo dmesg | grep NVRM\nDrain the node and power it off "
              "and on. Blackwell needs the open kernel module.",
       .keywords = {"100", "101", "nvml-28", "nvml-999"},
       .explains = shortage},
      {.code = "gpu-power",
       .scope = Scope::node,
       .title = "A GPU does not get enough power.",
       .cause = "One of its power cables is not properly attached.",
       .fix = "Power the node off and check the GPU's cables.",
       .keywords = {"nvml-8"},
       .explains = shortage},
      {.code = "gpu-interrupts",
       .scope = Scope::node,
       .title = "A GPU cannot deliver interrupts.",
       .cause =
           "The kernel module found a problem with the GPU's interrupt. Wrong settings for "
           "message-signalled interrupts (MSI) in the firmware or the hypervisor can cause this.",
       .fix = "Check MSI and interrupt remapping in the firmware or hypervisor, then reboot.",
       .keywords = {"nvml-11"},
       .explains = shortage},
      {.code = "gpu-needs-reset",
       .scope = Scope::node,
       .title = "A GPU cannot be used until it is reset.",
       .cause = "An earlier fatal error left it stopped.",
       .fix = "Stop its jobs, then:\n  sudo nvidia-smi --gpu-reset -i INDEX\nWith NVSwitches, "
              "reboot instead.",
       .keywords = {"nvml-16", "46"},
       .explains = shortage},
      {.code = "gpu-count",
       .scope = Scope::node,
       .title = "The node has fewer GPUs than it should.",
       .cause = "A GPU did not appear on the PCI bus at boot or was not passed through, or the "
                "profile is for another kind of node.",
       .fix = "Check that the profile fits this node. If it does, power the node off and on, and "
              "check the missing GPUs in the BMC or hypervisor.",
       .keywords = {"101"}},
      {.code = "mig-without-instances",
       .scope = Scope::node,
       .title = "A GPU is in MIG mode without any instance.",
       .cause = "CUDA cannot use a GPU in Multi-Instance GPU (MIG) mode until the GPU has an "
                "instance. MIG mode on one GPU can also stop CUDA from using the other GPUs.",
       .fix = "Switch MIG off with:\n  sudo nvidia-smi -i INDEX -mig 0\nOr list the sizes of "
              "instances, and make one with -cgi SIZE -C in place of -lgip:\n  "
              "sudo nvidia-smi mig -i INDEX -lgip",
       .keywords = {"3", "100"},
       .explains = shortage},
      {.code = "mig-hides-gpus",
       .scope = Scope::environment,
       .title = "A MIG instance hides the whole GPUs from CUDA.",
       .cause = "When a Multi-Instance GPU (MIG) instance exists, CUDA shows that instance and "
                "hides every GPU that is not in MIG mode.",
       .fix = "Name the GPUs that you want in CUDA_VISIBLE_DEVICES, by the UUIDs that this "
              "lists:\n  nvidia-smi -L",
       .keywords = {"101"},
       .explains = shortage},
      {.code = "compute-prohibited",
       .scope = Scope::node,
       .title = "A GPU's compute mode allows no context.",
       .cause = "The GPU's compute mode is set to Prohibited. A scheduler may have set that mode "
                "and not restored it.",
       .fix = "  sudo nvidia-smi -i INDEX -c DEFAULT",
       .keywords = {"46"}},
      {.code = "not-licensed",
       .scope = Scope::node,
       .title = "This virtual GPU has no licence.",
       .cause = "The guest could not get a licence for its vGPU.",
       .fix = "Check nvidia-gridd and its client token. This shows the licence's state:\n  "
              "nvidia-smi -q",
       .keywords = {"102"}},
      {.code = "ecc-error",
       .scope = Scope::node,
       .title = "A GPU's memory has an uncorrectable ECC error.",
       .cause = "Memory that the probe used is faulty, and has not been remapped yet.",
       .fix = "Drain the node and reset the GPU, which remaps the row. Replace it if this then "
              "shows a failure:\n  nvidia-smi -q -d ROW_REMAPPER",
       .keywords = {"214"},
       .explains = {"gpu-health.ecc-errors", "gpu-health.repair-pending", "gpu-health.recent-xid"}},
      {.code = "wrong-result",
       .scope = Scope::node,
       .title = "A kernel gives wrong results.",
       .cause = "Data that one kernel wrote was different when the next read it: the GPU or its "
                "memory is faulty.",
       .fix = "Drain the node, and distrust what this GPU has computed. Have the vendor test and "
              "replace it."},
      {.code = "gpu-stalled",
       .scope = Scope::node,
       .title = "Work on a GPU does not finish.",
       .cause = "Making a context or running a short kernel never returned.",
       .fix = "Look for Xids with:\n  sudo dmesg | grep NVRM\nThen drain the node, and reset the "
              "GPU or reboot.",
       .keywords = {"702"},
       .explains = {"gpu-health.recent-xid"}},
      {.code = "context-failed",
       .scope = Scope::node,
       .title = "CUDA starts, but cannot work on a GPU.",
       .cause = "Making a context, or running a kernel that is known to be right, gave an error.",
       .fix = "Look for Xids with:\n  sudo dmesg | grep NVRM\nReset the GPU or reboot; if it "
              "stays, send this report and nvidia-bug-report.sh to the vendor.",
       .keywords = {"2", "46", "700", "719", "801", "999"},
       .explains = {"gpu-health.recent-xid"}},
      {.code = "start-failed",
       .scope = Scope::node,
       .title = "CUDA does not start, for no cause that this probe knows.",
       .cause = "The libraries, kernel modules and device nodes look right, and no change to the "
                "process helped.",
       .fix = "Run probehost as root on the host, which shows the kernel's log and tells the node "
              "from this environment. Then send its report and nvidia-bug-report.sh to the vendor.",
       .keywords = {"2", "3", "101", "801", "999"}},
  };
}

std::vector<Entry> job_entries() {
  return {
      {.code = "gpus-hidden",
       .scope = Scope::environment,
       .title = "CUDA_VISIBLE_DEVICES leaves CUDA no usable GPU.",
       .cause = "The list in the variable is empty, starts with an entry that matches no GPU here, "
                "or names the same GPU twice.",
       .fix = "  unset CUDA_VISIBLE_DEVICES\nOr list GPUs that exist; a container or job numbers "
              "its own from 0.",
       .keywords = {"100", "101"}},
      {.code = "visibility-list-cut",
       .scope = Scope::environment,
       .title = "CUDA ignores part of CUDA_VISIBLE_DEVICES.",
       .cause = "CUDA stops reading the list at the first entry that matches no GPU. It ignores "
                "that entry and all later ones, without a warning.",
       .fix = "Correct the list. This shows the GPUs:\n  nvidia-smi -L",
       .keywords = {"101"}},
      {.code = "process-limit",
       .scope = Scope::environment,
       .title = "A limit on this process is too low for CUDA.",
       .cause =
           "CUDA reserves a great deal of address space, opens dozens of files and starts threads.",
       .fix = "Raise the limit where the job is started: in limits.conf, the scheduler or the "
              "container's settings.",
       .keywords = {"2", "304", "nvml-20", "nvml-23"}},
      {.code = "system-call-refused",
       .scope = Scope::environment,
       .title = "The operating system refused a call that CUDA needs.",
       .cause = "A seccomp, AppArmor or SELinux rule blocks the call, or the process runs in a "
                "sandbox that has no /proc.",
       .fix = "Find the call with:\n  strace -f -Z probehost --profile quick\nThen allow it, or "
              "try outside the sandbox.",
       .keywords = {"304", "800"}},
      {.code = "children-fail",
       .scope = Scope::environment,
       .title = "CUDA starts in a process, but not in its children.",
       .cause =
           "Child processes run under different conditions from their parent. A preloaded library, "
           "a sandbox's rule or a resource limit is inherited by them or applied to them.",
       .fix = "Run the job without LD_PRELOAD and outside the sandbox, to find which.",
       .keywords = {"3", "304"}},
      {.code = "mps-failed",
       .scope = Scope::environment,
       .title = "CUDA fails through the MPS server.",
       .cause = "The Multi-Process Service (MPS) server is down, is recovering, is full or belongs "
                "to another user. Or it has exited and left its pipes behind.",
       .fix = "Read /var/log/nvidia-mps. Restart MPS with:\n  echo quit | nvidia-cuda-mps-control; "
              "nvidia-cuda-mps-control -d",
       .keywords = {"805", "806", "807", "808", "809", "810"}},
      {.code = "jit-unavailable",
       .scope = Scope::environment,
       .title = "The driver cannot compile PTX, and this GPU needs it.",
       .cause = "libnvidia-ptxjitcompiler is missing, or CUDA_DISABLE_PTX_JIT is set.",
       .fix = "Install or mount all of the driver's compute libraries, and unset "
              "CUDA_DISABLE_PTX_JIT.",
       .keywords = {"221", "223"}},
      {.code = "runtime-too-new",
       .scope = Scope::environment,
       .title = "The job's CUDA runtime needs a newer driver.",
       .cause = "A CUDA runtime needs a driver that supports the same major version of CUDA or a "
                "later one. The version of nvcc on the system does not matter.",
       .fix =
           "Install the job's packages for the driver's CUDA version, or have the driver upgraded.",
       .keywords = {"35", "36"},
       .explains = {"nccl-allreduce.library-too-new"}},
      {.code = "too-many-ranks",
       .scope = Scope::application,
       .title = "The job has more ranks than CUDA shows GPUs.",
       .cause = "Ranks usually pick the GPU whose index equals their rank number. For the highest "
                "ranks, no such GPU exists.",
       .fix = "Start one rank for each visible GPU, or widen CUDA_VISIBLE_DEVICES.",
       .keywords = {"101"}},
      {.code = "stray-contexts",
       .scope = Scope::application,
       .title = "Ranks hold contexts on a GPU that is not theirs.",
       .cause = "Each of these ranks made a CUDA call before it chose its GPU. That call creates a "
                "context on the default GPU, which takes hundreds of MiB there.",
       .fix = "Choose the device before any other CUDA call, as with "
              "torch.cuda.set_device(local_rank).",
       .keywords = {"2"}},
      {.code = "no-kernel-image",
       .scope = Scope::application,
       .title = "The job's code was not built for this GPU.",
       .cause = "It has neither machine code for this architecture nor PTX that the driver could "
                "compile.",
       .fix = "Install a build that lists this GPU's architecture, or rebuild with it.",
       .keywords = {"209"}},
      {.code = "ptx-too-new",
       .scope = Scope::application,
       .title = "The job's PTX is newer than the driver can compile.",
       .cause = "To compile PTX, the driver must be at least as new as the CUDA toolkit that "
                "produced the PTX. The minor version counts too.",
       .fix = "Build machine code for this GPU, use an older toolkit, or have the driver upgraded.",
       .keywords = {"222"}},
      {.code = "module-unloadable",
       .scope = Scope::application,
       .title = "The job's module does not load, though the GPU works.",
       .cause = "The file is not a valid cubin, fatbin or PTX file.",
       .fix = "Rebuild it, and check that params.module names the right file.",
       .keywords = {"200", "218", "300"}},
  };
}

}  // namespace

std::vector<Entry> catalogue() {
  std::vector<Entry> entries = driver_entries();
  extend(entries, setup_entries());
  extend(entries, readiness_entries());
  extend(entries, gpu_entries());
  extend(entries, refusal_entries());
  extend(entries, job_entries());
  return entries;
}

}  // namespace probehost::cuda_init
