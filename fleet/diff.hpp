// What changed on each node between two sets of reports.
#pragma once

#include "host_state.hpp"
#include "sections.hpp"

namespace host {

struct Change {
  std::string host;
  /// One of: node, verdict, finding, probe, part, version, rate.
  std::string kind;
  std::string name;
  /// Either is empty where the thing is not there.
  std::string before;
  std::string after;
  std::string detail{};
};

struct Diff {
  std::size_t nodes = 0;
  /// Set if two single reports are of different hosts.
  std::string old_host;
  std::vector<Change> changes;
  /// What only one side records. It is no difference.
  std::vector<Change> unknown;
};

/// `noise` is a share of the old rate. With `as_one_node`, the hosts' names do not matter.
Diff compare(const Digests& before, const Digests& after, double noise, bool as_one_node);

Document document_of(const Diff& diff);
std::string render_json(const Diff& diff);

}  // namespace host
