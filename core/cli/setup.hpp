// From the command line and the environment to a plan.
#pragma once

#include <optional>

#include "cli/options.hpp"
#include "plan/plan.hpp"

namespace host {

std::string beside_executable(const char* relative);
/// Where named profiles are looked up, first to last.
Strings profile_directories();
/// A file or folder of this install's share/probehost.
std::string shipped(const std::string& name);
std::string builtin_plugin_directory();
/// Where plugins are looked up, first to last. Never the working directory, unless it is named.
Strings plugin_directories(const Options& options, const Profile& profile, Problems& problems);

struct Setup {
  Profile profile;
  Plan plan;
};

/// Loads the profile, applies the flags and plans the run. Usable only if `problems` stays empty.
Setup set_up(const Options& options, Problems& problems);

/// Prints the problems on stderr. True if there were any.
bool print_problems(const Problems& problems);

/// Writes to stdout and returns `exit_code`, or a worse one if the text was lost.
int print(std::string_view text, int exit_code, Millis deadline = never);

}  // namespace host
