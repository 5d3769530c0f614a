// What a check's exit status and output mean.
#pragma once

#include <map>
#include <probehost/text.hpp>

namespace probehost::command {

/// From exit statuses to "pass", "warn", "fail", "error" or "skip".
class Outcomes {
 public:
  /// `rules` are as "1=warn", "10-19=fail" or "other=error". It throws for a bad one.
  Outcomes(bool nagios, const Strings& rules);
  [[nodiscard]] std::string of(int status) const;

 private:
  std::map<int, std::string> m_outcomes;
  std::string m_other;
};

struct Measurement {
  std::string name;
  double value = 0;
  std::string unit{};
};

struct NagiosOutput {
  std::string message{};
  std::vector<Measurement> measurements{};
};

/// Performance data follows a '|' on the first line, and all from the next '|' on.
NagiosOutput read_nagios(const std::string& output);

}  // namespace probehost::command
