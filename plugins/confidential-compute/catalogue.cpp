#include "rules.hpp"

namespace probehost::cc {

std::vector<Entry> catalogue() {
  const Strings absent{"no-persistence", "cuda-init.gpu-not-initialised", "cuda-init.gpu-count",
                       "cuda-init.start-failed", "cuda-init.fabric-not-ready"};
  const std::string persist = "nvidia-persistenced --uvm-persistence-mode";
  return {
      {.code = "not-ready",
       .scope = Scope::node,
       .title = "The confidential GPUs have not been set ready, so CUDA cannot start (error 802).",
       .cause = "Under confidential computing the GPUs refuse work until the guest marks them "
                "ready. A failed attestation clears the mark. Fabric Manager is not the cause.",
       .fix = "Attest the GPUs. With several, wait until nvidia-smi shows the fabric as Completed "
              "on each. Then:\n  sudo nvidia-smi conf-compute -srs 1\nNever set it back to 0: only "
              "a restart of the guest recovers from that.",
       .keywords = {"802"},
       .explains = {"cuda-init.cc-not-ready"}},
      {.code = "devtools",
       .scope = Scope::node,
       .title = "The GPUs are in devtools mode, which does not protect data and fails attestation.",
       .cause = "The host set the CC mode that allows profiling. With encrypted NVLink, peer "
                "access also needs the ready state to be set again in it.",
       .fix = "Ask the host's operator to set the GPUs' CC mode to on, not devtools. To keep it on "
              "purpose, set params.allow_devtools.",
       .keywords = {"700"}},
      {.code = "unexpected-guest",
       .scope = Scope::node,
       .title = "This is not the kind of confidential guest that the profile expects.",
       .cause = "The virtual machine was started without that protection, or the profile is for "
                "another kind of node.",
       .fix = "Check that the profile fits this node. If it does, keep confidential work off the "
              "node, and have the guest started with the right settings."},
      {.code = "unexpected-mode",
       .scope = Scope::node,
       .title = "The GPUs are not in the CC mode that the profile expects.",
       .cause = "The host set another mode before it passed the GPUs through, or the profile is "
                "for another kind of node.",
       .fix = "Check that the profile fits this node. If it does, ask the host's operator to set "
              "the mode with nvidia_gpu_tools.py and restart the guest.",
       .explains = {"unexpected-guest", "cuda-init.gpu-count"}},
      {.code = "no-ppcie-on-blackwell",
       .scope = Scope::environment,
       .title = "The profile expects protected PCIe (pPCIe), which does not exist on Blackwell "
                "GPUs such as the B200.",
       .cause = "pPCIe is Hopper's mode for several GPUs. Blackwell uses plain CC mode, with "
                "encrypted NVLink.",
       .fix = "Use --profile tdx-b200, or set params.expect_mode to nvle.",
       .keywords = {"ppcie"}},
      {.code = "single-gpu-mode",
       .scope = Scope::node,
       .title = "This guest has several GPUs, but they are in the CC mode for one.",
       .cause = "That mode has no NVLink and no peer access, and NVIDIA supports it with one GPU "
                "to a guest.",
       .fix = "Ask the host's operator to switch CC off and protected PCIe on, on all 8 GPUs and 4 "
              "NVSwitches. Or give the guest one GPU.",
       .explains = {"unexpected-mode", "cuda-init.fabric-*", "cuda-init.switches-missing"}},
      {.code = "ppcie-incomplete",
       .scope = Scope::node,
       .title = "Protected PCIe needs all 8 GPUs and 4 NVSwitches in one guest.",
       .cause = "Some were not passed through. Runtimes tend to leave the switches out, since "
                "their PCI class is that of a bridge.",
       .fix = "Ask the host's operator to pass all 8 GPUs and all 4 NVSwitches (PCI class 0680) "
              "through.",
       .keywords = {"802"},
       .explains = {"not-ready", "cuda-init.fabric-*", "cuda-init.switches-missing",
                    "cuda-init.gpu-count"}},
      {.code = "gpus-refused",
       .scope = Scope::node,
       .title = "The driver refused GPUs in this confidential guest.",
       .cause = "It refuses a GPU whose CC mode is off, or differs from the others' in CC or "
                "devtools, and one that has not been reset since its last use.",
       .fix = "Read the driver's messages:\n  sudo dmesg | grep NVRM\nAsk the host's operator to "
              "give every GPU the same CC mode, reset them and restart the guest.",
       .keywords = {"100"},
       .explains = absent},
      {.code = "needs-reset",
       .scope = Scope::node,
       .title =
           "The confidential GPUs were detached, and cannot be attached again without a reset.",
       .cause = "When its last user closes it, a confidential GPU wipes its keys. Persistence was "
                "off, or its daemon was stopped before it had attached them all.",
       .fix = "Restart the guest. Have " + persist +
              " start before anything else uses the GPUs, and give it 120 s.",
       .keywords = {"100"},
       .explains = absent},
      {.code = "crypto-missing",
       .scope = Scope::node,
       .title = "The kernel lacks the cryptography for a session with the confidential GPUs.",
       .cause = "The driver needs ECDSA and ECDH from the kernel before it loads.",
       .fix = "Put this line in /etc/modprobe.d/nvidia-lkca.conf, rebuild the initramfs and "
              "restart the guest:\n  install nvidia /sbin/modprobe ecdsa_generic ecdh; "
              "/sbin/modprobe --ignore-install nvidia",
       .keywords = {"100"},
       .explains = absent},
      {.code = "no-persistence",
       .scope = Scope::node,
       .title = "Nothing keeps the confidential GPUs attached, so they can be used only once.",
       .cause = "When its last user closes it, a confidential GPU needs a reset. Even nvidia-smi "
                "counts as a user.",
       .fix = "Before anything else uses the GPUs:\n  sudo " + persist},
      {.code = "old-driver",
       .scope = Scope::node,
       .title = "The driver is older than this CC mode needs.",
       .cause = "NVIDIA supports the mode from a later release.",
       .fix = "Upgrade the driver, or set params.min_driver."},
      {.code = "old-vbios",
       .scope = Scope::node,
       .title = "The GPUs' firmware is older than this CC mode needs.",
       .cause = "NVIDIA supports the mode from a later release.",
       .fix = "Ask the host's operator to upgrade the board's firmware, or set params.min_vbios.",
       .keywords = {"700"}},
      {.code = "old-nccl",
       .scope = Scope::environment,
       .title = "The job's NCCL is older than this CC mode needs.",
       .cause = "It does not recognise the mode, and sets up buffers that the mode does not allow.",
       .fix = "Upgrade NCCL; NVIDIA advises 2.26.3 or later under protected PCIe. Or set "
              "params.min_nccl.",
       .explains = {"nccl-allreduce.cc-unaware"}},
      {.code = "bad-evidence",
       .scope = Scope::node,
       .title = "A GPU's attestation evidence is not fresh, signed and genuine.",
       .cause = "Its report or certificates were damaged, replayed or not made by an NVIDIA GPU.",
       .fix = "Keep confidential work off this node. Run NVIDIA's verifier, and tell the host's "
              "operator."},
      {.code = "no-evidence",
       .scope = Scope::node,
       .title = "A GPU did not give its attestation evidence.",
       .cause = "The driver could not fetch it. When that fails inside the secure session, the "
                "driver ends the session for all GPUs.",
       .fix = "If nvidia-smi conf-compute -grs no longer shows ready, restart the guest."},
      {.code = "driver-stalled",
       .scope = Scope::node,
       .title = "The driver does not answer.",
       .cause = "A call that starts the driver never returned, as happens when a GPU or its "
                "firmware hangs.",
       .fix = "Look for Xids with:\n  sudo dmesg | grep NVRM\nThen drain the node and reboot it. "
              "If it only starts slowly, switch persistence on or raise params.init_timeout.",
       .explains = {"cuda-init.driver-stalled", "gpu-health.driver-stalled"}},
  };
}

}  // namespace probehost::cc
