#include "report/tsv.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <ranges>

#include "judge/waivers.hpp"
#include "model/inventory.hpp"
#include "report/documents.hpp"

namespace host {
namespace {

/// A spreadsheet takes the quotes off a cell before it looks for a formula.
bool looks_like_a_formula(std::string_view cell) {
  cell = trim(cell);
  double number = 0;
  return cell.find_first_of("=+-@\"") == 0 &&
         std::from_chars(cell.begin(), cell.end(), number).ptr != cell.end();
}

Strings finding_fields(const ProbeResult& probe, const Finding& finding) {
  return {probe.id,
          finding.code,
          std::string(name_of(finding.severity)),
          std::string(name_of(finding.scope.value_or(Scope::node))),
          std::string(name_of(finding.confidence)),
          finding.summary,
          finding.fix,
          join(finding.subjects, ","),
          finding.caused_by ? "symptom" : "cause",
          finding.waived ? "waived " + terms_of(*finding.waived) : ""};
}

}  // namespace

std::string tsv_row(const Strings& cells) {
  std::string text;
  for (std::string cell : cells) {
    std::ranges::replace_if(
        cell, [](char letter) { return letter == '\t' || letter == '\n'; }, ' ');
    text += (looks_like_a_formula(cell) ? "'" : "") + printable(cell) + '\t';
  }
  text.back() = '\n';
  return text;
}

Strings fields_of(const ProbeResult& probe, const Metric& metric) {
  Strings labels;
  for (const auto& [key, value] : metric.labels) labels.push_back(std::format("{}={}", key, value));
  return {probe.id, metric.name, std::format("{}", metric.value), metric.unit, join(labels, ",")};
}

std::string render_tsv(const Report& report) {
  std::string text;
  const auto record = [&](std::initializer_list<std::string_view> fields,
                          const Strings& more = {}) {
    Strings cells(fields.begin(), fields.end());
    cells.insert(cells.end(), more.begin(), more.end());
    text += tsv_row(cells);
  };
  record({"verdict", report.host.name, name_of(report.verdict), report.summary,
          join(report.root_causes, ",")});
  if (const auto& triage = report.triage) {
    record({"triage", triage->code, triage->outcome, std::to_string(triage->line_number),
            join(triage->probes, ","), triage->line, triage->conclusion});
    for (const auto& culprit : triage->culprits) {
      record({"culprit", std::to_string(culprit.rank), culprit.host.value_or(""),
              culprit.gpu ? std::to_string(*culprit.gpu) : "", culprit.what,
              name_of(culprit.confidence), join(culprit.evidence, "\n")});
    }
    for (const auto& cause : triage->likely_causes)
      record({"likely_cause", cause.code, name_of(cause.scope), cause.title, cause.fix});
  }
  for (const auto& probe : report.probes) {
    record({"probe", probe.id, name_of(probe.status),
            probe.reason.empty() ? probe.summary : probe.reason});
    for (const auto& finding : probe.findings) {
      record({"finding"}, finding_fields(probe, finding));
      for (const auto& line : finding.evidence) record({"evidence", probe.id, finding.code, line});
    }
    for (const auto& [name, value] : probe.facts) {
      if (!is_log(name)) record({"fact", probe.id, name, to_text(value)});
    }
    for (const auto& metric : probe.metrics) record({"metric"}, fields_of(probe, metric));
  }
  for (const auto& row : inventory_table(report) | std::views::drop(1)) record({"part"}, row);
  for (const auto& waiver : report.waivers)
    record({"waiver", waiver.code, join(waiver.gpus, ","), waiver.until,
            waiver.expired ? "expired" : "valid", waiver.reason});
  return text;
}

}  // namespace host
