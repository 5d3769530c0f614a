#pragma once

#include "model/report.hpp"

namespace host {

/// A record on each line, for awk and for the SDK's test helper. docs/reports.md has the columns.
std::string render_tsv(const Report& report);

/// One line. A cell that a spreadsheet would take for a formula gets an apostrophe in front.
std::string tsv_row(const Strings& cells);
/// The probe, and the metric's name, value, unit and labels.
Strings fields_of(const ProbeResult& probe, const Metric& metric);

}  // namespace host
