#include "report/monitoring.hpp"

#include <algorithm>
#include <format>

#include "judge/verdict.hpp"
#include "judge/waivers.hpp"

namespace host {
namespace {

constexpr std::size_t npd_bytes = 80;

/// A pipe would start Nagios's performance data.
std::string one_line(std::string_view text) {
  std::string line = printable(join(split(text, '\n'), " "));
  std::ranges::replace(line, '|', '/');
  return line;
}

std::string performance_data(const Report& report) {
  std::string data =
      std::format("time={:.3f}s;;;0", static_cast<double>(report.duration_ms) / 1000);
  for (const auto status : {Status::pass, Status::warn, Status::fail, Status::error}) {
    data += std::format(" {}={};;;0", name_of(status),
                        std::ranges::count(report.probes, status, &ProbeResult::status));
  }
  return data;
}

}  // namespace

int nagios_exit_code(const Report& report) {
  constexpr std::array codes{0, 1, 2, 3};  // for pass, warn, fail and inconclusive
  return codes.at(static_cast<std::size_t>(report.verdict));
}

std::string render_nagios(const Report& report) {
  constexpr std::array states{"OK", "WARNING", "CRITICAL", "UNKNOWN"};
  std::string text =
      std::format("PROBEHOST {}: {} | {}\n", states.at(static_cast<std::size_t>(report.verdict)),
                  clip(one_line(report.summary), 200), performance_data(report));
  for (const auto& [probe, finding] : root_findings(report)) {
    text += one_line(std::format("{} (scope {}): {} Fix: {}", finding->code,
                                 name_of(finding->scope.value_or(Scope::node)), finding->summary,
                                 finding->fix)) +
            '\n';
  }
  for (const auto& probe : report.probes) {
    for (const auto& finding : probe.findings) {
      if (finding.waived) text += one_line(waiver_line(finding.code, *finding.waived)) + '\n';
    }
  }
  return text;
}

int npd_exit_code(const Report& report) {
  if (node_fault(report) != nullptr) return 1;
  return report.verdict == Verdict::pass || report.verdict == Verdict::warn ? 0 : 2;
}

std::string render_npd(const Report& report) {
  const Finding* fault = node_fault(report);
  const std::string line = one_line(fault != nullptr ? fault->summary : report.summary);
  if (line.size() < npd_bytes) return line + '\n';
  std::string_view kept = line;
  for (std::size_t columns = npd_bytes; kept.size() + 4 > npd_bytes;) kept = clip(line, --columns);
  return std::format("{}...\n", kept);
}

}  // namespace host
