#include <format>

#include "judge/waivers.hpp"
#include "report/documents.hpp"
#include "report/markup.hpp"
#include "report/monitoring.hpp"

namespace host {
namespace {

double seconds(Millis time) { return static_cast<double>(time) / 1000; }

std::string details_of(const ProbeResult& probe) {
  std::string text;
  for (const auto& finding : probe.findings) {
    text += std::format("{} {} (scope {}, {}): {}\n", standing_of(finding), finding.code,
                        name_of(finding.scope.value_or(Scope::node)), name_of(finding.confidence),
                        finding.summary);
    if (finding.waived) text += std::format("  waived {}\n", terms_of(*finding.waived));
    for (const auto& line : finding.evidence) text += std::format("  seen: {}\n", line);
    text += std::format("  fix: {}\n", finding.fix);
  }
  for (const auto& gap : probe.not_covered) text += std::format("not covered: {}\n", gap);
  return text;
}

/// Empty for a probe that passed or only warned.
std::string_view element_for(Status status) {
  if (status == Status::pass || status == Status::warn) return "";
  if (status == Status::fail) return "failure";
  return status == Status::error ? "error" : "skipped";
}

}  // namespace

std::string render_junit(const Report& report) {
  std::string cases;
  std::map<std::string_view, int> counts;
  const auto add = [&](const std::string& name, Millis time, std::string_view element,
                       const std::string& message, const std::string& details) {
    ++counts[element];
    ++counts["all"];
    cases += std::format("    <testcase classname=\"probehost.{}\" name=\"{}\" time=\"{:.3f}\">\n",
                         xml_text(report.host.name), xml_text(name), seconds(time));
    if (element.empty()) {
      cases +=
          std::format("      <system-out>{}</system-out>\n", xml_text(message + "\n" + details));
    } else {
      cases += std::format("      <{0} message=\"{1}\">{2}</{0}>\n", element, xml_text(message),
                           xml_text(details));
    }
    cases += "    </testcase>\n";
  };
  for (const auto& probe : report.probes) {
    add(probe.id, probe.duration_ms, element_for(probe.status),
        probe.reason.empty() ? probe.summary : probe.reason, details_of(probe));
  }
  // A run that was cut short, or checked nothing, must not show as green.
  if (report.verdict == Verdict::inconclusive && counts["error"] == 0)
    add("run", 0, "error", report.summary, "");
  return std::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"probehost {}\" hostname=\"{}\" timestamp=\"{}\" tests=\"{}\" "
      "failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3f}\">\n"
      "{}  </testsuite>\n</testsuites>\n",
      xml_text(report.profile), xml_text(report.host.name),
      xml_text(report.started_at.substr(0, 19)), int{counts["all"]}, int{counts["failure"]},
      int{counts["error"]}, int{counts["skipped"]}, seconds(report.duration_ms), cases);
}

}  // namespace host
