// Runs a job so that it cannot tell that it is watched.
#pragma once

#include <array>
#include <csignal>

#include "relay.hpp"

namespace host {

/// Blocks every signal for the rest of this process's life, and remembers what its caller had set.
class Signals {
 public:
  Signals();

  /// In a forked child, before it runs another program.
  void restore() const;
  /// The next signal, or zero if none comes in time.
  [[nodiscard]] static int next(Millis timeout);
  /// Whether it asks a program to end, and the caller has not set it to be ignored.
  [[nodiscard]] static bool cancels(int signal);

 private:
  sigset_t m_mask{};
  struct sigaction m_child{};
};

/// Starts a program with these descriptors as its stdin, stdout and stderr. If it cannot be
/// started, the child says why and exits as a shell's would, with 126 or 127. A variable is
/// "NAME=VALUE", or a bare name to unset it.
pid_t start_program(const Signals& signals, Strings argv, const Strings& variables,
                    std::array<int, 3> streams);

struct JobEnd {
  int status = 0;  // as waitpid gives it
  bool cancelled = false;
  /// Those that could be relayed. If both lead to one place they are one, which keeps their order.
  std::unique_ptr<Relay> output;
  std::unique_ptr<Relay> errors;
};

/// `variables` are added to the job's, as "NAME=VALUE".
JobEnd run_job(const Signals& signals, const Strings& argv, const Strings& variables);

/// Ends this process as another one ended: with its exit status, or by its signal.
[[noreturn]] void end_as(int status);

}  // namespace host
