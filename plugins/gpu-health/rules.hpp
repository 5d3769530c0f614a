// Pure functions from the node's records to findings. A record of past trouble only warns; a GPU
// fails for the state that it is in now.
#pragma once

#include "health.hpp"

namespace probehost::health {

using Findings = std::vector<Finding>;

/// Makes one finding of each code, however many GPUs have it.
class Gathered {
 public:
  /// `phrase` is followed by the GPUs' names in the summary.
  void add(const Gpu& gpu, const std::string& code, Severity severity, const std::string& phrase,
           const std::string& evidence, Confidence confidence = Confidence::confirmed);
  [[nodiscard]] const Findings& findings() const { return m_findings; }

 private:
  Findings m_findings;
  std::map<std::string, std::vector<Gpu>> m_gpus;
};

/// `uptime` is in seconds.
Findings judge_counters(const std::vector<Health>& all, double uptime);
Findings judge_unreachable(const std::vector<Gpu>& gpus);
/// Of the records from `since` seconds after the boot.
Findings judge_xids(const std::vector<LogRecord>& log, double since, const std::vector<Gpu>& gpus);
Findings judge_nouveau(const PciBus& bus);
/// `variables` are by name.
Findings judge_variables(const Labels& variables);
Strings debug_variable_names();

std::vector<Entry> catalogue();

}  // namespace probehost::health
