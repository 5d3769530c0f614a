// Which of a probe's results counts, when a host has been tested more than once.
#pragma once

#include "model/report.hpp"

namespace host {

/// Whether it has a failing finding of scope `node`.
bool fails_node(const ProbeResult& probe);

/// Whether a later result of a probe takes the place of an earlier one. A failure stands until the
/// probe tests the whole node again, or finds another failure of at least that scope.
bool supersedes(const ProbeResult& later, const ProbeResult& earlier);

}  // namespace host
