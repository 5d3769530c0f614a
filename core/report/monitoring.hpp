// The formats of the tools that call probehost.
#pragma once

#include "model/report.hpp"

namespace host {

/// Gauges in Prometheus's text format. Their names gain "probehost_", and their labels `common`.
class Exposition {
 public:
  explicit Exposition(Labels common) : m_common(std::move(common)) {}

  void add(const std::string& name, std::string_view help, Labels labels, double value);
  [[nodiscard]] std::string text() const;

 private:
  struct Family {
    std::string_view help;
    std::map<std::string, double> samples;
  };
  Labels m_common;
  std::map<std::string, Family> m_families;
};

std::string render_junit(const Report& report);
/// For node_exporter's textfile collector.
std::string render_prometheus(const Report& report);

std::string render_nagios(const Report& report);
int nagios_exit_code(const Report& report);

/// For node-problem-detector: one line of at most 80 bytes.
std::string render_npd(const Report& report);
/// 1 only for a fault of the node, 0 for a node that passed, and otherwise 2.
int npd_exit_code(const Report& report);

}  // namespace host
