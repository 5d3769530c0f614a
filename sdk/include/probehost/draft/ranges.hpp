// Draft: a short name for many GPUs.
#pragma once

#ifndef PROBEHOST_USE_DRAFTS
#error "Drafts may change in any release. Define PROBEHOST_USE_DRAFTS to use them."
#endif

#include <probehost/gpu/inventory.hpp>

namespace probehost::gpu {

/// As label_of(), with three or more in a row as a range: "GPUs 0-3, 5".
std::string ranges_of(const std::vector<Gpu>& gpus);

}  // namespace probehost::gpu
