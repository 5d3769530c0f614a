// The most usual cause of each CUDA error that a running job meets.
#include "tables.hpp"

namespace probehost::errors {
namespace {

Entry kernel_fault(int number, const char* what, const char* hint) {
  return {.code = cat("cuda-", number),
          .scope = Scope::application,
          .title = cat(what, " (CUDA error ", number, ")."),
          .cause = "The error is sticky and shows at a later call, often one of NCCL's.",
          .fix = cat("Run with CUDA_LAUNCH_BLOCKING=1 or compute-sanitizer to find the kernel. ",
                     hint)};
}

std::vector<Entry> kernel_faults() {
  const char* other_version = "If it is a library's kernel, try another version of that library.";
  return {
      kernel_fault(700, "A kernel read or wrote outside its memory",
                   "Look for an index out of range, a tensor on another GPU, or a 32-bit index "
                   "that overflows with large shapes."),
      kernel_fault(
          710, "An assertion in a kernel failed, mostly on an index, token or label out of range",
          "Compare the largest index with the size of the embedding or the number of classes. A "
          "run on the CPU gives a plain message."),
      kernel_fault(714, "A kernel overflowed or corrupted its stack",
                   "Look for deep recursion or large local arrays, and raise cudaLimitStackSize."),
      kernel_fault(
          715,
          "A kernel ran an instruction that is not valid on this GPU, mostly through a bug in it",
          other_version),
      kernel_fault(716, "A kernel used an address that is not aligned for its type",
                   "Look for a cast or an odd offset into a buffer, and pass contiguous tensors."),
      kernel_fault(717, "A kernel used an atomic operation on the wrong kind of memory",
                   other_version),
      kernel_fault(718, "A kernel jumped to a bad address, as through a bad function pointer",
                   other_version),
      kernel_fault(719, "A kernel crashed, mostly on a bad address",
                   "If it fails at random and on one GPU alone, look for an Xid in dmesg and test "
                   "that GPU.")};
}

std::vector<Entry> refused_calls() {
  return {
      {.code = "cuda-1",
       .scope = Scope::application,
       .title = "A CUDA call or a kernel's launch got an argument out of range (CUDA error 1).",
       .cause = "At a launch, this is mostly more than 1024 threads in a block, a grid above 65535 "
                "in y or z, or more shared memory than this GPU has.",
       .fix = "Run with CUDA_LAUNCH_BLOCKING=1 to find the call. Lower the block size, the batch "
              "size or the kernel's shared memory; for a copy, check its pointers and size."},
      {.code = "cuda-2",
       .scope = Scope::application,
       .title = "The job needs more GPU memory than is free (CUDA error 2).",
       .fix = "Lower the batch size, sequence length or cache size, or shard or quantise the "
              "model. See with nvidia-smi whether another process holds the GPU. Under WSL, set "
              "pin_memory=False.",
       .signatures = {"CUDA out of memory"}},
      {.code = "cuda-9",
       .scope = Scope::application,
       .title = "A kernel was launched with an empty grid, or a grid or block larger than the GPU "
                "allows (CUDA error 9).",
       .cause = "A block has at most 1024 threads, and a grid at most 65535 blocks in y and z.",
       .fix = "Look for an empty tensor, and split a very large batch. In your own kernel, check "
              "the launch's dimensions."},
      {.code = "cuda-201",
       .scope = Scope::application,
       .title = "A thread used CUDA without the context that owns the memory or handle (CUDA error "
                "201).",
       .fix = "Set the device in each thread before its first CUDA call. For IPC between "
              "containers, share their PID and IPC namespaces.",
       .signatures = {"no currently active context"}},
      {.code = "cuda-205",
       .scope = Scope::environment,
       .title = "Memory of another process or GPU could not be mapped (CUDA error 205).",
       .fix = "Give the processes the same GPUs and the same IPC and PID namespaces. Test peer "
              "access with:\n  probehost --only p2p-memcpy"},
      {.code = "cuda-217",
       .scope = Scope::environment,
       .title = "The job uses peer access between GPUs that do not offer it (CUDA error 217).",
       .fix = "See which pairs have it:\n  nvidia-smi topo -p2p r\nSet NCCL_P2P_DISABLE=1, and "
              "switch off the framework's own peer copies, as with --disable-custom-all-reduce."},
      {.code = "cuda-400",
       .scope = Scope::application,
       .title = "A stream, event or kernel was used on another GPU or context than it was made for "
                "(CUDA error 400).",
       .fix = "Set the device before making or using it. Do not mix contexts, as PyCUDA's with the "
              "framework's."},
      {.code = "cuda-401",
       .scope = Scope::environment,
       .title = "The driver is in no state for this call, mostly one that sets up NVLink multicast "
                "(CUDA error 401).",
       .fix = "Set NCCL_NVLS_ENABLE=0 to go on. If that helps, have Fabric Manager restarted and "
              "the GPUs reset."},
      {.code = "cuda-701",
       .scope = Scope::application,
       .title = "A kernel's block needs more registers than this GPU has (CUDA error 701).",
       .fix = "Launch it with fewer threads in a block, or build it with __launch_bounds__ or "
              "-maxrregcount."},
      {.code = "cuda-702",
       .scope = Scope::environment,
       .title = "A kernel ran longer than the watchdog allows on a GPU that drives a display (CUDA "
                "error 702).",
       .fix = "Use a GPU without a display, switch the watchdog off (Option \"Interactive\" \"0\" "
              "in xorg.conf, TdrDelay on Windows), or split the work into shorter kernels."},
      {.code = "cuda-711",
       .scope = Scope::environment,
       .title = "A GPU was asked to map more than the 8 peers that PCIe peer access allows (CUDA "
                "error 711).",
       .fix = "Show each process at most 8 GPUs with CUDA_VISIBLE_DEVICES, or set "
              "NCCL_P2P_DISABLE=1."},
      {.code = "cuda-712",
       .scope = Scope::application,
       .title = "The same host memory was pinned twice (CUDA error 712).",
       .fix = "Register each buffer once, and unregister it before it is freed."},
      {.code = "cuda-720",
       .scope = Scope::application,
       .title =
           "A cooperative kernel has more blocks than fit on this GPU at once (CUDA error 720).",
       .fix = "Size its grid by cudaOccupancyMaxActiveBlocksPerMultiprocessor. MIG and MPS limits "
              "leave fewer SMs."},
      {.code = "cuda-800",
       .scope = Scope::environment,
       .title = "The process lacks a permission that this CUDA call needs (CUDA error 800).",
       .fix = "Try outside the container or sandbox. For NVLink between nodes, give it an IMEX "
              "channel from /dev/nvidia-caps-imex-channels. If threads share the GPU, run without "
              "CUDA graphs."},
      {.code = "cuda-801",
       .scope = Scope::environment,
       .title = "The job uses a CUDA feature that this platform or this older driver lacks (CUDA "
                "error 801).",
       .cause = "Virtual GPUs, WSL, Windows and MIG lack some of IPC, managed memory, virtual "
                "memory and memory pools.",
       .fix = "Switch off what uses it, such as expandable_segments or cudaMallocAsync in "
              "PYTORCH_CUDA_ALLOC_CONF, or CUDA tensors shared between processes. Use a build for "
              "the CUDA version that nvidia-smi shows. On a virtual GPU, check its profile and "
              "licence, and enable unified memory."}};
}

std::vector<Entry> hardware_faults() {
  return {
      {.code = "cuda-214",
       .scope = Scope::node,
       .title = "The GPU's memory is faulty: it had an uncorrectable ECC error (CUDA error 214).",
       .fix = "Drain the node and reset the GPU:\n  sudo nvidia-smi --gpu-reset\nReplace the GPU "
              "if the error returns, or if this shows that remapping failed:\n  nvidia-smi -q -d "
              "ECC,ROW_REMAPPER"},
      {.code = "cuda-220",
       .scope = Scope::node,
       .title = "An NVLink or NVSwitch had an uncorrectable error (CUDA error 220).",
       .fix =
           "Drain the node. Find the link by the Xids in dmesg and by its counters:\n  nvidia-smi "
           "nvlink -e\nThen reset the GPUs or reboot; if it returns, the board needs repair."},
      {.code = "cuda-226",
       .scope = Scope::node,
       .title = "An access to another GPU over NVLink failed, or the GPU contained a hardware "
                "error (CUDA error 226).",
       .cause = "A rank also gets this when the peer whose memory it reads has died.",
       .fix = "Look for an earlier failure of another rank, and for Xids in dmesg on the job's "
              "nodes. Drain and reset a node that has an ECC or NVLink Xid."},
      {.code = "cuda-916",
       .scope = Scope::node,
       .title = "A confidential GPU failed to rotate its keys (CUDA error 916).",
       .fix =
           "Start the job again. If the error returns, restart the guest and update the driver."}};
}

}  // namespace

std::vector<Entry> cuda_run_errors() {
  std::vector<Entry> entries = kernel_faults();
  extend(entries, refused_calls());
  extend(entries, hardware_faults());
  return entries;
}

}  // namespace probehost::errors
