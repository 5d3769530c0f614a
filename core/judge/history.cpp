#include "judge/history.hpp"

#include <algorithm>

namespace host {

bool fails_node(const ProbeResult& probe) {
  return std::ranges::any_of(probe.findings, [](const Finding& finding) {
    return finding.severity == Severity::fail && finding.scope == Scope::node;
  });
}

bool supersedes(const ProbeResult& later, const ProbeResult& earlier) {
  if (later.status == Status::disabled) return earlier.status == Status::disabled;
  if (earlier.status != Status::fail) return true;
  if (later.status == Status::pass || later.status == Status::warn) return !later.incomplete;
  // A required probe that is skipped has the status `fail` too, but no failing finding.
  if (!std::ranges::contains(later.findings, Severity::fail, &Finding::severity)) return false;
  // A fault of the environment that stopped the test says nothing of the node.
  return !later.incomplete || fails_node(later) || !fails_node(earlier);
}

}  // namespace host
