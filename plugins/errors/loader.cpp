// Shared libraries that are missing, or that do not fit each other.
//
// Programs try optional libraries and log these same words as warnings. The entries are therefore
// generic, like exceptions, so that they do not count on a line that is marked as a warning.
#include "tables.hpp"

namespace probehost::errors {
namespace {

std::string missing(const char* names) {
  return cat("lib(?:", names, R"()[\w.+-]*: cannot open shared object file)");
}

std::string undefined(const char* symbols) {
  return cat("undefined symbol: (?:", symbols, R"()\w*)");
}

std::vector<Entry> missing_libraries() {
  return {
      {.code = "cuda-library-missing",
       .scope = Scope::environment,
       .title = "A CUDA library is missing in the version that a package was built for.",
       .cause = "The number after .so is the version. Mostly the package is for another major CUDA "
                "version than the one installed.",
       .fix = "Install the package's build for the CUDA that you have, or install that version of "
              "the library and add its folder to LD_LIBRARY_PATH.",
       .signatures = {missing("cudart|cublas|cufft|curand|cusparse|cusolver|cupti|cufile|cutensor|"
                              "nvrtc|nvJitLink|nvToolsExt|npp|nvjpeg|nvshmem|nccl(?!-)"),
                      R"((?:lib)?cu\w+\.so\S* not found in the system path)",
                      R"(Library (?:lib)?cu\S+ is not found or cannot be loaded)",
                      "failed to open (?:lib)?nvrtc-builtins", "libNVVM cannot be found",
                      R"(Could not (?:find|locate) '?cu(?:dart|blas)\w*\.dll)",
                      R"(third-party dynamic library \()",
                      R"(Failure finding "lib(?:nv|cu)\w+\.so)",
                      "DynamicLibNotFoundError: ", "cudaGetErrorString symbol not found",
                      R"(Error: (?:CUDA|cu[A-Z]\w+) (?:runtime )?library (?:was )?not found)"}},
      {.code = "cudnn-missing",
       .scope = Scope::environment,
       .title = "cuDNN is missing, or is not on the library path, in the major version that a "
                "package needs.",
       .fix = "Install that major version of cuDNN, and add its folder to LD_LIBRARY_PATH; pip "
              "puts it in site-packages/nvidia/cudnn/lib. Or use a build of the package for the "
              "cuDNN that you have.",
       .signatures = {missing("cudnn"), R"(Unable to load any of \{libcudnn)",
                      "Could not load library (?:lib)?cudnn", "Cannot load symbol cudnn",
                      "Could not locate (?:cudnn|zlibwapi)", "Cannot load cudnn shared library",
                      R"(third-party dynamic library \(\S*cudnn\S*\))",
                      R"(cudnn_\w+\.dll is not found)"}},
      {.code = "tensorrt-missing",
       .scope = Scope::environment,
       .title = "TensorRT is missing in the version that a package needs.",
       .fix = "Install that version of TensorRT, and add its lib folder to LD_LIBRARY_PATH.",
       .signatures = {missing("nvinfer|nvonnxparser|nvparsers")}},
      {.code = "torch-library-missing",
       .scope = Scope::environment,
       .title = "An extension was built for another PyTorch, or for a CUDA build where a CPU build "
                "is installed.",
       .fix = "Install PyTorch with CUDA, import it before the extension, and reinstall the "
              "extension for that exact version.",
       .signatures = {missing("torch|c10|caffe2")}},
      {.code = "driver-library-missing",
       .scope = Scope::environment,
       .title =
           "One of the driver's video or graphics libraries is missing, mostly from a container.",
       .fix = "Start the container with NVIDIA_DRIVER_CAPABILITIES=all. On a host, install the "
              "driver's encode, decode and GL packages.",
       .signatures = {missing("nvcuvid|nvidia-(?!ml)|nvoptix|EGL_nvidia|GLX_nvidia"),
                      "Cannot load lib(?:nvcuvid|nvidia-encode)"}},
      {.code = "mpi-library-missing",
       .scope = Scope::environment,
       .title =
           "The MPI or network library that the program was built with is not on the library path.",
       .fix = "Load the same MPI module as for the build, on every node, and pass the path on with "
              "mpirun -x LD_LIBRARY_PATH. Or rebuild against the MPI that is installed.",
       .signatures = {missing("mpi|open-pal|open-rte|pmi|ucp|ucs|ucc|fabric"),
                      R"(undefined symbol: (?:_ZN3MPI|ompi_|MPI_|opal_)\w*)"}},
      {.code = "graphics-library-missing",
       .scope = Scope::environment,
       .title = "A package such as OpenCV needs the desktop's graphics libraries, which this image "
                "lacks.",
       .fix = "Install libgl1 and libglib2.0-0, or use opencv-python-headless.",
       .signatures = {missing(R"(GL\.|EGL\.|OpenGL|glib-|gthread|SM\.|X11|Xext|Xrender|xcb)")}},
      {.code = "library-missing",
       .scope = Scope::environment,
       .title = "A shared library that the program needs is not installed, or is not on the "
                "library path.",
       .fix = "List what is missing with ldd on the program or extension. Install it or load its "
              "module, and add its folder to LD_LIBRARY_PATH.",
       .signatures = {"cannot open shared object file", "DLL load failed",
                      "LoadLibrary failed with error 12", R"(\[WinError 12[67]\])",
                      R"(\[WinError (?:1114|182|193)\])"}},
      {.code = "library-damaged",
       .scope = Scope::environment,
       .title = "A program or library is damaged, or was built for another kind of CPU.",
       .fix = "Look at it with file, and compare with uname -m. Reinstall it, or pull the image "
              "for this architecture.",
       .signatures = {R"(\.so[.\d]*: file too short)", "invalid ELF header", "wrong ELF class",
                      "(?i)exec format error", "cannot execute binary file",
                      "object file has no loadable segments",
                      "ELF load command (?:address/offset|alignment)"}}};
}

std::vector<Entry> mismatched_libraries() {
  return {
      {.code = "torch-abi",
       .scope = Scope::environment,
       .title = "An extension was built for another version of PyTorch than the one installed.",
       .cause = "The symbols of c10, at and torch change with each release, and with the C++ ABI.",
       .fix = "Install the extension's wheel for this PyTorch and CUDA, or rebuild it:\n  pip "
              "install --force-reinstall --no-deps --no-build-isolation --no-cache-dir PACKAGE",
       .signatures = {undefined(R"(_Z[A-Z]{1,4}(?:3c10|2at|5torch|6caffe2)|THP|aoti_torch)"),
                      R"(operator torchvision::\w+ does not exist)",
                      R"(Couldn't load custom C\+\+ ops)",
                      R"('_OpNamespace' (?:'\w+' )?object has no attribute)",
                      R"(Could not run 'torchvision::\w+' with arguments from the 'CUDA')",
                      "were compiled with different CUDA (?:major )?versions",
                      R"(RuntimeError: Unknown layout\s*$)"}},
      {.code = "tensorflow-abi",
       .scope = Scope::environment,
       .title = "A plugin or custom operation was built for another version of TensorFlow.",
       .fix = "Install the version of that package that matches this TensorFlow, or rebuild it "
              "with pip install --no-cache-dir.",
       .signatures = {undefined(R"(_Z[A-Z]{1,4}(?:10tensorflow|3tsl|3xla|15stream_executor))")}},
      {.code = "nvjitlink-version",
       .scope = Scope::environment,
       .title = "An older libnvJitLink, from a CUDA toolkit on the library path, hides the one "
                "that the framework brought.",
       .fix = "Unset LD_LIBRARY_PATH, or put site-packages/nvidia/nvjitlink/lib first in it. Or "
              "install the framework's build for that toolkit's version.",
       .signatures =
           {undefined("_*nvJitLink"),
            R"(symbol _*nvJitLink\w+,? version libnvJitLink\.so\.\d+ not defined in file)"}},
      {.code = "driver-symbol",
       .scope = Scope::environment,
       .title = "A package calls a function that this driver is too old to have.",
       .fix = "Have the driver upgraded, or install the package's build for the CUDA version that "
              "nvidia-smi shows. Keep the toolkit's stubs off the library path.",
       .keywords = {"35"},
       .signatures = {undefined("cu[A-Z]|nvml[A-Z]"),
                      R"(INTERNAL ASSERT FAILED at \S*driver_api\.cpp)",
                      R"(Can't find nvml\w+ in libnvidia-ml)"}},
      {.code = "cuda-library-mix",
       .scope = Scope::environment,
       .title = "CUDA libraries of different versions are loaded together.",
       .fix = "Unset LD_LIBRARY_PATH and unload CUDA modules, so that the framework uses its own "
              "copies. LD_DEBUG=libs shows which files are loaded.",
       .signatures =
           {undefined(R"(_*cu(?:da|blas|dnn|sparse|solver|fft|rand|pti|File)|nvrtc|_Z\w*cudnn)"),
            R"(version libcu\w+\.so\.\d+ not defined in file)",
            R"(undefined symbol: \w+, version libcu\w+\.so)",
            R"(version .libcu\w+\.so[.\d]+' not found)", "Multiple libcudart libraries found"}},
      {.code = "mkl-version",
       .scope = Scope::environment,
       .title = "The installed MKL or Intel OpenMP does not suit the framework, or two OpenMP "
                "runtimes are loaded.",
       .fix = "For a missing iJIT symbol, install mkl=2024.0 or a newer PyTorch. For the threading "
              "layer, set MKL_THREADING_LAYER=GNU. Take all numerical packages from one source.",
       .signatures = {undefined("iJIT_|mkl_"), "MKL_THREADING_LAYER=INTEL is incompatible",
                      "Intel (?:one)?MKL FATAL ERROR", "OMP: Error #15",
                      R"(libmkl\w+\.so[.\d]*: undefined symbol: \w+)"}},
      {.code = "python-abi",
       .scope = Scope::environment,
       .title = "An extension was built for another version of Python.",
       .fix = "Reinstall it with the job's own interpreter (python -m pip), and keep other "
              "environments out of PYTHONPATH.",
       .signatures = {undefined("_?Py"), "Python version mismatch: module was compiled for"}},
      {.code = "libstdcxx-version",
       .scope = Scope::environment,
       .title =
           "The libstdc++ that was loaded is older than the one that a library was built with.",
       .fix = "Install a newer one (in conda, libstdcxx-ng from conda-forge) or load the "
              "compiler's module, and put its folder first in LD_LIBRARY_PATH.",
       .signatures = {R"(GLIBCXX_[\d.]+'? not found)", R"(version .CXXABI_[\d.]+' not found)",
                      R"(version .GCC_[\d.]+' not found)", undefined("_Z[A-Z]{0,4}St")}},
      {.code = "glibc-version",
       .scope = Scope::environment,
       .title = "A binary was built for a newer glibc than this system or image has.",
       .fix = "Use a newer base image, or an older build of the package, or build it from source "
              "here. Do not replace the system's glibc.",
       .signatures = {R"(version .GLIBC_[\w.]+' not found)"}},
      {.code = "apptainer-host-libraries",
       .scope = Scope::environment,
       .title = "The host's libraries that --nv mounts need a newer glibc than the image has.",
       .fix = "Build the image on a base as new as the host, use --nvccli, or take the GL "
              "libraries out of nvliblist.conf.",
       .signatures = {R"(GLIBC_[\w.]+' not found \(required by /\.singularity\.d/libs)"}},
      {.code = "static-tls",
       .scope = Scope::environment,
       .title = "A library was loaded too late to get its thread-local storage.",
       .fix = "Put that library, mostly libgomp, in LD_PRELOAD, or import its package first.",
       .signatures = {"cannot allocate memory in static TLS block",
                      "cannot load any more object with static TLS"}},
      {.code = "executable-stack",
       .scope = Scope::environment,
       .title = "A library asks for an executable stack, which glibc 2.41 and later, or SELinux, "
                "refuses.",
       .fix = "Upgrade that package, or clear the flag with: patchelf --clear-execstack LIBRARY",
       .signatures = {"cannot enable executable stack as shared object requires"}},
      {.code = "undefined-symbol",
       .scope = Scope::environment,
       .title = "A library was built against another version of one that it depends on.",
       .fix = "See which copy is loaded with ldd, and whose symbol it is with c++filt. Take other "
              "copies off LD_LIBRARY_PATH, or rebuild the library in this environment.",
       .signatures = {R"(undefined symbol: (?=\w))",
                      "not defined in file (?=.* with link time reference)",
                      R"(' not found \(required)"}}};
}

}  // namespace

std::vector<Entry> shared_library_entries() {
  std::vector<Entry> entries = missing_libraries();
  extend(entries, mismatched_libraries());
  for (auto& entry : entries) entry.log_role = LogRole::generic;
  return entries;
}

}  // namespace probehost::errors
