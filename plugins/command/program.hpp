// Runs a site's check, and keeps what it prints.
#pragma once

#include <probehost/text.hpp>

namespace probehost::command {

struct Exit {
  int status = 0;
  /// The start of its stdout.
  std::string first_output{};
  /// The end of its stdout and stderr together.
  std::string last_output{};
};

/// Throws if the program cannot be started, or dies of a signal.
Exit run_program(const Strings& argv);

}  // namespace probehost::command
