// Is this a confidential guest, which CC mode are its GPUs in, and are they fit for work?
#include <nccl.h>
#include <nvml.h>

#include <lab/boot.hpp>
#include <probehost/draft/coverage.hpp>
#include <probehost/draft/ranges.hpp>
#include <probehost/gpu/select.hpp>
#include <probehost/gpu/software.hpp>
#include <probehost/workers.hpp>

#include "evidence.hpp"
#include "fetch.hpp"

namespace probehost {
namespace cc {
namespace {

/// NVML is a second witness, for guests that hide their type from the usual files.
std::string guest_of(const CcState& cc) {
  if (auto guest = confidential_guest(); !guest.empty()) return guest;
  switch (cc.on() && in_virtual_machine() ? cc.cpu : 0) {
    case NVML_CC_SYSTEM_CPU_CAPS_INTEL_TDX: return "tdx";
    case NVML_CC_SYSTEM_CPU_CAPS_AMD_SEV:
    case NVML_CC_SYSTEM_CPU_CAPS_AMD_SEV_SNP:
    case NVML_CC_SYSTEM_CPU_CAPS_AMD_SNP_VTOM: return "sev-snp";
    default: return "none";
  }
}

/// They may be built into the kernel, so /proc/modules would not do.
Strings missing_crypto() {
  const std::string ciphers = node_text("/proc/crypto");
  Strings missing;
  for (const auto* name : {"ecdsa", "ecdh"}) {
    if (!ciphers.empty() && !contains(ciphers, cat(": ", name))) missing.emplace_back(name);
  }
  return missing;
}

/// In a sub-worker, since the library is the user's and may be broken.
void nccl_role(const Probe& probe) {
  const Api nccl(job_nccl(active_python()), nullptr);
  int version = 0;
  if (nccl.status(GPU_FN(ncclGetVersion), &version) == 0) {
    Parent(probe).send(Strings{nccl_version_text(version), nccl.path()});
  }
}

Observed observe(const Probe& probe) {
  Observed seen{.bus = scan_pci(),
                .hazard = probe.param("allow_detach").flag() ? "" : attach_hazard()};
  if (seen.hazard.empty()) seen.inventory = survey(probe, "driver-stalled");
  seen.guest = guest_of(seen.inventory.cc);
  if (seen.guest == "none" && !seen.inventory.cc.on()) return seen;
  seen.log = kernel_log();
  seen.missing_crypto = missing_crypto();
  seen.persistence_daemon = process_runs("nvidia-persistenced");
  if (seen.hazard.empty() && !seen.inventory.failure)
    seen.refused = unlisted_gpus(seen.bus, seen.inventory, seen.log);
  // A GPU that is gone from the bus is cuda-init's to report.
  std::erase_if(seen.refused, [&](const Gpu& gpu) {
    return std::ranges::any_of(
        seen.bus.gpus, [&](auto& device) { return device.address == gpu.pci && !device.answers; });
  });
  return seen;
}

Expected expected_by(const Probe& probe, const Observed& seen) {
  Expected expected{probe.param("expect_guest").text(), probe.param("expect_mode").text(),
                    probe.param("allow_devtools").flag(),
                    floors_for(seen.inventory.cc.mode, seen.blackwell())};
  const auto override_with = [&](const std::string& name, Floor& floor, const char* digits) {
    const std::string version = probe.param(name).text();
    if (version.find_first_not_of(digits) != std::string::npos) {
      throw std::runtime_error(cat("params.", name, " is not a version: ", version));
    }
    if (!version.empty()) floor = {version, "the profile's " + name};
  };
  override_with("min_driver", expected.floors.driver, ".0123456789");
  override_with("min_vbios", expected.floors.vbios, ".0123456789abcdefABCDEF");
  override_with("min_nccl", expected.floors.nccl, ".0123456789");
  return expected;
}

/// Returns why the probe must end as `error`, if the node is still booting.
std::string report_or_excuse(const Probe& probe, Findings findings) {
  std::string booting = lab::excuse_booting(probe, findings, awaited_at_boot);
  report(probe, findings);
  return booting;
}

void run(const Probe& probe) {
  probe.set_default_timeout(30'000 + (2 * init_timeout(probe)));
  Observed seen = observe(probe);
  const Expected expected = expected_by(probe, seen);
  const CcState& cc = seen.inventory.cc;
  probe.set_fact("cc.guest", seen.guest);
  for (const auto& gpu : seen.refused)
    probe.subject(gpu.subject(), {{"kind", "GPU"}, {"pci", gpu.pci}});
  if (!seen.refused.empty()) leave_untested(probe, "the CC mode of " + ranges_of(seen.refused));
  if (const auto booting = report_or_excuse(probe, judge_attachment(seen)); !booting.empty())
    throw std::runtime_error(booting);
  if (seen.inventory.gpus.empty()) {
    // The cause is cuda-init's to find; all else would only follow from it.
    if (!seen.hazard.empty() || (seen.guest != "none" && seen.inventory.failure))
      leave_untested(probe, "the CC mode: no GPU could be asked");
    if (!seen.hazard.empty() || !seen.refused.empty()) return;
    throw Skip(seen.inventory.failure ? "NVML does not start, so there is no mode to read"
                                      : "NVML lists no GPU");
  }
  if (!cc.known) throw std::runtime_error("the driver reports no CC mode that this version knows");
  probe.set_fact("cc.mode", name_of(cc.mode));
  const std::string booting = report_or_excuse(probe, judge_mode(seen, expected));
  report(probe, judge_guest(seen, expected));
  probe.summary(cat(title_of(name_of(cc.mode)), "; ",
                    seen.guest == "none" ? "not a confidential guest" : seen.guest + " guest"));
  if (!cc.on()) {
    if (probe.param("evidence").flag()) probe.not_covered("evidence: CC is off");
    return;
  }

  probe.set_fact("cc.ready", cc.ready);
  probe.set_fact("cc.devtools", cc.devtools);
  if (!expected.floors.nccl.version.empty()) {
    probe.step("read NCCL's version");
    for (const auto& reply : ask<Strings>(probe, {.role = "nccl", .timeout = 20'000}, 0).replies) {
      seen.nccl_version = reply.at(0);
      seen.nccl_library = reply.at(1);
    }
  }
  report(probe, judge_versions(seen, expected));
  if (!booting.empty()) throw std::runtime_error(booting);
  if (!probe.param("evidence").flag()) return probe.not_covered("attestation");
  report(probe,
         check_gpus_evidence(probe, seen.inventory.gpus, probe.param("evidence_root").text()));
  probe.not_covered(
      "full attestation: only the evidence's nonce, signature and certificates are checked");
}

}  // namespace
}  // namespace cc

Plugin describe_plugin() {
  return {.name = "confidential-compute",
          .version = PLUGIN_VERSION,
          .description = "Reads the guest's type and the GPUs' confidential computing mode",
          .params = gpu::with_driver_params(
              {{.name = "expect_guest",
                .default_value = "any",
                .help = "The kind of confidential guest that this should be.",
                .choices = {"any", "none", "tdx", "sev-snp"}},
               {.name = "expect_mode",
                .default_value = "any",
                .help = "The GPUs' CC mode. Naming one also turns devtools mode and old versions "
                        "from warnings into failures.",
                .choices = {"any", "off", "single-gpu", "ppcie", "nvle"}},
               {.name = "allow_devtools",
                .type = Type::flag,
                .default_value = "false",
                .help = "Accept devtools mode."},
               lab::boot_grace_param(),
               {.name = "min_driver",
                .type = Type::text,
                .help = "In place of the mode's least driver version. 0 is none."},
               {.name = "min_vbios",
                .type = Type::text,
                .help = "In place of the mode's least VBIOS version. 0 is none."},
               {.name = "min_nccl",
                .type = Type::text,
                .help = "In place of the mode's least NCCL version. 0 is none."},
               {.name = "evidence",
                .type = Type::flag,
                .default_value = "false",
                .help = "Fetch and check each GPU's signed report. A fetch that fails can end the "
                        "GPUs' CC session."},
               {.name = "evidence_root",
                .type = Type::text,
                .default_value = std::string(cc::nvidia_root),
                .help = "The SHA-256 of the root certificate to trust."}}),
          .catalogue = with_signatures(cc::catalogue(), cc::signatures()),
          .reportable_env = {"NVIDIA_*", "LD_LIBRARY_PATH"},
          .run = cc::run,
          .roles = {{"nccl", cc::nccl_role}}};
}

}  // namespace probehost
