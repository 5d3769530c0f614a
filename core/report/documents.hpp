// Reports to pass on to people.
#pragma once

#include "model/report.hpp"

namespace host {

std::string render_markdown(const Report& report);
/// One file, with no script and nothing to fetch.
std::string render_html(const Report& report);

/// The start of a page, with the style that all pages share and `more` of it.
std::string html_head(const std::string& title, std::string_view more = {});
std::string html_definitions(const std::vector<std::pair<std::string, Strings>>& fields);

/// A fact of this name holds the lines of a log.
inline bool is_log(std::string_view fact) { return fact.ends_with(".log"); }
/// Its severity, or "waived".
std::string_view standing_of(const Finding& finding);
/// The root causes in their order, then the other findings.
std::vector<const Finding*> findings_in_order(const Report& report);
/// The labelled lines that the text, Markdown and HTML reports show for a finding.
std::vector<std::pair<std::string, Strings>> fields_of(const Report& report,
                                                       const Finding& finding);
std::vector<std::pair<std::string, Strings>> fields_of(const Triage& triage);

}  // namespace host
