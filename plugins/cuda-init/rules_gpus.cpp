// GPUs that are lost, refused, in the wrong mode or too few.
#include <nvml.h>

#include <lab/findings.hpp>
#include <probehost/draft/ranges.hpp>

#include "rules.hpp"

namespace probehost::cuda_init {
namespace {

std::optional<Finding> symptom_of(const Observed& seen, const Gpu& gpu) {
  const auto device = std::ranges::find(seen.bus.gpus, gpu.pci, &PciDevice::address);
  const bool silent = device != seen.bus.gpus.end() && !device->answers;
  const std::string logged = join(log_about(seen.log, gpu));
  if (silent || gpu.failure.code == NVML_ERROR_GPU_IS_LOST || contains(logged, "off the bus")) {
    return Finding{.code = "gpu-lost", .summary = "{} fell off the bus."};
  }
  switch (gpu.failure.code) {
    case NVML_ERROR_NO_PERMISSION: return {};  // someone else's
    case NVML_ERROR_INSUFFICIENT_POWER:
      return Finding{.code = "gpu-power", .summary = "{} cannot get enough power."};
    case NVML_ERROR_IRQ_ISSUE:
      return Finding{.code = "gpu-interrupts", .summary = "{} cannot deliver interrupts."};
    case NVML_ERROR_RESET_REQUIRED:
      return Finding{.code = "gpu-needs-reset", .summary = "{} cannot be used until a reset."};
    default:
      if (auto refusal = blame_refusal(seen, gpu)) return refusal;
      return Finding{.code = "gpu-not-initialised",
                     .summary = "{} could not be started by the driver.",
                     .confidence = logged.empty() ? Confidence::likely : Confidence::confirmed};
  }
}

/// One finding for each symptom, however many GPUs have it.
Findings judge_unusable(const Observed& seen) {
  std::vector<Gpu> suspects = seen.unlisted;
  for (const auto& gpu : seen.nvml.gpus) {
    if (gpu.failure) suspects.push_back(gpu);
  }
  // One lost GPU can stop NVML altogether.
  for (const auto& device : seen.bus.gpus) {
    if (seen.nvml.failure && !device.answers) suspects.push_back({.pci = device.address});
  }
  lab::Gathered found;
  for (const auto& gpu : suspects) {
    auto finding = symptom_of(seen, gpu);
    if (!finding) continue;
    finding->evidence.insert(
        finding->evidence.begin(),
        gpu.failure ? gpu.failure.text() : "on the PCI bus, but not in NVML's list");
    extend(finding->evidence, log_about(seen.log, gpu));
    found.add(gpu, *finding);
  }
  return found.findings();
}

Findings judge_mig(const Observed& seen) {
  std::vector<Gpu> empty;
  std::vector<Gpu> split_up;
  std::vector<Gpu> hidden;
  for (const auto& gpu : seen.nvml.gpus) {
    if (gpu.mig) (gpu.mig_instances == 0 ? empty : split_up).push_back(gpu);
    if (!gpu.mig && !gpu.failure && !std::ranges::contains(seen.visible, gpu.pci, &Gpu::pci)) {
      hidden.push_back(gpu);
    }
  }
  const bool in_the_way = !seen.visible_devices && !hidden.empty();
  const int error = seen.start.result.failure.code;
  if (!empty.empty()) {
    const bool stops_cuda = seen.cure() == nullptr &&
                            (error == CUDA_ERROR_NO_DEVICE || error == CUDA_ERROR_NOT_INITIALIZED);
    return {{.code = "mig-without-instances",
             .summary = cat("MIG mode is on without any instance on ", ranges_of(empty), "."),
             .evidence = {cat("NVML lists ", count_of(seen.nvml.gpus.size(), "GPU"),
                              "; CUDA shows ", seen.visible.size())},
             // A container may only lack access to the instances.
             .confidence = seen.container ? Confidence::likely : Confidence::confirmed,
             .severity = stops_cuda || (in_the_way && error == 0) ? Severity::fail : Severity::warn,
             .subjects = subjects_of(empty),
             .fix = seen.container
                        ? "Start the container with a MIG instance, as in --gpus device=0:0. If "
                          "the host has none, its operator must make some or switch MIG off."
                        : "",
             .scope = seen.container ? Scope::environment : Scope::node}};
  }
  if (split_up.empty() || !in_the_way || !seen.start.result.passed()) return {};
  return {{.code = "mig-hides-gpus",
           .summary = cat("CUDA shows a MIG instance of ", ranges_of(split_up), " and hides ",
                          ranges_of(hidden), "."),
           .confidence = Confidence::likely,
           .severity = Severity::warn,
           .subjects = subjects_of(split_up)}};
}

Findings judge_prohibited(const Observed& seen) {
  std::vector<Gpu> closed = seen.visible;
  std::erase_if(closed, [](auto& gpu) { return gpu.compute_mode != ComputeMode::prohibited; });
  if (closed.empty()) return {};
  // One card of another model may be kept for the display on purpose.
  const bool on_purpose =
      std::ranges::none_of(seen.visible,
                           [&](const Gpu& gpu) {
                             return gpu.compute_mode != ComputeMode::prohibited &&
                                    gpu.name == closed.front().name;
                           }) &&
      closed.size() < seen.visible.size();
  return {{.code = "compute-prohibited",
           .summary = cat("Compute mode Prohibited allows no context on ", ranges_of(closed), "."),
           .severity = on_purpose ? Severity::info : Severity::fail,
           .subjects = subjects_of(closed)}};
}

}  // namespace

Findings judge_gpus(const Observed& seen) {
  Findings findings = judge_unusable(seen);
  extend(findings, judge_mig(seen));
  extend(findings, judge_prohibited(seen));
  return findings;
}

Findings judge_count(const Observed& seen, const Expected& expected) {
  const auto shown = seen.visible.size();
  // Every board with NVSwitches on PCI has eight GPUs, though a guest may be given fewer.
  constexpr std::size_t on_a_board = 8;
  if (!seen.virtual_machine && seen.bus.switches.size() >= 4 && seen.bus.gpus.size() < on_a_board) {
    return {{.code = "gpu-count",
             .summary = cat("The PCI bus has ", seen.bus.gpus.size(),
                            " GPUs, but a board with NVSwitches has 8."),
             .evidence = {cat("it has ", seen.bus.switches.size(), " NVSwitches; CUDA shows ",
                              shown, " GPUs")},
             .confidence = Confidence::likely,
             .fix = "Drain the node and power it off and on. Check the missing GPUs in the BMC."}};
  }
  if (expected.gpus == 0 || shown == expected.gpus) return {};
  // A sandbox may have no PCI bus to read.
  const auto fitted = std::max({seen.bus.gpus.size(), seen.nvml.gpus.size(), shown});
  Finding finding{
      .code = "gpu-count",
      .summary = cat("The profile expects ", count_of(expected.gpus, "GPU"), ", but this node has ",
                     fitted, "."),
      .evidence = {cat("the PCI bus has ", seen.bus.gpus.size(), ", NVML lists ",
                       seen.nvml.gpus.size(), ", CUDA shows ", shown)},
      .confidence = seen.bus.gpus.empty() ? Confidence::possible : Confidence::confirmed};
  if (fitted < expected.gpus) return {finding};
  if (fitted - seen.excluded.size() < expected.gpus) return {excluded_gpus(seen)};

  finding.severity = Severity::warn;
  finding.scope = Scope::environment;
  finding.summary = cat("The profile expects ", count_of(expected.gpus, "GPU"),
                        ", but this process is shown ", shown, ".");
  finding.fix = shown > expected.gpus ? "Use a profile that fits this node."
                                      : "To test them all, run outside the job or container, with "
                                        "CUDA_VISIBLE_DEVICES unset.";
  return {finding};
}

Findings judge_count_on_bus(const Observed& seen, const Expected& expected) {
  // Without any GPU, that is already the cause of the failed start.
  if (seen.bus.gpus.empty()) return {};
  Findings findings = judge_count(seen, expected);
  std::erase_if(findings, [](const Finding& finding) {
    return finding.code != "gpu-count" || finding.severity != Severity::fail;
  });
  return findings;
}

}  // namespace probehost::cuda_init
