#include "shm_files.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace probehost::nccl {
namespace {

/// NCCL names them with mkstemp. On some systems /dev/shm is a link to /run/shm.
bool is_shm_file(std::string_view path) {
  constexpr std::size_t random_letters = 6;
  return path.size() > random_letters &&
         path.substr(0, path.size() - random_letters).ends_with("/shm/nccl-");
}

void remove_if_shm_file(int fd) {
  constexpr std::string_view folder = "/proc/self/fd/";
  std::array<char, 32> link{};
  std::to_chars(std::ranges::copy(folder, link.begin()).out, link.end() - 1, fd);
  std::array<char, PATH_MAX> path{};
  if (readlink(link.data(), path.data(), path.size() - 1) > 0 && is_shm_file(path.data()))
    unlink(path.data());
}

struct sigaction& earlier_action(int signal) {
  static std::array<struct sigaction, NSIG> actions{};
  return actions.at(static_cast<std::size_t>(signal));
}

}  // namespace

void remove_shm_files() {
  // Listing the folder would take a descriptor, and the rank may have failed for want of one. The
  // kernel hands out the lowest that is free, and a rank has some hundreds.
  constexpr int most_descriptors = 8192;
  for (int fd = 0; fd < most_descriptors; ++fd) {
    if (fcntl(fd, F_GETFD) >= 0) remove_if_shm_file(fd);
  }
}

void remove_shm_files_at_end() {
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    remove_shm_files();
    sigaction(signal, &earlier_action(signal), nullptr);
    (void)std::raise(signal);
  };
  for (const int signal : {SIGTERM, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT})
    sigaction(signal, &action, &earlier_action(signal));
  (void)std::atexit(remove_shm_files);
}

}  // namespace probehost::nccl
