// Lets a probe use a GPU while another probe's processes are busy with the CPU; see
// draft/overlap.h.
#pragma once

#include <probehost/gpu/inventory.hpp>

namespace probehost::lab {

/// For `Plugin::extensions`, in a plugin that calls survey_beside().
std::pair<const std::string, const void*> starts_early();

/// Says that this probe has `processes` processes on the GPU, which was idle before, that they have
/// their contexts, and that more processes would not disturb them.
void allow_overlap(const Probe& probe, const gpu::Gpu& gpu, std::size_t processes);

/// Returns once this probe is the only one at work.
void end_overlap(const Probe& probe);

struct SharedSurvey {
  gpu::Inventory inventory;
  /// The other probe's processes, which the inventory leaves out. Empty without an overlap.
  std::vector<gpu::Process> others{};
};

/// gpu::survey() for a probe that may have started early, and will make `contexts` contexts. It
/// ends the overlap unless the node has ample room for both probes.
SharedSurvey survey_beside(const Probe& probe, std::size_t contexts);

}  // namespace probehost::lab
