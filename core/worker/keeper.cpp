#include "worker/keeper.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "run/poller.hpp"
#include "run/processes.hpp"
#include "worker/worker.hpp"

namespace host {
namespace {

constexpr Millis sigterm_grace = 200;
/// SIGKILL stays pending on a process in state D, so there is no need to watch it for longer.
constexpr Millis cleanup_timeout = 30'000;

/// A pipe inherited from whoever started the host must not be held open by a probe.
void close_inherited_descriptors() {
  for (const auto& name : stems_in("/proc/self/fd", "")) {
    if (const int fd = std::stoi(name); fd > control_fd) close(fd);
  }
}

[[noreturn]] void become_worker(pid_t keeper) {
  close(control_fd);
  fcntl(channel_fd, F_SETFD, FD_CLOEXEC);
  setpgid(0, 0);
  prctl(PR_SET_NAME, "probehost");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != keeper) _exit(1);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  worker_main();
}

/// The keeper starts with every signal blocked, so only SIGKILL ends it early.
class Keeper {
 public:
  explicit Keeper(pid_t worker) : m_worker(worker) {
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    m_children = Fd(signalfd(-1, &child_ended, SFD_NONBLOCK));
  }

  void keep() {
    while (reap() && m_worker > 0 && parent_connected()) wait(never, true);
    if (m_worker > 0) {
      kill(-m_worker, SIGTERM);
      const Millis deadline = now() + sigterm_grace;
      while (reap() && m_worker > 0 && now() < deadline) wait(deadline, false);
    }
    // The keepers of sub-workers have now lost their parent, and send SIGTERM in their turn.
    const Millis grace_ends = now() + sigterm_grace;
    while (reap() && m_worker == 0 && now() < grace_ends) wait(grace_ends, false);
    const Millis deadline = now() + cleanup_timeout;
    while (reap() && now() < deadline) {
      kill_descendants(getpid());
      wait(now() + 50, false);
    }
  }

  static void send_status(int status) { send(control_fd, &status, sizeof status, MSG_NOSIGNAL); }

 private:
  /// False when no child is left.
  bool reap() {
    while (true) {
      int status = 0;
      const pid_t pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL);
      if (pid <= 0) return pid == 0;
      if (pid == m_worker) {
        if (WIFEXITED(status) || WIFSIGNALED(status)) m_worker = 0;
        send_status(status);
      }
    }
  }

  static bool parent_connected() {
    char byte = 0;
    return recv(control_fd, &byte, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN;
  }

  void wait(Millis until, bool on_parent) const {
    Poller poller;
    poller.wake_at(m_children ? until : now() + 10);
    poller.readable(m_children);
    if (on_parent) poller.readable(m_control);
    poller.wait();
    signalfd_siginfo signal{};
    while (read(m_children.get(), &signal, sizeof signal) > 0) {}
  }

  pid_t m_worker;
  Fd m_control{control_fd};
  Fd m_children;
};

}  // namespace

int keeper_main() {
  close_inherited_descriptors();
  prctl(PR_SET_NAME, "probe-keeper");  // `pkill -9 probehost` must leave it to clean up
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t keeper = getpid();
  const pid_t worker = fork();
  if (worker == 0) become_worker(keeper);
  if (worker < 0) {
    Keeper::send_status(-errno);
    return 1;
  }
  close(channel_fd);
  Keeper(worker).keep();
  return 0;
}

}  // namespace host
