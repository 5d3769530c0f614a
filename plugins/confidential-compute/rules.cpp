#include "rules.hpp"

#include <probehost/draft/ranges.hpp>

namespace probehost::cc {
namespace {

constexpr std::size_t ppcie_gpus = 8;
constexpr std::size_t ppcie_switches = 4;

/// Work goes on under devtools mode or an old driver, so they fail only a node that a profile says
/// must be confidential.
Severity by_policy(const Expected& expected) {
  return expected.mode == "any" ? Severity::warn : Severity::fail;
}

std::string mode_evidence(const Observed& seen) {
  const CcState& cc = seen.inventory.cc;
  const auto& gpus = seen.inventory.gpus;
  return cat("NVML reports the mode ", name_of(cc.mode), " on ", gpus.size(), " x ",
             gpus.empty() ? "GPU" : gpus.front().name);
}

std::optional<Finding> why_refused(const Observed& seen) {
  const Strings no_session = log_evidence(
      seen.log, {"Certificate retrieval failed", "libspdm", "Failed to establish session"}, 2);
  const Strings torn_down = log_evidence(
      seen.log, {"CC secret cleanup", "FSP command timed out", "GSP offload -- GPU not supported"},
      2);
  const Strings failed = log_evidence(seen.log, {"RmInitAdapter failed"}, 2);
  // Without attaching, only the log can tell that GPUs were refused.
  if (seen.hazard.empty() ? seen.refused.empty() : failed.empty() && no_session.empty()) return {};

  Finding finding{.code = "gpus-refused",
                  .confidence = Confidence::likely,
                  .subjects = subjects_of(seen.refused)};
  if (seen.hazard.empty()) {
    finding.evidence.push_back(cat("the PCI bus has ", count_of(seen.bus.gpus.size(), "GPU"),
                                   "; NVML lists ", seen.inventory.gpus.size()));
    finding.summary =
        cat("The driver refused ", ranges_of(seen.refused), " in this confidential guest.");
  }
  if (!seen.missing_crypto.empty() && seen.inventory.gpus.empty()) {
    finding.code = "crypto-missing";
    finding.summary = "";
    finding.evidence.push_back("/proc/crypto lacks " + join(seen.missing_crypto, " and "));
    if (!no_session.empty()) finding.confidence = Confidence::confirmed;
  } else if (!torn_down.empty() && !failed.empty()) {
    finding.code = "needs-reset";
    finding.summary = "";
    extend(finding.evidence, torn_down);
  }
  extend(finding.evidence, no_session);
  extend(finding.evidence, failed);
  return finding;
}

std::optional<Finding> wrong_shape(const Observed& seen) {
  const CcMode mode = seen.inventory.cc.mode;
  // NVML may show a container only some of the GPUs; the bus has them all.
  const auto gpus = std::max(seen.bus.gpus.size(), seen.inventory.gpus.size());
  const Strings evidence{mode_evidence(seen),
                         cat("the PCI bus has ", count_of(seen.bus.gpus.size(), "GPU"), " and ",
                             count_of(seen.bus.switches.size(), "NVSwitch", "NVSwitches"))};
  if (mode == CcMode::single_gpu && gpus > 1 && seen.refused.empty()) {
    return Finding{
        .code = "single-gpu-mode",
        .summary = cat("This guest has ", gpus, " GPUs, but they are in the CC mode for one."),
        .evidence = evidence,
        .fix =
            seen.blackwell()
                ? "Several Blackwell GPUs need driver 590.48.01 or later and HGX firmware 1.3.0, "
                  "which switch encrypted NVLink on by themselves. Or give the guest one GPU."
                : ""};
  }
  if (mode == CcMode::ppcie && !seen.bus.gpus.empty() &&
      (gpus != ppcie_gpus || seen.bus.switches.size() != ppcie_switches)) {
    return Finding{
        .code = "ppcie-incomplete",
        .summary = cat("Protected PCIe needs 8 GPUs and 4 NVSwitches, but this guest has ", gpus,
                       " and ", seen.bus.switches.size(), "."),
        .evidence = evidence};
  }
  return {};
}

std::optional<Finding> unexpected_mode(const Observed& seen, const Expected& expected) {
  const CcMode mode = seen.inventory.cc.mode;
  if (expected.mode == "any" || expected.mode == name_of(mode)) return {};
  if (expected.mode == "ppcie" && seen.blackwell()) {
    return Finding{.code = "no-ppcie-on-blackwell", .evidence = {mode_evidence(seen)}};
  }
  Finding finding{.code = "unexpected-mode",
                  .summary = cat("The profile expects ", title_of(expected.mode),
                                 ", but the GPUs have ", title_of(name_of(mode)), "."),
                  .evidence = {mode_evidence(seen)}};
  if (expected.mode == "nvle" && !seen.blackwell()) {
    finding.scope = Scope::environment;
    finding.fix =
        "Only Blackwell GPUs have that mode, so this profile is not for this node. See:\n  "
        "probehost list";
  }
  return finding;
}

}  // namespace

std::string_view title_of(std::string_view mode) {
  if (mode == "single-gpu") return "single-GPU CC";
  if (mode == "ppcie") return "protected PCIe (pPCIe)";
  return mode == "nvle" ? "CC with encrypted NVLink" : "CC off";
}

Findings judge_attachment(const Observed& seen) {
  Findings findings;
  if (auto refusal = seen.guest != "none" ? why_refused(seen) : std::nullopt)
    findings.push_back(*refusal);
  if (!seen.hazard.empty()) {
    findings.push_back(
        {.code = "no-persistence",
         .evidence = {seen.hazard, "the driver was left alone; params.allow_detach goes on"}});
    if (findings.size() == 1 && !seen.missing_crypto.empty()) {
      findings.push_back({.code = "crypto-missing",
                          .evidence = {"/proc/crypto lacks " + join(seen.missing_crypto, " and ")},
                          .confidence = Confidence::possible,
                          .severity = Severity::warn});
    }
  } else if (seen.inventory.cc.on() && !seen.persistence_daemon) {
    std::vector<Gpu> loose = seen.inventory.gpus;
    std::erase_if(loose, [](const Gpu& gpu) { return gpu.persistent || gpu.failure; });
    if (loose.empty()) return findings;
    findings.push_back({.code = "no-persistence",
                        .evidence = {"persistence is off on " + ranges_of(loose)},
                        .severity = Severity::warn});
  }
  return findings;
}

std::string awaited_at_boot(const Finding& finding) {
  if (finding.code == "no-persistence") return "the persistence daemon";
  return finding.code == "not-ready" ? "the confidential GPUs to be set ready" : "";
}

Findings judge_guest(const Observed& seen, const Expected& expected) {
  if (expected.guest == "any" || expected.guest == seen.guest) return {};
  const auto title = [](const std::string& guest) {
    return guest == "none" ? "no confidential guest" : cat("a guest of type ", guest);
  };
  return {{.code = "unexpected-guest",
           .summary = cat("The profile expects ", title(expected.guest), ", but this is ",
                          title(seen.guest), "."),
           .evidence = {"from /proc/cpuinfo, the guest's devices and NVML's view of the CPU"}}};
}

Findings judge_mode(const Observed& seen, const Expected& expected) {
  const CcState& cc = seen.inventory.cc;
  Findings findings;
  for (const auto& finding : {wrong_shape(seen), unexpected_mode(seen, expected)}) {
    if (finding) findings.push_back(*finding);
  }
  if (cc.on() && !cc.ready) {
    findings.push_back(
        {.code = "not-ready", .evidence = {mode_evidence(seen), "the ready state is 0"}});
  }
  if (cc.on() && cc.devtools) {
    findings.push_back(
        {.code = "devtools",
         .evidence = {mode_evidence(seen), "devToolsMode is 1"},
         .severity = expected.allow_devtools ? Severity::info : by_policy(expected)});
  }
  return findings;
}

Findings judge_versions(const Observed& seen, const Expected& expected) {
  const auto mode = title_of(name_of(seen.inventory.cc.mode));
  Findings findings;
  const auto check = [&](const char* code, const std::string& what, const std::string& version,
                         const Floor& floor, int base) {
    const bool old = !version.empty() && compare_versions(version, floor.version, base) < 0;
    if (old) {
      findings.push_back({.code = code,
                          .summary = cat(what, " ", version, " is older than the ", floor.version,
                                         " that ", mode, " needs."),
                          .evidence = {"the floor is from " + floor.source},
                          .severity = by_policy(expected)});
    }
    return old;
  };
  check("old-driver", "Driver", seen.inventory.driver, expected.floors.driver, 10);
  if (check("old-nccl", "NCCL", seen.nccl_version, expected.floors.nccl, 10)) {
    findings.back().evidence.push_back("loaded " + seen.nccl_library);
  }
  std::vector<Gpu> old = seen.inventory.gpus;
  std::erase_if(old, [&](const Gpu& gpu) {
    return gpu.vbios.empty() || compare_versions(gpu.vbios, expected.floors.vbios.version, 16) >= 0;
  });
  if (!old.empty() && check("old-vbios", "VBIOS", old.front().vbios, expected.floors.vbios, 16)) {
    findings.back().subjects = subjects_of(old);
  }
  return findings;
}

}  // namespace probehost::cc
