#include "rules.hpp"

namespace probehost::compute {

std::vector<Entry> catalogue() {
  const std::string after_a_crash =
      "Read the Xids with:\n  sudo dmesg | grep NVRM\nDrain the node and reboot it. If it happens "
      "again, have the vendor test the GPU and its power supply.";
  const std::string cooling =
      "Drain the node. Check its fans or coolant flow, the temperature at its inlet, and the "
      "seating of that GPU's heat sink.";
  return {
      {.code = "wrong-result",
       .scope = Scope::node,
       .title = "A GPU computes wrong results without any error.",
       .cause = "A circuit in the GPU is faulty, or fails at its present clock and temperature. "
                "This is known as silent data corruption. In a job it shows as NaNs, jumps in the "
                "loss, or results that differ between runs.",
       .fix = "Drain the node, and distrust what this GPU has computed. Undo any overclocking. "
              "Send this report to the vendor and have the GPU replaced. Such a fault may come and "
              "go, so a later pass proves little.",
       .explains = {"nccl-allreduce.wrong-result"}},
      {.code = "result-lost",
       .scope = Scope::node,
       .title = "A kernel's results reach the host damaged, or not at all.",
       .cause = "Each result carries a checksum, and this result does not match its checksum. The "
                "GPU's memory or its link to the host may have changed the result, so no streaming "
                "multiprocessor (SM) is blamed.",
       .fix = "Drain the node, and run the whole default profile, which tests the memory and the "
              "link. If they pass, have the vendor test the GPU."},
      {.code = "differs-from-host",
       .scope = Scope::environment,
       .title = "A GPU's SMs agree with each other, but not with the host's answer.",
       .cause =
           "Faulty hardware seldom makes all streaming multiprocessors (SMs) give the same wrong "
           "answer. More likely, the driver's compiler or a tool that rewrites kernels has changed "
           "the code, or the way probehost computes the expected answer does not fit this GPU.",
       .fix = "Unset CUDA_FORCE_PTX_JIT, CUDA_INJECTION64_PATH and LD_PRELOAD, and run it again. "
              "Then try another node of this kind. If that passes with the same driver, drain this "
              "one; if not, report it to probehost's developers."},
      {.code = "fails",
       .scope = Scope::node,
       .title = "A compute kernel fails with an error.",
       .cause = "A small kernel works, but one that keeps every streaming multiprocessor (SM) busy "
                "fails. The GPU or its power supply may be unable to sustain the load.",
       .fix = after_a_crash,
       .keywords = {"715", "719"},
       .explains = {"gpu-health.recent-xid"}},
      {.code = "stalls",
       .scope = Scope::node,
       .title = "A compute kernel hangs.",
       .cause = "The GPU or the driver stopped answering under load.",
       .fix = after_a_crash,
       .keywords = {"702"},
       .explains = {"gpu-health.recent-xid"}},
      {.code = "too-hot",
       .scope = Scope::node,
       .title = "Heat slows a GPU down under load.",
       .cause = "The cooling cannot remove the heat that the GPU produces at full power. A job "
                "runs at the pace of its slowest GPU.",
       .fix = cooling,
       .explains = {"gpu-compute.slow", "gpu-health.too-hot", "gpu-memory.slow"}},
      {.code = "near-shutdown",
       .scope = Scope::node,
       .title = "A GPU came close to the temperature at which it shuts down.",
       .cause = "The GPU's cooling has failed. The burn-in stopped loading this GPU to protect it, "
                "and continued on the other GPUs.",
       .fix = cooling,
       .explains = {"gpu-compute.too-hot", "gpu-compute.slow", "gpu-health.too-hot"}},
      {.code = "power-brake",
       .scope = Scope::node,
       .title = "The node's power brake slows GPUs down under load.",
       .cause = "The power supplies cannot power all GPUs at once. One supply may have failed or "
                "lost its input power.",
       .fix = "Drain the node. Check its power supplies and their feeds, and read the BMC's log "
              "with:\n  sudo ipmitool sel elist",
       .explains = {"gpu-compute.slow", "gpu-health.power-brake", "gpu-memory.slow"}},
      {.code = "slowdown",
       .scope = Scope::node,
       .title = "The hardware slows a GPU down under load, and gives no reason.",
       .cause = "The GPU's protection against overheating or excess current has cut its clocks by "
                "half or more.",
       .fix = "Drain the node. Check that GPU's power cables and cooling, and read the BMC's log "
              "with:\n  sudo ipmitool sel elist",
       .explains = {"gpu-compute.slow", "gpu-health.slowdown"}},
      {.code = "slow",
       .scope = Scope::node,
       .title = "Under load, a GPU is slower than others of its model.",
       .cause = "The GPU's clocks are locked, or it needs more power than the others for the same "
                "work. A job runs at the pace of its slowest GPU.",
       .fix = "Compare the GPUs' clocks:\n  nvidia-smi -q -d CLOCK,POWER,PERFORMANCE\nUndo locked "
              "clocks with:\n  sudo nvidia-smi -rgc -i INDEX\nIf it stays slow, drain the node and "
              "have the vendor test the GPU."},
      {.code = "low-power-limit",
       .scope = Scope::node,
       .title = "A GPU may draw less power than most others of its model.",
       .cause = "Someone has lowered this GPU's power limit, or the node's management controller "
                "(BMC) has. The lower limit makes the GPU slower under load.",
       .fix = "Compare the limits:\n  nvidia-smi -q -d POWER\nThen set this one to that of the "
              "others:\n  sudo nvidia-smi -pl WATTS -i INDEX"},
      {.code = "ecc-errors",
       .scope = Scope::node,
       .title = "A GPU has uncorrectable ECC errors under load.",
       .cause = "A cell of its memory, caches or registers fails when it is hot or busy.",
       .fix = "Drain the node and reset the GPU:\n  sudo nvidia-smi -r -i INDEX\nThen burn it in "
              "again. If the errors come back, have the vendor test the GPU.",
       .explains = {"gpu-compute.fails", "gpu-compute.xid", "gpu-health.ecc-errors",
                    "gpu-health.sram-errors", "gpu-health.repair-pending",
                    "gpu-health.recent-xid"}},
      {.code = "corrected-errors",
       .scope = Scope::node,
       .title = "ECC corrects many errors of a GPU under load.",
       .cause = "A memory cell is weak. Error correction (ECC) has kept every result right, but it "
                "cannot correct a word in which a second bit also fails.",
       .fix = "Note the counts:\n  nvidia-smi -q -d ECC,ROW_REMAPPER\nIf they keep growing, have "
              "the vendor test the GPU."},
      {.code = "xid",
       .scope = Scope::node,
       .title = "The driver logs an Xid for a GPU under load.",
       .cause = "An Xid is a numbered error that the driver writes to the kernel's log. This one "
                "was logged while the GPU ran the burn-in load.",
       .fix = "Look its number up with:\n  probehost explain 'Xid NUMBER'",
       .explains = {"gpu-compute.fails", "gpu-compute.stalls", "gpu-health.recent-xid",
                    "gpu-health.unreachable", "gpu-health.recovery-needed"}},
  };
}

}  // namespace probehost::compute
