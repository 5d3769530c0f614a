// What the PCI bus, the environment and the GPUs' processes say.
#include <array>
#include <lab/bus.hpp>
#include <lab/findings.hpp>
#include <ranges>

#include "rules.hpp"

namespace probehost::health {
namespace {

struct DebugVariable {
  const char* name;
  const char* effect;
  Severity severity;
};

constexpr std::array<DebugVariable, 6> debug_variables{
    {{"CUDA_DEVICE_WAITS_ON_EXCEPTION", "a job that faults waits for a debugger", Severity::warn},
     {"CUDA_INJECTION64_PATH", "a tool is loaded into every CUDA process", Severity::warn},
     {"NSIGHT_CUDA_DEBUGGER", "CUDA prepares for a debugger", Severity::warn},
     {"CUDA_LAUNCH_BLOCKING", "every launch waits for its kernel", Severity::info},
     {"CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "a job that faults writes out the GPU's memory",
      Severity::info},
     {"CUDA_FORCE_PTX_JIT", "every kernel is compiled at its first use", Severity::info}}};

}  // namespace

Findings judge_holders(const std::vector<Gpu>& gpus,
                       const std::function<std::string(unsigned pid)>& owner_of) {
  constexpr std::size_t most_named = 4;
  lab::Gathered found;
  for (Gpu gpu : gpus) {
    const bool shuts_out = gpu.compute_mode == ComputeMode::exclusive && !gpu.mps_server;
    if (gpu.busy().empty() || (!shuts_out && gpu.used_memory <= gpu.total_memory / 10)) continue;
    std::ranges::sort(gpu.processes, std::greater{}, &Process::memory);
    Strings evidence{cat(size_text(gpu.used_memory), " of ", size_text(gpu.total_memory),
                         " is in use", shuts_out ? ", in compute mode Exclusive Process" : "")};
    std::string holder = "A process that is not visible from here";
    for (const auto& [pid, memory] : gpu.processes | std::views::take(most_named)) {
      const std::string owner = owner_of(pid);
      const std::string name = cat("PID ", pid, owner.empty() ? "" : " (" + owner + ")");
      if (evidence.size() == 1) holder = name;
      evidence.push_back(cat(name, " holds ", memory > 0 ? size_text(memory) : "some of it"));
    }
    // A command may hold the "{}" that stands for the GPUs.
    std::erase(holder, '{');
    found.add(gpu, {.code = "in-use",
                    .summary = cat(holder, gpu.processes.size() > 1 ? " and others hold" : " holds",
                                   " memory on {}."),
                    .evidence = evidence,
                    .severity = Severity::info});
  }
  return found.findings();
}

Findings judge_nouveau(const PciBus& bus) {
  const bool any_ours = std::ranges::contains(bus.gpus, "nvidia", &PciDevice::driver);
  lab::Gathered found;
  for (const auto& device : bus.gpus) {
    if (device.driver != "nouveau" || (any_ours && !lab::driver_holds_its_model(bus, device)))
      continue;
    found.add({.pci = device.address}, {.code = "nouveau",
                                        .summary = "The nouveau driver holds {}.",
                                        .evidence = {"CUDA cannot use it"},
                                        .severity = Severity::warn});
  }
  return found.findings();
}

Strings debug_variable_names() {
  Strings names;
  for (const auto& variable : debug_variables) names.emplace_back(variable.name);
  return names;
}

Findings judge_variables(const Labels& variables) {
  Finding finding{.code = "debug-variables", .severity = Severity::info};
  Strings names;
  for (const auto& [name, effect, severity] : debug_variables) {
    const auto set = variables.find(name);
    if (set == variables.end() || set->second.empty() || set->second == "0") continue;
    names.emplace_back(name);
    finding.evidence.push_back(cat(name, "=", set->second, ": ", effect));
    finding.severity = std::max(finding.severity, severity);
  }
  if (names.empty()) return {};
  finding.summary = cat("Debugging is switched on by ", join(names), ".");
  finding.fix = cat("Unless you are debugging, run:\n  unset ", join(names, " "));
  return {finding};
}

}  // namespace probehost::health
