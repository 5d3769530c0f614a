#ifndef PROBEHOST_USE_DRAFTS
#define PROBEHOST_USE_DRAFTS
#endif

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <probehost/draft/system.hpp>

namespace probehost::sys {
namespace {

struct Kind {
  int id;
  char flag;
  bool in_bytes;
};

Kind kind_of(Resource resource) {
  constexpr std::array<Kind, 5> kinds{{{RLIMIT_AS, 'v', true},
                                       {RLIMIT_DATA, 'd', true},
                                       {RLIMIT_NOFILE, 'n', false},
                                       {RLIMIT_NPROC, 'u', false},
                                       {RLIMIT_MEMLOCK, 'l', true}}};
  return kinds.at(static_cast<std::size_t>(resource));
}

std::uint64_t number_in(const std::string& text, std::uint64_t otherwise) {
  const auto number = to_integer(text);
  return number ? static_cast<std::uint64_t>(*number) : otherwise;
}

}  // namespace

std::string Limit::command() const { return cat("ulimit -", kind_of(resource).flag); }

std::string Limit::text() const {
  const auto amount = [&](std::uint64_t value) -> std::string {
    if (value == none) return "unlimited";
    return kind_of(resource).in_bytes ? size_text(value) : cat(value);
  };
  return cat(command(), " is ", amount(soft),
             soft == hard ? "" : cat(" (hard limit ", amount(hard), ")"));
}

Limit limit_on(Resource resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(kind_of(resource).id, &limit);
  return {resource, limit.rlim_cur, limit.rlim_max};
}

void lift_limit(Resource resource) {
  const auto hard = limit_on(resource).hard;
  const rlimit lifted{hard, hard};
  setrlimit(kind_of(resource).id, &lifted);
}

bool short_of_files() {
  std::array<int, 8> files{};
  for (int& file : files) file = open("/", O_PATH | O_CLOEXEC);
  for (const int file : files) {
    if (file >= 0) close(file);
  }
  return files.back() < 0;
}

Strings control_groups(const std::string& controller) {
  std::string root = "/sys/fs/cgroup";
  std::string path;
  for (const auto& line : split(node_text("/proc/self/cgroup"), "\n")) {
    const std::string rest = text_after(line, ":");
    const Strings controllers = split(rest.substr(0, rest.find(':')), ",");
    if (controllers.empty()) path = text_after(rest, ":");
    if (!has(controllers, controller)) continue;
    root += "/" + controller;
    path = text_after(rest, ":");
    break;
  }
  Strings folders;
  for (; path.size() > 1; path = folder_of(path)) folders.push_back(root + path);
  folders.push_back(root);
  return folders;
}

TaskLimit task_limit() {
  TaskLimit limit;
  for (const auto& folder : control_groups("pids")) {
    limit.most = std::min(limit.most, number_in(node_text(folder + "/pids.max"), Limit::none));
    limit.refusals += number_in(text_after(node_text(folder + "/pids.events"), "max"), 0);
  }
  return limit;
}

std::uint64_t memory_limit() {
  const Strings available = split(text_after(node_text("/proc/meminfo"), "MemAvailable:"), " ");
  std::uint64_t least = available.empty() ? Limit::none : number_in(available[0], 0) << 10U;
  for (const auto& folder : control_groups("memory")) {
    for (const auto* file : {"/memory.max", "/memory.limit_in_bytes"})
      least = std::min(least, number_in(node_text(folder + file), Limit::none));
  }
  return least;
}

}  // namespace probehost::sys
