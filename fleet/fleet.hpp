// Many nodes' reports as one view.
#pragma once

#include "drift.hpp"
#include "rates.hpp"

namespace host {

struct Fleet {
  /// A deciding finding, or the report's summary without a code if there is none.
  struct Cause {
    std::string code;
    std::string scope;
    std::string summary;
    std::string fix;
  };
  struct Group {
    Verdict verdict;
    Cause cause;  // of its first node
    Strings hosts;
  };
  struct Node {
    std::string host;
    Verdict verdict;
    bool drain;
    bool stale;
    std::string started_at;
    std::string profile;
    std::string summary;
    Strings codes;
    /// What its verdict does not vouch for.
    Strings untested;
    Strings waived;
    /// For each of Fleet::probes; empty where it has no result.
    std::vector<std::optional<Status>> statuses;
  };

  Verdict verdict = Verdict::pass;
  std::size_t nodes = 0;
  std::vector<Group> groups;
  Strings node_faults;  // the hosts to drain
  /// Those, and the hosts that others blame and that have not shown themselves sound.
  Strings exclude;
  /// For each probe, the failed hosts on which it did not run in full.
  std::map<std::string, Strings> untested;
  std::vector<Drift> drift;
  /// For each thing that other nodes' reports have, the hosts whose reports lack it.
  std::map<std::string, Strings> unknown;
  double slow_below = 0;
  std::vector<Outlier> outliers;
  std::vector<Spread> spreads;
  Strings probes;
  std::vector<Node> rows;  // the worst first
  Strings missing;
  Labels stale;        // for each host without a current result, the date of its newest one
  Labels misdated;     // by file, a date that is in the future or cannot be read
  Labels unreadable;   // by file
  Strings superseded;  // files whose every result has a newer one
};

Fleet summarise(const Digests& digests, const Strings& expected, const FleetClock& clock = {},
                double slow_below = 0.9);

}  // namespace host
