// cuBLAS, cuDNN, TensorRT and their kin: their statuses, and versions that do not match.
#include "tables.hpp"

namespace probehost::errors {
namespace {

Strings statuses(const std::string& names, Strings signatures = {}) {
  for (const auto* library :
       {"CUBLAS_STATUS_", "CUDNN_STATUS_", "CUSPARSE_STATUS_", "CUSOLVER_STATUS_", "CURAND_STATUS_",
        "CUTENSOR_STATUS_", "CUFFT_", "NVRTC_ERROR_"}) {
    signatures.push_back(cat(library, names));
  }
  return signatures;
}

/// These are wrappers: they pass on a CUDA error, which the log may name too.
std::vector<Entry> status_entries() {
  return {
      {.code = "library-start",
       .scope = Scope::application,
       .title = "cuBLAS, cuDNN or a like library could not start or allocate, mostly because the "
                "GPU's memory is full.",
       .fix = "Lower the batch size, and see with nvidia-smi who else holds the GPU. TensorFlow "
              "and JAX take most of it at once: set TF_FORCE_GPU_ALLOW_GROWTH=true or "
              "XLA_PYTHON_CLIENT_PREALLOCATE=false. If memory is free, run on the CPU: an index "
              "out of range just before gives this error too.",
       .keywords = {"2"},
       .signatures = statuses(
           "(?:NOT_INITIALIZED|ALLOC|INITIALIZATION_FAILED|SETUP_FAILED|OUT_OF_MEMORY|INSUFFICIENT_"
           "DRIVER)",
           {"Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR",
            "failed to create cublas handle", "Failed to get convolution algorithm",
            R"(Blas [SDx]?GEMM\w* launch failed)", "Unable to find a valid cuDNN algorithm",
            R"(gpusolverDnCreate\(&handle\) failed)",
            "Attempting to perform BLAS operation using StreamExecutor without BLAS",
            "CUDA error: the (?:resource allocation failed|library was not initialized)"}),
       .log_role = LogRole::wrapper},
      {.code = "library-run",
       .scope = Scope::application,
       .title = "A CUDA library's call failed, mostly because an earlier kernel had faulted or the "
                "GPU's memory is full.",
       .fix =
           "Run with CUDA_LAUNCH_BLOCKING=1 to find the first error, and try a smaller batch. If "
           "the simplest call fails too, install a build for this GPU, and unset LD_LIBRARY_PATH.",
       .keywords = {"719"},
       .signatures = statuses(
           "(?:EXEC|INTERNAL_ERROR|MAPPING_ERROR|LAUNCH_FAILURE|PREEXISTING_FAILURE|CUDA_ERROR)",
           {"cublas runtime error : ", "cuBLAS Error: ", "cublasLt ran into an error",
            "CUDA error: (?:the function failed to launch on the GPU|an internal operation "
            "failed)"}),
       .log_role = LogRole::wrapper},
      {.code = "cufft-internal",
       .scope = Scope::environment,
       .title = "cuFFT could not make its plan: CUDA 11.7 and older fail so on Ada and Hopper "
                "GPUs, and any version does when the GPU's memory is full.",
       .fix = "Install the framework's build for CUDA 11.8 or later. Otherwise lower the batch "
              "size or the transform's size.",
       .signatures = {"(?:cuFFT error|CuFFTError): CUFFT_INTERNAL_ERROR"},
       .log_role = LogRole::wrapper},
      {.code = "library-build",
       .scope = Scope::environment,
       .title = "A CUDA library does not suit this GPU, or its parts are of different versions.",
       .fix = "Install one version of the library, built for this GPU, and take other copies off "
              "LD_LIBRARY_PATH.",
       .keywords = {"209"},
       .signatures =
           statuses("(?:ARCH_MISMATCH|VERSION_MISMATCH|SUBLIBRARY|RUNTIME_PREREQUISITE|NOT_"
                    "SUPPORTED_(?:ARCH|SUBLIBRARY|RUNTIME|INCOMPATIBLE))",
                    {"CUDA error: the function requires an architectural feature absent"}),
       .log_role = LogRole::wrapper},
      {.code = "library-use",
       .scope = Scope::application,
       .title = "A CUDA library does not support the shapes, types or layout that it was given.",
       .fix = "Make the tensors contiguous and of one type, and split a batch of more than 2^31 "
              "elements. Look for NaNs and empty tensors at that call.",
       .signatures = statuses("(?:INVALID_|NOT_SUPPORTED|BAD_PARAM|MATRIX_TYPE|ZERO_PIVOT|OUT_OF_"
                              "RANGE|LENGTH_|TYPE_ERROR|LICENSE)",
                              {"CUDA error: the requested functionality is not supported",
                               "CUDA error: an unsupported value or parameter was passed"}),
       .log_role = LogRole::wrapper},
      {.code = "runtime-compilation",
       .scope = Scope::environment,
       .title = "A kernel failed to compile at run time, mostly because CuPy or Numba does not "
                "suit the CUDA toolkit that it found.",
       .fix = "Read the compiler's log below that line. Install the package's build for this "
              "toolkit, and point CUDA_PATH at it. If the kernel is your own, correct its source.",
       .signatures = {"NVRTC_ERROR_(?:COMPILATION|BUILTIN|INVALID_OPTION)",
                      "NVVM_ERROR_(?:COMPILATION|IR_VERSION|INVALID)",
                      "NvvmSupportError: ", "CompileException: ", "NVJITLINK_ERROR_"},
       .log_role = LogRole::wrapper},
      {.code = "cublas-conflict",
       .scope = Scope::environment,
       .title = "A second cuBLAS, of another version than the framework's, is probably loaded.",
       .cause = "PyTorch checks the shapes before it calls cuBLAS, so its arguments are seldom at "
                "fault.",
       .fix = "Unset LD_LIBRARY_PATH and try again, and keep one nvidia-cublas package, the one "
              "that PyTorch asks for. If it stays, check that this GPU supports the data type.",
       .signatures = {"CUBLAS_STATUS_(?:INVALID_VALUE|NOT_SUPPORTED) when calling",
                      "Assertion cublasStatus == CUBLAS_STATUS_SUCCESS failed"},
       .log_role = LogRole::wrapper},
      {.code = "cudnn-unusable",
       .scope = Scope::environment,
       .title = "cuDNN could not be used, mostly because another version than the framework's is "
                "loaded.",
       .fix = "Unset LD_LIBRARY_PATH, and install the cuDNN that the framework asks for. If the "
              "GPU's memory is nearly full, free some first.",
       .keywords = {"2"},
       .signatures = {"DNN library initialization failed", "DNN library is not found",
                      "Fail to find the dnn implementation",
                      "was unable to find an engine to execute this computation",
                      "No execution plans support the graph", "No valid execution plans built",
                      "RET_CHECK failure .{0,120}dnn != nullptr",
                      "No DNN (?:support for stream|in stream executor)", "cuDNN Frontend error",
                      "Failed to initialize CUDNN Frontend",
                      R"(in function \S+: cuDNN Error(?!: CUDNN_STATUS))"},
       .log_role = LogRole::wrapper},
      {.code = "library-failed",
       .scope = Scope::environment,
       .title = "A call of cuBLAS, cuDNN, cuSOLVER or a like library failed, mostly because its "
                "CUDA version does not suit this GPU or the program.",
       .fix = "Use the CUDA version that the program names and that supports this GPU, and keep "
              "other versions off LD_LIBRARY_PATH. Check too that the GPU's memory is not full.",
       .signatures = {R"((?i)\bcu(?:blas|dnn|solver|sparse|fft|rand) error[ :(]+(?=\d|code))",
                      R"(\bcusolver[A-Z]\w+ failed)", R"(\bcusparse[A-Z]\w+ failed)",
                      R"(\bcublas[A-Z]\w+ failed)", R"(\bcufft[A-Z]\w+ failed)",
                      R"(== CU[A-Z]+_STATUS_SUCCESS(?= ?\(\d|' failed))"},
       .log_role = LogRole::generic},
      {.code = "cuda-call-failed",
       .scope = Scope::environment,
       .title = "A CUDA call failed, and the program does not say how. Mostly the GPU's memory is "
                "full, or the build has no code for this GPU.",
       .fix = "See with nvidia-smi how much memory is free, and try a smaller input. If the "
              "smallest fails too, install a build for this GPU and driver.",
       .signatures = {R"(== cudaSuccess(?=' failed| ?\(\d+ vs| failed))",
                      R"(cudaSuccess ==(?= \w+.{0,40}(?:failed|\(0 vs)))",
                      "RuntimeError: CUDA (?=(?:kernel |call )?fail)"},
       .log_role = LogRole::generic},
      {.code = "cuda-start-failed",
       .scope = Scope::environment,
       .title = "The program could not start CUDA: it sees no GPU, or the driver is missing or too "
                "old for its build.",
       .fix = "Run nvidia-smi inside the job. If it fails or shows no GPU, ask for one or install "
              "the driver. Otherwise check CUDA_VISIBLE_DEVICES, and use a build for the CUDA "
              "version that it shows.",
       .signatures =
           {"CUDA device requested but no devices found", "there are 0 visible CUDA devices",
            R"((?i)(?:failed|unable) to initiali[sz]e (?:the )?cuda\b)",
            R"((?i)(?:error|fatal)\W.{0,60}no (?:compatible )?cuda.capable (?:devices?|gpus?))",
            "There are no CUDA.enabled devices", "task assignment.{0,80}no GPU (?:is|was) detected",
            "Could not find/initialize a specified accelerator device",
            R"(Failed to (?:properly shut down|initialize) NVML(?=: N/A|\s*$))"},
       .log_role = LogRole::generic}};
}

std::vector<Entry> version_entries() {
  return {
      {.code = "cudnn-version",
       .scope = Scope::environment,
       .title =
           "The cuDNN that was loaded is older than the framework needs, or mixes two versions.",
       .fix = "Upgrade cuDNN to the version that the framework was built with, or take the other "
              "copy off LD_LIBRARY_PATH.",
       .signatures = {"Loaded runtime CuDNN library: ", "cuDNN version incompatibility",
                      "cuDNN version mismatch",
                      R"(Could not load library libcudnn\w*\.so.{0,250}symbol)"}},
      {.code = "cuda-library-version",
       .scope = Scope::environment,
       .title = "The CUDA libraries that were found are older than the framework was built with, "
                "or missing.",
       .fix = "Unset LD_LIBRARY_PATH so that the framework's own copies are used, or reinstall it "
              "with them, as in:\n  pip install -U 'jax[cuda12]'",
       .signatures = {"Outdated \\w+ installation found",
                      "Found (?:CUDA|cu\\w+) version \\d+, but JAX was built against",
                      R"(Unable to load (?:CUDA|cu[A-Z]\w+)\. Is it installed)",
                      "Unable to use CUDA because of the following issues",
                      R"(The (?:CUDA|cu[A-Z]\w+) library was not found)"}},
      {.code = "tensorrt-engine",
       .scope = Scope::environment,
       .title = "The TensorRT engine was built with another TensorRT version or for another GPU, "
                "or its file is damaged.",
       .fix = "Build the engine again on this kind of GPU, with the TensorRT that runs it. Check "
              "that LD_LIBRARY_PATH holds only that TensorRT.",
       .signatures = {"The engine plan file is (?:not compatible|generated on an incompatible)",
                      "Serialization assertion ", "expected size of serialized engine",
                      "Engine deserialization failed", "Failed to deserialize cuda engine",
                      R"(Assertion failed: d == a \+ length)",
                      R"(Expected length \(\d+\) != real length)"}}};
}

}  // namespace

std::vector<Entry> cuda_library_entries() {
  std::vector<Entry> entries = status_entries();
  extend(entries, version_entries());
  return entries;
}

}  // namespace probehost::errors
