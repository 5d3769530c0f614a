// Puts the rules in order, so that one fault gets one diagnosis.
#include <nvml.h>

#include <lab/environment.hpp>
#include <probehost/draft/ranges.hpp>
#include <ranges>

#include "rules.hpp"

namespace probehost::cuda_init {
namespace {

/// CUDA reserves address space for all of the GPUs' memory and the host's, and more.
constexpr std::uint64_t ample_address_space = std::uint64_t{1} << 40U;
constexpr std::uint64_t ample_count = 256;  // of files, or of threads

/// A hard limit cannot be lifted for a rerun.
Cause blame_hard_limit(const Observed& seen, const lab::Result& result) {
  const int error = result.failure.code;
  if (result.kind != lab::Kind::crashed && error != CUDA_ERROR_OUT_OF_MEMORY &&
      error != CUDA_ERROR_OPERATING_SYSTEM && error != CUDA_ERROR_UNKNOWN &&
      error != Api::missing) {
    return {};
  }
  Strings tight;
  for (const auto& limit : seen.limits) {
    const bool in_bytes =
        limit.resource == Resource::address_space || limit.resource == Resource::data;
    if (limit.hard < (in_bytes ? ample_address_space : ample_count)) tight.push_back(limit.text());
  }
  if (seen.tasks.most < ample_count && seen.tasks.refusals > 0) {
    tight.push_back(cat("the control group's pids.max is ", seen.tasks.most));
  }
  if (tight.empty()) return {};
  return Finding{.code = "process-limit",
                 .summary = cat("A limit is too low for CUDA: ", tight.front(), "."),
                 .evidence = tight,
                 .confidence = Confidence::likely};
}

/// The errors that have one documented meaning.
Cause blame_error(const Failure& failure) {
  const auto likely = [](const char* code) {
    return Finding{.code = code, .confidence = Confidence::likely};
  };
  switch (failure.code) {
    case CUDA_ERROR_DEVICE_NOT_LICENSED: return Finding{.code = "not-licensed"};
    case CUDA_ERROR_ECC_UNCORRECTABLE: return Finding{.code = "ecc-error"};
    case CUDA_ERROR_MPS_CONNECTION_FAILED:
    case CUDA_ERROR_MPS_RPC_FAILURE:
    case CUDA_ERROR_MPS_SERVER_NOT_READY:
    case CUDA_ERROR_MPS_MAX_CLIENTS_REACHED:
    case CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED: return likely("mps-failed");
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED: return likely("jit-unavailable");
    case CUDA_ERROR_OPERATING_SYSTEM:
    case CUDA_ERROR_NOT_PERMITTED:
      return Finding{.code = "system-call-refused", .confidence = Confidence::possible};
    default: return {};
  }
}

Findings with_evidence(Findings findings, const lab::Cure& cure, const std::string& symptom) {
  for (auto& finding : findings) {
    finding.evidence.insert(finding.evidence.begin(), symptom);
    if (cure.state == lab::Cure::State::none) continue;
    if (!cure.transient()) {
      extend(finding.evidence, cure.notes);
      continue;
    }
    finding.evidence.emplace_back("a later try, unchanged, worked");
    if (finding.confidence != Confidence::confirmed) finding.severity = Severity::warn;
  }
  return findings;
}

/// For a failure that fits no rule.
Strings raw_evidence(const Observed& seen, const lab::Cure& cure) {
  Strings evidence{cat("loaded ", seen.start.library, "; the kernel module is ", seen.module),
                   seen.nvml.failure ? seen.nvml.failure.text()
                                     : "NVML lists " + count_of(seen.nvml.gpus.size(), "GPU")};
  extend(evidence, seen.variables);
  extend(evidence, seen.setup.options);
  if (cure.state == lab::Cure::State::none) extend(evidence, cure.notes);
  return evidence;
}

/// What is plainly wrong between this process and the GPUs.
Cause blame_access(const Observed& seen) {
  for (const auto rule : {blame_selinux, blame_exclusion, blame_memory_onlining}) {
    if (auto finding = rule(seen)) return finding;
  }
  const Cause finding = seen.setup.wsl ? Cause{} : blame_device_nodes(seen);
  return finding ? with_device_file_options(seen, *finding) : finding;
}

Findings start_causes(const Observed& seen, const Findings& found) {
  for (const auto rule : {blame_linux_driver_on_wsl, blame_forbidden_module, blame_kernel_module,
                          blame_vgpu_host, blame_container, blame_library}) {
    if (auto finding = rule(seen)) return {*finding};
  }
  const bool node_is_faulty = std::ranges::contains(found, Severity::fail, &Finding::severity);
  const lab::Cure& cure = seen.start_cure;
  const lab::Result& result = seen.start.result;
  if (cure.change) {
    // A list that names a lost GPU is not the fault.
    if (node_is_faulty && cure.change->finding.code == "gpus-hidden") return {};
    return {cure.qualify(cure.change->finding)};
  }
  if (seen.parent_starts)
    return {{.code = "children-fail", .evidence = {"in their parent, cuInit succeeded"}}};
  if (auto finding = blame_access(seen)) return {*finding};
  if (result.failure.code == CUDA_ERROR_SYSTEM_NOT_READY) {
    if (auto findings = blame_readiness(seen); !findings.empty()) return findings;
  }
  if (node_is_faulty) return {};
  if (result.kind == lab::Kind::hung) {
    return {cure.qualify({.code = "driver-stalled",
                          .evidence = log_evidence(seen.log, {"NVRM"}),
                          .confidence = Confidence::likely})};
  }
  // A module or node that is plainly absent outranks a limit that only looks low.
  auto uvm = blame_uvm(seen);
  if (uvm && uvm->confidence != Confidence::possible) return {*uvm};
  for (const auto& cause : {blame_hard_limit(seen, result), blame_error(result.failure)}) {
    if (cause) return {*cause};
  }
  if (auto finding = blame_uvm_state(seen)) return {cure.qualify(*finding)};
  if (uvm) return {cure.qualify(*uvm)};
  if (seen.setup.wsl) return {cure.qualify(windows_driver_fails(seen))};
  if (seen.nvml.failure.code == NVML_ERROR_OPERATING_SYSTEM) {
    return {{.code = "device-access-revoked",
             .evidence = {seen.nvml.failure.text()},
             .confidence = Confidence::likely}};
  }
  Finding finding{
      .code = "start-failed",
      .summary =
          cat("CUDA does not start, for no cause that this probe knows: ", result.text(), "."),
      .confidence = Confidence::possible};
  if (result.kind == lab::Kind::crashed) finding = lab::driver_crash(result);
  finding.evidence = raw_evidence(seen, cure);
  extend(finding.evidence, log_evidence(seen.log, {"NVRM"}));
  return {cure.qualify(finding)};
}

/// `test` is the first of those that failed alike, on `gpus`.
Findings test_causes(const Observed& seen, const GpuTest& test, const std::vector<Gpu>& gpus) {
  const lab::Cure& cure = seen.test_cures.at(test.pci);
  if (cure.change) return {cure.qualify(cure.change->finding)};
  if (test.result.failure.code == CUDA_ERROR_SYSTEM_NOT_READY) {
    if (auto findings = blame_readiness(seen); !findings.empty()) return findings;
  }
  // A GPU that works in the same environment rules that out.
  const bool everywhere = std::ranges::none_of(seen.tests, &GpuTest::passed);
  if (auto finding = everywhere ? blame_hard_limit(seen, test.result) : Cause{}) return {*finding};

  Finding finding{.code = "context-failed",
                  .summary = cat("CUDA starts, but cannot work on ", ranges_of(gpus), ": ",
                                 test.result.text(), "."),

                  .confidence = everywhere ? Confidence::possible : Confidence::likely};
  if (auto known = blame_error(test.result.failure)) {
    finding = *known;
    if (finding.code == "ecc-error")
      finding.summary = cat("The memory of ", ranges_of(gpus), " has an uncorrectable ECC error.");
  } else if (test.result.kind == lab::Kind::hung) {
    finding = {.code = "gpu-stalled",
               .summary = cat("Work on ", ranges_of(gpus), " does not finish."),
               .confidence = Confidence::likely};
  } else if (test.result.kind == lab::Kind::wrong_data) {
    finding = {.code = "wrong-result",
               .summary = cat("A kernel gives wrong results on ", ranges_of(gpus), ".")};
  } else {
    if (test.result.kind == lab::Kind::crashed) finding = lab::driver_crash(test.result);
    finding.evidence = raw_evidence(seen, cure);
  }
  finding.subjects = subjects_of(gpus);
  for (const auto& gpu : gpus) extend(finding.evidence, log_about(seen.log, gpu));
  return {everywhere && finding.confidence != Confidence::confirmed ? cure.qualify(finding)
                                                                    : finding};
}

Cause blame_module(const Observed& seen, const Expected& expected) {
  for (const auto& test : seen.tests) {
    if (!test.module) continue;
    const Gpu gpu = seen.gpu_at(test.pci);
    Finding finding{.code = "module-unloadable",
                    .evidence = {cat(expected.module, ": ", test.module.text()),
                                 cat("the probe's own kernels run on ", gpu.label(), " (sm_",
                                     gpu.architecture, "); the driver runs CUDA up to ",
                                     cuda_version_text(seen.start.cuda_version))}};
    if (test.module.code == CUDA_ERROR_NO_BINARY_FOR_GPU) finding.code = "no-kernel-image";
    if (test.module.code == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) finding.code = "ptx-too-new";
    return finding;
  }
  return {};
}

/// Tests are one fault if they failed in the same way, and their reruns came to the same.
bool same_fault(const Observed& seen, const GpuTest& one, const GpuTest& other) {
  const auto conclusion = [&](const GpuTest& test) {
    const lab::Cure& cure = seen.test_cures.at(test.pci);
    return std::pair(cure.state, cure.change ? cure.change->description : "");
  };
  return lab::same_failure(one.result, other.result) && conclusion(one) == conclusion(other);
}

}  // namespace

Findings diagnose_start(const Observed& seen, const Findings& found) {
  return with_evidence(start_causes(seen, found), seen.start_cure, seen.start.result.text());
}

bool is_only_occupied(const Observed& seen, const GpuTest& test) {
  if (test.passed() || seen.test_cures.at(test.pci).change) return false;
  if (test.result.failure.code == CUDA_ERROR_DEVICE_UNAVAILABLE)
    return seen.gpu_at(test.pci).compute_mode == ComputeMode::exclusive;
  // A job may have started since NVML was asked.
  return test.result.failure.code == CUDA_ERROR_OUT_OF_MEMORY &&
         !blame_hard_limit(seen, test.result);
}

Findings diagnose_tests(const Observed& seen, const Expected& expected) {
  Findings findings;
  std::vector<GpuTest> left = seen.tests;
  std::erase_if(left,
                [&](const GpuTest& test) { return test.passed() || is_only_occupied(seen, test); });
  while (!left.empty()) {
    const GpuTest first = left.front();
    const auto alike = [&](const GpuTest& test) { return same_fault(seen, first, test); };
    std::vector<Gpu> gpus;
    for (const auto& test : left | std::views::filter(alike)) gpus.push_back(seen.gpu_at(test.pci));
    std::erase_if(left, alike);
    extend(findings, with_evidence(test_causes(seen, first, gpus), seen.test_cures.at(first.pci),
                                   cat(ranges_of(gpus), ": ", first.result.text())));
  }
  if (auto finding = blame_module(seen, expected)) findings.push_back(*finding);
  return findings;
}

}  // namespace probehost::cuda_init
