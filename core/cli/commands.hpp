// Each command returns its exit code.
#pragma once

#include "cli/options.hpp"

namespace host {

int run_command(const Options& options);
int dry_run_command(const Options& options);
int check_command(const Options& options);
int foreground_command(Options options);
int triage_command(Options options);
/// For one report on its own.
int report_command(const Options& options);

/// What both programs do around a command. A worker is such a program, started again.
int main_of(int argc, char** argv, int (*dispatch)(const Options&, char* const* argv));

}  // namespace host
