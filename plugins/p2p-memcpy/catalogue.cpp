#include "rules.hpp"

namespace probehost::p2p {

std::vector<Entry> catalogue() {
  constexpr auto node = Scope::node;
  const std::string stopgap = "\nUntil then, NCCL_P2P_DISABLE=1 lets jobs run, more slowly.";
  return {
      {"local-copy",
       node,
       "Copies within one GPU go wrong.",
       "No link is involved, so the GPU or its memory is faulty.",
       "Drain the node, and distrust what this GPU has computed. Read its Xids and ECC counts, and "
       "have the vendor test it.",
       {"214", "700", "719"}},
      {"host-copy",
       node,
       "Copies between the host and a GPU go wrong.",
       "On one GPU, its PCIe link or slot is faulty. On all of them, suspect the host's memory or "
       "IOMMU, or a confidential guest's bounce buffers.",
       "Drain the node. Look for AER, DMAR and swiotlb messages in dmesg, and reseat the GPU if it "
       "is the only one.",
       {"700", "719"}},
      {"wrong-data",
       node,
       "Peer copies give wrong data, without any error.",
       "The link between the GPUs, or one GPU's end of it, corrupts or loses data.",
       "Drain the node, and distrust its multi-GPU results. Read the counters of nvidia-smi nvlink "
       "-e, and have the vendor test it.",
       {"nccl-wrong"}},
      {"copy-hangs",
       node,
       "Peer copies hang.",
       "Traffic between the GPUs gets no answer. NCCL then hangs without an error.",
       "Drain the node and reboot it. If it stays, have the vendor test it; on PCIe, first run "
       "probehost as root, which can see ACS.",
       {"nccl-timeout"}},
      {"copy-fails",
       node,
       "Peer copies fail with an error.",
       "The GPUs work alone and CUDA offers peer access, but using it gives an error.",
       "Read the Xids with: sudo dmesg | grep NVRM\nDrain the node and reboot it. If it stays, "
       "have the vendor test it.",
       {"217", "220", "226", "700", "719"},
       {"gpu-health.nvlink-errors", "gpu-health.recent-xid"}},
      {"unsteady", node, "A peer copy failed beside others, then passed alone.",
       "The fault comes and goes, or needs load.",
       "Run this probe a few more times, and read the Xids with: sudo dmesg | grep NVRM"},
      {"iommu",
       node,
       "The IOMMU breaks PCIe peer copies.",
       "It translates the GPUs' addresses, which CUDA does not support for peer traffic on bare "
       "metal.",
       "Boot with iommu=pt, or switch the IOMMU (VT-d, AMD-Vi) off in the firmware." + stopgap,
       {"nccl-timeout"}},
      {"acs",
       node,
       "ACS breaks PCIe peer copies.",
       "Access Control Services on a bridge send peer traffic to the root complex, where it is "
       "lost.",
       "Switch ACS off in the firmware, or on each bridge named: sudo setpci -s BRIDGE "
       "ECAP_ACS+0x6.w=0000\nThat weakens the isolation of virtual machines." +
           stopgap,
       {"nccl-timeout"}},
      {"false-peer-access",
       node,
       "The driver offers peer access that these GPUs lack.",
       "Driver branch 545 reports peer access on GeForce cards, where it does not work.",
       "Install a driver of another branch, such as 550 or later." + stopgap,
       {"nccl-timeout"}},
      {"encrypted-nvlink",
       node,
       "Plain peer access over encrypted NVLink fails, so the fault is below NCCL.",
       "Each GPU works alone, and the topology looks right. No cause is confirmed: NVLink's keys "
       "may never have been made, the firmware may be too old, or the host's fabric partition may "
       "be wrong.",
       "Try the candidates in order. Keys: attest, wait until nvidia-smi -q shows the fabric as "
       "Completed and Success on every GPU, then run sudo nvidia-smi conf-compute -srs 1, even if "
       "it shows as ready. Never set 0.\n"
       "Firmware and partition: ask the host's operator for HGX firmware 1.3.0 or later, and to "
       "activate this guest's partition anew.",
       {"700"}},
      {"nvlink-down",
       node,
       "A GPU has fewer active NVLinks than its siblings.",
       "A link failed to train or went down. It slows every collective, and NCCL before 2.12 could "
       "give wrong results over it.",
       "See nvidia-smi nvlink -s. Drain the node and reboot it; if the link stays down, the board "
       "needs repair.",
       {"xid-74"},
       {"wrong-data", "copy-hangs", "copy-fails", "slow-link", "below-floor",
        "nccl-allreduce.below-floor", "gpu-health.nvlink-down"}},
      {"slow-link",
       node,
       "Peer copies are much slower than between other GPUs that are linked the same way.",
       "The link retries after errors, has trained at a lower speed or width, or the GPU is "
       "throttled.",
       "Read nvidia-smi nvlink -e and nvidia-smi -q -d PERFORMANCE. Reboot; if it stays, have the "
       "vendor test it.",
       {},
       {"below-floor", "nccl-allreduce.below-floor"}},
      {"slow-host-link",
       node,
       "A GPU's copies with the host are much slower than its siblings'.",
       "Its PCIe link has trained at a lower speed or width, or its slot is narrower.",
       "Compare LnkSta with LnkCap in sudo lspci -vv while the GPU is busy. Reseat the GPU if they "
       "differ.",
       {},
       {"slow-link", "below-floor"}},
      {"pcie-degraded",
       node,
       "A GPU's PCIe link runs below its best speed or width under load.",
       "The link trained badly: a card, riser or retimer is loose or faulty. Or the firmware "
       "limits the slot, or the board shares its lanes.",
       "Compare LnkSta with LnkCap in sudo lspci -vv while the GPU is busy. Power the node off and "
       "on; if it stays, reseat the GPU and check the slot's settings.",
       {},
       {"slow-host-link", "slow-link", "below-floor"}},
      {"below-floor", node, "Copies are slower than the profile's floor.",
       "The node is slower than the source of the floor, or differs from the node that it was "
       "measured on.",
       "Compare with another node of the same kind. If all are alike, set the floor to suit them."},
  };
}

}  // namespace probehost::p2p
