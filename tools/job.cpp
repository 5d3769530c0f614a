#include "job.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <format>

namespace host {
namespace {

/// A launcher that signals a job's processes one by one takes no longer than this.
constexpr Millis signalling_time = 30;
/// After a cancellation, a reader that has stopped must not keep this process alive.
constexpr Millis last_output_time = 2'000;

timespec timespec_of(Millis time) {
  return {.tv_sec = time / 1000, .tv_nsec = time % 1000 * 1'000'000};
}

sigset_t set_of(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

/// Sends this process a signal, and lets it act.
void take(int signal) {
  const sigset_t one = set_of(signal);
  (void)raise(signal);
  sigprocmask(SIG_UNBLOCK, &one, nullptr);
  sigprocmask(SIG_BLOCK, &one, nullptr);
}

/// A signal from the terminal, or to the whole process group or job, reaches the job by itself, and
/// must not reach it twice. Nothing in a signal tells that, but this idle process then has it too.
class Witness {
 public:
  Witness() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
    m_socket = Fd(ends[0]);
    const Fd theirs(ends[1]);
    if (fork() != 0) return;
    become_helper("job-signals", {theirs.get()});
    for (int signal = 0; read(theirs.get(), &signal, sizeof signal) > 0;) {
      const sigset_t wanted = set_of(signal);
      const timespec patience = timespec_of(signalling_time);
      signal = sigtimedwait(&wanted, nullptr, &patience);
      send(theirs.get(), &signal, sizeof signal, MSG_NOSIGNAL);
    }
    _exit(0);
  }

  [[nodiscard]] bool also_got(int signal) const {
    int seen = 0;
    // An answer that came too late belongs to an earlier question.
    while (recv(m_socket.get(), &seen, sizeof seen, MSG_DONTWAIT) > 0) {}
    pollfd answer{.fd = m_socket.get(), .events = POLLIN};
    return send(m_socket.get(), &signal, sizeof signal, MSG_NOSIGNAL | MSG_DONTWAIT) > 0 &&
           poll(&answer, 1, 10 * signalling_time) > 0 &&
           read(m_socket.get(), &seen, sizeof seen) > 0 && seen == signal;
  }

 private:
  Fd m_socket;
};

bool is_open(int fd) { return fcntl(fd, F_GETFD) >= 0; }

bool lead_to_one_place(int one, int other) {
  struct stat first{};
  struct stat second{};
  return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

void wait_for(pid_t job, const std::vector<Relay*>& relays, JobEnd& end) {
  const Witness witness;
  while (waitpid(job, &end.status, WNOHANG) == 0) {
    const int signal = Signals::next(never);
    end.cancelled = end.cancelled || Signals::cancels(signal);
    if (signal == SIGCHLD) {
      std::ranges::for_each(relays, &Relay::reap);
    } else if (signal == SIGWINCH) {
      // The job may have asked for the new size before it was copied.
      std::ranges::for_each(relays, &Relay::copy_window_size);
      kill(job, signal);
    } else if (signal != 0) {
      if (!witness.also_got(signal) || getpgid(job) != getpgrp()) kill(job, signal);
      // The shell waits for this process, so it must stop with the job.
      if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU) take(signal);
    }
  }
}

void drain(const std::vector<Relay*>& relays, JobEnd& end) {
  std::ranges::for_each(relays, &Relay::mark_end_of_job);
  Millis deadline = never;
  for (Millis pause = 0; now() < deadline; pause = 2) {
    end.cancelled = Signals::cancels(Signals::next(pause)) || end.cancelled;
    if (end.cancelled) deadline = std::min(deadline, now() + last_output_time);
    std::ranges::for_each(relays, &Relay::reap);
    if (std::ranges::all_of(relays, &Relay::is_drained)) break;
  }
}

}  // namespace

Signals::Signals() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &m_mask);
  const struct sigaction usual{};
  sigaction(SIGCHLD, &usual, &m_child);
}

void Signals::restore() const {
  sigaction(SIGCHLD, &m_child, nullptr);
  sigprocmask(SIG_SETMASK, &m_mask, nullptr);
}

int Signals::next(Millis timeout) {
  sigset_t all;
  sigfillset(&all);
  const timespec time = timespec_of(timeout);
  return std::max(0, sigtimedwait(&all, nullptr, timeout == never ? nullptr : &time));
}

bool Signals::cancels(int signal) {
  struct sigaction action{};
  return std::ranges::contains(std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT}, signal) &&
         sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN;
}

pid_t start_program(const Signals& signals, Strings argv, const Strings& variables,
                    std::array<int, 3> streams) {
  const pid_t pid = fork();
  if (pid != 0) return pid;
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd)
    dup2(streams.at(static_cast<std::size_t>(fd)), fd);
  for (const auto& variable : variables) {
    const auto equals = variable.find('=');
    if (equals == std::string::npos) {
      unsetenv(variable.c_str());
    } else {
      setenv(variable.substr(0, equals).c_str(), variable.substr(equals + 1).c_str(), 1);
    }
  }
  std::vector<char*> pointers;
  for (auto& word : argv) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  signals.restore();
  execvp(pointers.front(), pointers.data());
  const int error = errno;
  write_all(STDERR_FILENO, std::format("probehost: cannot run {}: {}\n", printable(argv.front()),
                                       error_text(error)));
  _exit(error == ENOENT ? 127 : 126);
}

JobEnd run_job(const Signals& signals, const Strings& argv, const Strings& variables) {
  JobEnd end;
  // A descriptor of this process's own would take the number of a stream that is closed.
  const bool can_relay = is_open(STDOUT_FILENO) && is_open(STDERR_FILENO);
  const Fd closed_input(is_open(STDIN_FILENO) ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC));
  const bool as_one = lead_to_one_place(STDOUT_FILENO, STDERR_FILENO);
  if (can_relay) end.errors = Relay::to(STDERR_FILENO);
  if (can_relay && !as_one) end.output = Relay::to(STDOUT_FILENO);
  const Relay* output = as_one ? end.errors.get() : end.output.get();
  const pid_t job =
      start_program(signals, argv, variables,
                    {STDIN_FILENO, output != nullptr ? output->jobs_end() : STDOUT_FILENO,
                     end.errors ? end.errors->jobs_end() : STDERR_FILENO});
  if (job < 0) throw std::runtime_error("cannot start the job: " + error_text(errno));

  std::vector<Relay*> relays{end.output.get(), end.errors.get()};
  std::erase(relays, nullptr);
  std::ranges::for_each(relays, &Relay::close_jobs_end);
  // Whoever writes to the job must learn when the job has closed its input.
  dup2(Fd(open("/dev/null", O_RDONLY | O_CLOEXEC)).get(), STDIN_FILENO);
  wait_for(job, relays, end);
  drain(relays, end);

  // A shell between gives the signal as an exit status.
  const int signal = WIFSIGNALED(end.status) ? WTERMSIG(end.status) : WEXITSTATUS(end.status) - 128;
  end.cancelled = end.cancelled || Signals::cancels(signal) || signal == SIGPIPE;
  return end;
}

void end_as(int status) {
  if (WIFSIGNALED(status)) {
    // This process's core would only overwrite the job's.
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    (void)std::signal(WTERMSIG(status), SIG_DFL);
    take(WTERMSIG(status));
  }
  _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

}  // namespace host
