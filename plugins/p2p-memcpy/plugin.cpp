// Does data get from each GPU to the host and to every other GPU, intact and at speed?
#include <lab/environment.hpp>
#include <probehost/draft/coverage.hpp>
#include <probehost/gpu/node.hpp>
#include <ranges>

#include "rules.hpp"

namespace probehost {
namespace p2p {
namespace {

/// "41.3" or "38.0 to 41.3".
std::string range_of(const std::vector<double>& rates) {
  const auto [least, most] = std::ranges::minmax(rates);
  return decimal(least) == decimal(most) ? decimal(most) : cat(least, " to ", most);
}

void publish(const Probe& probe, const Observed& seen) {
  std::vector<double> host;
  std::vector<double> peer;
  for (const auto& control : seen.controls) {
    if (!control.passed()) continue;
    const std::string gpu = seen.gpus[control.copy.from].number();
    if (control.copy.method == Method::local) {
      probe.metric("local_bandwidth", control.rate, "GB/s", {{"gpu", gpu}});
      continue;
    }
    probe.metric("host_bandwidth", control.rate, "GB/s", {{"gpu", gpu}, {"direction", "to-host"}});
    probe.metric("host_bandwidth", control.rate_back, "GB/s",
                 {{"gpu", gpu}, {"direction", "from-host"}});
    extend(host, {control.rate, control.rate_back});
  }
  for (const auto& [gpu, link] : seen.pcie) {
    if (link.current.capacity() == 0) continue;
    const Labels labels{{"gpu", seen.gpus[gpu].number()}};
    probe.metric("pcie_generation", link.current.generation, "", labels);
    probe.metric("pcie_width", link.current.width, "lanes", labels);
  }
  for (const auto& [pair, path] : seen.paths) {
    for (const auto& copied : path.copies) {
      const Copy& copy = copied.copy;
      probe.metric("peer_bandwidth", copied.passed() ? copied.rate : 0, "GB/s",
                   {{"from", seen.gpus[copy.from].number()},
                    {"to", seen.gpus[copy.to].number()},
                    {"method", std::string(name_of(copy.method))},
                    {"link", std::string(name_of(path.link))}});
      if (copied.passed() && (copy.method == Method::engine || copy.method == Method::staged))
        peer.push_back(copied.rate);
    }
  }
  if (seen.gpus.size() == 1) probe.not_covered("peer copies and NVLink: one GPU");
  if (std::ranges::contains(std::views::values(seen.paths), Link::none, &Path::link)) {
    probe.not_covered("direct copies where CUDA offers no peer access: they went through the host");
  }
  if (seen.shared) leave_untested(probe, "slow links: a job shares them");
  if (host.empty()) return;
  // A guest shares the host's memory with other guests. One H100 gave 42 to 51 GB/s in six runs.
  if (seen.virtual_machine) probe.set_fact("host_bandwidth.noise", 25);
  probe.summary(
      cat("verified; host ", range_of(host), " GB/s",
          peer.empty() ? "" : cat("; ", peer.size(), " ordered pairs, ", range_of(peer), " GB/s")));
}

void run(const Probe& probe) {
  Observed seen{.inventory = survey(probe), .virtual_machine = in_virtual_machine()};
  seen.gpus = choose_gpus(probe, seen.inventory);
  probe.set_default_timeout(init_timeout(probe) + 30'000 + (10'000 * std::ssize(seen.gpus)));
  for (const auto& gpu : seen.gpus) seen.positions.push_back(sys::pci_position(gpu.pci));
  seen.shared = std::ranges::any_of(seen.gpus, [](const Gpu& gpu) { return !gpu.busy().empty(); });
  report(probe, judge_nvlinks(seen.gpus, seen.inventory));

  // A fault may take the driver down with it, and what was measured until then still counts.
  std::string trouble;
  try {
    measure(probe, seen);
  } catch (const std::runtime_error& error) {
    trouble = error.what();
  }
  probe.step("judge");
  seen.log = kernel_log();
  publish(probe, seen);
  const Floors floors{.host = probe.param("min_host_bandwidth").real(),
                      .peer = probe.param("min_peer_bandwidth").real()};
  for (const auto& findings :
       {judge_controls(seen), judge_pairs(seen), judge_speed(seen, floors)}) {
    report(probe, findings);
  }
  if (!trouble.empty()) throw std::runtime_error(trouble);
}

}  // namespace
}  // namespace p2p

Plugin describe_plugin() {
  return {.name = "p2p-memcpy",
          .version = PLUGIN_VERSION,
          .description = "Verifies and times copies with the host and between every pair of GPUs",
          .needs = {"cuda-init"},
          .locks = {gpu::gpu_lock},
          .params = gpu::with_gpu_params(
              {{.name = "size",
                .type = Type::size,
                .default_value = "256MiB",
                .help = "The size of a copy within a GPU or over NVLink.",
                .minimum = "1KiB",
                .maximum = "16GiB"},
               {.name = "host_size",
                .type = Type::size,
                .default_value = "64MiB",
                .help = "The size of a copy over PCIe; never more than size.",
                .minimum = "1KiB",
                .maximum = "16GiB"},
               {.name = "copy_timeout",
                .type = Type::duration,
                .default_value = "5s",
                .help = "A copy that takes longer has hung.",
                .minimum = "10ms"},
               {.name = "min_host_bandwidth",
                .type = Type::real,
                .default_value = "0",
                .help = "Warn below this many GB/s with the host. Ignored under CC.",
                .minimum = "0"},
               {.name = "min_peer_bandwidth",
                .type = Type::real,
                .default_value = "0",
                .help = "Warn below this many GB/s between GPUs, by copy engine.",
                .minimum = "0"}}),
          .catalogue =
              with_signatures(lab::with_environment_entries(p2p::catalogue()), p2p::signatures()),
          .reportable_env = {"CUDA_*", "NVIDIA_*", "LD_LIBRARY_PATH"},
          .run = p2p::run,
          .roles = {{"copy", p2p::copy_role}},
          .welcomes_stayers = true};
}

}  // namespace probehost
