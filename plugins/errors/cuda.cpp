// An entry for each CUDA error, which is known by its number, its names and its message.
#include "tables.hpp"

namespace probehost::errors {
namespace {

using Numbers = std::vector<int>;

/// A short message such as "unknown error" counts only after a sign that CUDA is speaking.
std::string message_pattern(const CudaError& error) {
  const std::string& message = error.message;
  const bool plain = split(message, " ").size() < 5 && !contains(message, "CUDA");
  if (!plain && !has(Numbers{304, 702}, error.number)) return literal(message);
  const std::string context =
      R"((?:(?:(?i:cuda[ _]?(?:runtime |driver |kernel |call )?(?:error|fail|status|\())"
      R"(|cuda runtime \(|initialize CUDA|GPU ?assert))"
      R"(|\bcu(?:da)?[A-Z]\w+|\[CUDA\]).{0,250}))";
  const bool only_cudas = has(Numbers{9, 98, 101, 214, 710, 719, 802}, error.number);
  return context + (only_cudas ? "?" : "") + literal(message) +
         (plain ? "(?! ?(?!at |in )[a-z])" : "");
}

Strings signatures_of(const CudaError& error) {
  const int number = error.number;
  Strings signatures;
  for (const auto* form : {"cuda error ", "cuda error: ", "cuda failure ",
                           R"(cuda runtime error \()", "cuda error code "}) {
    signatures.push_back(cat("(?i)", form, number, R"(\b)"));
  }
  signatures.push_back(cat(R"(\bcu(?:da)?[A-Z]\w+(?:\(\))? returned )", number, R"(\b)"));
  if (!error.driver_name.empty())
    signatures.push_back(cat("CUDA_ERROR_", error.driver_name, R"(\b)"));
  if (!error.runtime_name.empty())
    signatures.push_back(cat("cudaError", error.runtime_name, R"(\b)"));
  if (error.message.empty()) return signatures;
  signatures.push_back(message_pattern(error));
  // bitsandbytes, Amber and many extensions say only after the message that it is CUDA's.
  signatures.push_back(cat(literal(error.message),
                           R"((?= at line \d+ in file| launching kernel| at \S+\.cuh?:\d))"));
  return signatures;
}

/// How TensorFlow, Ollama, LAMMPS, OpenMM, Paddle, Numba, OpenACC, spconv and Charm++ give a number
/// alone.
Strings bare_numbers(int number) {
  return {cat(R"(cuInit: UNKNOWN ERROR \()", number, R"(\))"),
          cat("cuda driver library init failure: ", number, R"(\b)"),
          cat("failed to get device context ", number, R"((?!\d))"),
          cat("Cuda driver error ", number, R"(\b)"),
          cat(R"(CUDA error \()", number, R"(\))"),
          cat(R"(CUDA error\()", number, R"(\))"),
          cat(R"(\[)", number, R"(\] Call to cu\w+ results in \w+)"),
          cat(R"(call to cu\w+ returned error )", number, R"(\b)"),
          cat("Return value ", number, " from 'cuda"),
          cat("cuda execution failed with error ", number, R"(\b)"),
          cat(R"(== cudaSuccess \()", number, R"( vs\. 0\))")};
}

/// An error that has no explanation of its own gets that of its kind.
Entry entry_by_kind(const CudaError& error) {
  const int number = error.number;
  Entry entry{
      .code = cat("cuda-", number),
      .scope = Scope::application,
      .title = cat("CUDA refused a call of the application's (error ", number, ": ",
                   error.message.empty() ? error.driver_name : error.message, ")."),
      .fix = "Check the arguments and the order of the application's CUDA calls at that place."};
  const auto title = [&](const char* cause) {
    entry.title = cat(cause, " (CUDA error ", number, ").");
  };
  if (number >= 805 && number <= 810) {
    entry.scope = Scope::environment;
    title("The MPS server is down, full, or belongs to another user");
    entry.fix =
        "Read /var/log/nvidia-mps, and restart MPS or run fewer clients. A container needs "
        "--ipc=host and the server's CUDA_MPS_PIPE_DIRECTORY. To run without MPS, stop it with:\n  "
        "echo quit | nvidia-cuda-mps-control";
  } else if (number >= 900 && number <= 908) {
    title("The job did something that is not allowed while a CUDA graph is captured");
    entry.fix =
        "Move synchronisation, copies to the host such as .item(), and first-time set-up out of "
        "the captured code. Or run without graphs, as with --enforce-eager in vLLM.";
  } else if (number == 910) {
    entry.scope = Scope::environment;
    title("The framework could not update a CUDA graph, mostly through a bug of its release");
    entry.fix =
        "Try another version of the framework, or run without CUDA graphs; in JAX, set "
        "XLA_FLAGS=--xla_gpu_enable_command_buffer= to switch them off.";
  } else if (number == 709) {
    title("The job used a context that had been destroyed, or that belongs to another GPU");
    entry.fix =
        "Choose the GPU with torch.cuda.set_device or CUDA_VISIBLE_DEVICES before the first "
        "kernel, since Triton launches on the current one. Do not reset the device while it is in "
        "use.";
  } else if (has(Numbers{4, 600, 704}, number)) {
    // At exit, or in the normal course of polling and enabling peers.
    entry.log_role = LogRole::echo;
  }
  return entry;
}

}  // namespace

std::vector<Entry> cuda_entries() {
  std::vector<Entry> explained = cuda_start_errors();
  extend(explained, cuda_run_errors());
  std::vector<Entry> entries;
  for (const auto& error : cuda_errors()) {
    Entry& entry = entries.emplace_back(entry_by_kind(error));
    if (const auto own = std::ranges::find(explained, entry.code, &Entry::code);
        own != explained.end()) {
      entry = *own;
      extend(entry.signatures, bare_numbers(error.number));
      // The smallest numbers are mostly a program's own exit codes.
      if (error.number >= 34) {
        entry.signatures.push_back(cat(R"((?i)\bcuda\b.{0,30}error code )", error.number, R"(\b)"));
        entry.signatures.push_back(
            cat(R"((?i)cuda error(?: driver| runtime)?[:= ]+['"#])", error.number, R"(\b)"));
      }
    }
    entry.keywords = {cat(error.number)};
    extend(entry.signatures, signatures_of(error));
  }
  return entries;
}

}  // namespace probehost::errors
