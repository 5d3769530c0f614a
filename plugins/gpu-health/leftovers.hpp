// What a job that has ended has left on its GPUs.
#pragma once

#include <probehost/gpu/inventory.hpp>

namespace probehost::health {

struct Holder {
  unsigned pid = 0;
  std::uint64_t memory = 0;
  std::string owner{};  // as owner_of() gives it
  std::string job{};    // the Slurm job that it belongs to, if that is known
};

struct Held {
  gpu::Gpu gpu;
  std::vector<Holder> holders{};
};

/// "python3, of user ann". Empty where this process cannot see it.
std::string owner_of(unsigned pid);
std::vector<Held> read_holders(const std::vector<gpu::Gpu>& gpus);

/// The processes of other jobs, and those of NVIDIA's services, are left alone.
std::vector<Finding> judge_leftovers(const std::vector<Held>& all, const std::string& ended_job);

}  // namespace probehost::health
