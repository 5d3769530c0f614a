#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <exception>

#include "base/log.hpp"
#include "cli/commands.hpp"
#include "report/formats.hpp"
#include "run/processes.hpp"
#include "worker/keeper.hpp"

namespace {

/// Undoes what a caller may have left us with.
void prepare_process() {
  // With stdout closed, the next file opened would become stdout and get the report.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  (void)std::signal(SIGCHLD, SIG_DFL);
  // A closed pipe and a file-size limit are then errors that write() returns.
  (void)std::signal(SIGPIPE, SIG_IGN);
  (void)std::signal(SIGXFSZ, SIG_IGN);
}

int dispatch(const host::Options& options) {
  host::start_log(options.verbose);
  switch (options.command) {
    case host::Command::list: return host::list_command(options);
    case host::Command::check: return host::check_command(options);
    case host::Command::explain: return host::explain_command(options);
    case host::Command::new_plugin: return host::new_plugin_command(options);
    case host::Command::triage: return host::triage_command(options);
    case host::Command::report: return host::report_command(options);
    case host::Command::run: break;
  }
  if (!options.foreground.empty() && !options.dry_run) return host::foreground_command(options);
  return options.dry_run ? host::dry_run_command(options) : host::run_command(options);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a plugin's exception must end its worker.
int main(int argc, char** argv) {
  if (argc == 2 && argv[1] == host::keeper_argument) return host::keeper_main();
  try {
    prepare_process();
    const auto options = host::parse_options(argc, argv);
    const int status = options ? dispatch(*options) : options.error();
    host::flush_log(host::now() + 100);
    return status;
  } catch (const std::exception& error) {
    host::log_notice(std::string("internal error: ") + error.what());
    return host::exit_inconclusive;
  }
}
