// Each command returns its exit code.
#pragma once

#include "cli/options.hpp"

namespace host {

int list_command(const Options& options);
int explain_command(const Options& options);
int new_plugin_command(const Options& options);
int fleet_command(const Options& options);
int diff_command(const Options& options);
int exec_command(const Options& options, char* const* argv);

}  // namespace host
