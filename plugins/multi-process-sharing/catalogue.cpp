#include "rules.hpp"

namespace probehost::sharing {

std::vector<Entry> catalogue() {
  return {
      {.code = "exclusive-mode",
       .scope = Scope::environment,
       .title = "The GPU admits one process at a time.",
       .cause = "Its compute mode is Exclusive Process, which many sites choose. A rank that "
                "touches another rank's GPU then fails.",
       .fix = "Have each rank choose its GPU before any other CUDA call. To share a GPU, use MPS, "
              "or ask the operator for:\n  nvidia-smi -c DEFAULT",
       .keywords = {"46"}},
      {.code = "memory-limit",
       .scope = Scope::application,
       .title = "The processes' contexts fill the GPU's memory.",
       .cause = "Each process needs hundreds of MiB before it allocates anything.",
       .fix = "Run fewer processes on each GPU, or use threads, which share one context.",
       .keywords = {"2", "999"}},
      {.code = "mps-limit",
       .scope = Scope::environment,
       .title = "The MPS server takes no more clients.",
       .cause = "The Multi-Process Service (MPS) server accepts a fixed number of clients for each "
                "GPU. That number is lower when each client opens more connections.",
       .fix = "Run fewer processes on each GPU, or lower CUDA_DEVICE_MAX_CONNECTIONS.",
       .keywords = {"808", "809"}},
      {.code = "process-limit",
       .scope = Scope::environment,
       .title = "A limit on processes and threads stops more clients.",
       .cause =
           "Each CUDA process starts several threads, and every thread counts towards the limit.",
       .fix = "Raise the limit that is named: the shell's limit on processes, Docker's "
              "--pids-limit, or TasksMax in systemd.",
       .keywords = {"304"}},
      {.code = "open-files-limit",
       .scope = Scope::environment,
       .title = "A limit on open files stops more clients.",
       .cause = "CUDA opens dozens of files, and a launcher opens a few more for each process that "
                "it starts.",
       .fix = "Raise the limit before the job starts:\n  ulimit -n 65536",
       .keywords = {"304", "999"}},
      {.code = "cc-limit",
       .scope = Scope::application,
       .title = "Confidential computing allows no more contexts on this GPU.",
       .cause = "Under confidential computing, each context needs secure channels for copying "
                "data, and a GPU has only a few of them.",
       .fix = "Run fewer processes on each GPU.",
       .keywords = {"2"}},
      {.code = "limit",
       .scope = Scope::environment,
       .title = "Only some of the processes can share the GPU.",
       .cause = "The cause is unknown. The GPU's memory, its compute mode, the Multi-Process "
                "Service (MPS) and the limits on processes do not explain the failure.",
       .fix = "Run no more than that many on each GPU. Compare with another node, and read the "
              "driver's messages:\n  sudo dmesg | grep NVRM",
       .keywords = {"999"}},
      {.code = "start-together",
       .scope = Scope::node,
       .title = "Processes fail when they start together, but not one after another.",
       .cause = "Starting many processes at once overloads the driver, or triggers a race "
                "condition in it.",
       .fix = "Stagger the processes' starts, and have persistence switched on.",
       .keywords = {"3", "999"}},
      {.code = "children-fail",
       .scope = Scope::environment,
       .title = "CUDA works in a process, but not in its children.",
       .cause =
           "Child processes run under different conditions from their parent. A preloaded library, "
           "a sandbox's rule or a resource limit is inherited by them or applied to them.",
       .fix = "Run the job without LD_PRELOAD and outside the sandbox, to find which.",
       .keywords = {"3", "304"}},
      {.code = "fails-everywhere",
       .scope = Scope::node,
       .title = "No process can use the GPU, so sharing is not the problem.",
       .cause =
           "Even a single process that runs alone cannot get a working CUDA context on this GPU.",
       .fix = "Run the cuda-init probe, which finds out why."},
      {.code = "fork-after-init",
       .scope = Scope::application,
       .title = "CUDA fails in a process that is forked after CUDA has started.",
       .cause = "Once a process has initialised CUDA, a child that it creates with fork cannot use "
                "CUDA.",
       .fix = "Start workers with spawn, as in multiprocessing.set_start_method(\"spawn\") or "
              "VLLM_WORKER_MULTIPROC_METHOD=spawn, or fork before any CUDA call.",
       .keywords = {"3"}},
      {.code = "data-lost",
       .scope = Scope::node,
       .title = "A process's data does not survive other processes on the GPU.",
       .cause = "The data was correct when the process wrote it, but was wrong or unreadable after "
                "the other processes had started.",
       .fix = "Drain the node, and distrust what this GPU has computed. Have the vendor test it."},
      {.code = "ipc-fails",
       .scope = Scope::environment,
       .title = "Processes cannot share GPU memory through CUDA IPC.",
       .cause = "The platform, such as a virtual GPU or a sandbox, does not support CUDA's "
                "inter-process communication (IPC), or /dev/shm is not writable.",
       .fix = "Check /dev/shm, and try outside the sandbox. PyTorch's tensor sharing needs IPC; "
              "NCCL from 2.19 does not.",
       .keywords = {"201", "205", "801"}},
      {.code = "ipc-namespaces",
       .scope = Scope::environment,
       .title = "Two processes are in different namespaces, so CUDA IPC between them fails.",
       .cause = "An IPC handle works only where both sides share their PID and IPC namespaces.",
       .fix = "Share them: use Docker's --pid=container:NAME and --ipc=container:NAME, or one pod "
              "with shareProcessNamespace.",
       .keywords = {"201"}},
  };
}

}  // namespace probehost::sharing
