// Error 802, and the health of the NVLink fabric.
#include <array>
#include <probehost/draft/ranges.hpp>

#include "rules.hpp"

namespace probehost::cuda_init {
namespace {

constexpr int blackwell = 100;

bool is_pending(const Gpu& gpu) {
  return gpu.fabric.state == FabricState::not_started ||
         gpu.fabric.state == FabricState::in_progress;
}

std::vector<Gpu> pending_gpus(const Observed& seen) {
  std::vector<Gpu> pending = seen.nvml.gpus;
  std::erase_if(pending, [](const Gpu& gpu) { return !is_pending(gpu); });
  return pending;
}

/// A GPU from a board with switches, as clouds pass them through one by one.
bool is_lone_gpu(const Observed& seen) {
  return seen.bus.gpus.size() == 1 && seen.bus.switches.empty() && !seen.confidential &&
         seen.setup.parameter("NvLinkDisable").value_or(0) == 0;
}

Finding fabric_down(const Observed& seen, const std::vector<Gpu>& pending) {
  const FabricManager& manager = seen.fabric_manager;
  const bool on_blackwell = !pending.empty() && pending.front().architecture >= blackwell;
  Finding finding{.code = "fabric-not-ready",
                  .evidence = {cat("NVML lists ", count_of(seen.nvml.gpus.size(), "GPU"), "; ",
                                   count_of(seen.bus.switches.size(), "NVSwitch", "NVSwitches"),
                                   " on the PCI bus")},
                  .confidence = Confidence::likely};
  const auto say = [&](const char* code, const std::string& evidence) {
    finding.code = code;
    finding.evidence.push_back(evidence);
  };
  if (!pending.empty()) {
    const bool begun = pending.front().fabric.state == FabricState::in_progress;
    finding.evidence.push_back(
        cat(ranges_of(pending), ": fabric state \"", begun ? "in progress" : "not started", "\""));
  }
  if (pending.size() < seen.nvml.gpus.size()) finding.subjects = subjects_of(pending);
  extend(finding.evidence, manager.log);

  // Some guests have no switches by design: Fabric Manager then runs on their hypervisor.
  const bool in_guest = seen.virtual_machine && seen.bus.switches.empty();
  const bool managed_outside =
      in_guest && (!on_blackwell || seen.confidential || !seen.bus.has_mellanox);
  if (on_blackwell &&
      (contains(pending.front().name, "GB200") || contains(pending.front().name, "GB300"))) {
    finding.fix =
        "In an NVLink rack, the switch trays manage the fabric. Ask the rack's operator to check "
        "them, and this tray's partition.";
  } else if (managed_outside && on_blackwell) {
    finding.fix =
        "This guest's fabric is managed outside it. Ask the hypervisor's operator to check Fabric "
        "Manager there, and that this guest's partition is active.";
  } else if (is_lone_gpu(seen) && !on_blackwell) {
    say("switches-missing", "there is one GPU, and NVreg_NvLinkDisable is not set");
    finding.summary = "The only GPU waits for NVSwitches that this node does not have (error 802).";
    finding.fix =
        "One GPU needs no NVLink. Put 'options nvidia NVreg_NvLinkDisable=1' in "
        "/etc/modprobe.d/nvlink.conf, rebuild the initramfs and reboot.";
  } else if (managed_outside) {
    say("switches-missing", "this is a virtual machine");
    if (!manager.installed) finding.confidence = Confidence::possible;
  } else if (manager.runs && manager.awaits_partition) {
    say("fabric-awaits-partition", "Fabric Manager runs with a FABRIC_MODE other than 0");
    finding.severity = Severity::info;
  } else if (!manager.runs && !manager.version.empty() && manager.version != seen.module) {
    say("fabric-manager-version", "the kernel module is " + seen.module);
    finding.summary = cat("Fabric Manager ", manager.version, " cannot run with driver ",
                          seen.module, ", so CUDA cannot start (error 802).");
    finding.confidence = Confidence::confirmed;
  } else if (!seen.container && !manager.installed && !manager.runs) {
    say("fabric-manager-missing", "there is no nv-fabricmanager program or process");
  } else if (on_blackwell && seen.bus.has_mellanox && !manager.runs &&
             !manager.missing_parts.empty()) {
    say("fabric-parts-missing", "missing: " + join(manager.missing_parts));
  } else if (!seen.container && !manager.runs) {
    say("fabric-manager-stopped", "nv-fabricmanager is installed, but no such process runs");
  }
  return finding;
}

/// The mask has two bits for each, where 1 is true and 2 is false.
Strings health_problems(const Fabric& fabric, bool& serious) {
  const auto is_set = [&](unsigned shift) { return (fabric.health_mask >> shift & 3U) == 1; };
  constexpr std::array<std::string_view, 7> misconfigurations{
      "system GUID",  "chassis serial", "no partition", "too few links",
      "GPU firmware", "location",       "GPU state"};
  Strings problems;
  if (fabric.status != 0) problems.push_back(cat("it joined with NVML status ", fabric.status));
  if (is_set(4)) problems.emplace_back("a route is unhealthy");
  if (const unsigned wrong = fabric.health_mask >> 8U & 15U; wrong > 1) {
    problems.push_back(cat("misconfigured: ", wrong - 2 < misconfigurations.size()
                                                  ? misconfigurations.at(wrong - 2)
                                                  : "an unknown setting"));
  }
  if (fabric.health_summary == 2) problems.emplace_back("the driver calls it unhealthy");
  // Status 3, "not supported", is also what a GPU without fabric links may report.
  serious = problems.size() > (fabric.status == 3 ? 1U : 0U);
  if (is_set(0) || fabric.health_summary == 3) problems.emplace_back("its bandwidth is degraded");
  if (is_set(2) || is_set(6)) problems.emplace_back("a recovery is under way");
  return problems;
}

}  // namespace

Findings blame_readiness(const Observed& seen) {
  Findings findings;
  const CcState& cc = seen.nvml.cc;
  const auto pending = pending_gpus(seen);
  // An A100 has no fabric state to read.
  const bool stateless =
      !seen.bus.switches.empty() && std::ranges::all_of(seen.nvml.gpus, [](const Gpu& gpu) {
        return gpu.fabric.state == FabricState::none;
      });
  const bool locked = cc.on() && !cc.ready;
  if (!pending.empty() || (stateless && !locked)) findings.push_back(fabric_down(seen, pending));
  if (locked) {
    findings.push_back(
        {.code = "cc-not-ready",
         .evidence = {cat("the CC mode is ", name_of(cc.mode), "; the ready state is 0")}});
  }
  return findings;
}

Findings judge_fabric_health(const Observed& seen) {
  Finding finding{.code = "fabric-unhealthy", .severity = Severity::warn};
  std::vector<Gpu> unhealthy;
  for (const auto& gpu : seen.nvml.gpus) {
    bool serious = false;
    const Strings problems = health_problems(gpu.fabric, serious);
    if (gpu.fabric.state != FabricState::completed || problems.empty()) continue;
    unhealthy.push_back(gpu);
    finding.evidence.push_back(cat(gpu.label(), ": ", join(problems, "; ")));
    if (serious) finding.severity = Severity::fail;
  }
  if (unhealthy.empty()) return {};
  finding.summary = cat("The NVLink fabric is unhealthy at ", ranges_of(unhealthy), ".");
  finding.subjects = subjects_of(unhealthy);
  return {finding};
}

}  // namespace probehost::cuda_init
