// Python packages that are missing, or whose versions do not fit each other.
#include "tables.hpp"

namespace probehost::errors {

std::vector<Entry> package_entries() {
  const std::string libraries =
      R"((?:torch|jax|tensorflow|keras|numpy|scipy|triton|transformers|flax)"
      R"(|torchvision|torchaudio|torchtext|diffusers|deepspeed|vllm|flash_attn|megatron|mmcv|peft|trl)"
      R"(|pytorch_lightning|huggingface_hub|accelerate|sklearn|pandas|numba|timm)"
      R"(|ml_dtypes|PIL|cv2|distutils|pkgutil|collections|cupy|pyarrow))";
  std::vector<Entry> entries{
      {.code = "module-missing",
       .scope = Scope::environment,
       .title = "A Python package is not installed in the environment that the job runs in.",
       .fix =
           "Install it with the job's own interpreter (python -m pip install), and activate that "
           "environment on every node. For your own code, set PYTHONPATH or the working directory.",
       .signatures = {"Error: No module named ", R"(python[\d.]*: No module named )",
                      "PackageNotFoundError: ", "DistributionNotFound: ",
                      R"(ImportError: .{0,200}(?:pip install|not installed|[Pp]lease install))",
                      "but it was not found in your environment",
                      R"(Package \w+ not found in current path)",
                      "Error: .{0,80} (?:is|are) not installed",
                      "Error: .{0,120}[Pp]lease (?:make sure to )?install",
                      R"(Error: .{0,80}requires (?:the )?\S+ (?:library|package))"}},
      {.code = "extension-missing",
       .scope = Scope::environment,
       .title = "A package was installed without its compiled extension, or its source folder "
                "hides the installed copy.",
       .fix = "Reinstall it with its CUDA extensions, with nvcc at hand and --no-build-isolation; "
              "Apex needs --cpp_ext and --cuda_ext. Run the job from outside the package's source "
              "folder.",
       .signatures =
           {R"(Error: No module named '[\w.]*(?:[._]_?C|_cuda|\._ext)')",
            "ImportError: cannot import name '_C'", "NameError: name '_C' is not defined",
            "fused_weight_gradient_mlp_cuda module is not found",
            "Failed to load PyTorch C extensions",
            R"(ImportError: cannot import name '(?:csrc|_ext|\w+_cuda)' from)",
            "has no attribute '_C'", "Could not find compatible tinycudann extension",
            R"(Configured \w+ binary not found at)",
            R"(NameError: name 'str2optimizer\w+' is not defined)",
            R"(has no attribute 'c(?:de)?quantize_blockwise\w+')",
            "Found empty `transformer-engine` meta package",
            "Could not find shared object file for Transformer Engine",
            R"(Error: No module named '(?:MultiScaleDeformableAttention|\w+_(?:ext|ops|kernels?|rasterization)|[\w.]+\._(?:C|ops)\w*)')",
            R"(Error: No module named '[\w.]+_op')"}},
      {.code = "horovod-build",
       .scope = Scope::environment,
       .title = "Horovod was built without the framework, MPI or NCCL that the job uses.",
       .fix =
           "Install those and CMake first. Then reinstall it with --no-cache-dir, and "
           "HOROVOD_WITH_MPI=1, HOROVOD_WITH_PYTORCH=1 or HOROVOD_GPU_OPERATIONS=NCCL as needed.",
       .signatures = {"Neither MPI nor Gloo support has been built",
                      R"(Extension horovod\.\w+ has not been built)",
                      "Framework \\w+ installed with version .{0,40}but found version"}},
      {.code = "server-backend-missing",
       .scope = Scope::environment,
       .title = "The inference server's image lacks the backend that the model names.",
       .fix = "Use the image that has this backend, such as the trtllm one for TensorRT-LLM, or "
              "correct backend in config.pbtxt.",
       .signatures = {R"(unable to find '[^']+' for model ')",
                      "unable to find backend library for backend"}},
      {.code = "package-version",
       .scope = Scope::environment,
       .title = "A Python package is of another version than the code that uses it expects.",
       .fix = "Install the versions that the project pins, best in a fresh environment; pip check "
              "lists conflicts. Packages in ~/.local can hide them: set PYTHONNOUSERSITE=1.",
       .signatures =
           {"ImportError: cannot import name",
            cat(R"(Error: No module named '(?=)", libraries, R"(\.))"),
            R"(AttributeError: module (?='[\w.]+' has no attribute))",
            cat("AttributeError: module '", libraries, R"([\w.]*' has no attribute)"),
            "is required for a normal functioning of this module",
            "VersionConflict: ",
            R"(jaxlib (?:is )?version \S+ (?:is newer than|but this version))",
            "but this version of jax requires",
            "Descriptors can ?not be created directly",
            "Detected (?:mismatched|incompatible) Protobuf",
            "Your currently installed version of Keras is Keras 3",
            R"(Error: .{0,80}requires? .{0,40}(?:>=|version) ?v?\d+\.\d)",
            R"(AttributeError: type object '\w+' has no attribute)",
            R"(AttributeError: '\w+(?:Cache|Config|Tokenizer\w*)' object has no attribute)",
            "AttributeError: '(?:JITFunction|CompiledKernel|Autotuner)' object has no",
            R"(Please make sure to install \w+==)",
            "is already used by a Transformers config",
            "does not match flashinfer version",
            "we now require users to upgrade torch",
            R"(MMCV==\S+ is used but incompatible)",
            R"(Error: .{0,120}[Pp]lease (?:upgrade|update|downgrade) \w)",
            "Found an incompatible version of",
            "is not new enough",
            "Error: .{0,80}version .{0,40}is (?:too old|not supported|incompatible)",
            "requires ndarray or scalar arguments, got",
            R"(KeyError: .{0,80}is not in the [\w:]+ registry)",
            "Could not load libtorchcodec",
            R"(Triton only support CUDA 10\.0 or higher)",
            R"(with minimum required version \S+ is not installed)",
            R"(Could not import module '\w+'\. Are this object's)",
            "If capturable=False, state_steps should not be CUDA",
            R"(is not supported in your current \w+ version)"}},
      {.code = "model-unknown",
       .scope = Scope::environment,
       .title =
           "The installed library is too old to know this model's architecture or configuration.",
       .fix = "Upgrade Transformers or the serving engine to a version that lists the model. A "
              "model with its own code needs trust_remote_code.",
       .signatures = {"but Transformers does not recognize this architecture",
                      R"(Model architectures \[.{0,200}\] are not supported)",
                      "unknown model architecture", "`rope_scaling` must be a dictionary with",
                      "did not match any variant of untagged enum",
                      R"(Tokenizer class \w+ does not exist)"}},
      {.code = "numpy-abi",
       .scope = Scope::environment,
       .title = "A package was compiled for another NumPy than the one installed, mostly for NumPy "
                "1 where NumPy 2 is.",
       .fix = "Upgrade the package that fails to import, or go back with:\n  pip install 'numpy<2'",
       .signatures = {R"(numpy\.\w+ size changed, may indicate binary incompatibility)",
                      "compiled using NumPy 1\\.x cannot be run in",
                      R"((?:ImportError: )?numpy\.\w+\.(?:multiarray|umath) failed to import)",
                      "_ARRAY_API not found", "module compiled against A[BP]I version",
                      "RuntimeError: Numpy is not available", "was removed in the NumPy 2"}},
      {.code = "import-failed",
       .scope = Scope::environment,
       .title = "A Python package failed to import, so its installation is incomplete or does not "
                "fit the others.",
       .fix = "Import it alone with python -c to see why. Reinstall it in the version that the "
              "project pins, best in a fresh environment; torchvision and torchaudio must match "
              "PyTorch. Rename any file of yours that has a package's name.",
       .signatures = {R"(\bImportError: (?=\S))",
                      R"(Failed to import [\w.]+ because of the following error(?=.{0,60}$))",
                      "partially initialized module '", "Only a single TORCH_LIBRARY can be used",
                      R"(Model architectures \[.{0,200}\] failed to be inspected)"}}};
  // Programs catch a failed import and go on, so any real error outranks it.
  for (auto& entry : entries) entry.log_role = LogRole::generic;
  return entries;
}

}  // namespace probehost::errors
