#include <unistd.h>

#include "base/files.hpp"
#include "base/log.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace host {
namespace {

bool is_one_report(const Options& options) {
  return options.files.size() == 1 && !is_directory(options.files.front()) &&
         options.expect.empty() && !options.max_age && !options.slow_below;
}

int dispatch(const Options& options, char* const* argv) {
  if (options.command == Command::check) return check_command(options);
  if (options.command == Command::triage) return triage_command(options);
  if (options.command == Command::report && is_one_report(options)) return report_command(options);
  if (options.command == Command::run) {
    if (options.dry_run) return dry_run_command(options);
    return options.foreground.empty() ? run_command(options) : foreground_command(options);
  }
  const std::string tools = beside_executable("../libexec/probehost-tools");
  execv(tools.c_str(), argv);
  log_notice("cannot run " + tools + ": " + error_text(errno));
  return exit_usage;
}

}  // namespace
}  // namespace host

// NOLINTNEXTLINE(bugprone-exception-escape): a plugin's exception must end its worker.
int main(int argc, char** argv) { return host::main_of(argc, argv, host::dispatch); }
