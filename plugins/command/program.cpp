#include "program.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <stdexcept>

namespace probehost::command {
namespace {

constexpr std::size_t first_bytes = std::size_t{64} << 10U;
constexpr std::size_t last_bytes = 2000;

std::array<int, 2> open_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error(std::strerror(errno));
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return ends;
}

pid_t start(Strings argv, int output, int errors) {
  std::vector<char*> pointers;
  for (auto& argument : argv) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
  pid_t pid = -1;
  const int error = posix_spawnp(&pid, pointers.front(), &files, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return pid;
  const bool meant_for_a_shell = error == ENOENT && contains(argv.front(), " ");
  throw std::runtime_error(cat("cannot run ", shell_word(argv.front()), ": ", std::strerror(error),
                               meant_for_a_shell ? "; argv takes one word per item" : ""));
}

/// A pipe that has ended is no longer polled.
std::string read_some(pollfd& pipe) {
  std::array<char, 65536> buffer{};
  const ssize_t count = read(pipe.fd, buffer.data(), buffer.size());
  if (count == 0) pipe.fd = -1;
  std::string text(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  // Passed on, so that the host has it even if the command never ends.
  (void)std::fwrite(text.data(), 1, text.size(), stderr);
  std::ranges::replace(text, '\0', ' ');
  return text;
}

/// Waits for the process, not for the end of its output, which a daemon that it left may hold open.
Exit wait_for(pid_t pid, int output, int errors) {
  Exit exit;
  std::array<pollfd, 2> pipes{{{.fd = output, .events = POLLIN}, {.fd = errors, .events = POLLIN}}};
  for (bool ended = false; !ended;) {
    const bool are_open = pipes[0].fd >= 0 || pipes[1].fd >= 0;
    if (are_open) poll(pipes.data(), pipes.size(), 20);
    ended = waitpid(pid, &exit.status, are_open ? WNOHANG : 0) == pid;
    const std::string printed = read_some(pipes[0]);
    exit.first_output += printed.substr(0, first_bytes - exit.first_output.size());
    auto& kept = exit.last_output;
    kept += printed + read_some(pipes[1]);
    kept.erase(0, kept.size() - std::min(kept.size(), last_bytes));
  }
  return exit;
}

}  // namespace

Exit run_program(const Strings& argv) {
  const auto output = open_pipe();
  const auto errors = open_pipe();
  const pid_t pid = start(argv, output[1], errors[1]);
  close(output[1]);
  close(errors[1]);
  Exit exit = wait_for(pid, output[0], errors[0]);
  if (WIFSIGNALED(exit.status)) {
    throw std::runtime_error(cat(shell_word(argv.front()), " died of signal ",
                                 WTERMSIG(exit.status), " (", strsignal(WTERMSIG(exit.status)),
                                 ")"));
  }
  exit.status = WEXITSTATUS(exit.status);
  return exit;
}

}  // namespace probehost::command
