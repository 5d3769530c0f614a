// What stops NCCL, or a framework's own all-reduce, within one node: its library, CUDA and memory.
#include "tables.hpp"

namespace probehost::errors {
namespace {

/// NCCL writes "Cuda failure 'text'" up to 2.17, and the error's number before the text since.
std::string cuda_failure(const std::string& texts) {
  return cat(R"(Cuda failure (?:\d+ )?'(?:)", texts, ")'");
}

std::string in_custom_all_reduce(const std::string& texts) {
  return cat(R"((?:Failed: Cuda error \S*)?custom_all_reduce\w*\.cuh?:\d+ '(?:)", texts, ")[^']*'");
}

std::vector<Entry> cuda_failures() {
  return {
      {.code = "nccl-memory",
       .scope = Scope::application,
       .title =
           "The GPU had no memory left for NCCL's buffers, which lie outside the framework's pool.",
       .fix = "Leave a gigabyte or two free: lower the batch size, gpu_memory_utilization or "
              "XLA_PYTHON_CLIENT_MEM_FRACTION. See in nvidia-smi whether another job uses the GPU, "
              "or all ranks use GPU 0; each must call torch.cuda.set_device(local_rank) first.",
       .keywords = {"nccl-1", "2"},
       .signatures = {cuda_failure("out of memory"),
                      R"(Failed to CUDA (?:calloc|malloc) (?:async )?\d+ bytes)"}},
      {.code = "nccl-cuda-refused",
       .scope = Scope::environment,
       .title = "CUDA refused the way in which NCCL shares or maps memory, mostly since this NCCL "
                "does not suit the GPU, the driver or the container.",
       .cause = "NVLink SHARP needs a healthy Fabric Manager, and cuMem host buffers need NUMA "
                "support, which containers and WSL may lack.",
       .fix = "Upgrade NCCL:\n  pip install -U nvidia-nccl-cu12\nTry NCCL_NVLS_ENABLE=0, "
              "NCCL_CUMEM_HOST_ENABLE=0, NCCL_CUMEM_ENABLE=0 and NCCL_P2P_DISABLE=1 in turn, and "
              "run a container with --ipc=host. If the first helps, have the GPUs reset and Fabric "
              "Manager restarted.",
       .keywords = {"nccl-1"},
       .signatures =
           {cuda_failure(
                "invalid argument|operation not supported|operation not permitted|unknown error"),
            "cudaIpcGetMemHandle failed : "}},
      {.code = "nccl-build",
       .scope = Scope::environment,
       .title = "The NCCL that was loaded is not built for this GPU, this CUDA or this program.",
       .fix = "Install a newer NCCL for the job's CUDA version, and take other copies off "
              "LD_LIBRARY_PATH and LD_PRELOAD. NCCL_DEBUG=VERSION prints the one in use.",
       .keywords = {"nccl-1"},
       .signatures = {cuda_failure("invalid device function|named symbol not found"),
                      "NCCL library is (?:too old|not backwards compatible)",
                      "was compiled with too old version of NCCL",
                      "NCCL cannot be captured in a graph if",
                      "ncclConfig_t argument not initialized"}},
      {.code = "nccl-crashed",
       .scope = Scope::environment,
       .title = "The crash is inside NCCL or its network plugin, mostly from a bug of that version "
                "with this machine's topology, or from a plugin built for another NCCL.",
       .fix =
           "Upgrade NCCL, and take other copies off LD_LIBRARY_PATH. Try NCCL_NET_PLUGIN=none and "
           "NCCL_IB_DISABLE=1, and read the last lines of NCCL_DEBUG=INFO for an earlier error."},
      {.code = "nccl-missing",
       .scope = Scope::environment,
       .title = "The framework cannot find NCCL, which it needs for more than one GPU.",
       .fix = "Install NCCL for the job's CUDA version (nvidia-nccl-cu12 or libnccl2), and put it "
              "on LD_LIBRARY_PATH. Windows has none: use WSL, Gloo, or TensorFlow's "
              "HierarchicalCopyAllReduce.",
       .signatures = {"Unable to load NCCL library", "NCCL support is not available",
                      "No OpKernel was registered to support Op 'Nccl", "NCCL is not enabled",
                      "Failed to load NCCL library from"}}};
}

std::vector<Entry> uses() {
  return {
      {.code = "nccl-misuse",
       .scope = Scope::application,
       .title = "The program gave NCCL a buffer, a rank or a communicator that is not valid for "
                "that call.",
       .fix = "Select the rank's GPU before creating the communicator, and keep its buffers on "
              "that GPU. Check the root and peer ranks, pair each send with a receive, and make no "
              "call on a communicator that was destroyed.",
       .keywords = {"nccl-4"},
       .signatures = {R"(allocated on device \d+ mismatchs with NCCL device)",
                      R"((?:send|recv)buff 0x\w+ is not a valid pointer)",
                      R"( : invalid root -?\d+ \(root should be)",
                      "to self without a matching (?:send|recv)", "corrupted comm object detected",
                      R"(comm 0x\w+ has already been destroyed)",
                      "Attempt to use communicator before the previous operation",
                      "ncclGroupEnd: not in a group call",
                      "Streams given to a communicator within a NCCL group must"}},
      {.code = "custom-all-reduce",
       .scope = Scope::environment,
       .title = "The inference engine's own all-reduce could not share memory between the GPUs.",
       .cause = "It uses CUDA IPC, which works neither with PyTorch's expandable segments nor "
                "without peer access.",
       .fix = "Take expandable_segments out of PYTORCH_CUDA_ALLOC_CONF, or pass "
              "--disable-custom-all-reduce.",
       .keywords = {"217"},
       .signatures = {in_custom_all_reduce("invalid argument|invalid resource handle"),
                      in_custom_all_reduce(
                          "peer access is not supported|operation not supported")}},
      {.code = "overlap-unsupported",
       .scope = Scope::environment,
       .title = "Transformer Engine cannot overlap communication with computing here, since that "
                "needs CUDA multicast and GPUs that NVLink joins.",
       .fix = "Set UB_SKIPMC=1, or switch tp_comm_overlap off. Keep each tensor-parallel group "
              "within one NVLink domain.",
       .signatures = {R"(does not support comm\+GEMM overlap with CUDA Multicast)"}},
      {.code = "cuda-ipc",
       .scope = Scope::environment,
       .title = "A rank could not open another's GPU buffer through CUDA IPC, mostly since it "
                "cannot see that rank's GPU.",
       .fix = "Let every rank see all of the node's GPUs (in Slurm, --gpus-per-node or "
              "--gpu-bind=none), and select its GPU before MPI_Init. Or avoid IPC with "
              "UCX_TLS=^cuda_ipc or --mca btl_smcuda_use_cuda_ipc 0.",
       .keywords = {"217"},
       .signatures = {"UCX +ERROR +cuIpcOpenMemHandle", "call to cuIpc(?:Get|Open)MemHandle failed",
                      R"(\(GTL DEBUG: \d+\) cuIpc(?:Get|Open)MemHandle: [\w ]*)"}},
      {.code = "symmetric-memory",
       .scope = Scope::environment,
       .title = "PyTorch could not set up symmetric memory between the GPUs, which needs peer "
                "access and one GPU for each rank.",
       .fix = "Switch it off (VLLM_ALLREDUCE_USE_SYMM_MEM=0 in vLLM), and let every rank see all "
              "of the node's GPUs. On a machine with NVSwitches, check Fabric Manager.",
       .signatures = {"CUDASymmetricMemoryAllocator::rendezvous: ",
                      "detected allocations from overlapping devices"}}};
}

}  // namespace

std::vector<Entry> nccl_node_entries() {
  std::vector<Entry> entries = cuda_failures();
  extend(entries, uses());
  return entries;
}

}  // namespace probehost::errors
