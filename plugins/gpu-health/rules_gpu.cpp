// What NVML says of each GPU.
#include <nvml.h>

#include "rules.hpp"

namespace probehost::health {
namespace {

constexpr auto warn = Severity::warn;
constexpr auto fail = Severity::fail;

// These three are the limits of DCGM 4.6.
constexpr std::uint64_t most_retired_pages = 62;
constexpr std::uint64_t most_uncorrected_rows = 511;
constexpr double most_nvlink_retries = 100;  // a second
/// PCIe allows one bad bit in 10^12, which on sixteen lanes of Gen 5 is about this many a second.
constexpr double most_pcie_replays = 0.5;
/// A counter may be older than a guest's boot, and a few errors while links train are normal.
constexpr double shortest_uptime = 3600;

void judge_memory(const Gpu& gpu, const Memory& memory, Gathered& found) {
  const auto worn_out = [&](const std::string& evidence) {
    found.add(gpu, "memory-worn-out", fail, "Faulty memory can no longer be repaired on", evidence);
  };
  if (memory.remap_failed) worn_out("remapping a row has failed");
  if (memory.unrepairable) worn_out("the driver calls its memory unrepairable");
  if (memory.rows_uncorrected > most_uncorrected_rows)
    worn_out(cat(memory.rows_uncorrected, " rows are remapped for uncorrectable errors"));
  if (memory.pages_retired > most_retired_pages)
    worn_out(cat(*memory.pages_retired, " pages are retired"));
  if (memory.sram_over_threshold) {
    found.add(gpu, "sram-worn-out", fail, "SRAM errors have passed NVIDIA's threshold on",
              "the driver says so");
  }

  const std::uint64_t in_sram = memory.sram_uncorrected.value_or(0);
  if (in_sram > 0) {
    found.add(gpu, "sram-errors", warn, "There have been uncorrectable SRAM errors on",
              cat(in_sram, " since its last reset"));
  }
  // The total includes those. From Ampere on, the driver keeps later work off a faulty page.
  if (memory.uncorrected > in_sram) {
    found.add(gpu, "ecc-errors", gpu.architecture >= 80 ? warn : fail,
              "There have been uncorrectable memory errors on",
              cat(*memory.uncorrected - in_sram, " since its last reset"));
  }
  if (memory.remap_pending || memory.retirement_pending) {
    found.add(gpu, "repair-pending", memory.remap_pending ? warn : fail,
              "A repair of memory waits for a reset on",
              memory.remap_pending ? "a row is to be remapped; it is out of use until then"
                                   : "a page is to be retired; it stays in use until then");
  }
}

void judge_recovery(const Health& health, Gathered& found) {
  if (health.recovery_action == NVML_GPU_RECOVERY_ACTION_NONE) return;
  const Strings actions{"a reset", "a reboot of the node", "an end to peer traffic",
                        "draining and a reset"};
  const auto known = health.recovery_action - 1;
  found.add(health.gpu, "recovery-needed", known < actions.size() ? fail : warn,
            "The driver asks for a recovery action on",
            "it asks for " +
                (known < actions.size() ? actions[known] : cat("action ", health.recovery_action)));
}

void judge_clocks(const Health& health, Gathered& found) {
  const Gpu& gpu = health.gpu;
  const auto has_reason = [&](std::uint64_t reason) { return (health.slowdown & reason) != 0; };

  // An idle GPU that the hardware slows down has lost its cooling or its power.
  const Severity severity = gpu.busy().empty() && !gpu.desktop() ? fail : warn;
  const std::string heat = health.temperature ? cat(" at ", *health.temperature, " C") : "";

  if (has_reason(nvmlClocksThrottleReasonHwThermalSlowdown)) {
    found.add(gpu, "too-hot", severity, "Heat slows down",
              "the hardware has cut its clocks" + heat);
  } else if (has_reason(nvmlClocksThrottleReasonHwPowerBrakeSlowdown)) {
    found.add(gpu, "power-brake", severity, "The node's power brake slows down", "the brake is on");
  } else if (has_reason(nvmlClocksThrottleReasonHwSlowdown)) {
    found.add(gpu, "slowdown", warn, "The hardware slows down", "it gives no reason",
              Confidence::likely);
  } else if (has_reason(nvmlClocksThrottleReasonSwThermalSlowdown) && !gpu.desktop()) {
    // Desktop and laptop cards are built to run against this limit.
    found.add(gpu, "too-hot", warn, "Heat slows down", "the driver has lowered its clocks" + heat);
  }
}

void judge_links(const Health& health, double uptime, Gathered& found) {
  const auto exceeds = [&](Count count, double rate) {
    return static_cast<double>(count.value_or(0)) > rate * std::max(uptime, shortest_uptime);
  };
  const std::string since = cat(" in ", uptime / 3600, " h since the boot");
  const auto nvlink = [&](const std::string& evidence) {
    found.add(health.gpu, "nvlink-errors", warn, "NVLinks have had errors on", evidence + since,
              Confidence::likely);
  };
  if (health.nvlink.recoveries > 0)
    nvlink(count_of(*health.nvlink.recoveries, "link recovery", "link recoveries"));
  if (exceeds(health.nvlink.retries, most_nvlink_retries))
    nvlink(cat(*health.nvlink.retries, " CRC errors and replays"));
  if (exceeds(health.pcie_replays, most_pcie_replays)) {
    found.add(health.gpu, "pcie-replays", warn, "The PCIe link often has to resend on",
              cat(*health.pcie_replays, " replays", since), Confidence::likely);
  }
}

}  // namespace

void Gathered::add(const Gpu& gpu, const std::string& code, Severity severity,
                   const std::string& phrase, const std::string& evidence, Confidence confidence) {
  auto finding = std::ranges::find(m_findings, code, &Finding::code);
  if (finding == m_findings.end()) {
    finding =
        m_findings.insert(finding, {.code = code, .confidence = confidence, .severity = severity});
  }
  auto& gpus = m_gpus[code];
  if (!std::ranges::contains(gpus, gpu.label(), &Gpu::label)) gpus.push_back(gpu);
  finding->summary = cat(phrase, " ", label_of(gpus), ".");
  finding->subjects = subjects_of(gpus);
  finding->severity = std::max(finding->severity, severity);
  finding->evidence.push_back(cat(gpu.label(), ": ", evidence));
}

Findings judge_counters(const std::vector<Health>& all, double uptime) {
  Gathered found;
  for (const auto& health : all) {
    judge_memory(health.gpu, health.memory, found);
    judge_recovery(health, found);
    judge_clocks(health, found);
    if (uptime > 0) judge_links(health, uptime, found);
    if (health.inforom_corrupt)
      found.add(health.gpu, "inforom", warn, "The InfoROM is corrupt on",
                "its checksums are wrong");
  }
  return found.findings();
}

Findings judge_unreachable(const std::vector<Gpu>& gpus) {
  Gathered found;
  for (const auto& gpu : gpus) {
    if (!gpu.failure || gpu.failure.code == NVML_ERROR_NO_PERMISSION) continue;
    found.add(gpu, "unreachable", fail, "The driver cannot query", gpu.failure.text());
  }
  return found.findings();
}

}  // namespace probehost::health
