// Decides which copies to make, and gathers their results.
#pragma once

#include <probehost/gpu/links.hpp>

#include "pairs.hpp"

namespace probehost::p2p {

struct Observed {
  Inventory inventory;
  std::vector<Gpu> gpus;
  std::vector<Seat> seats;
  bool virtual_machine = false;
  /// Someone's job shares the links, so rates mean nothing.
  bool shared = false;
  /// For each GPU, the local copy and then the host copy.
  std::vector<Result> controls;
  /// As each was just after its host copy passed.
  std::map<std::size_t, PcieLink> pcie;
  Pairs pairs;
  Strings log;
};

/// Fills in the controls and the pairs.
void measure(const Probe& probe, Observed& seen);

/// A copy that is much slower than those like it.
struct Outlier {
  const Result* result;
  const Pair* pair;  // null for a host copy
  double rate;
  double usual;
};

std::vector<Outlier> find_outliers(const Observed& seen);

}  // namespace probehost::p2p
