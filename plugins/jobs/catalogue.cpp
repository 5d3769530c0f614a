#include "catalogue.hpp"

namespace probehost::jobs {
namespace {

/// Lines that plainly state an error. Each needs a word that healthy jobs seldom print, since the
/// scan of a large log stops at every such word.
Strings stated_errors() {
  Strings signatures{R"((?<![\w=-])ERROR\b(?![_=-]))", R"((?<![\w=-])FATAL\b(?![_=-]))",
                     R"((?<![\w=-])CRITICAL\b(?![_=-]))", R"((?:^|: )(?:fatal )?error: [A-Za-z'"])",
                     R"(Traceback \(most recent call last\))", R"(\(core dumped\))",
                     R"((?:^|\]: ?)[a-z]+ error: [a-z])",
                     // Compilers and assemblers.
                     R"(\berror   *: \S)", R"(\bfatal   *: \S)",
                     R"(\): error (?:[A-Z]+\d+|#\d+(?:-D)?): )", R"(\bnvcc (?:error|fatal)\b)",
                     R"(\bnvlink (?:error|fatal)\b)", R"(\bmake(?:\[\d+\])?: \*\*\* )",
                     // The fatal level of glog, Abseil and Go's loggers.
                     R"((?:^|\s)F0000 [\d:.]+ +\d+ )", R"(\*\*\* Check failure stack trace)",
                     R"(\d: F (?:\./)?(?:tensorflow|external|xla)/)",
                     R"(\blevel=(?:error|fatal)\b)", R"((?:^|\]:? )panic: \S)",
                     // An exception as repr() writes it, or one that nothing caught.
                     R"((?:^|\]:? )[\w.]*[a-z]Error\(['"])",
                     R"((?i)\bun(?:handled|caught) exception\b)"};
  const char* what_error = R"((?::| at | in | [A-Z]+:| '| #?-?[1-9]\d*\b(?!\.\d)))";
  for (
      const auto& statement : Strings{
          cat(R"(\b(?i)(?:cuda|cudnn|cublas|nccl|hip|mpi) error)", what_error),
          cat(R"(\b(?i)(?:cuda|cudnn|cublas|nccl|hip|mpi) failure)", what_error),
          R"(\b(?i)cuda runtime (?:api )?error\b)",
          R"(\b(?i:failed) with (?:error|status|exit|code|return|errno|exception))",
          R"(\b(?:exited|terminated) with (?:an error|error|non-zero|nonzero))",
          R"(\breturned (?:an error|error|non-zero|nonzero))", R"(\b(?i)fatal error\b)",
          R"((?:^|\]:? )[Ff]atal: (?!not a git|detected dubious|No names found|no tag|ambiguous argument 'HEAD|bad revision)\S)",
          R"(\b(?i)error (?:occurred|encountered)\b)",
          R"(\b(?i)encountered an? (?:\w+ )?(?:error|exception)\b)",
          R"((?:^|\]:? |: )Error (?:while|during|executing|running|launching|loading|initializing|response from)\b)",
          R"(\b(?i:initialization|allocation|compilation|execution|training|launch|job|build) failed(?:[:.!]|$))"}) {
    // Where a line says that the job goes on, or that the status is a success, it states no error.
    signatures.push_back(cat(
        R"(^(?!.*(?i:\bwarn|\binfo\b|\bdebug\b|\b[IW]\d{4} |: [IW] |retry|\bfall(?:ing|s)? ?back|ignor|skipping|continuing|non-?fatal|\b(?:no|0|without|if an?) (?:\w+ )?error|success|(?:code|status|error):? 0\b)).*?)",
        statement));
  }
  return signatures;
}

}  // namespace

std::vector<Entry> catalogue() {
  const std::string read_it =
      "Read that line and those before it. Nothing in the logs says whether the application, its "
      "environment or the node is at fault.";
  return {
      {.code = "rank-stalled",
       .scope = Scope::application,
       .title = "The rank was busy or blocked in its own code while the others waited.",
       .fix = "Look at what it does after its last collective: loading data, saving a checkpoint, "
              "evaluating or compiling. While it hangs, this shows where:\n  py-spy dump --pid "
              "PID\nIf that work is only slow, raise the timeout of init_process_group."},
      {.code = "uneven-work",
       .scope = Scope::application,
       .title = "The rank had less work than the others, and left its loop before them.",
       .fix = "Give every rank the same number of batches, with DistributedSampler, drop_last or "
              "DDP's join(), and let all ranks take a decision to stop together."},
      {.code = "node-hang",
       .scope = Scope::node,
       .title = "A GPU, the driver or a file system hung on a host.",
       .fix = "Test the host, and look in its dmesg for an Xid or a blocked task. Drain it only if "
              "that shows a fault.",
       .keywords = {"nccl-timeout", "xid-79", "702", "nvml-10"}},
      {.code = "collective-mismatch",
       .scope = Scope::application,
       .title =
           "The ranks did not call the same collectives, with the same sizes, in the same order.",
       .fix = "Look for a collective inside a branch that only some ranks take, such as logging or "
              "saving on one rank, and for tensors whose shape depends on the data. "
              "TORCH_DISTRIBUTED_DEBUG=DETAIL checks each call."},
      {.code = "all-joined",
       .scope = Scope::environment,
       .title = "Every rank joined the collective, but the data did not get through.",
       .fix = "Suspect the network or the links between GPUs. Test the job's nodes together with "
              "--profile multi-node.",
       .keywords = {"nccl-timeout", "nccl-6"}},
      {.code = "rank-exited",
       .scope = Scope::application,
       .title = "The rank ended itself with a failing status, and triage knows no reason for it.",
       .fix = "Read its last output, here or in another file, and look for sys.exit or os._exit. "
              "Under torchrun, @record on the main function puts its traceback into the summary."},
      {.code = "rank-vanished",
       .scope = Scope::environment,
       .title = "The rank was killed from outside, most often because its host ran out of memory.",
       .fix = "Look for \"Out of memory: Killed process\" in that host's dmesg, and at the "
              "scheduler's record of the job. If it was memory, ask for more or use fewer "
              "data-loader workers."},
      {.code = "node-lost",
       .scope = Scope::environment,
       .title = "The rank's host went down, was taken away, or lost its network.",
       .fix = "See whether that host has rebooted or was preempted, and read its kernel's log of "
              "that time. Test it before it gets the job again.",
       .keywords = {"xid-79"}},
      {.code = "unknown-exception",
       .scope = Scope::environment,
       .title = "The cause is unknown: the log shows an error that probehost does not know.",
       .fix = read_it,
       .signatures = {R"((?:^|[\s\]:"=])[\w.]*[A-Za-z]Error: \S)",
                      R"((?:^|\]:? |"|=)Error: [^\s\d])", R"((?:^|[\s\]:"=])[\w.]*Exception: \S)",
                      R"((?:^|\]: )(?:[A-Z][a-z]+)+Error\s*$)", R"(\bCheck failed: )",
                      R"(\bwhat\(\): +\S)", "Fatal Python error: "},
       .log_role = LogRole::generic},
      {.code = "unknown-error",
       .scope = Scope::environment,
       .title = "The cause is unknown: the log shows an error that probehost does not know.",
       .fix = read_it,
       .signatures = stated_errors(),
       .log_role = LogRole::generic}};
}

}  // namespace probehost::jobs
