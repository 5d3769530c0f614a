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
       .cause = "The host chose devtools, the confidential computing (CC) mode that allows "
                "profiling. In this mode, peer access over encrypted NVLink also needs the GPUs' "
                "ready state to be set again.",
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
       .cause = "The host set a different confidential computing (CC) mode before it passed the "
                "GPUs through, or the profile is for another kind of node.",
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
       .cause = "The confidential computing (CC) mode for a single GPU has no NVLink and no peer "
                "access. NVIDIA supports it only in guests that have one GPU.",
       .fix = "Ask the host's operator to switch CC off and protected PCIe on, on all 8 GPUs and 4 "
              "NVSwitches. Or give the guest one GPU.",
       .explains = {"unexpected-mode", "cuda-init.fabric-*", "cuda-init.switches-missing"}},
      {.code = "ppcie-incomplete",
       .scope = Scope::node,
       .title = "Protected PCIe needs all 8 GPUs and 4 NVSwitches in one guest.",
       .cause = "Some GPUs or NVSwitches were not passed through to the guest. Runtimes often "
                "leave the switches out, because their PCI class marks them as bridges.",
       .fix = "Ask the host's operator to pass all 8 GPUs and all 4 NVSwitches (PCI class 0680) "
              "through.",
       .keywords = {"802"},
       .explains = {"not-ready", "cuda-init.fabric-*", "cuda-init.switches-missing",
                    "cuda-init.gpu-count"}},
      {.code = "gpus-refused",
       .scope = Scope::node,
       .title = "The driver refused GPUs in this confidential guest.",
       .cause = "The driver refuses a GPU whose confidential computing (CC) mode is off, or whose "
                "CC or devtools setting differs from that of the other GPUs. It also refuses a GPU "
                "that has not been reset since its last use.",
       .fix = "Read the driver's messages:\n  sudo dmesg | grep NVRM\nAsk the host's operator to "
              "give every GPU the same CC mode, reset them and restart the guest.",
       .keywords = {"100"},
       .explains = absent},
      {.code = "needs-reset",
       .scope = Scope::node,
       .title =
           "The confidential GPUs were detached, and cannot be attached again without a reset.",
       .cause = "A confidential GPU erases its keys when the last process that uses it closes it. "
                "Persistence mode prevents that, but it was off, or its daemon was stopped before "
                "it had attached all the GPUs.",
       .fix = "Restart the guest. Have " + persist +
              " start before anything else uses the GPUs, and give it 120 s.",
       .keywords = {"100"},
       .explains = absent},
      {.code = "crypto-missing",
       .scope = Scope::node,
       .title = "The kernel lacks the cryptography for a session with the confidential GPUs.",
       .cause = "The kernel's ECDSA and ECDH algorithms must be available before the NVIDIA driver "
                "loads.",
       .fix = "Put this line in /etc/modprobe.d/nvidia-lkca.conf, rebuild the initramfs and "
              "restart the guest:\n  install nvidia /sbin/modprobe ecdsa_generic ecdh; "
              "/sbin/modprobe --ignore-install nvidia",
       .keywords = {"100"},
       .explains = absent},
      {.code = "no-persistence",
       .scope = Scope::node,
       .title = "Nothing keeps the confidential GPUs attached, so they can be used only once.",
       .cause = "When the last process that uses a confidential GPU closes it, the GPU needs a "
                "reset before it can be used again. Even a run of nvidia-smi counts as such a use.",
       .fix = "Before anything else uses the GPUs:\n  sudo " + persist},
      {.code = "old-driver",
       .scope = Scope::node,
       .title = "The driver is older than this CC mode needs.",
       .cause = "NVIDIA supports this confidential computing (CC) mode only with newer drivers.",
       .fix = "Upgrade the driver, or set params.min_driver."},
      {.code = "old-vbios",
       .scope = Scope::node,
       .title = "The GPUs' firmware is older than this CC mode needs.",
       .cause = "NVIDIA supports this confidential computing (CC) mode only with newer firmware.",
       .fix = "Ask the host's operator to upgrade the board's firmware, or set params.min_vbios.",
       .keywords = {"700"}},
      {.code = "old-nccl",
       .scope = Scope::environment,
       .title = "The job's NCCL is older than this CC mode needs.",
       .cause = "This version of NCCL does not recognise the confidential computing (CC) mode, so "
                "it sets up buffers that the mode does not allow.",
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
       .cause = "The driver could not fetch the evidence from the GPU. If the request fails inside "
                "the secure session, the driver ends that session for all GPUs.",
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
