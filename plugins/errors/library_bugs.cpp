// Failures inside compilers, kernels and the driver's graphics and video interfaces. Most yield to
// an entry that says more.
#include "tables.hpp"

namespace probehost::errors {
namespace {

std::vector<Entry> compiler_and_driver_entries() {
  return {
      {.code = "triton-kernel",
       .scope = Scope::environment,
       .title = "A Triton kernel did not compile, mostly because it was written for another "
                "version of Triton or for a newer GPU.",
       .fix = "Install the Triton that the kernel's project pins, or switch to its implementation "
              "without Triton. If the kernel is your own, correct the line that is marked below "
              "the error.",
       .signatures = {R"(CompilationError: at \d+:\d+)", R"(triton\.compiler\.errors\.\w+: )",
                      "Internal Triton PTX codegen error", "`ptxas` failed with error code",
                      "IndexError: map::at", "(?:Error|Exception): Failed to import Triton"},
       .log_role = LogRole::generic},
      {.code = "llvm-failed",
       .scope = Scope::environment,
       .title = "The compiler inside Triton or XLA crashed, mostly on a GPU or data type that this "
                "version does not support.",
       .fix = "Install the framework's release for this GPU, with the Triton that it pins. On a "
              "GPU before Ampere, use float16 or float32, or run without compiled kernels.",
       .signatures =
           {"LLVM ERROR: (?!out of memory|pthread)",
            "Assertion .{0,200}(?:mma -> mma|MMA version|computeCapability not supported)",
            R"(Unsupported conversion from \w+ to \w*f16)",
            "Error: .{0,80}ptxas exited with non-zero error code",
            R"((?:mlir|llvm)::.{0,400}\KAssertion .{0,200}failed)"},
       .log_role = LogRole::generic},
      {.code = "xla-internal",
       .scope = Scope::environment,
       .title = "XLA failed inside itself, mostly because JAX or TensorFlow does not suit the CUDA "
                "libraries or the GPU, or through a bug of this release.",
       .fix = "Unset LD_LIBRARY_PATH, and reinstall the framework with its own libraries, as in:\n "
              " pip install -U 'jax[cuda12]'\nIf that fails, try the release before it.",
       .signatures = {"RuntimeError: (?=INTERNAL|UNKNOWN|UNIMPLEMENTED|FAILED_PRECONDITION)",
                      "RET_CHECK failure", "Failed to execute XLA Runtime executable",
                      "Autotuning failed for HLO", R"(JIT compilation failed\.)"},
       .log_role = LogRole::generic},
      {.code = "jax-plugin",
       .scope = Scope::environment,
       .title = "The versions of jax, jaxlib and the CUDA plugin do not match, or plugins for two "
                "CUDA versions are installed.",
       .fix = "Uninstall jax, jaxlib and every jax-cuda package, and install them in one step:\n  "
              "pip install -U 'jax[cuda12]'",
       .signatures =
           {"Mismatched PJRT plugin", R"(Unexpected PJRT_\w+ size)",
            "PJRT_Api already exists for device type",
            "No (?:FFI handler registered|registered implementation) for .{0,60}(?:CUDA|gpu)",
            "is not compatible with the installed jaxlib"},
       .log_role = LogRole::generic},
      {.code = "device-lost",
       .scope = Scope::environment,
       .title = "Vulkan or Direct3D lost the device, mostly because a shader faulted, exceeded a "
                "limit or ran until the watchdog reset the GPU.",
       .fix = "Lower the batch or the size of the scene, and try another version or backend of the "
              "program. If other programs lose the GPU too, look for an Xid in dmesg.",
       .signatures = {"VK_ERROR_DEVICE_LOST", R"(vk::\w+(?:::\w+)?: ErrorDeviceLost)",
                      "logical device has been lost", "DXGI_ERROR_DEVICE_(?:REMOVED|HUNG)"},
       .log_role = LogRole::generic},
      {.code = "opencl-failed",
       .scope = Scope::environment,
       .title = "OpenCL has no driver for this GPU, or could not build the program's kernels.",
       .fix = "Use the program's CUDA build. For OpenCL, check with clinfo that "
              "/etc/OpenCL/vendors/nvidia.icd exists and names the driver's library.",
       .signatures = {"Could not build OpenCL program", "CL_BUILD_PROGRAM_FAILURE",
                      "PLATFORM_NOT_FOUND_KHR", R"(clGetPlatformIDs \(-1001\))"},
       .log_role = LogRole::generic},
      {.code = "rendering-driver",
       .scope = Scope::environment,
       .title = "EGL, Vulkan or OptiX finds no GPU, mostly because the driver's graphics libraries "
                "or their ICD files are missing.",
       .fix = "Start the container with NVIDIA_DRIVER_CAPABILITIES=all. Install libegl1, "
              "libvulkan1 and the driver's GL package, and check for 10_nvidia.json in "
              "glvnd/egl_vendor.d and nvidia_icd.json in vulkan/icd.d.",
       .signatures =
           {"(?:find an?|to find|to create) EGL (?:device|context)",
            R"(\[EGL\] No devices detected)",
            "Cannot initialize a (?:headless EGL|EGL device) display",
            R"(eglInitialize\(?\)? failed)", "EGL_NOT_INITIALIZED",
            R"(vk::\w+(?:::\w+)?: Error(?:IncompatibleDriver|InitializationFailed|ExtensionNot))",
            "ERROR_INCOMPATIBLE_DRIVER", "vkEnumeratePhysicalDevices failed",
            "Cannot find a suitable rendering device",
            "OPTIX_ERROR_(?:LIBRARY_NOT_FOUND|UNSUPPORTED_ABI_VERSION)"},
       .log_role = LogRole::generic},
      {.code = "no-display",
       .scope = Scope::environment,
       .title = "The program opens a window, but the job has no display.",
       .fix = "Render without one, as with MUJOCO_GL=egl, QT_QPA_PLATFORM=offscreen or the "
              "program's headless option, or run it under xvfb-run.",
       .signatures =
           {"Error: .{0,60}(?:[Cc]annot connect to|[Ff]ailed to open|couldn't connect to) display",
            R"(no display name and no \$DISPLAY)",
            "NoSuchDisplayException: ", "Could not load the Qt platform plugin",
            "cannot connect to X server", "gladLoadGL error"},
       .log_role = LogRole::generic},
      {.code = "nvenc-driver",
       .scope = Scope::environment,
       .title = "The driver is too old for this build's video encoder or decoder.",
       .fix = "Have the driver upgraded, or use an older build of FFmpeg or of the video library.",
       .signatures = {"Driver does not support the required nvenc API version",
                      "Current Driver Version does not support this NvEncodeAPI",
                      "The minimum required Nvidia driver for nvenc is"}},
      {.code = "nvenc-unavailable",
       .scope = Scope::environment,
       .title = "The GPU has no video encoder for this format, or all its sessions are in use. An "
                "A100 or H100 has none.",
       .fix =
           "Encode on the CPU, run fewer encoders at once, or use a GPU with NVENC for this codec.",
       .signatures = {
           R"(OpenEncodeSessionEx failed: (?:unsupported|out of memory|incompatible client)\D*)",
           "_nvenc .{0,30}No (?:NVENC )?capable devices found"}}};
}

std::vector<Entry> call_entries() {
  return {
      {.code = "library-assertion",
       .scope = Scope::environment,
       .title = "A check inside a library failed, mostly through a bug of this version, or because "
                "its caller was written for another version.",
       .fix = "Try the newest release of the library that the line names, and the one that your "
              "project pins. Check too for an empty or very large input.",
       .signatures = {"INTERNAL ASSERT FAILED", R"(CHECK_(?:EQ|GE|LE|GT|LT|NE)\(.{0,120} failed)",
                      "GGML_ASSERT(?=[:(])", "Assertion failed: (?=.{0,200}tensorrt_llm)",
                      R"(Assertion error \((?=\S+\.[ch]pp:\d))", "to be true, but got false",
                      R"((?:\bF\d{4} |: F |\bF tensorflow).{0,160}\KCheck failed(?=: ))",
                      "Faiss assertion '(?!err ==)", R"(\.cu:\d+: fatal error\s*$)",
                      ": Assertion `(?=.{0,300}' failed)", R"(, assertion \((?=.{0,300}\) failed))",
                      R"(Assert on "(?=.{0,200}" failed))", R"(assert faild\.)"},
       .log_role = LogRole::generic},
      {.code = "kernel-not-built",
       .scope = Scope::environment,
       .title = "A library's GPU kernel failed to start, mostly because this build has none for "
                "this GPU or data type.",
       .fix = "Install the library's build for this GPU, or build it with this GPU in "
              "TORCH_CUDA_ARCH_LIST. Or choose another backend or quantisation.",
       .signatures =
           {R"(RuntimeError: Error Internal\s*$)", "cutlassF: no kernel found to launch",
            "(?i)Failed to (?:initialize|run) cutlass",
            R"(No compiled \w+ (?:kernel )?for (?:CUDA device capability|a compute capability))",
            "FATAL: kernel .{0,100} was built for sm", R"(This kernel only supports sm\d)",
            "Arch conditional MMA instruction used without", "can't find suitable algorithm for",
            R"(Error: SM\d+ kernel is not available)"},
       .log_role = LogRole::generic},
      {.code = "operator-backend",
       .scope = Scope::environment,
       .title = "An operator has no kernel for the device that its tensors are on, mostly because "
                "the package was built without CUDA.",
       .fix = "Install that package's CUDA build for this PyTorch. If the operator is only for the "
              "CPU or only for the GPU, as quantised ones are, move the tensors there.",
       .signatures = {R"(Could not run '\w+::[\w.]+' with arguments from the '\w+' backend)",
                      "No OpKernel was registered to support Op", "Op type not registered '",
                      R"(RuntimeError: No such operator \w+::)",
                      R"(not registered for (?:mixed|gpu|cpu)\b)",
                      "Device API (?:cuda|gpu) is not enabled"},
       .log_role = LogRole::generic},
      {.code = "api-changed",
       .scope = Scope::environment,
       .title = "A function was called with other arguments than it takes, mostly because a "
                "library's version is not the one that its caller was written for.",
       .fix = "Install the versions that the project pins, of both packages at the end of the "
              "stack trace. If the call is your own, correct it.",
       .signatures =
           {"got an unexpected keyword argument", "incompatible (?:function|constructor) arguments",
            "TypeError: .{0,120} takes .{0,30}positional arguments? but",
            R"(TypeError: .{0,120} missing \d+ required (?:positional|keyword-only) argument)",
            R"(\(\) expected at most \d+ argument\(s\) but received)",
            R"(\(\) is missing value for argument ')", "Unrecognized keyword arguments",
            "Error: Keyword arguments .{0,200} not recognized",
            R"(Error: .{0,60}(?i:unknown|unexpected|invalid) (?:keyword arguments?|kwargs?)\b)"},
       .log_role = LogRole::generic}};
}

}  // namespace

std::vector<Entry> library_bug_entries() {
  std::vector<Entry> entries = compiler_and_driver_entries();
  extend(entries, call_entries());
  return entries;
}

}  // namespace probehost::errors
