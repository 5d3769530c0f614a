// Processes that end by a signal, as launchers, shells and libraries spell it.
#include "tables.hpp"

namespace probehost::errors {
namespace {

struct Signal {
  int number;
  std::string name;  // after SIG
  std::string text;  // of strsignal
};

/// Python gives a signal as a negative exit code, and a shell as 128 more than its number.
Strings spellings(const Signal& signal, const Strings& others = {}) {
  const auto& [number, name, text] = signal;
  const std::string sent = R"((?:\b(?:on|by|with|to|from|caught|received|got|fatal)))";
  Strings signatures{
      cat("(?i)", sent, " signal ", number, R"(\b(?!\.\d))"),
      cat("(?i)", sent, " signal: ", number, R"(\b)"),
      cat("(?i)signal ", number, R"( \((?:SIG)", name, "|", text, ")"),
      cat(R"(\b(?i:by|with|due to|caught|received|got|on(?= signal))(?: [sS]ignal:?)? )",
          R"((?:<?Signals\.)?SIG)", name, R"(\b)"),
      cat("SIG", name, R"((?: \(@0x\w+\))? received)"),
      cat("(?i)signal: ", text, R"(\b)"),
      cat("WTERMSIG ", number, R"(\b)"),
      cat("SIG", name, R"(\(-)", number),
      cat(R"((?:tasks? [\d,-]+|Fatal Python error): )", text, R"(\b)"),
      cat(R"((?:line \d+: +\d+|\[\d+\][+-]?(?: +\d+)?) +)", text, R"(\b)"),
      cat(text, R"( +\((?:core dumped|signal \d+)\))")};
  for (const std::string_view words :
       {"exitcode", "exit code", "exit_code", "exit status", "return code", "returncode",
        "exited with code", "exited with status", "terminated with code"}) {
    // Except from torchrun, -1 is any failure.
    const std::string negative = number == 1 && words != "exitcode" ? "" : cat("-", number, "|");
    // A launcher that exits with its child's negative code leaves 256 less the number.
    const std::string wrapped = number >= 6 && number <= 11 ? cat(256 - number, "|") : "";
    signatures.push_back(
        cat("(?i)", words, R"(s?[\s:=("'\[]{1,16}(?:)", negative, wrapped, 128 + number, R"()\b)"));
  }
  // vLLM lists its engines with their exit codes.
  if (number != 1)
    signatures.push_back(cat(R"(Failed core proc\(s\): \{.{0,200}': -)", number, R"(\b)"));
  extend(signatures, others);
  return signatures;
}

std::vector<Entry> deaths() {
  return {
      {.code = "signal-kill",
       .scope = Scope::environment,
       .title = "A process was killed with SIGKILL, mostly by the kernel when the host's memory or "
                "the job's share of it runs out.",
       .fix = "Confirm it in the scheduler's record of the job, or with:\n  dmesg -T | grep -i "
              "oom\nGive the job more host RAM, or use fewer data-loader workers and less "
              "offloading to the CPU. If memory was not short, a scheduler or a user killed it.",
       .signatures = spellings({.number = 9, .name = "KILL", .text = "Killed"},
                               {R"((?:^|\]:? |\d: )Killed\s*$)"}),
       .log_role = LogRole::wrapper},
      {.code = "signal-bus",
       .scope = Scope::environment,
       .title = "A process got SIGBUS, mostly because /dev/shm is full.",
       .cause = "Less often, a mapped file such as a data set or a library was cut short or "
                "replaced, or its file system failed.",
       .fix = "Enlarge /dev/shm: with Docker's --shm-size=16g or --ipc=host, or in Kubernetes an "
              "emptyDir with medium Memory. If df shows room there, give the job more host memory, "
              "and check the files that it maps.",
       .signatures =
           spellings({.number = 7, .name = "BUS", .text = "Bus error"}, {R"(\bBus error\b)"}),
       .log_role = LogRole::wrapper},
      {.code = "signal-segv",
       .scope = Scope::environment,
       .title = "A process crashed in native code (SIGSEGV), mostly from a bug in a library or "
                "from libraries that were not built for each other.",
       .fix = "Get a backtrace with python -X faulthandler, gdb or a core file. Try another "
              "version of the library at its top, rebuild extensions for this framework, and take "
              "other copies off LD_LIBRARY_PATH. If it crashes at an import or at the first CUDA "
              "call, import torch before packages such as decord, cv2 and TensorFlow.",
       .signatures = spellings(
           {.number = 11, .name = "SEGV", .text = "Segmentation fault"},
           {"Segmentation fault", "Segfault encountered",
            "Windows fatal exception: access violation", R"(\b3221225477\b)", R"(-1073741819\b)",
            "(?i)(?:exit (?:status|code) .{0,16})0xc0000005", "SIGSEGV: segmentation violation"}),
       .log_role = LogRole::wrapper},
      {.code = "signal-abort",
       .scope = Scope::application,
       .title = "A process aborted itself (SIGABRT), as after a failed check, an uncaught C++ "
                "exception or a collective's timeout.",
       .fix = "Its reason is in that rank's stderr, just before the abort. If there is none, run "
              "again with NCCL_DEBUG=WARN and python -X faulthandler, and try another version of "
              "the library in the trace.",
       .signatures = spellings({.number = 6, .name = "ABRT", .text = "Aborted"},
                               {R"(\b3221226505\b)", R"(-1073740791\b)"}),
       .log_role = LogRole::wrapper},
      {.code = "signal-ill",
       .scope = Scope::environment,
       .title = "A library uses CPU instructions that this machine lacks (SIGILL), such as AVX2 or "
                "AVX-512.",
       .fix = "Find the library with python -X faulthandler, and install a build for this CPU or "
              "rebuild it here; clear caches of extensions that another node compiled. Give a "
              "virtual machine the host's CPU type.",
       .signatures = spellings(
           {.number = 4, .name = "ILL", .text = "Illegal instruction"},
           {R"((?<!Warp )\bIllegal instruction(?:\s*$|: 4))", "(?i)0xc000001d",
            "SIGILL: illegal instruction", R"(was compiled to use \w+ instructions, but)"}),
       .log_role = LogRole::wrapper},
      {.code = "signal-fpe",
       .scope = Scope::environment,
       .title = "Native code divided an integer by zero (SIGFPE), mostly in a library that is "
                "older than the GPU, or on an empty tensor.",
       .fix = "Find the call with python -X faulthandler. If it is in cuBLAS or cuDNN, upgrade "
              "that library; otherwise look for a size of zero.",
       .signatures = spellings({.number = 8, .name = "FPE", .text = "Floating point exception"},
                               {R"(Floating[ -]point exception(?:\s*$|\(| - ))"}),
       .log_role = LogRole::wrapper},
      {.code = "heap-corrupted",
       .scope = Scope::environment,
       .title = "Native code has corrupted the process's heap, from a bug or from two libraries "
                "that clash.",
       .fix = "Get a backtrace with gdb or python -X faulthandler. Rebuild extensions for this "
              "framework, try another version of the library in the trace, and unset LD_PRELOAD. "
              "If it happens at an import, change the order of the imports.",
       .signatures = {"double free or corruption", R"(free\(\): (?:invalid|double free))",
                      R"(munmap_chunk\(\): invalid pointer)",
                      "corrupted (?:size vs|double-linked list)",
                      R"(malloc\(\): (?:corrupted|invalid|unaligned|memory corruption|unsorted))",
                      "stack smashing detected"},
       .log_role = LogRole::wrapper}};
}

std::vector<Entry> requests_to_stop() {
  return {
      {.code = "signal-term",
       .scope = Scope::environment,
       .title = "The job was told to stop from outside (SIGTERM).",
       .cause = "A launcher sends it when another rank fails. So does a scheduler at a time limit, "
                "preemption or eviction, and so do earlyoom, docker stop and kill.",
       .fix = "Look for a failure in the other nodes' logs. If there is none, ask the scheduler "
              "why, with one of these:\n  sacct -j JOB\n  kubectl get events",
       .signatures =
           spellings({.number = 15, .name = "TERM", .text = "Terminated"},
                     {"Received 15 death signal",
                      R"(\*\*\* STEP \S+ ON \S+ CANCELLED AT \S+ (?:\*\*\*|DUE to SIGNAL))",
                      R"(forrtl: error \(78\))", R"((?:^|\]:? )Terminated\s*$)"}),
       .log_role = LogRole::echo},
      {.code = "signal-hup",
       .scope = Scope::environment,
       .title = "The job's terminal or ssh session was closed (SIGHUP).",
       .fix = "Run the job in tmux or screen, with setsid, or under a scheduler. nohup is not "
              "enough for torchrun, which sets its own handler for SIGHUP.",
       .signatures = spellings({.number = 1, .name = "HUP", .text = "Hangup"},
                               {"Received 1 death signal", "closing signal SIGHUP"}),
       .log_role = LogRole::echo},
      {.code = "signal-int",
       .scope = Scope::environment,
       .title = "The job was interrupted (SIGINT), by Ctrl-C or by its launcher.",
       .fix = "If nobody meant to stop it, look for a failure in the other ranks' logs. If it was "
              "stopped because it hung, take py-spy dump of each rank next time.",
       .signatures = {R"(got signal: 2\b)", R"(Received (?:2|Signals\.SIGINT) death signal)",
                      "closing signal SIGINT"},
       .log_role = LogRole::echo},
      {.code = "signal-user",
       .scope = Scope::environment,
       .title = "The job was ended by SIGUSR1 or SIGUSR2, which schedulers send before a time "
                "limit or a preemption.",
       .fix = "Ask for more time, or handle that signal by saving a checkpoint. See the job's "
              "--signal option in Slurm.",
       .signatures = {"User defined signal [12]", R"(Signal 1[02] \(SIGUSR[12]\))"},
       .log_role = LogRole::echo},
      {.code = "uncaught-exception",
       .scope = Scope::application,
       .title = "A C++ exception was not caught, and ended the process.",
       .fix = "Read the line with what() that follows, and the lines before it from the same rank.",
       .signatures = {"terminate called (?:after throwing|without an active|recursively)"},
       .log_role = LogRole::echo}};
}

std::vector<Entry> data_loader_entries() {
  const std::string killed = R"(DataLoader worker \(pid \d+\) is killed by signal: )";
  return {
      {.code = "loader-killed",
       .scope = Scope::environment,
       .title = "A data loader's worker was killed with SIGKILL, mostly by the kernel when the "
                "host's memory runs out.",
       .fix = "Give the job more host RAM, or lower num_workers and prefetch_factor. This confirms "
              "it:\n  dmesg -T | grep -i oom\nIf memory grows with each epoch, keep the data set "
              "in arrays, not in Python lists.",
       .signatures = {killed + "Killed"}},
      {.code = "loader-crashed",
       .scope = Scope::application,
       .title = "A data loader's worker crashed in native code, as in a decoder on a bad sample or "
                "in a library that does not survive a fork.",
       .fix = "Run with num_workers=0 and python -X faulthandler to see where. If only workers "
              "crash, start them with multiprocessing_context=\"spawn\".",
       .signatures =
           {killed + "(?:Segmentation|Aborted|Illegal|Floating)",
            "Unexpected (?:segmentation fault|floating-point exception) encountered in worker"}},
      {.code = "loader-exited",
       .scope = Scope::environment,
       .title = "A data loader's worker ended without a word, mostly for want of host memory or of "
                "room in /dev/shm.",
       .fix = "Lower num_workers, and give the job more RAM and a larger /dev/shm (--shm-size). "
              "With num_workers=0, an error of the data set's own shows itself.",
       .signatures = {R"(DataLoader worker \(pid.{1,200}\) exited unexpectedly)",
                      "Pin memory thread exited unexpectedly"},
       .log_role = LogRole::wrapper},
      {.code = "pool-worker-died",
       .scope = Scope::environment,
       .title = "A worker process or a notebook's kernel died without an exception, mostly killed "
                "for want of host memory.",
       .fix = "Look in dmesg for the OOM killer. Give the job more RAM, or use fewer workers; with "
              "one process, a crash or an error of its own shows itself.",
       .signatures = {"One of the subprocesses has abruptly died", "BrokenProcessPool: ",
                      "TerminatedWorkerError: ", R"(\bKilledWorker(?::|\s*Traceback))",
                      "The kernel appears to have died", "DeadKernelError: "},
       .log_role = LogRole::wrapper},
      {.code = "loader-timeout",
       .scope = Scope::application,
       .title = "A data loader's worker gave no batch in time, since storage is slow or the worker "
                "is deadlocked.",
       .fix = "See where the worker is with py-spy dump. Raise the loader's timeout, or start its "
              "workers with spawn.",
       .signatures = {"DataLoader timed out after"}}};
}

}  // namespace

std::vector<Entry> signal_entries() {
  std::vector<Entry> entries;
  for (const auto part : {deaths, requests_to_stop, data_loader_entries}) extend(entries, part());
  return entries;
}

}  // namespace probehost::errors
