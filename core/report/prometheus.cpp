// node_exporter drops a whole file for one timestamp or repeated series, and complains if a name's
// help differs between files. So the help is fixed, and every series carries its profile.
#include <algorithm>
#include <ctime>
#include <format>
#include <ranges>

#include "judge/verdict.hpp"
#include "model/inventory.hpp"
#include "model/metric_units.hpp"
#include "report/monitoring.hpp"

namespace host {
namespace {

std::string as_name(std::string_view text) {
  std::string name = lower(text);
  std::ranges::replace_if(
      name,
      [](char letter) { return (letter < 'a' || letter > 'z') && (letter < '0' || letter > '9'); },
      '_');
  return name;
}

std::string quoted(std::string_view text) {
  std::string result = "\"";
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter;
  }
  return result + '"';
}

void add_metric(Exposition& all, const std::string& probe, const Metric& metric) {
  // Prometheus wants base units, named in a suffix. A unit without one goes into a label.
  const MetricUnit unit = metric_unit(metric.unit);
  Labels labels{{"probe", probe}, {"unit", unit.base.empty() ? metric.unit : ""}};
  // Names that differ only in their punctuation must stay apart.
  if (as_name(metric.name) != metric.name) labels["metric"] = metric.name;
  for (const auto& [key, value] : metric.labels) {
    const std::string name = as_name(key);
    const bool taken = name.empty() || name.front() < 'a' ||
                       contains({"probe", "profile", "unit", "le", "quantile"}, name);
    labels[taken ? "label_" + name : name] = value;
  }
  all.add(
      std::format("measured_{}{}{}", as_name(metric.name), unit.base.empty() ? "" : "_", unit.base),
      "A probe's measurement.", labels, metric.value * unit.in_base_units);
}

void add_inventory(Exposition& all, const Report& report) {
  for (const auto& row : inventory_table(report) | std::views::drop(1)) {
    all.add("part_info", "1 for each part of the node.",
            {{"part", row[0]},
             {"model", row[1]},
             {"serial", row[2]},
             {"part_number", row[3]},
             {"firmware", row[4]},
             {"place", row[5]}},
            1);
  }
  for (const auto& [name, version] : versions_of(report))
    all.add("version_info", "1 for each version of software.",
            {{"name", name}, {"version", version}}, 1);
  for (const auto& waiver : report.waivers) {
    all.add("waiver_expired", "1 for a waiver that no longer applies.",
            {{"code", waiver.code}, {"until", waiver.until}, {"reason", waiver.reason}},
            waiver.expired ? 1 : 0);
  }
}

}  // namespace

void Exposition::add(const std::string& name, std::string_view help, Labels labels, double value) {
  labels.insert(m_common.begin(), m_common.end());
  Strings pairs;
  for (const auto& [key, text] : labels) {
    if (!text.empty()) pairs.push_back(key + "=" + quoted(text));
  }
  auto& family = m_families["probehost_" + name];
  family.help = help;
  family.samples[join(pairs, ",")] = value;
}

std::string Exposition::text() const {
  std::string text;
  for (const auto& [name, family] : m_families) {
    text += std::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name, family.help);
    for (const auto& [labels, value] : family.samples)
      text += std::format("{}{{{}}} {}\n", name, labels, value);
  }
  return text;
}

std::string render_prometheus(const Report& report) {
  Exposition all(Labels{{"profile", report.profile}});
  add_inventory(all, report);
  for (const auto name : names_of(Verdict{})) {
    all.add("verdict", "1 for the verdict of the last run.", {{"verdict", std::string(name)}},
            name == name_of(report.verdict) ? 1 : 0);
  }
  all.add("node_fault", "1 if the last run found a fault of the node itself.", {},
          node_fault(report) != nullptr ? 1 : 0);
  all.add("run_duration_seconds", "How long the last run took.", {},
          static_cast<double>(report.duration_ms) / 1000);
  if (std::tm started{}; strptime(report.started_at.c_str(), "%FT%TZ", &started) != nullptr) {
    all.add("run_start_time_seconds", "When the last run began.", {},
            static_cast<double>(timegm(&started)));
  }
  for (const auto& probe : report.probes) {
    all.add("probe_status", "1 for a probe's status.",
            {{"probe", probe.id}, {"status", std::string(name_of(probe.status))}}, 1);
    for (const auto& finding : probe.findings) {
      all.add("finding", "1 for each finding.",
              {{"probe", probe.id},
               {"code", finding.code},
               {"severity", std::string(name_of(finding.severity))},
               {"scope", std::string(name_of(finding.scope.value_or(Scope::node)))},
               {"cause", finding.caused_by ? "false" : "true"},
               {"waived", finding.waived ? finding.waived->reason : ""}},
              1);
    }
    for (const auto& metric : probe.metrics) add_metric(all, probe.id, metric);
  }
  return all.text();
}

}  // namespace host
