// Faults that a site has accepted until their repair.
#pragma once

#include "model/report.hpp"

namespace host {

/// Turns each finding of `probe` that the report's waivers cover into a note. A finding that names
/// several parts is covered only if each of them is.
void apply_waivers(const Report& report, ProbeResult& probe);

/// Whether the waiver's code or glob stands for that code of a finding.
bool has_code(const Waiver& waiver, const std::string& code);

/// "gpu-health.too-hot is waived until 2027-02-01: ticket 4711".
std::string waiver_line(const std::string& code, const Waived& waived);
/// "until 2027-02-01: ticket 4711".
std::string terms_of(const Waived& waived);
/// A sentence for each waiver that has expired.
Strings expired_waivers(const std::vector<Waiver>& waivers);

}  // namespace host
