#include "rules.hpp"

namespace probehost::cuda_init {
namespace {

constexpr auto node = Scope::node;
constexpr auto environment = Scope::environment;
constexpr auto application = Scope::application;

std::vector<Entry> driver_entries() {
  return {
      {"driver-missing",
       node,
       "No NVIDIA driver is installed.",
       "Neither the kernel module nor the driver's libcuda is there. The CUDA toolkit and Python "
       "wheels do not include them.",
       "Install NVIDIA's driver with your distribution's packages, then reboot.",
       {"35", "nvml-9", "nvml-12"}},
      {"no-gpu",
       node,
       "The driver is installed, but the PCI bus shows no NVIDIA GPU.",
       "The GPUs are not fitted, powered or passed through, so the kernel module has nothing to "
       "load for.",
       "If this should be a GPU node, power it off and on, and check its GPUs "
       "in the BMC or hypervisor.",
       {"100", "nvml-9", "nvml-28"}},
      {"other-driver",
       node,
       "Another kernel driver holds the GPU.",
       "nouveau, or vfio-pci for a virtual machine, was bound to the GPU before NVIDIA's module.",
       "Blacklist nouveau in /etc/modprobe.d, or take the GPU out of vfio-pci's ids. Rebuild the "
       "initramfs and reboot.",
       {"100", "nvml-9"},
       {"gpu-health.nouveau"}},
      {"module-not-loaded",
       node,
       "The driver is installed, but its kernel module is not loaded.",
       "The module was not rebuilt for a new kernel, Secure Boot refused its signature, or nothing "
       "loaded it.",
       "sudo modprobe nvidia\nIf it is not found: sudo dkms autoinstall. If its key is rejected: "
       "sign it, or enrol the key with mokutil.",
       {"100", "nvml-9"}},
      {"library-missing",
       environment,
       "The kernel module is loaded, but libcuda.so.1 cannot be found.",
       "A container was started without the driver's libraries, or only the kernel's part of the "
       "driver is installed.",
       "Install the driver's compute libraries, of the same version as the module, and run "
       "ldconfig.",
       {"35", "nvml-12"}},
      {"library-broken",
       environment,
       "libcuda.so.1 is there, but cannot be used.",
       "The file is empty, for another architecture, or no CUDA driver. Images that were committed "
       "from a GPU container keep empty copies.",
       "Remove the damaged file from the image or the library path. If it is the driver's own, "
       "reinstall the driver.",
       {"35", "302", "303"}},
      {"stub-library",
       environment,
       "The toolkit's stub is loaded in place of the driver's libcuda.",
       "The toolkit's stubs folder is meant for linking, but is on the run-time library path.",
       "Take the stubs folder, and any link into it, out of LD_LIBRARY_PATH and /etc/ld.so.conf.d.",
       {"34"}},
      {"stale-compat",
       environment,
       "An old libcuda from a compat folder hides the driver's own.",
       "A forward-compatibility library works only with a kernel module older than itself, and "
       "this node's is newer.",
       "Take the compat folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d, then run ldconfig.",
       {"803"}},
      {"compat-unsupported",
       environment,
       "A forward-compatibility libcuda is loaded where it is not supported.",
       "The image needs a newer driver than the node's, and brings a compat library. That works "
       "only on data-centre GPUs, on some driver branches, and not under confidential computing.",
       "Use an image for the CUDA version that nvidia-smi shows on the host, or have the driver "
       "upgraded. Within one major version, taking the compat folder off the library path may do.",
       {"803", "804"}},
      {"wrong-library",
       environment,
       "The libcuda that the loader picks fails, and another copy works.",
       "A copy from another driver version comes first on the library path.",
       "Remove that copy, or put the driver's folder first in LD_LIBRARY_PATH.",
       {"803"}},
      {"driver-mismatch",
       node,
       "The driver's libraries do not match its kernel module.",
       "The driver's packages were upgraded under the loaded module, or only some of them were.",
       "Reboot. If the mismatch stays, reinstall the driver so that all of its packages have one "
       "version.",
       {"803", "nvml-18"}},
      {"nvml-unusable",
       environment,
       "CUDA works, but NVML does not, so nvidia-smi and NCCL will fail.",
       "libnvidia-ml.so.1 is missing or a stub. A container gets it only with the utility "
       "capability.",
       "Set NVIDIA_DRIVER_CAPABILITIES=compute,utility for the container, and keep the toolkit's "
       "stubs folder off the library path.",
       {"nvml-9", "nvml-12", "nvml-13"},
       {"nccl-allreduce.nvml-unusable"}},
      {"driver-stalled",
       node,
       "The driver does not answer.",
       "A call that starts the driver never returned, as happens when a GPU or its firmware hangs.",
       "Look for Xids with: sudo dmesg | grep NVRM\nThen drain the node and reboot it. If it only "
       "starts slowly, switch persistence on or raise params.init_timeout.",
       {"nvml-10"},
       {"gpu-health.driver-stalled", "gpu-health.recent-xid"}},
      {"device-node-missing",
       environment,
       "A device node of the driver is missing.",
       "The container was not given the node, or nothing made it after the module loaded.",
       "sudo nvidia-modprobe -c 0 -u\nTo have it done at boot, enable nvidia-persistenced.",
       {"100", "999", "nvml-9"}},
      {"device-node-wrong",
       environment,
       "A device node is not the driver's.",
       "Something is mounted over it, or it was made before the module was reloaded with another "
       "major number.",
       "Undo what is mounted over it (see findmnt). If nothing is, remove the node and run: sudo "
       "nvidia-modprobe -c 0 -u",
       {"100", "999"}},
      {"device-permission",
       environment,
       "This user may not open the driver's device nodes.",
       "The nodes are limited to a group, often video, that this user is not in.",
       "Have the user added to the nodes' group, and log in again. For a container: --group-add "
       "with that group's number.",
       {"100", "nvml-4"}},
      {"device-access-revoked",
       environment,
       "A control group forbids this process the GPUs.",
       "No GPU was allocated to it, or systemctl daemon-reload on the host dropped the GPUs from a "
       "running container's device rules.",
       "Restart the container. To prevent it, the host's operator runs: nvidia-ctk system "
       "create-dev-char-symlinks --create-all",
       {"100", "nvml-17", "nvml-999"}},
      {"uvm-not-loaded",
       node,
       "The kernel module nvidia_uvm is not loaded, and CUDA needs it.",
       "nvidia-smi works without it. CUDA loads it through nvidia-modprobe, which is missing or "
       "not allowed here.",
       "sudo nvidia-modprobe -c 0 -u",
       {"999"}},
      {"uvm-broken",
       node,
       "CUDA cannot start although NVML works, which points to nvidia_uvm.",
       "nvidia_uvm is left unusable by a suspend or a fatal GPU error, or its device node leads "
       "elsewhere.",
       "Check that /dev/nvidia-uvm has the major number in /proc/devices. Then stop all GPU jobs "
       "and run: sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm",
       {"999"}},
  };
}

std::vector<Entry> readiness_entries() {
  const Strings not_ready{"802"};
  return {
      {"cc-not-ready",
       node,
       "The confidential GPUs have not been set ready, so CUDA cannot start (error 802).",
       "Under confidential computing the GPUs refuse work until the guest marks them ready. Fabric "
       "Manager is not the cause.",
       "Attest the GPUs, then: sudo nvidia-smi conf-compute -srs 1\nNever set it back to 0: only a "
       "restart of the guest recovers from that.",
       {"802", "nvml-27"}},
      {"fabric-not-ready", node, "The NVLink fabric is not up, so CUDA cannot start (error 802).",
       "On a board with NVSwitches, CUDA waits until Fabric Manager has registered every GPU. "
       "nvidia-smi and torch.cuda.device_count() work all the same.",
       "systemctl status nvidia-fabricmanager\nRead /var/log/fabricmanager.log. Just after boot, "
       "wait a minute and try again.",
       not_ready},
      {"fabric-manager-missing", node,
       "Fabric Manager is not installed, so CUDA cannot start (error 802).",
       "A board with NVSwitches needs Fabric Manager, which is a package apart from the driver.",
       "Install nvidia-fabricmanager of exactly the driver's version, then: sudo systemctl enable "
       "--now nvidia-fabricmanager",
       not_ready},
      {"fabric-manager-version", node,
       "Fabric Manager's version is not the driver's, so it cannot run.",
       "The two must agree in all three fields, and one was upgraded without the other.",
       "Install nvidia-fabricmanager of exactly the driver's version, then: sudo systemctl restart "
       "nvidia-fabricmanager",
       not_ready},
      {"fabric-manager-stopped", node,
       "Fabric Manager is not running, so CUDA cannot start (error 802).",
       "Its service is disabled, or it exited.",
       "sudo systemctl enable --now nvidia-fabricmanager\nIf it exits again: journalctl -u "
       "nvidia-fabricmanager",
       not_ready},
      {"fabric-parts-missing", node,
       "Fabric Manager cannot reach the NVSwitches, so CUDA cannot start (error 802).",
       "Blackwell's switches are managed through the InfiniBand stack, which needs ib_umad, "
       "mlx5_ib and nvlsm.",
       "Install nvlsm if it is missing, then: sudo modprobe -a ib_umad mlx5_ib && sudo systemctl "
       "restart nvidia-fabricmanager",
       not_ready},
      {"switches-missing", node,
       "The GPUs wait for NVSwitches that this guest does not have (error 802).",
       "The switches were not passed through, and no Fabric Manager on the hypervisor has "
       "activated a partition for these GPUs.",
       "Ask the hypervisor's operator to pass the NVSwitches (PCI class 0680) through, or to "
       "activate this guest's partition.",
       not_ready},
      {"fabric-awaits-partition", node,
       "The fabric waits for a partition to be activated, as it is set up to.",
       "With a FABRIC_MODE other than 0, GPUs join the fabric only when they are given to a "
       "tenant. This is no fault.",
       "Activate a partition, or set FABRIC_MODE=0 in fabricmanager.cfg to use the GPUs on this "
       "host.",
       not_ready},
      {"fabric-unhealthy", node, "The NVLink fabric is unhealthy.",
       "A GPU joined the fabric with an error, or the driver reports degraded links or routes.",
       "Read /var/log/fabricmanager.log and nvidia-smi -q. Drain the node and reboot it; if the "
       "state returns, the board needs repair.",
       not_ready},
  };
}

std::vector<Entry> gpu_entries() {
  const Strings shortage{"gpu-count", "visibility-list-cut", "too-many-ranks",
                         "gpu-health.unreachable", "gpu-health.recent-xid"};
  return {
      {"gpu-lost",
       node,
       "A GPU fell off the bus.",
       "Its PCIe link is gone (Xid 79). Heat, power and old firmware are the usual reasons.",
       "Drain the node and power it off and on. If it happens again, check the GPU's seating, "
       "power and cooling, and send nvidia-bug-report.sh to the vendor.",
       {"100", "101", "999", "nvml-15", "xid-79"},
       shortage},
      {"gpu-not-initialised",
       node,
       "A GPU is on the bus, but the driver could not start it.",
       "Its firmware did not boot, it was given no address space, or this driver does not support "
       "it.",
       "Read the reason with: sudo dmesg | grep NVRM\nDrain the node and power it off and on. "
       "Blackwell needs the open kernel module.",
       {"100", "101", "nvml-28", "nvml-999"},
       shortage},
      {"gpu-power",
       node,
       "A GPU does not get enough power.",
       "One of its power cables is not properly attached.",
       "Power the node off and check the GPU's cables.",
       {"nvml-8"},
       shortage},
      {"gpu-interrupts",
       node,
       "A GPU cannot deliver interrupts.",
       "The kernel module found a problem with the GPU's interrupt, as wrong MSI settings in "
       "firmware or a hypervisor cause.",
       "Check MSI and interrupt remapping in the firmware or hypervisor, then reboot.",
       {"nvml-11"},
       shortage},
      {"gpu-needs-reset",
       node,
       "A GPU cannot be used until it is reset.",
       "An earlier fatal error left it stopped.",
       "Stop its jobs, then: sudo nvidia-smi --gpu-reset -i INDEX\nWith NVSwitches, reboot "
       "instead.",
       {"nvml-16"},
       shortage},
      {"gpu-count", node, "The node has fewer GPUs than it should.",
       "A GPU did not appear on the PCI bus at boot or was not passed through, or the profile is "
       "for another kind of node.",
       "Check that the profile fits this node. If it does, power the node off and on, and check "
       "the missing GPUs in the BMC or hypervisor."},
      {"mig-without-instances",
       node,
       "A GPU is in MIG mode without any instance.",
       "CUDA cannot use such a GPU, and MIG mode on one GPU can keep it from the others too.",
       "Switch MIG off with: sudo nvidia-smi -i INDEX -mig 0\nOr make instances with: sudo "
       "nvidia-smi mig -cgi PROFILE -C",
       {"3", "100"},
       shortage},
      {"mig-hides-gpus",
       environment,
       "A MIG instance hides the whole GPUs from CUDA.",
       "Where there is a MIG instance, CUDA shows that and no GPU outside MIG mode.",
       "Name the GPUs that you want in CUDA_VISIBLE_DEVICES, by the UUIDs of nvidia-smi -L.",
       {"101"},
       shortage},
      {"compute-prohibited",
       node,
       "A GPU's compute mode allows no context.",
       "Its compute mode is Prohibited, which a scheduler may have left behind.",
       "sudo nvidia-smi -i INDEX -c DEFAULT",
       {"46"}},
      {"not-licensed",
       node,
       "This virtual GPU has no licence.",
       "The guest could not get a licence for its vGPU.",
       "Check nvidia-gridd and its client token; nvidia-smi -q shows the licence's state.",
       {"102"}},
      {"ecc-error",
       node,
       "A GPU's memory has an uncorrectable ECC error.",
       "Memory that the probe used is faulty, and has not been remapped yet.",
       "Drain the node and reset the GPU, which remaps the row. If nvidia-smi -q -d ROW_REMAPPER "
       "shows a failure, replace it.",
       {"214"},
       {"gpu-health.ecc-errors", "gpu-health.repair-pending", "gpu-health.recent-xid"}},
      {"wrong-result", node, "A kernel gives wrong results.",
       "Data that one kernel wrote was different when the next read it: the GPU or its memory is "
       "faulty.",
       "Drain the node, and distrust what this GPU has computed. Have the vendor test and replace "
       "it."},
      {"gpu-stalled",
       node,
       "Work on a GPU does not finish.",
       "Making a context or running a short kernel never returned.",
       "Look for Xids with: sudo dmesg | grep NVRM\nThen drain the node, and reset the GPU or "
       "reboot.",
       {"702"},
       {"gpu-health.recent-xid"}},
      {"context-failed",
       node,
       "CUDA starts, but cannot work on a GPU.",
       "Making a context, or running a kernel that is known to be right, gave an error.",
       "Look for Xids with: sudo dmesg | grep NVRM\nReset the GPU or reboot; if it stays, send "
       "this report and nvidia-bug-report.sh to the vendor.",
       {"2", "46", "700", "719", "801", "999"},
       {"gpu-health.recent-xid"}},
      {"start-failed",
       node,
       "CUDA does not start, for no cause that this probe knows.",
       "The libraries, kernel modules and device nodes look right, and no change to the process "
       "helped.",
       "Run probehost as root on the host, which shows the kernel's log and tells the node from "
       "this environment. Then send its report and nvidia-bug-report.sh to the vendor.",
       {"2", "3", "101", "801", "999"}},
  };
}

std::vector<Entry> job_entries() {
  return {
      {"gpus-hidden",
       environment,
       "CUDA_VISIBLE_DEVICES leaves CUDA no usable GPU.",
       "The list is empty, starts with an entry that names no GPU here, or names one twice.",
       "unset CUDA_VISIBLE_DEVICES\nOr list GPUs that exist; a container or job numbers its own "
       "from 0.",
       {"100", "101"}},
      {"visibility-list-cut",
       environment,
       "CUDA ignores part of CUDA_VISIBLE_DEVICES.",
       "CUDA silently drops the first entry that names no GPU, and all after it.",
       "Correct the list; nvidia-smi -L shows the GPUs.",
       {"101"}},
      {"process-limit",
       environment,
       "A limit on this process is too low for CUDA.",
       "CUDA reserves a great deal of address space, opens dozens of files and starts threads.",
       "Raise the limit where the job is started: in limits.conf, the scheduler or the container's "
       "settings.",
       {"2", "304", "nvml-20", "nvml-23"}},
      {"system-call-refused",
       environment,
       "The operating system refused a call that CUDA needs.",
       "A seccomp, AppArmor or SELinux rule, or a sandbox without /proc, is in the way.",
       "Find the call with: strace -f -Z probehost --profile quick\nThen allow it, or try outside "
       "the sandbox.",
       {"304", "800"}},
      {"children-fail",
       environment,
       "CUDA starts in a process, but not in its children.",
       "Something that children inherit or that is applied to them differs: a preloaded library, a "
       "sandbox's rule, or a limit.",
       "Run the job without LD_PRELOAD and outside the sandbox, to find which.",
       {"3", "304"}},
      {"environment-variable",
       environment,
       "An environment variable makes CUDA fail.",
       "CUDA fails with the variable, and works without it.",
       "Unset the variable.",
       {},
       {"gpu-health.debug-variables"}},
      {"mps-failed",
       environment,
       "CUDA fails through the MPS server.",
       "The server is down, recovering, full or another user's, or it left its pipes behind.",
       "Read /var/log/nvidia-mps. Restart MPS with: echo quit | nvidia-cuda-mps-control; "
       "nvidia-cuda-mps-control -d",
       {"805", "806", "807", "808", "809", "810"}},
      {"jit-unavailable",
       environment,
       "The driver cannot compile PTX, and this GPU needs it.",
       "libnvidia-ptxjitcompiler is missing, or CUDA_DISABLE_PTX_JIT is set.",
       "Install or mount all of the driver's compute libraries, and unset CUDA_DISABLE_PTX_JIT.",
       {"221", "223"}},
      {"runtime-too-new",
       environment,
       "The job's CUDA runtime needs a newer driver.",
       "A runtime works on drivers of its own major version or later. The system's nvcc has no say "
       "in it.",
       "Install the job's packages for the driver's CUDA version, or have the driver upgraded.",
       {"35", "36"}},
      {"too-many-ranks",
       application,
       "The job has more ranks than CUDA shows GPUs.",
       "A rank that picks the GPU with its own number finds none.",
       "Start one rank for each visible GPU, or widen CUDA_VISIBLE_DEVICES.",
       {"101"}},
      {"stray-contexts",
       application,
       "Ranks hold contexts on a GPU that is not theirs.",
       "Each made a CUDA call before it chose its GPU, which costs hundreds of MiB on the default "
       "one.",
       "Choose the device before any other CUDA call, as with torch.cuda.set_device(local_rank).",
       {"2"}},
      {"no-kernel-image",
       application,
       "The job's code was not built for this GPU.",
       "It has neither machine code for this architecture nor PTX that the driver could compile.",
       "Install a build that lists this GPU's architecture, or rebuild with it.",
       {"209"}},
      {"ptx-too-new",
       application,
       "The job's PTX is newer than the driver can compile.",
       "PTX needs a driver at least as new as its toolkit, down to the minor version.",
       "Build machine code for this GPU, use an older toolkit, or have the driver upgraded.",
       {"222"}},
      {"module-unloadable",
       application,
       "The job's module does not load, though the GPU works.",
       "The file is no valid cubin, fatbin or PTX.",
       "Rebuild it, and check that params.module names the right file.",
       {"200", "218", "300"}},
  };
}

}  // namespace

std::vector<Entry> catalogue() {
  std::vector<Entry> entries = driver_entries();
  extend(entries, readiness_entries());
  extend(entries, gpu_entries());
  extend(entries, job_entries());
  return entries;
}

}  // namespace probehost::cuda_init
