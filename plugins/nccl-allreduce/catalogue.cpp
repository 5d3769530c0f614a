#include "rules.hpp"

namespace probehost::nccl {

std::vector<Entry> catalogue() {
  const Strings symptoms{"failed", "hung", "wrong-result", "library-faulty"};
  const std::string ask =
      "Run probehost on another node with the same software. If that passes, drain this one. If it "
      "fails too, try a newer NCCL, and send this report to NCCL's maintainers.";
  std::vector<Entry> entries{
      {.code = "library-broken",
       .scope = Scope::environment,
       .title = "The job's libnccl cannot be loaded.",
       .cause = "The file is damaged, was built for another architecture, or needs a library that "
                "is missing.",
       .fix = "Reinstall NCCL."},
      {.code = "library-conflict",
       .scope = Scope::environment,
       .title = "Two Python packages provide the same libnccl.so.2.",
       .cause = "Both packages install the library at the same path, so the one installed last "
                "overwrites the other. The framework may then get a version of NCCL that it was "
                "not built for.",
       .fix = "Uninstall every nvidia-nccl package, then install the one that your framework "
              "requires.",
       .keywords = {"nccl-4"},
       .explains = symptoms},
      {.code = "library-too-new",
       .scope = Scope::environment,
       .title = "NCCL was built for a newer CUDA than the driver's.",
       .cause = "NCCL carries its own CUDA runtime, which needs a driver of the same major version "
                "or later.",
       .fix = "Install NCCL for the driver's CUDA version, or have the driver upgraded.",
       .keywords = {"35", "nccl-1"}},
      {.code = "library-faulty",
       .scope = Scope::environment,
       .title = "All-reduce fails with this build of NCCL, but passes with another.",
       .cause = "This build has a bug or predates the GPU. The node works.",
       .fix = "Upgrade the job's NCCL.",
       .keywords = {"700", "nccl-1"}},
      {.code = "library-unsuited",
       .scope = Scope::environment,
       .title = "This build of NCCL has no code that runs on these GPUs.",
       .cause = "This build is older than the GPUs' architecture, or its PTX is too new for the "
                "driver to compile.",
       .fix = "Install an NCCL that was built for this GPU and the driver's CUDA version.",
       .keywords = {"209", "222", "nccl-1"}},
      {.code = "plugin",
       .scope = Scope::environment,
       .title = "A library that NCCL loads makes all-reduce fail.",
       .cause = "A network, tuner or profiler plugin, or something in LD_PRELOAD, does not suit "
                "this NCCL or node.",
       .fix = "Try each of NCCL_NET_PLUGIN=none, NCCL_TUNER_PLUGIN=none, NCCL_PROFILER_PLUGIN=none "
              "and unset LD_PRELOAD, then upgrade or remove that library.",
       .keywords = {"nccl-3"}},
      {.code = "infiniband",
       .scope = Scope::environment,
       .title = "All-reduce fails when NCCL opens the InfiniBand devices.",
       .cause =
           "NCCL opens the InfiniBand devices even for a job on a single node. The container's "
           "RDMA libraries may be incompatible with the host's driver, or a device is faulty.",
       .fix =
           "Check ibv_devinfo here and on the host. On one node, NCCL_IB_DISABLE=1 costs nothing.",
       .keywords = {"nccl-2"}},
      {.code = "cc-unaware",
       .scope = Scope::environment,
       .title = "This NCCL does not recognise the confidential computing mode.",
       .cause = "NCCL supports confidential computing from version 2.22.3 on, and protected PCIe "
                "from version 2.24.3 on.",
       .fix = "Upgrade NCCL to 2.26.3 or later.",
       .keywords = {"801", "nccl-1"}},
      {.code = "nvml-unusable",
       .scope = Scope::environment,
       .title = "NCCL cannot use NVML, which it needs to learn the topology.",
       .cause =
           "NVML, the driver's management library libnvidia-ml.so.1, is missing or is only a stub.",
       .fix = "Set NVIDIA_DRIVER_CAPABILITIES=compute,utility for the container, and keep the "
              "toolkit's stubs folder off the library path.",
       .keywords = {"nccl-2"}},
      {.code = "shm-too-small",
       .scope = Scope::environment,
       .title = "NCCL cannot make its buffers in /dev/shm.",
       .cause = "/dev/shm is small, full or read-only. Docker's default is 64 MiB, and the need "
                "grows with the number of ranks.",
       .fix = "Give it at least 1 GiB: with Docker's --shm-size=1g, or in Kubernetes an emptyDir "
              "with medium Memory at /dev/shm.",
       .keywords = {"nccl-2"}},
      {.code = "socket-interface",
       .scope = Scope::environment,
       .title = "NCCL finds no network interface to start up through.",
       .cause = "NCCL needs a network interface with an IP address, even for a job on a single "
                "node. NCCL_SOCKET_IFNAME limits which interfaces it may use.",
       .fix = "Set NCCL_SOCKET_IFNAME to an interface that exists, or unset it. On one node, lo "
              "will do.",
       .keywords = {"nccl-3", "nccl-5"}},
      {.code = "memlock-limit",
       .scope = Scope::environment,
       .title = "NCCL cannot lock the memory that RDMA needs.",
       .cause = "The limit on locked memory is too low in this process. Settings in limits.conf do "
                "not apply to processes that a daemon or a launcher starts.",
       .fix = "Lift the limit on locked memory for the ranks: LimitMEMLOCK=infinity in the "
              "launcher's service, or Docker's --ulimit=memlock=-1.",
       .keywords = {"nccl-2"}},
      {.code = "open-files-limit",
       .scope = Scope::environment,
       .title = "NCCL runs out of file descriptors.",
       .cause = "Each rank holds sockets and memory handles for every peer.",
       .fix = "Raise the limit before the job starts:\n  ulimit -n 65536",
       .keywords = {"nccl-2"}},
      {.code = "address-space-limit",
       .scope = Scope::environment,
       .title = "NCCL runs out of address space.",
       .cause = "CUDA and NCCL reserve far more address space than they use.",
       .fix = "Lift the limit before the job starts:\n  ulimit -v unlimited",
       .keywords = {"2", "nccl-1"}},
      {.code = "duplicate-gpu",
       .scope = Scope::application,
       .title = "Two ranks use the same GPU, which NCCL refuses.",
       .cause = "The job has more ranks than GPUs, or every rank picks the same one.",
       .fix = "Start one rank for each GPU, and have each choose its own by its local rank.",
       .keywords = {"nccl-5"}},
      {.code = "setting",
       .scope = Scope::environment,
       .title = "An NCCL setting makes all-reduce fail.",
       .cause = "All-reduce fails with this setting, and passes when it is repeated without the "
                "setting.",
       .fix = "Remove the setting.",
       .keywords = {"nccl-2", "nccl-3", "nccl-5"}},
      {.code = "nvls",
       .scope = Scope::node,
       .title = "All-reduce fails with NVLink SHARP (NVLS).",
       .cause = "The NVSwitches hold stale multicast state. This happens, for example, when Fabric "
                "Manager is restarted without a reset of the GPUs. Jobs on only two GPUs do not "
                "use NVLS.",
       .fix = "Drain the node and reboot it.\nUntil then, NCCL_NVLS_ENABLE=0 lets jobs run.",
       .keywords = {"1", "401", "nccl-1"}},
      {.code = "cumem-host",
       .scope = Scope::environment,
       .title = "All-reduce fails when NCCL makes host buffers with cuMem.",
       .cause = "Drivers before CUDA 13.0 cannot allocate host memory through cuMem, CUDA's "
                "virtual memory API, for GPUs without peer access. They also cannot do so in a "
                "container or guest without NUMA support.",
       .fix = "  export NCCL_CUMEM_HOST_ENABLE=0",
       .keywords = {"217", "nccl-1"}},
      {.code = "cumem",
       .scope = Scope::environment,
       .title = "All-reduce fails when NCCL shares buffers with cuMem.",
       .cause = "cuMem, CUDA's virtual memory API, does not work in this sandbox or guest, or its "
                "handles cannot be passed between processes here.",
       .fix = "  export NCCL_CUMEM_ENABLE=0",
       .keywords = {"801", "nccl-1"}},
      {.code = "p2p-transport",
       .scope = Scope::node,
       .title = "All-reduce fails over direct links between GPUs.",
       .cause = "All-reduce works when NCCL sends the data through host memory instead. The fault "
                "is therefore in the links between the GPUs, or in mapping them between processes.",
       .fix = "Run the p2p-memcpy probe as root, and read the Xids in dmesg. Drain the node and "
              "reboot it.\nUntil then, NCCL_P2P_DISABLE=1 lets jobs run, more slowly.",
       .keywords = {"700", "nccl-1"}},
      {.code = "shm-transport",
       .scope = Scope::environment,
       .title = "All-reduce fails through shared memory.",
       .cause = "All-reduce works when NCCL sends the data through the network instead. The fault "
                "is therefore in /dev/shm, or in registering that memory with CUDA.",
       .fix = "Check that /dev/shm is a writable tmpfs that all ranks share. Until then, "
              "NCCL_SHM_DISABLE=1 lets jobs run, more slowly.",
       .keywords = {"nccl-1", "nccl-2"}},
      {.code = "intermittent",
       .scope = Scope::node,
       .title = "All-reduce failed once, then passed unchanged.",
       .cause = "The fault comes and goes, so reruns cannot find its cause.",
       .fix = "Run this probe a few more times, and read the Xids with:\n  sudo dmesg | grep NVRM"},
      {.code = "wrong-result",
       .scope = Scope::node,
       .title = "All-reduce gives wrong sums, without any error.",
       .cause = "A link or a GPU corrupts data, or NCCL has a bug on this topology.",
       .fix = "Distrust this node's multi-GPU results. " + ask,
       .keywords = {"nccl-wrong"}},
      {.code = "hung",
       .scope = Scope::environment,
       .title = "All-reduce hangs.",
       .cause = "A rank waits for data or a connection that never comes.",
       .fix = ask,
       .keywords = {"nccl-timeout"}},
      {.code = "failed",
       .scope = Scope::environment,
       .title = "All-reduce fails.",
       .cause = "NCCL gave an error, and no change to its settings helped. Nothing suggests that "
                "the node is at fault, unless the failure occurs only with particular GPUs.",
       .fix = ask,
       .keywords = {"700", "nccl-1", "nccl-2", "nccl-3", "nccl-6"}},
      {.code = "below-floor",
       .scope = Scope::node,
       .title = "All-reduce is slower than the profile's floor.",
       .cause = "A link is slow, NCCL has fallen back to a slower transport, or the floor is for "
                "another kind of node.",
       .fix = "Compare with another node of the same kind, and check the fact nccl.transports with "
              "-v."},
  };
  extend(entries, network_catalogue());
  return entries;
}

}  // namespace probehost::nccl
