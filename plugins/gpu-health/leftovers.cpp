#include "leftovers.hpp"

#include <pwd.h>
#include <sys/stat.h>

#include <lab/findings.hpp>
#include <probehost/gpu/node.hpp>

namespace probehost::health {
namespace {

using namespace gpu;  // NOLINT(google-build-using-namespace)

/// An idle GPU has a few MiB in use, and one with an MPS server or a display some hundred.
constexpr std::uint64_t most_idle_memory = std::uint64_t{1} << 30U;

/// From its control group, or else from the variables that it started with.
std::string job_of(unsigned pid) {
  const std::string group = text_after(node_text(cat("/proc/", pid, "/cgroup")), "/job_");
  if (!group.empty()) return group.substr(0, group.find('/'));
  const std::string variables = '\0' + read_file(on_node(cat("/proc/", pid, "/environ")));
  const std::string value = text_after(variables, cat('\0', "SLURM_JOB_ID="));
  return value.substr(0, value.find('\0'));
}

/// DCGM, its exporter and NVIDIA's daemons may hold a context on an idle GPU.
bool is_service(const Holder& holder) {
  return std::ranges::any_of(
      Strings{"nv-hostengine", "dcgm", "nvidia-", "Xorg"},
      [&](const std::string& name) { return holder.owner.starts_with(name); });
}

std::string text_of(const Holder& holder) {
  return cat("PID ", holder.pid, holder.owner.empty() ? "" : " (" + holder.owner + ")", " holds ",
             holder.memory > 0 ? size_text(holder.memory) : "a context");
}

}  // namespace

// The driver gives the host's PIDs, which a container numbers otherwise.
std::string owner_of(unsigned pid) {
  const std::string folder = cat("/proc/", pid);
  const std::string command = node_text(folder + "/comm");
  struct stat status{};
  if (in_container() || command.empty() || stat(on_node(folder).c_str(), &status) != 0) return "";
  const passwd* user = getpwuid(status.st_uid);  // NOLINT(concurrency-mt-unsafe): one thread
  return cat(command, ", of user ", user != nullptr ? user->pw_name : cat(status.st_uid));
}

std::vector<Held> read_holders(const std::vector<Gpu>& gpus) {
  std::vector<Held> all;
  for (const auto& gpu : gpus) {
    Held& held = all.emplace_back(gpu);
    for (const auto& [pid, memory] : gpu.processes)
      held.holders.push_back(
          {.pid = pid, .memory = memory, .owner = owner_of(pid), .job = job_of(pid)});
  }
  return all;
}

std::vector<Finding> judge_leftovers(const std::vector<Held>& all, const std::string& ended_job) {
  lab::Gathered left;
  lab::Gathered others;
  Strings pids;
  for (const auto& [gpu, holders] : all) {
    // A container cannot tell whose a process is, and may not be shown it at all.
    const Severity severity = in_container() || gpu.desktop() ? Severity::warn : Severity::fail;
    Strings own;
    Strings unknown;
    for (const auto& holder : holders) {
      if (holder.job.empty() && !is_service(holder)) unknown.push_back(text_of(holder));
      if (holder.job != ended_job) continue;
      own.push_back(text_of(holder));
      if (!has(pids, cat(holder.pid))) pids.push_back(cat(holder.pid));
    }
    if (!own.empty())
      left.add(gpu,
               {.code = "leftover-process",
                .summary = cat("Job ", ended_job, " has ended, but its processes still run on {}."),
                .evidence = own});
    if (!unknown.empty())
      others.add(gpu, {.code = "stray-process",
                       .summary = "A process of no known job runs on {}.",
                       .evidence = unknown,
                       .confidence = Confidence::likely,
                       .severity = severity});
    if (holders.empty() && !gpu.numa_node && gpu.used_memory > most_idle_memory) {
      others.add(gpu, {.code = "memory-held",
                       .summary = "Memory is still in use on {}, where no process runs.",
                       .evidence = {cat(size_text(gpu.used_memory), " of ",
                                        size_text(gpu.total_memory), " is in use")},
                       .confidence = Confidence::likely,
                       .severity = gpu.mps_server ? Severity::warn : severity});
    }
  }
  std::vector<Finding> findings = left.findings();
  for (auto& finding : findings)
    finding.fix = cat("End them, and then resume the node:\n  sudo kill -KILL ", join(pids, " "),
                      "\nIf they stay, they are stuck in the driver: reboot the node.");
  extend(findings, others.findings());
  return findings;
}

}  // namespace probehost::health
