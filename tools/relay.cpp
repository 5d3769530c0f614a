#include "relay.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <span>

namespace host {
namespace {

constexpr std::size_t head_bytes = std::size_t{4} << 20;
constexpr std::size_t tail_bytes = std::size_t{12} << 20;
constexpr int pipe_bytes = 1 << 20;

/// False if nothing reads it any more. What cannot be written for another reason, as to a full
/// disk, is dropped, since the job must go on.
bool pass_on(int destination, std::string_view bytes, int& error) {
  while (!bytes.empty()) {
    const ssize_t count = write(destination, bytes.data(), bytes.size());
    pollfd writable{.fd = destination, .events = POLLOUT};
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      error = errno;
      return errno != EPIPE;
    }
  }
  return true;
}

}  // namespace

/// Pages that are never written take no memory.
struct Relay::Shared {
  std::atomic<std::uint64_t> total;
  std::atomic<bool> is_copying;
  int write_error;
  std::array<char, head_bytes + tail_bytes> bytes;

  /// Where the next bytes go. The tail is a ring.
  [[nodiscard]] std::size_t position() const {
    return total < head_bytes ? total.load() : head_bytes + ((total - head_bytes) % tail_bytes);
  }
};

void become_helper(const char* name, std::initializer_list<int> kept) {
  prctl(PR_SET_NAME, name);
  for (const auto& number : stems_in("/proc/self/fd", "")) {
    if (const int fd = std::stoi(number); !std::ranges::contains(kept, fd)) close(fd);
  }
}

std::unique_ptr<Relay> Relay::to(int destination) {
  void* const memory =
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return {};
  std::unique_ptr<Relay> relay(new Relay(destination, static_cast<Shared*>(memory)));
  if (termios modes{}; tcgetattr(destination, &modes) == 0) {
    relay->m_source = Fd(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    if (!relay->m_source || unlockpt(relay->m_source.get()) != 0) return {};
    relay->m_jobs_end = Fd(open(ptsname(relay->m_source.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
    // The real terminal turns line breaks into its own, and that must happen only once.
    modes.c_oflag &= ~tcflag_t{OPOST};
    if (tcsetattr(relay->jobs_end(), TCSANOW, &modes) != 0) return {};
    relay->copy_window_size();
  } else {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
    relay->m_source = Fd(ends[0]);
    relay->m_jobs_end = Fd(ends[1]);
    fcntl(ends[0], F_SETPIPE_SZ, pipe_bytes);
  }
  return relay->start() ? std::move(relay) : nullptr;
}

Relay::~Relay() { munmap(m_shared, sizeof(Shared)); }

bool Relay::start() {
  m_pid = fork();
  if (m_pid == 0) copy();
  return m_pid > 0;
}

void Relay::copy() const {
  become_helper("job-output", {m_source.get(), m_destination});
  for (pollfd readable{.fd = m_source.get(), .events = POLLIN};;) {
    m_shared->is_copying = false;
    poll(&readable, 1, -1);
    m_shared->is_copying = true;
    const std::span room = std::span(m_shared->bytes).subspan(m_shared->position());
    const ssize_t count =
        read(m_source.get(), room.data(), std::min<std::size_t>(room.size(), pipe_bytes));
    if (count < 0 && errno == EINTR) continue;
    // A terminal's end is an error, and a pipe's is zero.
    if (count <= 0) _exit(0);
    m_shared->total += static_cast<std::uint64_t>(count);
    if (!pass_on(m_destination, {room.data(), static_cast<std::size_t>(count)},
                 m_shared->write_error))
      _exit(0);
  }
}

void Relay::reap() {
  int status = 0;
  if (m_pid <= 0 || waitpid(m_pid, &status, WNOHANG) != m_pid) return;
  if (WIFSIGNALED(status) && start()) return;
  m_pid = -1;
  // If the reader has gone, the job now learns of it as it would without the relay.
  m_source.reset();
}

void Relay::copy_window_size() const {
  if (winsize size{}; ioctl(m_destination, TIOCGWINSZ, &size) == 0)
    ioctl(m_source.get(), TIOCSWINSZ, &size);
}

void Relay::mark_end_of_job() { m_at_end_of_job = m_shared->total; }

int Relay::write_error() const { return m_shared->write_error; }

bool Relay::is_drained() const {
  pollfd readable{.fd = m_source.get(), .events = POLLIN};
  // The pipe held one buffer at most, and the last of those read may not be written yet.
  return m_pid <= 0 || m_shared->total > m_at_end_of_job + (std::uint64_t{3} * pipe_bytes) ||
         (poll(&readable, 1, 0) == 0 && !m_shared->is_copying);
}

std::string Relay::kept() const {
  const std::string_view all(m_shared->bytes.data(), m_shared->bytes.size());
  if (m_shared->total <= all.size()) return std::string(all.substr(0, m_shared->total));
  const std::size_t next = m_shared->position();
  std::string text;
  text.reserve(all.size() + 1);
  text.append(all.substr(0, all.rfind('\n', head_bytes - 1) + 1));
  const std::size_t cut = text.size();
  text.append(all.substr(next)).append(all.substr(head_bytes, next - head_bytes));
  text.erase(cut, std::min(text.find_first_of("\r\n", cut), text.size() - 1) + 1 - cut);
  return text;
}

}  // namespace host
