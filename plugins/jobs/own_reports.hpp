// Finds the reports that probehost itself has written into a job's log, as `exec` does. They quote
// errors, which would otherwise count as the job's.
#pragma once

#include <set>

#include "labels.hpp"

namespace probehost::jobs {

class OwnReports {
 public:
  /// Part of a report's first line.
  static constexpr const char* keyword = ", profile ";

  /// Whether the line is part of a report. Call it for each line that has the keyword or is
  /// watched.
  bool holds(std::size_t number, std::string_view line);
  [[nodiscard]] bool watches(std::size_t number) const { return number <= m_until; }

 private:
  std::size_t m_until = 0;
  /// Where a report's text starts, behind a launcher's labels.
  std::size_t m_column = 0;
  /// The writers whose last line was part of a report.
  std::set<Writer> m_writers;
};

}  // namespace probehost::jobs
