// The most usual cause of each error with which CUDA fails to start, or to load a job's code.
#include "tables.hpp"

namespace probehost::errors {
namespace {

std::vector<Entry> driver_errors() {
  return {
      {.code = "cuda-3",
       .scope = Scope::application,
       .title = "CUDA was used in a process that was forked after CUDA had started (CUDA error 3).",
       .fix = "Start workers with spawn, as in multiprocessing.set_start_method(\"spawn\"), and "
              "keep CUDA out of data loaders' workers. If nothing forks, suspect the driver and "
              "run probehost on the node.",
       .signatures = {"CUDA driver initialization failed"}},
      {.code = "cuda-34",
       .scope = Scope::environment,
       .title = "The toolkit's stub of libcuda is loaded in place of the driver's (CUDA error 34).",
       .fix = "Take the stubs folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d. In a container, "
              "check that it was started with GPUs."},
      {.code = "cuda-35",
       .scope = Scope::environment,
       .title = "The job was built for a newer CUDA than the driver supports (CUDA error 35).",
       .cause = "The CUDA runtime says the same when it finds no driver at all, as in a container "
                "without GPUs.",
       .fix = "Install the job's packages for the CUDA version that nvidia-smi shows, or have the "
              "driver upgraded.",
       .signatures = {"The NVIDIA driver on your system is too old"}},
      {.code = "cuda-36",
       .scope = Scope::environment,
       .title = "The job uses a CUDA call that this driver is too old to have (CUDA error 36).",
       .fix = "Have the driver upgraded, or install the job's packages for the CUDA version that "
              "nvidia-smi shows."},
      {.code = "cuda-46",
       .scope = Scope::environment,
       .title = "Another process holds a GPU that admits only one at a time (CUDA error 46).",
       .fix =
           "See the GPU's processes and compute mode with nvidia-smi. End the other process, have "
           "each rank choose its own GPU first, or ask the operator for:\n  nvidia-smi -c DEFAULT",
       .signatures = {"CUDA-capable devices are busy or unavailable"}},
      {.code = "cuda-100",
       .scope = Scope::environment,
       .title = "The process sees no GPU: CUDA_VISIBLE_DEVICES hides them, or the job was given "
                "none (CUDA error 100).",
       .fix = "Unset CUDA_VISIBLE_DEVICES, or set it to GPUs that nvidia-smi -L shows inside the "
              "job, counting from 0. Ask for GPUs with --gres=gpu:N, --gpus all or --nv.",
       .signatures = {"No CUDA GPUs are available"}},
      {.code = "cuda-101",
       .scope = Scope::application,
       .title = "The job asked for a GPU with a higher index than it can see (CUDA error 101).",
       .fix = "Start no more ranks on a node than it has visible GPUs, and choose the device by "
              "the local rank. Indexes count from 0 within CUDA_VISIBLE_DEVICES.",
       .signatures = {"AssertionError: Invalid device id",
                      R"(but torch\.cuda\.device_count\(\) is [1-9])"}},
      {.code = "cuda-102",
       .scope = Scope::node,
       .title = "This virtual GPU has no licence (CUDA error 102).",
       .fix = "Check nvidia-gridd and its client token. This shows the licence's state:\n  "
              "nvidia-smi -q"},
      {.code = "cuda-302",
       .scope = Scope::environment,
       .title = "The libcuda that was loaded lacks a symbol, so it is damaged or of another "
                "version (CUDA error 302).",
       .fix = "Find the copies:\n  ldconfig -p | grep libcuda\nLeave only the driver's own on the "
              "library path."},
      {.code = "cuda-303",
       .scope = Scope::environment,
       .title = "The driver's libcuda.so.1 is missing or could not be loaded (CUDA error 303).",
       .fix = "Run on a node with NVIDIA's driver, and start a container with --gpus all or --nv. "
              "Check with:\n  ldconfig -p | grep libcuda"},
      {.code = "cuda-304",
       .scope = Scope::environment,
       .title = "A sandbox or a limit of the process refused a system call that CUDA needs (CUDA "
                "error 304).",
       .fix = "Check ulimit -v, -n and -l, and try outside the seccomp profile or the service's "
              "sandbox. strace -f -Z shows the call that fails."},
      {.code = "cuda-802",
       .scope = Scope::node,
       .title = "The NVLink fabric is not up, mostly because Fabric Manager is not running (CUDA "
                "error 802).",
       .fix = "On the host, install nvidia-fabricmanager of exactly the driver's version, then:\n  "
              "sudo systemctl enable --now nvidia-fabricmanager"},
      {.code = "cuda-803",
       .scope = Scope::environment,
       .title = "The libcuda that was loaded is not the kernel driver's, mostly an old one from a "
                "compat folder (CUDA error 803).",
       .fix = "Take the compat folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d. If nvidia-smi "
              "fails on the host too, the driver was upgraded and the node needs a reboot.",
       .signatures = {"unsupported display driver"}},
      {.code = "cuda-804",
       .scope = Scope::environment,
       .title = "A libcuda newer than the kernel's driver, mostly the image's compat copy, is in "
                "use on a GPU that cannot use it (CUDA error 804).",
       .fix = "Update the host's driver, or take /usr/local/cuda/compat off the library path. If "
              "the driver has just been upgraded, reboot."},
      {.code = "cuda-999",
       .scope = Scope::node,
       .title = "The driver is in a bad state, mostly its module nvidia_uvm, as after a suspend or "
                "an upgrade (CUDA error 999).",
       .fix = "Check that nvidia-smi -L shows a GPU. Then stop the GPU's jobs and run:\n  sudo "
              "rmmod nvidia_uvm && sudo modprobe nvidia_uvm\nIf that does not help, read dmesg for "
              "Xids and reboot.",
       .signatures = {"CUDA unknown error", "cuInit results in UNKNOWN_CUDA_ERROR"}}};
}

std::vector<Entry> code_errors() {
  const char* rebuild =
      "Install a build for this GPU's compute capability, or rebuild with it in "
      "TORCH_CUDA_ARCH_LIST, CMAKE_CUDA_ARCHITECTURES or -gencode.";
  return {
      {.code = "cuda-98",
       .scope = Scope::environment,
       .title = "A kernel was not built for this GPU, or was built with another CUDA than the "
                "framework (CUDA error 98).",
       .fix = rebuild},
      {.code = "cuda-200",
       .scope = Scope::environment,
       .title = "A kernel's binary is damaged, or too new for this driver or GPU (CUDA error 200).",
       .fix = "Delete the compiled kernels' cache, such as ~/.triton/cache. Use packages of the "
              "CUDA version that nvidia-smi shows, for Triton with that ptxas in "
              "TRITON_PTXAS_PATH, or have the driver upgraded."},
      {.code = "cuda-209",
       .scope = Scope::environment,
       .title = "The installed build has no code for this GPU's architecture (CUDA error 209).",
       .cause = "The GPU is newer or older than the build supports. CUDA_FORCE_PTX_JIT=1 gives the "
                "same error with a build that has no PTX.",
       .fix = cat(rebuild, " Unset CUDA_FORCE_PTX_JIT."),
       .signatures = {"is not compatible with the current PyTorch installation",
                      "PyTorch no longer supports this GPU",
                      "ERROR: likely mismatch of architecture",
                      "ERROR: running kernels compiled for compute capability",
                      "has no device code compatible with CUDA arch",
                      "was not compiled for SM ?\\d"}},
      {.code = "cuda-218",
       .scope = Scope::environment,
       .title = "The driver could not compile the job's PTX, which was made for another GPU or a "
                "newer CUDA (CUDA error 218).",
       .fix = cat(rebuild,
                  " Use a toolkit no newer than the CUDA version that nvidia-smi shows. After an "
                  "upgrade of the driver, reboot.")},
      {.code = "cuda-221",
       .scope = Scope::environment,
       .title = "The driver's PTX compiler, libnvidia-ptxjitcompiler, is missing (CUDA error 221).",
       .fix = "Install or mount all of the driver's compute libraries, of the driver's version, "
              "and run ldconfig."},
      {.code = "cuda-222",
       .scope = Scope::environment,
       .title = "The job's PTX comes from a newer CUDA toolkit than the driver can compile (CUDA "
                "error 222).",
       .fix = "Have the driver upgraded, or install the job's packages and NVRTC for the CUDA "
              "version that nvidia-smi shows.",
       .signatures =
           {R"(Call to cuLinkAdd\w+ results in (?:UNKNOWN_CUDA_ERROR|CUDA_ERROR_UNKNOWN))",
            R"(ptxas application ptx input, .{0,40}Unsupported \.version \d)"}},
      {.code = "cuda-223",
       .scope = Scope::environment,
       .title =
           "This GPU needs the job's PTX compiled, but a variable forbids that (CUDA error 223).",
       .fix = "Unset CUDA_DISABLE_PTX_JIT, or install a build with machine code for this GPU."},
      {.code = "cuda-300",
       .scope = Scope::environment,
       .title = "A kernel was compiled by a toolkit that does not suit this driver or GPU (CUDA "
                "error 300).",
       .fix = "Use packages of the CUDA version that nvidia-smi shows, for Triton with that ptxas "
              "in TRITON_PTXAS_PATH, or have the driver upgraded. Then delete the compiled "
              "kernels' cache."},
      {.code = "cuda-500",
       .scope = Scope::environment,
       .title = "The job's kernels were not built for this GPU or CUDA, or a container lacks one "
                "of the driver's libraries (CUDA error 500).",
       .cause = "At start-up under WSL, an old container toolkit does not mount all the libraries "
                "of driver 555 or later. Later in a run, a kernel was not built for this GPU.",
       .fix = "Install a build of that package for this GPU's architecture and CUDA version. If it "
              "fails at start-up under WSL, update Docker Desktop or the NVIDIA Container Toolkit.",
       .signatures = {"Error 500: named symbol not found"}}};
}

}  // namespace

std::vector<Entry> cuda_start_errors() {
  std::vector<Entry> entries = driver_errors();
  extend(entries, code_errors());
  return entries;
}

}  // namespace probehost::errors
