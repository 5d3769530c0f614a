// Running out of the GPU's memory or the host's, in each framework's words.
#include "tables.hpp"

namespace probehost::errors {
namespace {

std::vector<Entry> gpu_memory_entries() {
  std::vector<Entry> entries{
      {.code = "framework-memory",
       .scope = Scope::application,
       .title = "The job needs more GPU memory than is free.",
       .fix = "Lower the batch size or the input's size, or shard or quantise the model. See with "
              "nvidia-smi who else holds the GPU. JAX and TensorFlow take most of it in each "
              "process: set XLA_PYTHON_CLIENT_MEM_FRACTION or TF_FORCE_GPU_ALLOW_GROWTH=true.",
       .signatures =
           {"OOM when allocating tensor",
            "RESOURCE_EXHAUSTED: (?:Out of memory|Failed to allocate)",
            "Resource exhausted: Out of memory",
            "ResourceExhaustedError",
            "Dst tensor is not initialized",
            R"(Out of memory allocating [\d,]+ bytes)",
            R"(torch\.(?:cuda\.)?OutOfMemoryError(?=: (?!CUDA)))",
            "(?:std::bad_alloc: )?RMM failure at",
            "std::bad_alloc: out_of_memory",
            "RMM_ERROR_OUT_OF_MEMORY",
            "Out of GPU memory trying to allocate",
            "Failed to allocate memory for requested buffer",
            R"(Error Code \d+: OutOfMemory)",
            "Out of memory error on GPU",
            R"(Kokkos.{0,40}Cuda.{0,30} failed to allocate)",
            "Insufficient memory on accelerator",
            "Some modules are dispatched on the CPU or the disk",
            "No executable batch size found",
            "(?:Out |^)of memory while trying to allocate",
            "Error: RESOURCE_EXHAUSTED: .{0,200}(?i:allocat|out of memory)",
            R"(Allocator \(GPU\w+\) ran out of memory trying to allocate \S+ \(rounded)",
            R"(Available memory of \d+ is smaller than requested bytes)",
            "StandardGpuResources: alloc fail",
            "thrust::system::detail::bad_alloc.{0,80}",
            "Memory allocation error on worker.{0,80}",
            R"(Failed to allocate \d+ bytes on device '?cuda)",
            R"(Allocation on device(?: \d*)? ?(?:would exceed|$))",
            "Insufficient VRAM (?:for model|in split)",
            "Not enough memory, use lower resolution",
            "trying to offload the whole model to the disk",
            "Gpu(?:SplitAnd)?RetryOOM: .{0,60}",
            "rmm::out_of_memory.{0,60}",
            "OutOfMemoryError: Could not allocate native memory.{0,80}",
            "Maximum pool size exceeded",
            R"(amount of (?:GPU )?memory \(\d+ bytes\) could not be allocated(?!\. There))",
            R"(Failed to allocate (?:\w+ )?(?:GPU|CUDA|device) memory)",
            R"(cannot allocate [\d.]+\w+ (?:of )?(?:GPU|device) memory)",
            "due to insufficient GPU memory",
            R"((?i:error|failed)\b.{0,120}(?i:out of|not enough|insufficient) VRAM)",
            "you ran out of memory on your GPU",
            R"(vkAllocateMemory \w+ -2\b)",
            "VK_ERROR_OUT_OF_DEVICE_MEMORY",
            R"((?:Cannot|Could not|Unable to|Failed to) (?:malloc|allocate) [\d.]+ ?[KMG]i?B (?:of )?(?:GPU|CUDA|device) memory)"}},
      {.code = "model-layers-memory",
       .scope = Scope::application,
       .title = "The model's layers and context do not fit in the GPU's memory.",
       .fix = "Offload fewer layers (-ngl, num_gpu), shorten the context (-c, num_ctx), or take a "
              "smaller quantisation. In Ollama, lower OLLAMA_NUM_PARALLEL, or keep room free with "
              "OLLAMA_GPU_OVERHEAD.",
       .signatures = {R"((?:unable|failed) to allocate CUDA\d+ buffer)",
                      R"(MiB on device \d+: cudaMalloc failed: out of memory)",
                      R"((?:unable|failed) to allocate (?:ROCm|Vulkan)\d+ buffer)",
                      "unable to allocate backend buffer",
                      R"(Device memory allocation of size \d+ failed)",
                      "memory layout cannot be allocated", "unable to load full model on GPU",
                      "llama runner process has terminated: .{0,40}out of memory"}},
      {.code = "kv-cache-memory",
       .scope = Scope::application,
       .title = "After the model's weights, too little GPU memory is left for the KV cache.",
       .fix = "Lower --max-model-len, or raise --gpu-memory-utilization (in SGLang, "
              "--mem-fraction-static). Or spread the model over more GPUs, or quantise it.",
       .signatures =
           {"No available memory for the cache blocks", "tokens that can be stored in KV cache",
            "larger than the available KV cache memory",
            "Please try to increase --mem-fraction-static", "leave no GPU memory for the KV cache",
            R"(max_num_seqs \(\d+\) exceeds available Mamba cache blocks)",
            "Not enough (?:GPU )?memory (?:for|to hold) .{0,40}(?:cache|pool)",
            "No enough gpu memory for kv cache", "Impossible to fit in any sequence in kvCache",
            "Insufficient KV cache memory"}},
      {.code = "server-headroom",
       .scope = Scope::application,
       .title = "The inference server's weights and KV cache leave too little GPU memory for its "
                "warm-up, CUDA graphs and activations.",
       .fix = "Lower --gpu-memory-utilization (--mem-fraction-static in SGLang, "
              "free_gpu_memory_fraction in TensorRT-LLM), --max-num-seqs, or the prefill's size "
              "(--max-batch-prefill-tokens in TGI). Or do without CUDA graphs: --enforce-eager, "
              "--disable-cuda-graph.",
       .signatures = {"CUDA out of memory occurred when warming up",
                      "Capture cuda graph failed: .{0,40}out of memory",
                      R"(out of memory at \S*cumem_allocator\.cpp)",
                      "Executor creation failed due to insufficient GPU memory",
                      R"(Not enough memory to handle \d+ (?:prefill|total) tokens)"}},
      {.code = "kv-cache-full",
       .scope = Scope::application,
       .title =
           "The running requests filled the inference server's KV cache, or its table of requests.",
       .fix = "Lower --max-running-requests, --chunked-prefill-size or the requests' length, or "
              "give the cache more memory (--mem-fraction-static, or --swap-space in older vLLM). "
              "If the load was light, upgrade the server: its scheduler should have waited.",
       .signatures = {R"((?:Prefill|Decode) out of memory\. (?:Try|This))",
                      "alloc_req_slots runs out of memory",
                      R"(Out of memory\. (?:Try to lower your batch size|Please set a smaller))",
                      "Out of memory even after retracting", "lack of CPU swap space",
                      "token_to_kv_pool_allocator memory leak detected",
                      "No free blocks (?:are available|found)",
                      "failed to find free space in the KV cache(?!, retrying)"}},
      {.code = "tensorrt-workspace",
       .scope = Scope::application,
       .title = "TensorRT has no way to run a layer, mostly because its workspace or the GPU's "
                "free memory is too small.",
       .fix = "Raise the workspace (--memPoolSize=workspace:N, setMemoryPoolLimit), free the GPU, "
              "or lower the profile's largest shapes. If memory is ample, the layer's type or "
              "precision needs a newer TensorRT.",
       .signatures = {"(?i)could not find any implementation for node"}},
      {.code = "gpu-memory-taken",
       .scope = Scope::environment,
       .title = "Another process holds much of the GPU's memory.",
       .fix = "Find it with nvidia-smi on the host, and end it or choose another GPU. To share the "
              "GPU, ask for less, as with a lower --gpu-memory-utilization.",
       .signatures = {"on startup is less than desired GPU memory",
                      "The memory capacity is unbalanced",
                      "Error in memory profiling\\. Initial free memory",
                      "GPU memory was not properly cleaned up before"}},
      {.code = "allocator-nvml",
       .scope = Scope::application,
       .title = "PyTorch ran out of GPU memory, and its query of NVML for the message failed, as "
                "it does under MIG.",
       .fix = "Lower the batch size or the model's size, or ask for a larger MIG instance or a "
              "whole GPU.",
       .signatures = {"NVML_SUCCESS == r INTERNAL ASSERT FAILED at .{0,200}CUDACachingAllocator"}}};
  for (auto& entry : entries) entry.keywords = {"2"};
  return entries;
}

std::vector<Entry> host_memory_entries() {
  return {
      {.code = "host-allocation",
       .scope = Scope::application,
       .title = "The process ran out of the host's memory, not the GPU's.",
       .fix =
           "Load, cache or offload less at once, or use fewer workers. Or ask for more RAM (--mem, "
           "the pod's limit), and check ulimit -v. If the size is absurd, look for a wrong shape.",
       .signatures =
           {R"(DefaultCPUAllocator: (?:can't allocate|not enough) memory.{0,120})",
            R"(Unable to allocate [\d.]+ \w+ for an array)",
            R"((?<![\w.])(?<!except )(?<!raise )MemoryError(?=\s*$|: (?!std::bad_alloc)))",
            "ArrowMemoryError: ",
            R"(unable to mmap \d+ bytes from file .{0,300}Cannot allocate memory)",
            R"(memory allocation of \d+ bytes failed)",
            "The paging file is too small",
            R"(java\.lang\.OutOfMemoryError)",
            R"((?:malloc|realloc) of size \d+ failed)",
            "OpenBLAS.{0,30}Memory allocation still failed",
            "error: runtime: (?:out of memory|cannot allocate memory)",
            R"(Failed to allocate \d+ bytes(?= in function| for|\s*$))",
            R"(Out of memory allocating \d+ bytes on (?:the )?host)",
            R"(OOM when allocating tensor .{0,300}device:CPU:\d)",
            "cannot allocate vector of size",
            "virtual memory exhausted",
            "LLVM ERROR: out of memory",
            "Not enough host memory available",
            "Too large swap space",
            "posix_memalign.{0,60}(?:failed|Cannot allocate)",
            "_ArrayMemoryError: "}},
      {.code = "model-host-memory",
       .scope = Scope::application,
       .title = "The model and its context do not fit in the memory that is free, on the host and "
                "the GPUs together.",
       .fix = "Shorten the context (-c, num_ctx), which may default to the model's longest. Or "
              "take a smaller quantisation, serve fewer requests at once, or give the host or "
              "container more RAM.",
       .signatures = {"model requires more system memory",
                      "cpu_buffer_type_alloc_buffer: failed to allocate",
                      R"((?:unable|failed) to allocate (?:CPU\w*|CUDA_Host) buffer)",
                      R"(ggml_\w+: insufficient memory \(attempted)",
                      "insufficient memory - required allocations",
                      "requested model is too large for this system"}},
      {.code = "model-buffers",
       .scope = Scope::application,
       .title = "llama.cpp has no room for the context's KV cache or its compute buffers.",
       .fix = "Shorten the context (-c, n_ctx) or the batch (-b, -ub), offload fewer layers, or "
              "quantise the cache.",
       .signatures = {"failed to allocate buffer for kv cache",
                      R"(failed to allocate compute (?:\w+ )?buffers)",
                      "Failed to create llama_context",
                      "not enough space in the (?:context's memory pool|scratch memory)"},
       .log_role = LogRole::wrapper},
      {.code = "bad-alloc",
       .scope = Scope::application,
       .title = "Native code could not allocate the host's memory.",
       .fix = "Use less or ask for more RAM, and check ulimit -v. If it fails at once, as in an "
              "import, an extension was built for another version of its framework.",
       .signatures = {"std::bad_alloc", "St9bad_alloc"}},
      {.code = "pinned-memory",
       .scope = Scope::environment,
       .title = "The host could not give the job as much pinned memory as it asked for.",
       .fix = "Pin or offload less, as with pin_memory=False, or give the job more RAM and raise "
              "ulimit -l. WSL allows little pinned memory.",
       .signatures = {R"(could not allocate pinned host(?: memory)? of size)",
                      R"(failed to alloc \d+ bytes on host.{0,80})",
                      "cudaHostRegister failed.{0,60}out of memory",
                      "Error: .{0,40}(?i:failed|unable) to allocate pinned"}},
      {.code = "ray-memory",
       .scope = Scope::application,
       .title = "The host's RAM ran low, not the GPU's, so Ray or Dask killed a worker.",
       .fix = "Run fewer tasks or workers on each node, look for a leak, or ask for more RAM.",
       .signatures = {"due to the node running low on memory",
                      R"(killed due to memory pressure \(OOM\))", "RayOutOfMemoryError: ",
                      R"(ray\.exceptions\.OutOfMemoryError: )", R"(exceeded \d+% memory budget)",
                      R"(Workers \(tasks / actors\) killed due to memory)",
                      "was killed by the memory monitor",
                      R"(worker\(s\) were killed due to the node)"}},
      {.code = "ray-object-store",
       .scope = Scope::application,
       .title = "Ray's object store in the host's memory is full.",
       .fix = "Hold fewer objects at once, or raise object_store_memory and the size of /dev/shm.",
       .signatures = {"ObjectStoreFullError",
                      R"(less than -?\d+% of total. You can adjust these settings)",
                      "The requested object store memory size is greater"}}};
}

/// Advice and configuration speak of memory too, so these words count only after an error's label.
std::string in_an_error(const char* words) {
  return cat(R"((?i)(?:(?:error|exception|fatal|failed)\S{0,2}[:\]=]|(?-i:ERROR|FATAL)\b).{0,160})",
             words);
}

}  // namespace

std::vector<Entry> out_of_memory_entries() {
  std::vector<Entry> entries = gpu_memory_entries();
  extend(entries, host_memory_entries());
  entries.push_back(
      {.code = "out-of-memory",
       .scope = Scope::application,
       .title = "The job ran out of memory, and the message does not say whether it is the GPU's "
                "or the host's.",
       .fix =
           "Lower the batch size, the input's size or the number of workers. Watch nvidia-smi and "
           "free -h during a run to see which one fills up, and whether another process holds it.",
       .keywords = {"2"},
       .signatures =
           {in_an_error("out of memory"), in_an_error("out of (?:gpu|host|device) memory"),
            in_an_error("not enough (?:free |GPU |device )?memory"),
            in_an_error("insufficient (?:free |GPU |device )?memory"),
            in_an_error(R"((?:failed|unable) to allocate (?:\S+ ){0,3}(?:memory|bytes|[KMG]i?B))"),
            in_an_error(R"((?:not|can.t) allocate (?:\S+ ){1,3}(?:memory|bytes|[KMG]i?B))"),
            in_an_error("memory allocation (?:fail|error)"),
            R"((?<!except )(?<!raise )(?<![\w.])[\w.]*OutOfMemory(?:Error|Exception): \S)",
            "ErrorOutOfDeviceMemory", "kind: OutOfMemory"},
       .log_role = LogRole::generic});
  return entries;
}

}  // namespace probehost::errors
