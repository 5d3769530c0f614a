// How a simulated GPU heats up, and slows down, under a lasting load.
#pragma once

#include "model/world.hpp"

namespace probehost::sim {

struct Heat {
  bool loaded = false;
  /// The faults of its `load` table apply now.
  bool faulty = false;
  double temperature = 0;
  /// That of the hottest sensor, which T.Limit and the slowdowns follow.
  double hottest = 0;
  /// NVML's reasons for clock events that the load has brought about.
  Number reasons = 0;
  /// The share of its usual rate.
  double speed = 1;
};

Heat heat_of(const World& world, int gpu);
/// Notes that a GPU is under a lasting load until that time.
void keep_loaded(const World& world, int gpu, Number until_ms);

}  // namespace probehost::sim
