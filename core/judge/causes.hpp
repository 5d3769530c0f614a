// Which findings are causes, and which are only symptoms of another.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/report.hpp"

namespace host {

/// For each finding code, the codes that its catalogue entry says it explains.
using Explanations = std::map<std::string, Strings>;

/// Numbers the findings, and sets each symptom's `caused_by` to the id of its cause. On entry,
/// `caused_by` holds the code that the probe named, if it named one.
void link_causes(Report& report, const Explanations& explanations);
/// Turns each `caused_by` back into a code, so that the findings can be linked again beside those
/// of another run.
void unlink_causes(Report& report);

/// The finding at the end of its chain of causes, which is itself if nothing explains it.
const Finding& root_of(const Report& report, const Finding& finding);

struct ProbeFinding {
  const ProbeResult* probe;
  const Finding* finding;
};

/// The failing findings that nothing explains. The one that blocks or explains most comes first,
/// then the more confident.
std::vector<ProbeFinding> root_findings(const Report& report);

}  // namespace host
