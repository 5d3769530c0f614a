// Has the host itself, apart from its GPUs, a fault that ends jobs?
#include <net/identity.hpp>
#include <probehost/gpu/select.hpp>

#include "rules.hpp"

namespace probehost {
namespace host_health {
namespace {

constexpr std::size_t most_paths = 64;

std::vector<Path> paths_of(const Probe& probe) {
  std::vector<Path> paths;
  const auto add = [&](const Strings& names, Path::Use use) {
    for (const auto& name : names) {
      if (!name.empty() && !std::ranges::contains(paths, name, &Path::name))
        paths.push_back({.name = name, .use = use});
    }
  };
  add(probe.param("paths").list(), Path::Use::written);
  add(probe.param("read_paths").list(), Path::Use::read);
  if (paths.size() > most_paths)
    throw std::runtime_error(cat("paths and read_paths may name ", most_paths, " paths together"));
  if (!std::ranges::contains(paths, Path::Use::written, &Path::use)) {
    add({"/", "/tmp", variable("TMPDIR").value_or("")}, Path::Use::usual);
    probe.not_covered("the file systems that jobs write in: params.paths names them");
  }
  add({"/dev/shm"}, Path::Use::shared_memory);
  return paths;
}

void check_kernel(const Probe& probe, const Observed& seen) {
  gpu::report(probe, judge_kills(seen, probe.param("oom_window").integer()));
  gpu::report(probe, judge_memory_errors(seen));
  gpu::report(probe, judge_quota(seen));
  gpu::report(probe, judge_clock(seen));
  if (seen.log.empty())
    probe.not_covered("OOM kills in other jobs: this process may not read the kernel's log");
  if (seen.controllers.empty())
    probe.not_covered("errors in the host's memory: EDAC counts none here");
  for (const auto& controller : seen.controllers) {
    const Labels labels{{"controller", controller.name}};
    probe.metric("memory_corrected", static_cast<double>(controller.corrected), "", labels);
    probe.metric("memory_uncorrected", static_cast<double>(controller.uncorrected), "", labels);
  }
  if (seen.clock_is_synchronised)
    probe.set_fact("host.clock_synchronised", *seen.clock_is_synchronised);
  if (seen.quota.cpus > 0) probe.set_fact("host.cpu_quota", seen.quota.cpus);
}

void run(const Probe& probe) {
  const Millis limit = probe.param("mount_timeout").integer();
  probe.set_default_timeout(limit + 20'000);
  std::vector<Path> paths = paths_of(probe);
  probe.step("read the kernel's records");
  const Observed seen = observe();
  check_kernel(probe, seen);

  probe.step("look at " + count_of(paths.size(), "path"));
  look_at(probe, paths, limit);
  gpu::report(probe, judge_paths(paths, probe.param("min_free").count(), seen.container));
  Strings answered;
  for (const auto& [name, use, mount, reply] : paths) {
    lab::throw_if_untested(reply.result);
    if (!reply.result.passed() || reply.error != 0) continue;
    answered.push_back(name);
    probe.metric("free_space", static_cast<double>(reply.free_bytes), "B", {{"path", name}});
  }
  // For the profiles without the rdma probe.
  probe.step("list the RDMA adapters");
  net::publish_identities(probe, net::read_ports());
  probe.summary(
      cat("no fault of the host on record", answered.empty() ? "" : "; checked " + join(answered)));
}

}  // namespace
}  // namespace host_health

Plugin describe_plugin() {
  return {
      .name = "host-health",
      .version = PLUGIN_VERSION,
      .description = "Checks the host's memory, file systems, CPU quota and clock",
      .params =
          {{.name = "paths",
            .type = Type::list,
            .help = "Folders that jobs write in. Each must exist, answer, be writable and have "
                    "room. Empty is /, /tmp and TMPDIR, where those are there.",
            .comma_separated = true},
           {.name = "read_paths",
            .type = Type::list,
            .help = "Folders that jobs only read. Each must exist and answer.",
            .comma_separated = true},
           {.name = "min_free",
            .type = Type::size,
            .default_value = "0B",
            .help = "A file system with less room is full. Zero is 256 MiB, or 5% of a small one."},
           {.name = "mount_timeout",
            .type = Type::duration,
            .default_value = "10s",
            .help = "A mount that takes longer to answer has hung.",
            .minimum = "100ms"},
           {.name = "oom_window",
            .type = Type::duration,
            .default_value = "1h",
            .help = "How long an OOM kill in the kernel's log counts as recent."}},
      .catalogue = host_health::catalogue(),
      .run = host_health::run,
      .roles = {{"path", host_health::path_role}},
      .welcomes_stayers = true};
}

}  // namespace probehost
