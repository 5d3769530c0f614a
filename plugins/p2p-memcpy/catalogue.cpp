#include "rules.hpp"

namespace probehost::p2p {

std::vector<Entry> catalogue() {
  const std::string stopgap = "\nUntil then, NCCL_P2P_DISABLE=1 lets jobs run, more slowly.";
  return {
      {.code = "local-copy",
       .scope = Scope::node,
       .title = "Copies within one GPU go wrong.",
       .cause = "These copies stay inside the GPU and cross no link, so the GPU or its memory is "
                "faulty.",
       .fix = "Drain the node, and distrust what this GPU has computed. Read its Xids and ECC "
              "counts, and have the vendor test it.",
       .keywords = {"214", "700", "719"}},
      {.code = "host-copy",
       .scope = Scope::node,
       .title = "Copies between the host and a GPU go wrong.",
       .cause = "If only one GPU is affected, its PCIe link or slot is faulty. If all GPUs are "
                "affected, suspect the host's memory or IOMMU. In a confidential guest, also "
                "suspect the bounce buffers that the copies pass through.",
       .fix = "Drain the node. Look for AER, DMAR and swiotlb messages in dmesg, and reseat the "
              "GPU if it is the only one.",
       .keywords = {"700", "719"},
       .explains = {"gpu-compute.result-lost", "gpu-compute.fails", "gpu-compute.stalls"}},
      {.code = "wrong-data",
       .scope = Scope::node,
       .title = "Peer copies give wrong data, without any error.",
       .cause = "The link between the GPUs, or one GPU's end of it, corrupts or loses data.",
       .fix = "Drain the node, and distrust its multi-GPU results. Have the vendor test it, and "
              "send the links' counters:\n  nvidia-smi nvlink -e",
       .keywords = {"nccl-wrong"}},
      {.code = "copy-hangs",
       .scope = Scope::node,
       .title = "Peer copies hang.",
       .cause = "A copy from one GPU to another never completes. In a job, NCCL then hangs without "
                "an error.",
       .fix = "Drain the node and reboot it. If it stays, have the vendor test it; on PCIe, first "
              "run probehost as root, which can see ACS.",
       .keywords = {"nccl-timeout"}},
      {.code = "copy-fails",
       .scope = Scope::node,
       .title = "Peer copies fail with an error.",
       .cause = "Each GPU works on its own, and CUDA reports that the GPUs can access each other's "
                "memory. Using that access gives an error.",
       .fix = "Read the Xids with:\n  sudo dmesg | grep NVRM\nDrain the node and reboot it. If it "
              "stays, have the vendor test it.",
       .keywords = {"217", "220", "226", "700", "719"},
       .explains = {"gpu-health.nvlink-errors", "gpu-health.recent-xid"}},
      {.code = "unsteady",
       .scope = Scope::node,
       .title = "A peer copy failed beside others, then passed alone.",
       .cause = "The fault is intermittent, or appears only when several copies run at once.",
       .fix = "Run this probe a few more times, and read the Xids with:\n  sudo dmesg | grep NVRM"},
      {.code = "iommu",
       .scope = Scope::node,
       .title = "The IOMMU breaks PCIe peer copies.",
       .cause = "The IOMMU is translating the GPUs' addresses. On bare metal, CUDA does not "
                "support that for traffic between GPUs.",
       .fix =
           "Boot with iommu=pt, or switch the IOMMU (VT-d, AMD-Vi) off in the firmware." + stopgap,
       .keywords = {"nccl-timeout"}},
      {.code = "acs",
       .scope = Scope::node,
       .title = "ACS breaks PCIe peer copies.",
       .cause = "Access Control Services (ACS) on a PCIe bridge redirect traffic between GPUs to "
                "the CPU's PCIe root complex, where it is lost.",
       .fix = "Switch ACS off in the firmware, or on each bridge named:\n  sudo setpci -s BRIDGE "
              "ECAP_ACS+0x6.w=0000\nThat weakens the isolation of virtual machines." +
              stopgap,
       .keywords = {"nccl-timeout"}},
      {.code = "false-peer-access",
       .scope = Scope::node,
       .title = "The driver offers peer access that these GPUs lack.",
       .cause = "Driver branch 545 reports peer access on GeForce cards, where it does not work.",
       .fix = "Install a driver of another branch, such as 550 or later." + stopgap,
       .keywords = {"nccl-timeout"}},
      {.code = "encrypted-nvlink",
       .scope = Scope::node,
       .title = "Plain peer access over encrypted NVLink fails, so the fault is below NCCL.",
       .cause = "Each GPU works on its own, and the topology looks right. The cause is not "
                "confirmed. NVLink's encryption keys may never have been set up, the firmware may "
                "be too old, or the host's fabric partition may be wrong.",
       .fix = encrypted_nvlink_fix(true),
       .keywords = {"700"}},
      {.code = "nvlink-down",
       .scope = Scope::node,
       .title = "A GPU has fewer active NVLinks than its siblings.",
       .cause = "A link failed to come up, or went down later. A missing link slows every "
                "collective, and can make NCCL versions before 2.12 give wrong results.",
       .fix = "Look at the links:\n  nvidia-smi nvlink -s\nDrain the node and reboot it; if the "
              "link stays down, the board needs repair.",
       .keywords = {"xid-74", "nvswitch", "220"},
       .explains = {"wrong-data", "copy-hangs", "copy-fails", "slow-link", "below-floor",
                    "nccl-allreduce.below-floor", "gpu-health.nvlink-down"}},
      {.code = "slow-link",
       .scope = Scope::node,
       .title = "Peer copies are much slower than between other GPUs that are linked the same way.",
       .cause = "The link is resending data after errors, or it came up at a lower speed or width. "
                "Or the GPU is throttled.",
       .fix = "Read the links' errors and the GPUs' state:\n  nvidia-smi nvlink -e\n  nvidia-smi "
              "-q -d PERFORMANCE\nReboot; if it stays, have the vendor test it.",
       .explains = {"below-floor", "nccl-allreduce.below-floor"}},
      {.code = "slow-host-link",
       .scope = Scope::node,
       .title = "A GPU's copies with the host are much slower than its siblings'.",
       .cause = "The GPU's PCIe link came up at a lower speed or width than those of the other "
                "GPUs, or its slot has fewer lanes.",
       .fix = "While the GPU is busy, compare LnkSta with LnkCap:\n  sudo lspci -vv -s PCI\nReseat "
              "the GPU if they differ.",
       .explains = {"slow-link", "below-floor"}},
      {.code = "pcie-degraded",
       .scope = Scope::node,
       .title = "A GPU's PCIe link runs below its best speed or width under load.",
       .cause = "A loose or faulty card, riser or retimer made the link come up at a lower speed "
                "or width. Or the firmware limits the slot, or the slot shares its lanes with "
                "other devices on the board.",
       .fix = "While the GPU is busy, compare LnkSta with LnkCap:\n  sudo lspci -vv -s PCI\nPower "
              "the node off and on; if it stays, reseat the GPU and check the slot's settings.",
       .explains = {"slow-host-link", "slow-link", "below-floor"}},
      {.code = "below-floor",
       .scope = Scope::node,
       .title = "Copies are slower than the profile's floor.",
       .cause = "A floor is the lowest rate that the profile accepts. Either this node is too "
                "slow, or it differs from the node on which the floor was measured.",
       .fix = "Compare with another node of the same kind. If all are alike, set the floor to suit "
              "them."},
  };
}

}  // namespace probehost::p2p
