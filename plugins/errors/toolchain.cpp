// What Triton, XLA, DeepSpeed and PyTorch's extensions need in order to compile at run time.
#include "tables.hpp"

namespace probehost::errors {
namespace {

std::vector<Entry> missing_tools() {
  return {
      {.code = "compiler-missing",
       .scope = Scope::environment,
       .title = "The job compiles code at run time, as Triton and torch.compile do, but finds no C "
                "or C++ compiler.",
       .fix =
           "Install gcc and g++ in the image (build-essential), or set CC and CXX to a compiler.",
       .signatures = {"Failed to find C compiler", R"(No working C\+\+ compiler found)",
                      "InvalidCxxCompiler",
                      R"(No such file or directory: '(?:\S*[/-])?(?:gcc|g\+\+|cc|c\+\+|clang)')",
                      R"(Command '\['which', '\S*\+\+'\]' returned non-zero)",
                      R"(Compiler: \S+ is not found)",
                      "(?:cannot execute|error trying to exec) .{1,3}cc1(?:plus)?.{1,3}: execvp",
                      "Cannot find compiler 'cl\\.exe'",
                      "nvcc fatal +: Failed to preprocess host compiler",
                      R"(Command '\['where', 'cl'\]' returned non-zero)",
                      R"(Microsoft Visual C\+\+ \S+ or greater is required)",
                      "No CMAKE_(?:C|CXX)_COMPILER could be found",
                      R"(unable to execute '\S*(?:gcc|g\+\+)': No such file)"}},
      {.code = "ninja-missing",
       .scope = Scope::environment,
       .title = "The job builds an extension at run time, but ninja is not on its PATH.",
       .fix = "Install it:\n  pip install ninja\nThen put the environment's bin folder on PATH on "
              "every node.",
       .signatures = {R"(Ninja is required to load C\+\+ extensions)",
                      "No such file or directory: 'ninja'", "due to ninja not being installed"}},
      {.code = "nvcc-missing",
       .scope = Scope::environment,
       .title = "The job builds CUDA code, but finds no CUDA toolkit with nvcc.",
       .fix = "Install the toolkit of the framework's CUDA version, or use a devel image, and set "
              "CUDA_HOME to its folder. Or install a prebuilt wheel.",
       .signatures = {"CUDA_HOME environment variable is not set", "CUDA_HOME does not exist",
                      R"(No such file or directory: '\S*nvcc')", "nvcc: (?:command )?not found",
                      "bin/nvcc: No such file", "Could not find nvcc",
                      "No CMAKE_CUDA_COMPILER could be found",
                      "Failed to auto-detect CUDA root directory",
                      "The CUDA compiler identification is unknown", "CUDA Toolkit not found",
                      "Failed to find nvcc", R"(unable to execute '\S*nvcc': No such file)",
                      "Could NOT find CUDA(?:Toolkit)? ",
                      "Failed to detect a default CUDA architecture",
                      "Specify CUDA_TOOLKIT_ROOT_DIR", "Error launching CUDA compiler",
                      "Could not find `nvcc` executable", "No CUDA toolset found"}},
      {.code = "python-headers-missing",
       .scope = Scope::environment,
       .title = "The job compiles a Python extension at run time, but Python's headers are not "
                "installed.",
       .fix = "Install python3-dev or python3-devel, in the version of the job's Python.",
       .signatures = {R"(Python\.h: No such file or directory)", R"('Python\.h' file not found)",
                      R"(include file:? 'Python\.h')"}},
      {.code = "headers-missing",
       .scope = Scope::environment,
       .title = "A header that the build needs is not installed, or is not on the include path.",
       .fix = "Install that library's development package; for CUDA's headers, the whole toolkit "
              "or a devel image. Point CUDA_HOME or CPATH at it.",
       .signatures = {R"(fatal error: \S+: No such (?=file))", "cannot open source file \"",
                      R"(fatal error: '\S+' file not found)", "Cannot open include file: '",
                      "error: include file '"},
       .log_role = LogRole::generic},
      {.code = "link-library-missing",
       .scope = Scope::environment,
       .title = "The linker cannot find a library for code that the job compiles.",
       .fix = "Add the folder that has its unversioned .so to LIBRARY_PATH: for -lcuda the "
              "toolkit's lib64/stubs, in conda $CONDA_PREFIX/lib. For Triton, run ldconfig or set "
              "TRITON_LIBCUDA_PATH.",
       .signatures = {R"(: cannot find -l\w)", R"(libcuda\.so cannot found)",
                      "Error: .{0,60}'/sbin/ldconfig'"},
       .log_role = LogRole::generic},
      {.code = "ptxas-missing",
       .scope = Scope::environment,
       .title =
           "The framework compiles kernels at run time, but cannot find or run ptxas or nvlink.",
       .fix = "Install nvidia-cuda-nvcc for the framework's CUDA version, or put the toolkit's bin "
              "folder on PATH. Triton takes TRITON_PTXAS_PATH.",
       .signatures = {"Couldn't (?:invoke|find a suitable version of) ptxas",
                      "Failed to launch ptxas", "Cannot find ptxas",
                      "No PTX compilation provider is available",
                      "Couldn't find a suitable version of nvlink",
                      R"((?:Not found|NOT_FOUND): \S*ptxas not found)"},
       .log_role = LogRole::generic},
      {.code = "triton-missing",
       .scope = Scope::environment,
       .title = "torch.compile needs Triton, which is not installed or is not the version that "
                "this PyTorch pins.",
       .fix = "Reinstall PyTorch so that it brings its own Triton; on Windows, install "
              "triton-windows. Or run without torch.compile.",
       .signatures = {"Cannot find a working triton installation",
                      R"(cannot import name '\w+' from 'triton[\w.]*')"},
       .log_role = LogRole::generic},
      {.code = "libdevice-missing",
       .scope = Scope::environment,
       .title =
           "XLA or Numba cannot find libdevice, a part of the CUDA toolkit that it compiles with.",
       .fix = "Install the toolkit's nvcc package, and set XLA_FLAGS=--xla_gpu_cuda_data_dir=DIR "
              "to the folder that holds nvvm/libdevice. Numba takes CUDA_HOME.",
       .signatures = {"libdevice not found at", "libdevice is required by this HLO module",
                      "Missing libdevice file"}}};
}

std::vector<Entry> mismatched_tools() {
  return {
      {.code = "toolkit-too-old",
       .scope = Scope::environment,
       .title = "The nvcc, ptxas or NVRTC in use does not know this GPU or this code, mostly "
                "because it is too old.",
       .fix = "Install a CUDA toolkit and a framework that support this GPU, and take older "
              "toolkits off PATH. For a build, set TORCH_CUDA_ARCH_LIST to what that nvcc knows; "
              "CUDA 13 has dropped GPUs before Turing. Triton brings its own ptxas; "
              "TRITON_PTXAS_PATH chooses a newer one.",
       .signatures = {"Unsupported gpu architecture", "invalid value for --gpu-architecture",
                      "is not defined for option '(?:gpu-name|gpu-architecture|std)'",
                      R"(Unsupported \.version \d)", R"(Unknown CUDA arch \()",
                      "UNIMPLEMENTED: \\S*ptxas too old",
                      R"(PTX \.version \S+ does not support \.target)",
                      "is only supported on CUDA 1\\d"}},
      {.code = "toolkit-mismatch",
       .scope = Scope::environment,
       .title = "The CUDA toolkit that builds an extension is of another version than PyTorch was "
                "built with.",
       .fix = "Point CUDA_HOME at a toolkit of the version in torch.version.cuda, or install "
              "PyTorch for the version that nvcc --version shows.",
       .signatures =
           {"mismatches the version that was used to compile", "CUDAMismatchException: ",
            "does not match the version torch was compiled with(?!.*APIs are compatible)",
            "Cuda extensions are being compiled with a version of Cuda that does not match"}},
      {.code = "compiler-version",
       .scope = Scope::environment,
       .title = "The host's C++ compiler is too new for this CUDA toolkit, or too old for the "
                "framework.",
       .fix = "Install or load a GCC that both support. Name it in CC and CXX, and for nvcc in "
              "NVCC_CCBIN or -ccbin.",
       .signatures =
           {"unsupported GNU version", "unsupported Microsoft Visual Studio version",
            "with a too old version of GCC",
            "than the (?:maximum|minimum) required version by CUDA",
            R"(error: unrecognized command.line option .{1,3}-std=)",
            "parameter packs not expanded with",
            R"(C\+\+17 or later compatible compiler is required)",
            R"(fatal error: stdatomic\.h: No such file)",
            R"(identifier "_(?:Float\d+x?|_float128|_builtin_\w+). is undefined)",
            "error: exception specification is incompatible with that of previous function"}},
      {.code = "source-for-other-torch",
       .scope = Scope::environment,
       .title = "An extension's source was written for an older PyTorch, whose headers and macros "
                "have been removed.",
       .fix = "Use a newer version of the extension, or the PyTorch that it names. To port it, "
              "replace THC with ATen, AT_CHECK with TORCH_CHECK, and .type() with .scalar_type().",
       .signatures = {R"(fatal error: THC?/\S+: No such file)", "Cannot open include file: 'THC?/",
                      R"(identifier "(?:AT_CHECK|THC\w+). is undefined)",
                      "AT_CHECK.{1,3} was not declared in this scope",
                      "DeprecatedTypeProperties.{1,4} to .{1,3}c10::ScalarType",
                      R"(torch\.utils\.ffi is deprecated)"}},
      {.code = "gpu-unseen-at-build",
       .scope = Scope::environment,
       .title = "The build found no GPU from which to take the architecture, as happens in docker "
                "build or on a login node.",
       .fix = "Name the GPU's compute capability in TORCH_CUDA_ARCH_LIST, CMAKE_CUDA_ARCHITECTURES "
              "or the package's own variable.",
       .signatures = {R"(Unknown compute capability\. Specify the target)",
                      R"(CUDA_ARCHITECTURES is (?:empty for target|set to "native", but no))",
                      R"(No GPUs found\. Please specify the target GPU architectures)"}},
      {.code = "jit-cache",
       .scope = Scope::environment,
       .title = "A cache of compiled kernels is stale or damaged, or ranks race for it on a shared "
                "file system.",
       .fix = "Delete the cache that the line names. Give each node its own on a local disk that "
              "allows execution, with TRITON_CACHE_DIR, TORCHINDUCTOR_CACHE_DIR and "
              "TORCH_EXTENSIONS_DIR.",
       .signatures =
           {R"(\[Errno (?:2|16|17|39|116)\] [\w ]+: '\S*\.triton/\S*)",
            R"(\[Errno (?:2|16|17|39|116)\] [\w ]+: '\S*/torchinductor_\S*)",
            R"(\[Errno (?:2|16|17|39|116)\] [\w ]+: '\S*/torch_compile_cache\S*)",
            R"(\[Errno (?:2|16|17|39|116)\] [\w ]+: '\S*/torch_extensions/\S*)",
            R"(ImportError: \S*\.triton/\S+\.so: .*)",
            R"(ImportError: \S*/torchinductor_\S+\.so: .*)",
            R"(ImportError: \S*/torch_extensions/\S+\.so: (?:undefined symbol|file too short).*)"}},
      {.code = "build-memory",
       .scope = Scope::environment,
       .title = "The compiler was killed, mostly because too many parallel jobs used up the host's "
                "memory.",
       .fix = "Set MAX_JOBS=4 or lower, give the build more RAM, or install a prebuilt wheel.",
       .signatures = {"Killed signal terminated program", "internal compiler error: Killed",
                      "died due to signal 9", R"(FAILED: \[code=137\])"}},
      // The next two follow the compiler's own message, which says more.
      {.code = "triton-build",
       .scope = Scope::environment,
       .title = "Triton could not compile its launcher, mostly for lack of Python's headers or of "
                "libcuda.so.",
       .fix = "Run the command in that line to see gcc's message. Install python3-dev, and add a "
              "folder with libcuda.so to LIBRARY_PATH.",
       .signatures =
           {R"(CalledProcessError: Command .{0,300}(?:cuda_utils|__triton_launcher|/main\.c))"},
       .log_role = LogRole::generic},
      {.code = "extension-build",
       .scope = Scope::environment,
       .title = "CUDA code failed to compile, mostly because the CUDA toolkit, the C++ compiler "
                "and the framework do not fit each other.",
       .fix =
           "Read the compiler's first error above. Match nvcc to torch.version.cuda, use a GCC "
           "that it supports, and delete ~/.cache/torch_extensions; or install a prebuilt wheel.",
       .signatures = {"Error building extension", "Error compiling objects for extension",
                      "ninja: build stopped", R"(Command '\['ninja', .{0,300}returned non-zero)",
                      "Ninja build failed", "CppCompileError: ",
                      R"(/torch_extensions/\S+\.so: cannot open shared object file)",
                      "Unable to JIT load the ", "nvcc fatal  ",
                      R"(error: command u?'\S*(?:nvcc|gcc|g\+\+|cl)(?:\.exe)?' failed with exit)",
                      R"(detected in the compilation of ")", "Failed building wheel for",
                      "Failed to build installable wheels"},
       .log_role = LogRole::generic},
      {.code = "graph-compiler",
       .scope = Scope::application,
       .title = "torch.compile or Triton could not compile a part of the model.",
       .fix = "Run with TORCHDYNAMO_DISABLE=1 to tell a bug in the model from one in the compiler. "
              "Use the Triton that this PyTorch pins, or leave that function uncompiled.",
       .signatures =
           {R"(torch\._dynamo\.exc\.(?:Unsupported|UserError|InternalTorchDynamoError): )",
            "PassManager::run failed", "LoweringException: ", R"(torch\._inductor\.exc\.\w+: )",
            "GuardOnDataDependentSymNode: ", "RecompileLimit(?:Exceeded|Hit):",
            "ConstraintViolationError:", R"(torch\._dynamo\.exc\.TorchRuntimeError: )"},
       .log_role = LogRole::generic},
      // The exception on the next line says more, if it is known.
      {.code = "compiler-backend",
       .scope = Scope::environment,
       .title = "torch.compile's backend failed, mostly through a bug of this PyTorch, or a Triton "
                "that it does not pin.",
       .fix = "Try another release of PyTorch, with its own Triton, and delete "
              "/tmp/torchinductor_$USER. To go on, set TORCHDYNAMO_DISABLE=1.",
       .signatures = {R"(BackendCompilerFailed: backend='\w+' raised:\s*$)"},
       .log_role = LogRole::echo}};
}

}  // namespace

std::vector<Entry> toolchain_entries() {
  std::vector<Entry> entries = missing_tools();
  extend(entries, mismatched_tools());
  return entries;
}

}  // namespace probehost::errors
