// Finds what differs between nodes: versions, profiles, and their parts' models and firmware.
#pragma once

#include "host_state.hpp"

namespace host {

struct Drift {
  struct Variant {
    std::string value;
    Strings hosts;
    /// By host, the parts that have this value, where others of that host have another.
    Labels parts;
    std::size_t count = 0;  // of nodes or parts
  };

  std::string name;               // as in "driver.version" or "GPU vbios"
  std::vector<Variant> variants;  // the rarest first, and the usual one last
};

/// A value that a report lacks is no drift. The second result has those hosts, by the value's name.
std::pair<std::vector<Drift>, std::map<std::string, Strings>> drift_of(const Nodes& nodes);

}  // namespace host
