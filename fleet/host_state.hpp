// One host's state, from all of its reports.
#pragma once

#include "digest.hpp"

namespace host {

struct HostState {
  /// Holds the results that count for each probe, and the verdict over those results.
  Report report;
  std::vector<Rate> rates;
  Labels versions;
  /// Of each kind, those of the newest report that has any.
  std::vector<const PartDigest*> parts;
  const Digest* newest = nullptr;
  /// Set if the host has no current result: the date of the newest one that it has.
  std::optional<std::string> stale_since;
  Strings superseded;  // the files of which nothing counts
};

using Nodes = std::map<std::string, HostState>;

/// By host. The states point into `digests`.
Nodes nodes_of(const Digests& digests, const FleetClock& clock);

}  // namespace host
