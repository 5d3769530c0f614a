// One fault never hides another. A fault of the node that is found alone is found beside any second
// fault too, or the verdict says that its test did not run.
#include <iostream>
#include <random>

#include "plugins/cases.hpp"
#include "plugins/shipped_faults.hpp"
#include "support/named_test.hpp"

namespace test {
namespace {

/// Faults that hang are not waited out at full length, and copies are small.
constexpr const char* hurried =
    "--set confidential-compute.params.init_timeout=3s --set cuda-init.params.init_timeout=3s "
    "--set gpu-health.params.init_timeout=3s --set p2p-memcpy.params.copy_timeout=20ms "
    "--set p2p-memcpy.params.host_size=8MiB --set p2p-memcpy.params.size=64MiB "
    "--set nccl-allreduce.params.collective_timeout=2s --set nccl-allreduce.params.max_size=2MiB "
    "--set gpu-memory.params.pass_timeout=3s --set gpu-memory.params.patterns=1";

std::string node_of(const std::string& fault) {
  return probehost::split(probehost::text_after(text_of_fault(fault), "extends ="), "\"").at(0);
}

std::string probe_of(const std::string& code) { return code.substr(0, code.find('.')); }

std::vector<Finding> node_faults(const Report& report) {
  auto roots = roots_of(report);
  std::erase_if(roots, [](const Finding& finding) { return finding.scope != "node"; });
  return roots;
}

/// Two faults of one part may give one diagnosis, as long as that names the part.
bool covers(const Finding& found, const Finding& wanted) {
  if (found.addresses.empty() || wanted.addresses.empty()) return found.code == wanted.code;
  // Of a fault that all GPUs have, the second fault may take one GPU.
  if (found.code == wanted.code && wanted.addresses.size() > 2 &&
      found.addresses.size() + 1 == wanted.addresses.size())
    return true;
  return std::ranges::all_of(wanted.addresses,
                             [&](const auto& gpu) { return probehost::has(found.addresses, gpu); });
}

/// Whether the second fault leaves a machine on which the first cannot be, or cannot be seen.
bool removes(const std::string& second, const std::string& first, const Finding& wanted) {
  const Strings needs_hopper{"fabric-route-unhealthy", "switch-links-down", "nvls-401",
                             "nvls-exhausted", "nvls-stale"};
  const std::map<std::string, Strings> removed{
      {"busy", {"cc-no-persistence"}},  // the job keeps the GPUs attached
      {"cc-single-gpu-mode", {"nvle-peers-fail", "ppcie-without-switches"}},
      {"cuda-13-on-volta", needs_hopper},
      {"pages-retired", needs_hopper},
      {"exclusive-process", {"contexts-collide"}},
      {"no-nvml", {"nvml-hangs"}},
      {"small-gpu", {"memory-aliases", "memory-bad-row", "memory-hangs", "memory-stuck-bit"}},
      // A container without peer access. gpu-health lists its kernel log as not covered.
      {"small-shm", {"acs", "iommu-hangs", "iommu-zeros", "gpu-gone", "switch-halted"}},
      {"two-nccl-wheels", {"nvls-401", "nvls-exhausted", "nvls-stale"}}};  // NCCL 2.14 has no NVLS
  if (second == "gpu-absent") return wanted.place == "3";
  return removed.contains(second) && probehost::has(removed.at(second), first);
}

bool is_explained(const Report& both, const Finding& wanted) {
  for (const auto& probe : both.probes) {
    for (const auto& finding : probe.findings) {
      if (finding.code == wanted.code && !finding.caused_by.empty() && !node_faults(both).empty())
        return true;
    }
  }
  return false;
}

/// Returns "found", "untested", "hidden", or "unfit" where the two cannot be on one machine.
std::string judge_pair(const std::string& first, const Report& alone, const std::string& second,
                       const std::string& selection = "") {
  // The first goes on top, so that the second cannot undo it.
  Strings argv = simulator(cat(node_of(first), " --fault ", second, " --fault ", first));
  probehost::extend(argv, words(cat("probehost --format json ", hurried, " ", selection)));
  const Exit exit = run({argv});
  if (exit.status == 2 && exit.err.starts_with("probehost-sim")) return "unfit";
  const Report both = read_report(exit);
  std::string outcome = "found";
  for (const auto& wanted : node_faults(alone)) {
    const auto names_it = [&](const Finding& found) { return covers(found, wanted); };
    if (std::ranges::any_of(node_faults(both), names_it) || is_explained(both, wanted)) continue;
    // cuda-init names the GPUs that no probe can reach.
    if (!probehost::has(both.untested, probe_of(wanted.code)) &&
        !probehost::has(both.untested, "cuda-init"))
      return removes(second, first, wanted) ? "unfit" : "hidden";
    outcome = "untested";
  }
  return outcome;
}

void check_seed(unsigned seed) {
  std::mt19937 random(seed);
  const Strings faults = shipped_faults();
  while (true) {
    const std::string& first = faults.at(random() % faults.size());
    const Report alone = simulate(first, hurried);
    if (node_faults(alone).empty()) continue;
    for (int left = 2; left > 0;) {
      const std::string& second = faults.at(random() % faults.size());
      const std::string outcome = second == first ? "unfit" : judge_pair(first, alone, second);
      INFO(first << " beside " << second);
      CHECK(outcome != "hidden");
      left -= outcome == "unfit" ? 0 : 1;
    }
    return;
  }
}

/// Prints a line for each pair. All of these together take very long, so they are hidden, and run
/// only the probes that find either fault.
void check_all_beside(const std::string& first) {
  const Report alone = simulate(first, hurried);
  for (const auto& second : node_faults(alone).empty() ? Strings{} : shipped_faults()) {
    if (second == first || probehost::variable("PROBEHOST_TEST_SECOND").value_or(second) != second)
      continue;
    Strings probes;
    for (const auto& finding : node_faults(alone)) probes.push_back(probe_of(finding.code));
    for (const Case& one : cases()) {
      if (one.node == second) probes.push_back(probe_of(one.code));
    }
    const std::string outcome =
        judge_pair(first, alone, second, "--only " + probehost::join(probes, ","));
    std::cout << cat("pair\t", first, "\t", second, "\t", outcome, "\n") << std::flush;
    INFO(first << " beside " << second);
    CHECK(outcome != "hidden");
  }
}

const bool pairs_added = [] {
  for (unsigned seed = 1; seed <= 25; ++seed)
    add_test(
        cat("a fault of the node shows beside a second fault: seed ", seed),
        [seed] { check_seed(seed); }, seed <= 5 ? "" : "[slow]");
  for (const auto& fault : shipped_faults())
    add_test("every fault beside " + fault, [fault] { check_all_beside(fault); }, "[.all-pairs]");
  return true;
}();

}  // namespace
}  // namespace test
