#include "own_reports.hpp"

#include <common/pattern.hpp>

namespace probehost::jobs {
namespace {

/// So many lines of other writers may stand between two of a report's.
constexpr std::size_t longest_gap = 50;
/// A field's further lines are indented by this much or more.
constexpr std::size_t least_indent = 6;

}  // namespace

bool OwnReports::holds(std::size_t number, std::string_view line) {
  static const auto heading = *common::Pattern::compile(R"(probehost \d\S* on \S+, profile )");
  static const auto field = *common::Pattern::compile(
      R"(\A(?:(?:log|line|error|culprit|seen|note|result|cause \d)  |Verdict: [A-Z]+ in |Inventory\z|)"
      R"((?:PASS|WARN|FAIL|SKIP|BLOCKED|DISABLED|WAIVED) +[\w.-]+  |ERROR +[\w.-]+  +\d))");
  const auto opening = line.contains(keyword) ? heading.search(line) : std::nullopt;
  if (opening) {
    if (!watches(number)) m_writers.clear();
    m_column = static_cast<std::size_t>(opening->whole.begin() - line.begin());
  } else if (!watches(number) || line.size() <= m_column) {
    return false;
  }
  const Writer writer = read_labels(line.substr(0, m_column)).writer;
  const std::string_view text = line.substr(m_column);
  const bool goes_on = m_writers.erase(writer) > 0 && text.find_first_not_of(' ') >= least_indent;
  if (!opening && !goes_on && !field.search(text)) return false;
  m_writers.insert(writer);
  m_until = number + longest_gap;
  return true;
}

}  // namespace probehost::jobs
