#include "rules.hpp"

namespace probehost::memory {

std::vector<Entry> catalogue() {
  const Strings symptoms{"p2p-memcpy.local-copy",           "p2p-memcpy.host-copy",
                         "p2p-memcpy.wrong-data",           "nccl-allreduce.wrong-result",
                         "multi-process-sharing.data-lost", "gpu-health.ecc-errors",
                         "gpu-health.repair-pending",       "gpu-health.recent-xid",
                         "gpu-compute.result-lost"};
  return {
      {.code = "bad-words",
       .scope = Scope::node,
       .title = "A GPU's memory gives back other data than was written.",
       .cause = "Memory cells or address lines are faulty, and error correction (ECC) is off or "
                "did not catch the error. The offsets shown count from the start of the tested "
                "memory, whose layout can differ from run to run.",
       .fix = "Drain the node, and distrust what this GPU has computed. Undo any overclocking, "
              "switch ECC on if the GPU has it, and have the vendor test it.",
       .keywords = {"214", "700", "719"},
       .explains = symptoms},
      {.code = "ecc-error",
       .scope = Scope::node,
       .title = "A GPU's memory has an uncorrectable error.",
       .cause = "The test wrote to a faulty row of memory. The driver has now marked that row, and "
                "will stop using it once the GPU is reset.",
       .fix = "Drain the node and reset the GPU:\n  sudo nvidia-smi -r -i INDEX\nThen run "
              "probehost again. If the error comes back, have the vendor test the GPU.",
       .keywords = {"214"},
       .explains = symptoms},
      {.code = "fails",
       .scope = Scope::node,
       .title = "Filling or reading a GPU's memory fails with an error.",
       .cause = "A small kernel works, but one that covers all of the memory does not.",
       .fix = "Read the Xids with:\n  sudo dmesg | grep NVRM\nDrain the node and reboot it. If it "
              "stays, have the vendor test the GPU.",
       .keywords = {"700", "719"},
       .explains = {"gpu-health.recent-xid"}},
      {.code = "stalls",
       .scope = Scope::node,
       .title = "Filling or reading a GPU's memory hangs.",
       .cause = "The GPU or the driver stopped answering under load.",
       .fix = "Read the Xids with:\n  sudo dmesg | grep NVRM\nDrain the node and reboot it. If it "
              "stays, have the vendor test the GPU.",
       .keywords = {"702"},
       .explains = {"gpu-health.recent-xid"}},
      {.code = "slow",
       .scope = Scope::node,
       .title = "A GPU's memory is much slower than its siblings'.",
       .cause = "The GPU's clocks are locked or throttled, or the GPU spends time correcting "
                "memory errors.",
       .fix = "Compare the GPUs' clocks:\n  nvidia-smi -q -d CLOCK,PERFORMANCE,ECC\nUndo locked "
              "clocks with:\n  sudo nvidia-smi -rmc -i INDEX"},
      {.code = "below-floor",
       .scope = Scope::node,
       .title = "GPU memory is slower than the profile's floor.",
       .cause = "A floor is the lowest rate that the profile accepts. Either this node is too "
                "slow, or it differs from the node on which the floor was measured.",
       .fix = "Compare with another node of the same kind. If all are alike, set the floor to suit "
              "them."},
  };
}

}  // namespace probehost::memory
