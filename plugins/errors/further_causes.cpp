// Causes that no line shows by itself. The jobs plugin lists them under the errors that they give.
#include "tables.hpp"

namespace probehost::errors {

std::vector<Entry> further_cause_entries() {
  return {
      {.code = "gpu-fault",
       .scope = Scope::node,
       .title = "The GPU or its driver failed while the job ran.",
       .fix = "Run probehost on the node, and look for an Xid:\n  sudo dmesg | grep NVRM\nDrain it "
              "if either shows a fault, or if different jobs fail on the same GPU."},
      {.code = "gpu-shared",
       .scope = Scope::environment,
       .title = "Several processes start on one GPU, and its compute mode, MPS or its free memory "
                "does not admit them all.",
       .fix = "Have each rank choose its own GPU before any other CUDA call. See the compute mode "
              "and the processes with nvidia-smi; to share a GPU, run fewer processes, start MPS, "
              "or ask for:\n  nvidia-smi -c DEFAULT"},
      {.code = "start-without-memory",
       .scope = Scope::environment,
       .title = "CUDA could not reserve its address space at start-up, as under ulimit -v, a "
                "sanitizer, or WSL with several GPUs.",
       .fix =
           "Lift the limit on virtual memory (ulimit -v, the scheduler's vmem). Under WSL, update "
           "the Windows driver, set CUDA_DEVICE_ORDER=PCI_BUS_ID and show the process fewer GPUs."},
      {.code = "cuda-unexplained",
       .scope = Scope::environment,
       .title = "CUDA gives no reason. Mostly the GPU's memory ran out, as under WSL, or the "
                "framework's build does not suit the driver.",
       .fix = "Run a small job in a new process. If it works, lower the batch size or the share of "
              "GPU memory, and try another version of the framework. If it fails too, run "
              "probehost on the node."},
      {.code = "code-for-other-version",
       .scope = Scope::environment,
       .title = "The code was written for other versions of its libraries than those installed.",
       .fix = "If the code is not yours, or ran before, install the versions that the project pins "
              "in a fresh environment, starting with the last library in the stack trace."},
      {.code = "build-isolation",
       .scope = Scope::environment,
       .title = "pip builds the package in an isolated environment, where the PyTorch that its "
                "setup.py imports is missing.",
       .fix = "Install PyTorch, packaging, ninja and wheel first. Then run:\n  pip install "
              "--no-build-isolation PACKAGE"},
      {.code = "saved-on-gpu",
       .scope = Scope::application,
       .title = "The checkpoint was saved from a GPU, and is loaded by a process that sees none.",
       .fix = "To run on the CPU, pass map_location='cpu' to torch.load."},
      {.code = "half-on-cpu",
       .scope = Scope::environment,
       .title = "A float16 model runs on the CPU, mostly because PyTorch sees no GPU or the model "
                "was not moved there.",
       .fix = "Check torch.cuda.is_available(), install PyTorch's CUDA build if it is false, and "
              "move the model to the GPU. To stay on the CPU, use float32."},
      {.code = "one-rank-only",
       .scope = Scope::application,
       .title = "The job runs as one process, although it is set up for several.",
       .fix = "Start it with torchrun, deepspeed or accelerate launch. If you do, install the "
              "DeepSpeed, Accelerate and Transformers that the project pins, since a mismatch "
              "makes each rank count only itself."},
      {.code = "data-parallel",
       .scope = Scope::application,
       .title = "The model runs under DataParallel, which a trainer chooses when one process sees "
                "several GPUs, and does not work with it.",
       .fix = "Show the process one GPU with CUDA_VISIBLE_DEVICES, or start one process for each "
              "GPU with torchrun."},
      {.code = "driver-cannot-start",
       .scope = Scope::node,
       .title = "The driver is loaded but cannot start CUDA, as with a broken nvidia_uvm or MIG "
                "without instances.",
       .fix = "Run probehost on the node to tell which. Reload nvidia_uvm, or reboot."},
      {.code = "library-kernel-bug",
       .scope = Scope::environment,
       .title = "A library's kernel has a bug with this GPU or these shapes, or was built for "
                "another version of the framework.",
       .fix = "Try another version of the library in the stack trace, or another backend, and run "
              "without CUDA graphs."},
      {.code = "build-older-than-gpu",
       .scope = Scope::environment,
       .title = "The framework's build is older than this GPU, or is for another CUDA version than "
                "the driver or its extensions.",
       .fix = "Install the framework's newest build for the CUDA version that nvidia-smi shows, "
              "and rebuild the extensions against it."},
      {.code = "windows-driver-reset",
       .scope = Scope::environment,
       .title = "Under Windows or WSL, the GPU's memory or the pinned memory ran out, or the "
                "display's watchdog reset the GPU.",
       .fix = "Lower the batch size and set pin_memory=False. Update the Windows driver, and raise "
              "TdrDelay and the memory in .wslconfig."},
      {.code = "memory-fragmented",
       .scope = Scope::application,
       .title = "The GPU's free memory is split into pieces that are too small.",
       .fix = "If much is reserved but unallocated, set "
              "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."},
      {.code = "one-gpu-per-task",
       .scope = Scope::environment,
       .title = "The scheduler shows each task only its own GPU, while the job expects every rank "
                "to see all of them.",
       .fix = "In Slurm, ask with --gpus-per-node or --gres in place of --gpus-per-task, or add "
              "--gpu-bind=none. Or have each rank use device 0."},
      {.code = "container-driver-root",
       .scope = Scope::environment,
       .title = "The GPU Operator's toolkit looks for the driver in another place than where it is "
                "installed.",
       .fix = "For a driver on the host, set driver.enabled=false, so that root in the toolkit's "
              "config.toml is /. Otherwise wait until the driver's pod is ready."},
      {.code = "ipc-pool-memory",
       .scope = Scope::environment,
       .title = "The buffer comes from a memory pool, from managed memory or from cuMemCreate, "
                "which CUDA's IPC handles cannot share.",
       .fix =
           "Allocate the buffers that MPI sends with plain cudaMalloc: set "
           "JULIA_CUDA_MEMORY_POOL=none, or switch off cudaMallocAsync and expandable_segments."},
      {.code = "nccl-bug",
       .scope = Scope::environment,
       .title = "This release of NCCL has a bug with the job's GPUs or network.",
       .fix = "Upgrade NCCL on every node:\n  pip install -U nvidia-nccl-cu12\nOr go back to a "
              "release that worked."},
      {.code = "confidential-unsupported-call",
       .scope = Scope::application,
       .title = "The job makes a CUDA call that confidential computing does not support.",
       .fix = "Use cudaHostAlloc and ordinary copies in place of cudaHostRegister and "
              "cudaMemcpyPeer."}};
}

}  // namespace probehost::errors
