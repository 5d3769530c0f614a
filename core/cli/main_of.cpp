#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <exception>

#include "base/log.hpp"
#include "cli/commands.hpp"
#include "report/formats.hpp"
#include "run/processes.hpp"
#include "worker/keeper.hpp"

namespace host {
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

}  // namespace

int main_of(int argc, char** argv, int (*dispatch)(const Options&, char* const* argv)) {
  if (argc == 2 && argv[1] == keeper_argument) return keeper_main();
  try {
    const auto options = parse_options(argc, argv);
    if (!options) return options.error();
    // A job inherits all that its caller has set.
    if (options->command != Command::exec) prepare_process();
    start_log(options->verbose);
    const int status = dispatch(*options, argv);
    flush_log(now() + 100);
    return status;
  } catch (const std::exception& error) {
    log_notice(std::string("internal error: ") + error.what());
    return exit_inconclusive;
  }
}

}  // namespace host
