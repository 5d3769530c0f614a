// How frameworks say that they have no GPU to work on.
#include "tables.hpp"

namespace probehost::errors {

std::vector<Entry> framework_entries() {
  return {
      {.code = "no-backend",
       .scope = Scope::environment,
       .title = "The framework found no usable GPU: the job was given none, or the framework's "
                "build does not suit the driver.",
       .fix = "Run nvidia-smi inside the job. If it shows no GPU, ask for one (--gres=gpu:N, "
              "--gpus all) and check CUDA_VISIBLE_DEVICES. If it does, install the framework's "
              "build for that CUDA version.",
       .keywords = {"100", "35", "802", "803", "999"},
       .signatures =
           {"No compatible CUDA device is available",
            "CUDA driver not (?:found|functional)",
            "Unable to initialize backend '(?:cuda|gpu)'",
            "No visible GPU devices",
            "Failed to infer device type",
            "failed call to cuInit",
            "no GPUs found",
            R"(torch\.cuda\.is_available\(\) is False)",
            "NVML_SUCCESS == ",
            "No supported gpu backend found",
            "no supported devices found for platform CUDA",
            "Torch is not able to use GPU",
            "Unknown backend:? '?(?:gpu|cuda)",
            "CudaSupportError: ",
            R"(\b0 active drivers)",
            "failed to initialize CUDA: ",
            "CUDAAccelerator.? can ?not run on your system",
            "Invalid CUDA '-*device",
            "because no GPU is detected",
            "Cannot access accelerator device when none is available",
            R"(But your machine only has: \[\])",
            "no GPU resources available",
            "Error: (?:CUDA|GPU) is not available",
            "no compatible GPUs were discovered",
            "CUDA is required but not available",
            R"(No GPU found\. A GPU is needed)",
            "GPU is required to (?:quantize|run)",
            "cannot find any NVIDIA accelerator",
            "Backend 'cuda' is not in the list of known backends",
            "No GPU memory values found",
            "(?:Error: .{0,40})No GPUs? (?:found|detected|available)",
            R"(No accelerator \(CUDA, .{0,40}is available)",
            R"(but available devices are \[ ?/job:localhost/replica:0/task:0/device:CPU:0 ?\])"},
       .log_role = LogRole::wrapper},
      {.code = "no-driver",
       .scope = Scope::environment,
       .title = "The process finds no NVIDIA driver: its container was started without GPUs, or "
                "this machine has none.",
       .fix = "Start the container with --gpus all, --nv or NVIDIA's runtime class, and run on a "
              "GPU node, not a login node. If nvidia-smi fails on the host too, install the "
              "driver. A job that is meant for the CPU can ignore this.",
       .keywords = {"100", "35", "802", "803", "999"},
       .signatures = {"Found no NVIDIA driver", "CUDA driver library cannot be found",
                      "No such file or directory: 'nvidia-smi'",
                      "nvidia-smi: (?:command )?not found", "could not load NVML library",
                      "Can't open libnvidia-ml"},
       .log_role = LogRole::wrapper},
      {.code = "cpu-only-build",
       .scope = Scope::environment,
       .title = "The installed build of the framework or extension has no CUDA support.",
       .fix = "Uninstall it and install its CUDA build. Build an extension where nvcc and a GPU "
              "are visible, or with FORCE_CUDA=1.",
       .signatures = {"this PyTorch installation does not support CUDA",
                      "Cannot use GPU in CPU-only Caffe",
                      "you have installed CPU version PaddlePaddle",
                      "Torch not compiled with CUDA enabled",
                      "PyTorch is not linked with support for cuda",
                      "Cannot initialize CUDA without ATen_cuda",
                      "Error: .{0,60}[Nn]ot compiled with (?:GPU|CUDA) support",
                      "Distributed package doesn't have NCCL built in",
                      "module 'torch\\._C' has no attribute '_cuda_",
                      "but a CUDA-enabled jaxlib is not installed",
                      "XGBoost version not compiled with GPU",
                      "Tree Learner was not enabled in this build",
                      "The library is compiled without CUDA support",
                      "package was not compiled with CUDA support",
                      "There is no registered Platform called \"CUDA\"",
                      R"(implementation for device cuda:\d+ not found)",
                      "module 'faiss' has no attribute '(?:StandardGpuResources|Gpu)",
                      R"('(?:torchvision|torchaudio)::\w+' with arguments from the 'CUDA' backend)",
                      "Cannot use GPU because you have installed CPU",
                      R"(No CUDA support\) )",
                      "not implemented for CPU ONLY build"},
       .log_role = LogRole::wrapper},
      {.code = "gpu-libraries-skipped",
       .scope = Scope::environment,
       .title = "TensorFlow could not load the CUDA libraries of the version that it needs, so it "
                "runs on the CPU.",
       .fix = "Install it with its own CUDA:\n  pip install 'tensorflow[and-cuda]'\nOr put the "
              "CUDA and cuDNN of this TensorFlow version on LD_LIBRARY_PATH.",
       .signatures = {"Cannot dlopen some GPU libraries"},
       .log_role = LogRole::wrapper},
      {.code = "bitsandbytes-setup",
       .scope = Scope::environment,
       .title =
           "bitsandbytes has no binary for this CUDA version, or cannot find the CUDA libraries.",
       .fix = "Upgrade bitsandbytes, and run python -m bitsandbytes to see what it lacks. Add the "
              "folder of libcudart to LD_LIBRARY_PATH.",
       .signatures = {"CUDA Setup failed despite (?:GPU|CUDA) being available",
                      R"(libbitsandbytes_cpu\.so: undefined symbol: \w+)"},
       .log_role = LogRole::wrapper},
      {.code = "visible-devices-changed",
       .scope = Scope::environment,
       .title = "PyTorch counted more GPUs than CUDA shows: CUDA_VISIBLE_DEVICES changed after the "
                "import, or MIG is on.",
       .fix = "Set CUDA_VISIBLE_DEVICES before the process starts. Under MIG, name one instance by "
              "its UUID.",
       .keywords = {"101"},
       .signatures = {"device >= 0 && device < num_gpus"}},
      {.code = "too-few-gpus",
       .scope = Scope::application,
       .title = "The job is set up for more GPUs than it was given.",
       .fix = "Lower the number of devices or the parallel size, or ask for more GPUs. Check "
              "CUDA_VISIBLE_DEVICES.",
       .keywords = {"101"},
       .signatures = {"The number of required GPUs exceeds the total number",
                      R"(But your machine only has: \[\d)",
                      "is larger than the number of available GPUs",
                      R"(Total available GPUs \S+ is less than total desired)",
                      "more GPUs than (?:are )?available", R"(No slot '\d+' specified on host)",
                      R"(world.size \(\d+\) .{0,50}(?:local gpu count|available GPUs))"}},
      {.code = "device-name",
       .scope = Scope::application,
       .title = "The job names its device in a form that PyTorch does not take, or before CUDA has "
                "started.",
       .fix =
           "Name one device, as in cuda or cuda:0, and choose several with CUDA_VISIBLE_DEVICES. "
           "An index of -1 is mostly a local rank that no launcher has set: start with torchrun.",
       .signatures =
           {"Invalid device string: ", "device type at start of device string",
            "Device index must not be negative", "Invalid device argument.{0,12}did you call init",
            R"(Expected a (?:cuda device, but got|torch\.device with a specified index))"},
       .log_role = LogRole::generic},
      {.code = "gpu-identifier",
       .scope = Scope::environment,
       .title = "A library takes each GPU's name or reading for a number, but the job got a UUID, "
                "as under MIG and some schedulers, or a GPU that reports N/A.",
       .fix = "Upgrade that library. Or set CUDA_VISIBLE_DEVICES to indexes, counted from 0 within "
              "the job.",
       .signatures =
           {R"(invalid literal for int\(\) with base 10: '(?:MIG-|GPU-|\[?N/A|\[Not Supported|\[Insufficient Perm))",
            R"(could not convert string to float: '\[(?:N/A|Not Supported|Insufficient Perm))"},
       .log_role = LogRole::generic},
      {.code = "allocator-setting",
       .scope = Scope::environment,
       .title = "PYTORCH_CUDA_ALLOC_CONF has an option that this PyTorch, this library or this "
                "container cannot use.",
       .fix = "Unset it, or set expandable_segments:False. To share such memory between processes, "
              "a container needs the capability SYS_PTRACE.",
       .signatures =
           {"Unrecognized CachingAllocator option",
            "Expandable segments are not compatible with memory pool",

            "does not support the pidfd_(?:open|getfd) syscall",
            "!block->expandable_segment_ INTERNAL ASSERT FAILED",
            "Allocator backend parsed at runtime != allocator backend",
            "pidfd_(?:open|getfd): ?(?:Operation not permitted|Function not implemented)"}},
      {.code = "cache-folder",
       .scope = Scope::environment,
       .title =
           "Numba finds no folder in which it may write its cache, as in a read-only container.",
       .fix = "Point NUMBA_CACHE_DIR at a folder that the job may write.",
       .signatures = {"cannot cache function .{0,120}no locator available"},
       .log_role = LogRole::generic}};
}

}  // namespace probehost::errors
