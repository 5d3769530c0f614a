#include "rules.hpp"

namespace probehost::cc {

std::vector<Entry> catalogue() {
  constexpr auto node = Scope::node;
  const Strings absent{"no-persistence", "cuda-init.gpu-not-initialised", "cuda-init.gpu-count",
                       "cuda-init.start-failed", "cuda-init.fabric-not-ready"};
  const std::string persist = "nvidia-persistenced --uvm-persistence-mode";
  return {
      {"not-ready",
       node,
       "The confidential GPUs have not been set ready, so CUDA cannot start (error 802).",
       "Under confidential computing the GPUs refuse work until the guest marks them ready. A "
       "failed attestation clears the mark. Fabric Manager is not the cause.",
       "Attest the GPUs. With several, wait until nvidia-smi -q shows the fabric as Completed on "
       "each. Then: sudo nvidia-smi conf-compute -srs 1\nNever set it back to 0: only a restart of "
       "the guest recovers from that.",
       {"802"},
       {"cuda-init.cc-not-ready"}},
      {"devtools",
       node,
       "The GPUs are in devtools mode, which does not protect data and fails attestation.",
       "The host set the CC mode that allows profiling. With encrypted NVLink, peer access also "
       "needs the ready state to be set again in it.",
       "Ask the host's operator to set the GPUs' CC mode to on, not devtools. To keep it on "
       "purpose, set params.allow_devtools.",
       {"700"}},
      {"unexpected-guest", node,
       "This is not the kind of confidential guest that the profile expects.",
       "The virtual machine was started without that protection, or the profile is for another "
       "kind of node.",
       "Check that the profile fits this node. If it does, keep confidential work off the node, "
       "and have the guest started with the right settings."},
      {"unexpected-mode",
       node,
       "The GPUs are not in the CC mode that the profile expects.",
       "The host set another mode before it passed the GPUs through, or the profile is for another "
       "kind of node.",
       "Check that the profile fits this node. If it does, ask the host's operator to set the mode "
       "with nvidia_gpu_tools.py and restart the guest.",
       {},
       {"unexpected-guest", "cuda-init.gpu-count"}},
      {"no-ppcie-on-blackwell",
       Scope::environment,
       "The profile expects protected PCIe (pPCIe), which does not exist on Blackwell GPUs such as "
       "the B200.",
       "pPCIe is Hopper's mode for several GPUs. Blackwell uses plain CC mode, with encrypted "
       "NVLink.",
       "Use --profile tdx-b200, or set params.expect_mode to nvle.",
       {"ppcie"}},
      {"single-gpu-mode",
       node,
       "This guest has several GPUs, but they are in the CC mode for one.",
       "That mode has no NVLink and no peer access, and NVIDIA supports it with one GPU to a "
       "guest.",
       "Ask the host's operator to switch CC off and protected PCIe on, on all 8 GPUs and 4 "
       "NVSwitches. Or give the guest one GPU.",
       {},
       {"unexpected-mode", "cuda-init.fabric-*", "cuda-init.switches-missing"}},
      {"ppcie-incomplete",
       node,
       "Protected PCIe needs all 8 GPUs and 4 NVSwitches in one guest.",
       "Some were not passed through. Runtimes tend to leave the switches out, since their PCI "
       "class is that of a bridge.",
       "Ask the host's operator to pass all 8 GPUs and all 4 NVSwitches (PCI class 0680) through.",
       {"802"},
       {"not-ready", "cuda-init.fabric-*", "cuda-init.switches-missing", "cuda-init.gpu-count"}},
      {"gpus-refused",
       node,
       "The driver refused GPUs in this confidential guest.",
       "It refuses a GPU whose CC mode is off, or differs from the others' in CC or devtools, and "
       "one that has not been reset since its last use.",
       "Read sudo dmesg | grep NVRM. Ask the host's operator to give every GPU the same CC mode, "
       "reset them and restart the guest.",
       {"100"},
       absent},
      {"needs-reset",
       node,
       "The confidential GPUs were detached, and cannot be attached again without a reset.",
       "When its last user closes it, a confidential GPU wipes its keys. Persistence was off, or "
       "its daemon was stopped before it had attached them all.",
       "Restart the guest. Have " + persist +
           " start before anything else uses the GPUs, and give it 120 s.",
       {"100"},
       absent},
      {"crypto-missing",
       node,
       "The kernel lacks the cryptography for a session with the confidential GPUs.",
       "The driver needs ECDSA and ECDH from the kernel before it loads.",
       "Put this line in /etc/modprobe.d/nvidia-lkca.conf, rebuild the initramfs and restart the "
       "guest:\ninstall nvidia /sbin/modprobe ecdsa_generic ecdh; /sbin/modprobe --ignore-install "
       "nvidia",
       {"100"},
       absent},
      {"no-persistence", node,
       "Nothing keeps the confidential GPUs attached, so they can be used only once.",
       "When its last user closes it, a confidential GPU needs a reset. Even nvidia-smi counts as "
       "a user.",
       "Before anything else uses the GPUs: sudo " + persist},
      {"old-driver", node, "The driver is older than this CC mode needs.",
       "NVIDIA supports the mode from a later release.",
       "Upgrade the driver, or set params.min_driver."},
      {"old-vbios",
       node,
       "The GPUs' firmware is older than this CC mode needs.",
       "NVIDIA supports the mode from a later release.",
       "Ask the host's operator to upgrade the board's firmware, or set params.min_vbios.",
       {"700"}},
      {"old-nccl",
       Scope::environment,
       "The job's NCCL is older than this CC mode needs.",
       "It does not recognise the mode, and sets up buffers that the mode does not allow.",
       "Upgrade NCCL; NVIDIA advises 2.26.3 or later under protected PCIe. Or set params.min_nccl.",
       {},
       {"nccl-allreduce.cc-unaware"}},
      {"bad-evidence", node, "A GPU's attestation evidence is not fresh, signed and genuine.",
       "Its report or certificates were damaged, replayed or not made by an NVIDIA GPU.",
       "Keep confidential work off this node. Run NVIDIA's verifier, and tell the host's "
       "operator."},
      {"no-evidence", node, "A GPU did not give its attestation evidence.",
       "The driver could not fetch it. When that fails inside the secure session, the driver ends "
       "the session for all GPUs.",
       "If nvidia-smi conf-compute -grs no longer shows ready, restart the guest."},
      {"driver-stalled",
       node,
       "The driver does not answer.",
       "A call that starts the driver never returned, as happens when a GPU or its firmware hangs.",
       "Look for Xids with: sudo dmesg | grep NVRM\nThen drain the node and reboot it. If it only "
       "starts slowly, switch persistence on or raise params.init_timeout.",
       {},
       {"cuda-init.driver-stalled", "gpu-health.driver-stalled"}},
  };
}

}  // namespace probehost::cc
