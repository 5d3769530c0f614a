#include "rules.hpp"

namespace probehost::health {

std::vector<Entry> catalogue() {
  const std::string reset = "\n  sudo nvidia-smi -r -i INDEX";
  const std::string replace =
      "Drain the node, and ask the vendor for a replacement. Send the files that these two "
      "write:\n  probehost --output ticket.tar.gz\n  sudo nvidia-bug-report.sh";
  const Strings slowness{"gpu-memory.slow", "gpu-memory.below-floor", "p2p-memcpy.slow-link",
                         "p2p-memcpy.below-floor", "nccl-allreduce.below-floor"};
  return {
      {.code = "memory-worn-out",
       .scope = Scope::node,
       .title = "A GPU's faulty memory can no longer be repaired.",
       .cause = "A GPU repairs its memory by replacing faulty rows with spare ones, or by retiring "
                "faulty pages. This GPU has no spare rows left where they are needed, or has "
                "retired as many pages as it can.",
       .fix = replace,
       .keywords = {"214", "700", "719"},
       .explains = {"ecc-errors", "repair-pending", "recovery-needed", "recent-xid",
                    "gpu-memory.ecc-error", "gpu-memory.bad-words", "cuda-init.ecc-error"}},
      {.code = "sram-worn-out",
       .scope = Scope::node,
       .title = "A GPU has had too many uncorrectable SRAM errors.",
       .cause = "Its caches or registers are faulty, and cannot be repaired.",
       .fix = replace,
       .keywords = {"214", "700", "719"},
       .explains = {"sram-errors", "recovery-needed", "recent-xid"}},
      {.code = "ecc-errors",
       .scope = Scope::node,
       .title = "A GPU has had uncorrectable memory errors since its last reset.",
       .cause = "Each of these errors ended the job that was using the faulty memory. On Ampere "
                "and later GPUs, the driver stops later jobs from using the faulty page.",
       .fix = "When the GPU is idle, reset it:" + reset +
              "\nIf the count comes back, have the vendor test it.",
       .keywords = {"214"},
       .explains = {"repair-pending", "recent-xid"}},
      {.code = "sram-errors",
       .scope = Scope::node,
       .title = "A GPU has had uncorrectable SRAM errors since its last reset.",
       .cause = "A bit flipped in a cache or register, which ended the job that was using it. A "
                "single such error may be a random event rather than a defect.",
       .fix = "When the GPU is idle, reset it:" + reset +
              "\nIf the count comes back, have the vendor test it.",
       .keywords = {"214"},
       .explains = {"recent-xid"}},
      {.code = "repair-pending",
       .scope = Scope::node,
       .title = "A repair of a GPU's memory waits for a reset.",
       .cause = "The driver has found a faulty row or page of memory. It will take that row or "
                "page out of use when the GPU next starts.",
       .fix = "When the GPU is idle, reset it:" + reset,
       .keywords = {"214"},
       .explains = {"recent-xid"}},
      {.code = "recovery-needed",
       .scope = Scope::node,
       .title = "The driver asks for a recovery action on a GPU.",
       .cause = "The GPU had an error whose effects the driver could not contain, so the driver "
                "considers the GPU unreliable until it is recovered.",
       .fix = "Do what it asks for: reboot the node, end the peer traffic, recover the IMEX "
              "domain, or drain the node and run: " +
              reset,
       .keywords = {"214", "220", "nvml-16", "46", "719", "nccl-timeout"},
       .explains = {"ecc-errors", "sram-errors", "repair-pending", "nvlink-errors", "recent-xid",
                    "cuda-init.context-failed", "gpu-memory.fails"}},
      {.code = "inforom",
       .scope = Scope::node,
       .title = "A GPU's InfoROM is corrupt.",
       .cause = "The InfoROM is flash memory that holds the GPU's record of errors and repairs. "
                "Jobs still run, but that record cannot be trusted.",
       .fix = "Ask the vendor to restore it or to replace the GPU.",
       .keywords = {"nvml-14"}},
      {.code = "too-hot",
       .scope = Scope::node,
       .title = "Heat slows a GPU down.",
       .cause = "A fan, pump or heat sink has failed, or the air that comes in is too warm.",
       .fix = "Read the fans and the inlet temperature in the BMC, and compare the GPUs:\n  "
              "nvidia-smi -q -d TEMPERATURE",
       .explains = slowness},
      {.code = "power-brake",
       .scope = Scope::node,
       .title = "The node's power brake slows a GPU down.",
       .cause = "A power supply has failed or is unplugged, or the BMC limits the node's power.",
       .fix = "Read the power supplies' state and the event log in the BMC.",
       .explains = slowness},
      {.code = "slowdown",
       .scope = Scope::node,
       .title = "The hardware slows a GPU down.",
       .cause = "The GPU is too hot or short of power, and the driver does not say which.",
       .fix = "Read the BMC's event log, and the GPU's state:\n  nvidia-smi -q -d "
              "PERFORMANCE,TEMPERATURE,POWER",
       .explains = slowness},
      {.code = "nvlink-down",
       .scope = Scope::node,
       .title = "A GPU has fewer active NVLinks than its siblings, or than its board gives it.",
       .cause = "A link failed to come up, or went down later. If every GPU is missing some links, "
                "an NVSwitch has been lost.",
       .fix = "Look at the links:\n  nvidia-smi nvlink -s\nDrain the node and reboot it; if the "
              "link stays down, the board needs repair.",
       .keywords = {"xid-74", "nvswitch", "220", "nccl-timeout"},
       .explains = {"nvlink-errors", "recent-xid"}},
      {.code = "nvlink-errors",
       .scope = Scope::node,
       .title = "A GPU's NVLinks have had errors.",
       .cause =
           "A link has had to re-establish its connection, or resends data far more often than a "
           "healthy link does. That slows collectives, and may lead to the NVLink error Xid 74.",
       .fix = "Find the link with:\n  nvidia-smi nvlink -e\nIf its counts grow under load, have "
              "the vendor test the board.",
       .keywords = {"220", "xid-74"},
       .explains = {"recent-xid"}},
      {.code = "pcie-replays",
       .scope = Scope::node,
       .title = "A GPU's PCIe link often has to resend.",
       .cause = "The signal is poor: a card, riser or retimer is loose or faulty. The GPU may "
                "later fall off the bus.",
       .fix = "Watch the PCIe replays under load:\n  nvidia-smi -q\nIf they grow, reseat the GPU.",
       .keywords = {"xid-79"}},
      {.code = "pcie-errors",
       .scope = Scope::node,
       .title = "A PCIe link on the way to a GPU has had errors.",
       .cause = "The signal is poor: a card, riser, cable or slot is loose or faulty. After a "
                "fatal error the link is unusable until a reset.",
       .fix = "Power the node off, and reseat the GPU and its riser. If the errors return, change "
              "the riser or the slot, or set the slot to a lower PCIe generation.",
       .keywords = {"xid-79", "kernel-log"},
       .explains = {"pcie-replays"}},
      {.code = "recent-xid",
       .scope = Scope::node,
       .title = "The driver has logged a hardware error on a GPU.",
       .cause = "The driver logs GPU errors as numbered Xids. An Xid that calls for a reset or a "
                "reboot fails the probe if it was logged within the time that params.xid_window "
                "sets. Once it is older, it gives a warning until the log shows a reset or a "
                "reload of the driver. Other Xids give a warning only within that time.",
       .fix = "Look the number up with:\n  probehost explain xid-NUMBER\nIf it repeats on one GPU, "
              "drain the node and send nvidia-bug-report.sh to the vendor.",
       .keywords = {"214", "220", "702", "xid-74", "xid-79", "kernel-log", "700", "719", "999",
                    "nccl-timeout"}},
      {.code = "gpu-gone",
       .scope = Scope::node,
       .title = "A GPU has left the PCI bus after a fatal error.",
       .cause = "The kernel's log shows an error on a GPU that is no longer present in the node.",
       .fix = "Drain the node and power it off and on. If it happens again, check the GPU's "
              "seating, power and cooling.",
       .keywords = {"xid-79", "kernel-log", "101", "719", "999", "nccl-timeout"},
       .explains = {"cuda-init.gpu-count", "cuda-init.no-gpu", "cuda-init.device-node-missing",
                    "cuda-init.visibility-list-cut", "cuda-init.too-many-ranks",
                    "confidential-compute.ppcie-incomplete"}},
      {.code = "switch-error",
       .scope = Scope::node,
       .title = "An NVSwitch has logged an error.",
       .cause = "An SXid is a numbered error of an NVSwitch. A fatal one stops a link or the whole "
                "fabric until a reset. It fails the probe if it was logged within the time that "
                "params.xid_window sets. Once it is older, it gives a warning until the driver is "
                "loaded again.",
       .fix = "Look the number up with:\n  probehost explain sxid-NUMBER\nAfter a fatal one, drain "
              "the node and reboot it.",
       .keywords = {"220", "nvswitch", "nccl-timeout"},
       .explains = {"nvlink-down", "nvlink-errors", "p2p-memcpy.nvlink-down",
                    "p2p-memcpy.copy-fails", "p2p-memcpy.copy-hangs",
                    "cuda-init.fabric-unhealthy"}},
      {.code = "kernel-message",
       .scope = Scope::node,
       .title = "The kernel has lately logged trouble with a part that GPU jobs use.",
       .cause = "The discovery of NVLinks failed, an NVSwitch is missing, or a network adapter is "
                "short of power or too hot.",
       .fix = "Read the lines around it with:\n  sudo dmesg",
       .keywords = {"kernel-log"}},
      {.code = "other-xids",
       .scope = Scope::application,
       .title = "The kernel has lately logged errors that raise no alarm.",
       .cause = "If this finding's scope is application, a job used a bad address, crashed or was "
                "killed. If its scope is node, the logged line is only a notice, or this version "
                "of probehost does not recognise it.",
       .fix = "Nothing, unless different applications get them on the same GPU."},
      {.code = "leftover-process",
       .scope = Scope::node,
       .title = "A job has ended, but its processes still run on a GPU.",
       .cause = "They escaped the scheduler, or are stuck in the driver. The next job would lack "
                "the memory that they hold.",
       .fix = "End them, and then resume the node. If they stay, reboot it."},
      {.code = "stray-process",
       .scope = Scope::node,
       .title = "After a job, a process of no known job runs on its GPU.",
       .cause = "It was started outside the scheduler's reach, as through ssh or Docker. The next "
                "job would lack the memory that it holds.",
       .fix =
           "End it if it does not belong there. This lists the processes:\n  nvidia-smi -i INDEX"},
      {.code = "memory-held",
       .scope = Scope::node,
       .title = "After a job, a GPU's memory is still in use, though no process runs on it.",
       .cause =
           "A process that was killed is stuck in the driver, or another one keeps its files open.",
       .fix = "Look for processes that hold the device open, and end them:\n  sudo fuser -v "
              "/dev/nvidia*\nIf the memory stays in use, reset the GPU or reboot:" +
              reset},
      {.code = "in-use",
       .scope = Scope::environment,
       .title = "Another process holds the GPU.",
       .cause = "The process belongs to a running job, or is left over from a job that has ended.",
       .fix = "Use another GPU, or wait for that process. If it is left over, end it.",
       .keywords = {"2", "46"}},
      {.code = "unreachable",
       .scope = Scope::node,
       .title = "The driver cannot query a GPU.",
       .cause =
           "The GPU has dropped off the bus, does not get enough power, or is waiting for a reset.",
       .fix = "Drain the node. To find out why the GPU does not answer, run:\n  probehost --only "
              "cuda-init",
       .explains = {"recent-xid", "pcie-errors"}},
      {.code = "nouveau",
       .scope = Scope::node,
       .title = "The nouveau driver holds a GPU.",
       .cause =
           "nouveau was loaded first and claimed the GPU, so NVIDIA's driver cannot use that GPU.",
       .fix = "Put 'blacklist nouveau' in a file in /etc/modprobe.d, rebuild the initramfs, and "
              "reboot."},
      {.code = "debug-variables",
       .scope = Scope::environment,
       .title = "Variables for debugging CUDA are set.",
       .cause =
           "These variables slow jobs down, or make a job appear to hang when it hits a GPU error.",
       .fix = "Unless you are debugging, unset them."},
      {.code = "driver-stalled",
       .scope = Scope::node,
       .title = "The driver does not answer a query.",
       .cause = "A GPU or its firmware hangs.",
       .fix = "Read the Xids with:\n  sudo dmesg | grep NVRM\nDrain the node and reboot it.",
       .keywords = {"nvml-10"}},
  };
}

}  // namespace probehost::health
