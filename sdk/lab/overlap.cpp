#include "overlap.hpp"

#include <probehost/draft/overlap.h>

#include <probehost/draft/system.hpp>
#include <utility>

namespace probehost::lab {
namespace {

/// More would keep the other probe waiting in the driver for too long.
constexpr std::size_t most_contexts = 8;
/// On the GPU and on the host. A process takes about half of this.
constexpr std::uint64_t ample_memory_each = std::uint64_t{1} << 30U;
constexpr std::uint64_t ample_tasks = 4096;

const probehost_overlap_t* overlap_of(const Probe& probe) {
  return static_cast<const probehost_overlap_t*>(
      probe.host()->get_extension(probe.host(), PROBEHOST_EXT_OVERLAP));
}

std::string note_for(const gpu::Gpu& gpu, std::size_t processes) {
  return cat(processes, " on ", gpu.pci);
}

bool has_ample_room(const gpu::Inventory& inventory, const gpu::Gpu& gpu, std::size_t contexts) {
  const std::uint64_t memory = (contexts + gpu.processes.size()) * ample_memory_each;
  const bool limits_contexts = inventory.cc.on() || gpu.mig || gpu::under_mps(gpu) ||
                               gpu.compute_mode != gpu::ComputeMode::shared;
  return !limits_contexts && contexts <= most_contexts &&
         std::min(gpu.free_memory, sys::memory_limit()) >= memory &&
         std::min(sys::task_limit().most, sys::limit_on(sys::Resource::processes).soft) >=
             ample_tasks;
}

}  // namespace

std::pair<const std::string, const void*> starts_early() {
  return {PROBEHOST_EXT_OVERLAP, PROBEHOST_EXT_OVERLAP};
}

void allow_overlap(const Probe& probe, const gpu::Gpu& gpu, std::size_t processes) {
  if (const auto* overlap = overlap_of(probe))
    overlap->allow(probe.host(), note_for(gpu, processes).c_str());
}

void end_overlap(const Probe& probe) {
  if (const auto* overlap = overlap_of(probe)) overlap->end(probe.host());
}

SharedSurvey survey_beside(const Probe& probe, std::size_t contexts) {
  gpu::Inventory inventory = gpu::survey(probe);
  const auto* overlap = overlap_of(probe);
  const std::string note = overlap != nullptr ? overlap->note(probe.host()) : "";
  if (note.empty()) return {.inventory = inventory};
  for (auto& gpu : inventory.gpus) {
    // With any other count, a job has arrived or NVML does not list all processes.
    if (note != note_for(gpu, gpu.processes.size()) || !has_ample_room(inventory, gpu, contexts))
      continue;
    const auto others = std::exchange(gpu.processes, {});
    gpu.used_memory = 0;
    return {.inventory = inventory, .others = others};
  }
  probe.step("wait for the probe before");
  end_overlap(probe);
  return {.inventory = gpu::survey(probe)};
}

}  // namespace probehost::lab
