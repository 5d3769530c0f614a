// The commands that run no probe themselves. probehost passes its arguments on to this program.
#include "base/log.hpp"
#include "cli/commands.hpp"
#include "commands.hpp"
#include "report/formats.hpp"

namespace host {
namespace {

int dispatch(const Options& options, char* const* argv) {
  switch (options.command) {
    case Command::list: return list_command(options);
    case Command::explain: return explain_command(options);
    case Command::new_plugin: return new_plugin_command(options);
    case Command::report: return fleet_command(options);
    case Command::diff: return diff_command(options);
    case Command::exec: return exec_command(options, argv);
    default: log_notice("this is a part of probehost; run that instead"); return exit_usage;
  }
}

}  // namespace
}  // namespace host

// NOLINTNEXTLINE(bugprone-exception-escape): a plugin's exception must end its worker.
int main(int argc, char** argv) { return host::main_of(argc, argv, host::dispatch); }
