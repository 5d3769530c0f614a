// What would stop this user's job on a healthy node.
#include <probehost/draft/ranges.hpp>
#include <set>

#include "rules.hpp"

namespace probehost::cuda_init {
namespace {

constexpr std::uint64_t gibibyte = std::uint64_t{1} << 30U;

void check_visibility(const Observed& seen, Findings& findings) {
  const Strings entries = split(seen.visible_devices.value_or(""), ",");
  const auto shown = seen.start.gpus.size();
  if (entries.size() <= shown) return;
  findings.push_back(
      {.code = "visibility-list-cut",
       .summary = cat("CUDA_VISIBLE_DEVICES lists ", entries.size(), " GPUs, but CUDA stops at '",
                      entries[shown], "' and shows ", shown, "."),
       .evidence = {"CUDA_VISIBLE_DEVICES=" + seen.visible_devices.value_or(""),
                    "NVML lists " + count_of(seen.nvml.gpus.size(), "GPU")},
       .severity = Severity::warn});
}

void check_ranks(const Observed& seen, const Expected& expected, Findings& findings) {
  const auto shown = static_cast<std::int64_t>(seen.start.gpus.size());
  const bool told = expected.ranks > 0;
  const auto ranks =
      told ? static_cast<std::int64_t>(expected.ranks) : seen.local_world_size.value_or(0);
  // A launcher may give each rank one GPU of its own.
  if (ranks <= shown || (!told && shown == 1 && seen.visible_devices)) return;
  findings.push_back(
      {.code = "too-many-ranks",
       .summary = cat("The job has ", ranks, " ranks on this node, but CUDA shows ",
                      count_of(seen.start.gpus.size(), "GPU"), "."),
       .evidence = {cat(told ? "params.ranks=" : "LOCAL_WORLD_SIZE=", ranks),
                    "CUDA_VISIBLE_DEVICES=" + seen.visible_devices.value_or("(unset)")},
       .confidence = Confidence::likely});
}

/// The first toolkit that built machine code for a GPU of this major version.
std::string first_toolkit_for(int architecture) {
  if (architecture >= 100) return "12.8";
  if (architecture >= 90) return "11.8";
  return architecture >= 80 ? "11.0" : "9.0";
}

/// CUDA 13 builds nothing for GPUs before Turing, not even PTX. `versions` is sorted.
void check_dropped_gpus(const Observed& seen, const Strings& versions, const Strings& evidence,
                        Findings& findings) {
  constexpr int turing = 75;
  std::vector<Gpu> dropped = seen.visible;
  std::erase_if(dropped,
                [](const Gpu& gpu) { return gpu.architecture == 0 || gpu.architecture >= turing; });
  if (dropped.empty() || compare_versions(versions.back(), "13") < 0) return;
  // The job may use another runtime, or only the other GPUs.
  const bool certain =
      compare_versions(versions.front(), "13") >= 0 && dropped.size() == seen.visible.size();
  findings.push_back(
      {.code = "no-kernel-image",
       .summary = cat("The job's CUDA ", versions.back(), " has no kernels for sm_",
                      dropped.front().architecture, " (", ranges_of(dropped), ")."),
       .evidence = evidence,
       .confidence = certain ? Confidence::likely : Confidence::possible,
       .severity = certain ? Severity::fail : Severity::warn,
       .fix = "Install the job's packages for CUDA 12, the last to support this GPU."});
}

void check_runtime(const Observed& seen, const Expected& expected, Findings& findings) {
  Strings versions;
  Strings evidence;
  for (const auto& [name, version] : seen.python.packages) {
    if (!expected.runtime.empty() || !name.starts_with("nvidia_cuda_runtime")) continue;
    versions.push_back(version);
    evidence.push_back(cat(seen.python.prefix, " has ", name, " ", version));
  }
  if (!expected.runtime.empty()) {
    versions = {expected.runtime};
    evidence = {"params.runtime=" + expected.runtime};
  }
  if (versions.empty() || seen.start.cuda_version == 0) return;
  std::ranges::sort(versions,
                    [](auto& one, auto& other) { return compare_versions(one, other) < 0; });

  // A newer minor version runs on an older driver, except under confidential computing.
  const int driver = seen.start.cuda_version;
  const bool minor_is_fine =
      support(seen.nvml.cc.mode, Feature::minor_compatibility) == Support::yes;
  const std::string too_new =
      cuda_version_text(minor_is_fine ? ((driver / 1000) + 1) * 1000 : driver + 10);
  evidence.push_back(cat("driver ", seen.module, " runs CUDA up to ", cuda_version_text(driver)));
  if (compare_versions(versions.back(), too_new) >= 0) {
    // With two runtimes installed, the job may use the one that works.
    const bool certain = compare_versions(versions.front(), too_new) >= 0;
    findings.push_back({.code = "runtime-too-new",
                        .summary = cat("The job's CUDA runtime ", versions.back(),
                                       " needs a newer driver than this node's (error 35)."),
                        .evidence = evidence,
                        .confidence = certain ? Confidence::likely : Confidence::possible,
                        .severity = certain ? Severity::fail : Severity::warn});
  }
  check_dropped_gpus(seen, versions, evidence, findings);
  for (const auto& gpu : seen.visible) {
    if (compare_versions(versions.back(), first_toolkit_for(gpu.architecture)) >= 0) continue;
    findings.push_back({.code = "no-kernel-image",
                        .summary = cat("The job's CUDA ", versions.back(), " predates sm_",
                                       gpu.architecture, ", so only kernels with PTX will run."),
                        .evidence = evidence,
                        .confidence = Confidence::likely,
                        .severity = Severity::warn});
    return;
  }
}

/// Ranks that each own a GPU, yet hold a bare context on one more.
void check_stray_contexts(const Observed& seen, Findings& findings) {
  for (const auto& crowded : seen.visible) {
    std::set<std::string> homes;
    std::uint64_t wasted = 0;
    for (const auto& process : crowded.processes) {
      Strings others;
      for (const auto& gpu : seen.nvml.gpus) {
        if (gpu.pci != crowded.pci &&
            std::ranges::contains(gpu.processes, process.pid, &Process::pid)) {
          others.push_back(gpu.pci);
        }
      }
      if (others.size() != 1 || process.memory == 0 || process.memory > gibibyte) continue;
      homes.insert(others.front());
      wasted += process.memory;
    }
    if (homes.size() < 2) continue;
    findings.push_back(
        {.code = "stray-contexts",
         .summary = cat("Ranks that work on ", homes.size(), " other GPUs also hold ",
                        size_text(wasted), " of contexts on ", crowded.label(), "."),
         .evidence = {cat(crowded.label(), " has ", size_text(crowded.free_memory), " free")},
         .confidence = Confidence::likely,
         .severity = crowded.free_memory < gibibyte ? Severity::fail : Severity::info,
         .subjects = {crowded.subject()}});
  }
}

}  // namespace

Findings judge_job(const Observed& seen, const Expected& expected) {
  Findings findings;
  if (const auto& stub = seen.start.unversioned_stub; !stub.empty()) {
    findings.push_back(
        {.code = "stub-library",
         .summary =
             "Programs that load libcuda.so, as Numba does, get the toolkit's stub (error 34).",
         .evidence = {"libcuda.so is " + stub,
                      cat("libcuda.so.1 is ", seen.start.library, ", and works")}});
  }
  check_visibility(seen, findings);
  check_ranks(seen, expected, findings);
  check_runtime(seen, expected, findings);
  check_stray_contexts(seen, findings);
  return findings;
}

}  // namespace probehost::cuda_init
