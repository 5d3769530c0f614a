#include "report/documents.hpp"

#include <algorithm>
#include <format>

#include "judge/causes.hpp"
#include "judge/verdict.hpp"
#include "judge/waivers.hpp"
#include "model/inventory.hpp"
#include "report/markup.hpp"

namespace host {
namespace {

using Fields = std::vector<std::pair<std::string, Strings>>;

std::string subject_text(const Report& report, const std::string& id) {
  const auto subject = report.subjects.find(id);
  if (subject == report.subjects.end()) return id;
  Strings labels;
  for (const auto& [key, value] : subject->second) {
    if (value != id) labels.push_back(key == "name" ? value : std::format("{} {}", key, value));
  }
  return labels.empty() ? id : std::format("{} ({})", id, join(labels, ", "));
}

/// One or two parts are described, and more are only named.
Strings subjects_text(const Report& report, const Strings& ids) {
  constexpr std::size_t most_described = 2;
  Strings lines;
  std::vector<Part> parts;
  for (const auto& id : ids) {
    const auto part = part_of(report, id);
    if (part && report.subjects.at(id).contains("kind")) {
      parts.push_back(*part);
    } else {
      lines.push_back(subject_text(report, id));
    }
  }
  if (parts.size() > most_described) {
    lines.push_back(titles_of(parts));
    return lines;
  }
  for (const auto& part : parts) {
    Strings details{part.model, part.place == part.name ? "" : part.place,
                    part.serial.empty() ? "" : "serial: " + part.serial};
    // An id that only repeats the name says nothing.
    if (part.id != part.id.substr(0, part.id.find('-') + 1) + part.name) details.push_back(part.id);
    std::erase(details, "");
    lines.push_back(part.title() + (details.empty() ? "" : " (" + join(details, ", ") + ")"));
  }
  return lines;
}

Fields without_blanks(Fields fields) {
  for (auto& field : fields) std::erase(field.second, "");
  std::erase_if(fields, [](const auto& field) { return field.second.empty(); });
  return fields;
}

/// Of many culprits only the first few are told in full.
void add_culprits(const std::vector<Culprit>& culprits, Fields& fields) {
  constexpr std::size_t most_in_full = 3;
  constexpr std::size_t most_listed = 64;
  Strings others;
  for (std::size_t place = 0; const auto& culprit : culprits) {
    if (++place > most_in_full || culprit.evidence.empty()) {
      if (place <= most_listed) others.push_back(std::to_string(culprit.rank));
      continue;
    }
    fields.push_back({"culprit",
                      {std::format("{} ({}, {})", culprit.evidence.front(), culprit.what,
                                   name_of(culprit.confidence))}});
    fields.emplace_back("seen", Strings(culprit.evidence.begin() + 1, culprit.evidence.end()));
  }
  if (culprits.size() > most_listed)
    others.push_back(std::format("and {} more", culprits.size() - most_listed));
  if (!others.empty()) fields.push_back({"culprit", {"Further ranks: " + join(others, ", ")}});
}

std::string markdown_table(const std::vector<Strings>& rows) {
  std::string text;
  for (const auto& row : rows) {
    const bool is_heading = text.empty();
    text += is_heading ? "\n|" : "|";
    for (const auto& cell : row) text += std::format(" {} |", markdown_text(cell));
    text += '\n';
    if (is_heading) text += std::format("|{}|\n", join(Strings(row.size(), "---"), "|"));
  }
  return text;
}

std::string as_list(const Fields& fields) {
  std::string text;
  for (const auto& [name, lines] : fields) text += markdown_item(name, lines);
  return text;
}

}  // namespace

std::string_view standing_of(const Finding& finding) {
  return finding.waived ? "waived" : name_of(finding.severity);
}

std::vector<const Finding*> findings_in_order(const Report& report) {
  std::vector<const Finding*> findings;
  for (const auto& root : root_findings(report)) findings.push_back(root.finding);
  for (const auto& probe : report.probes) {
    for (const auto& finding : probe.findings) {
      if (!std::ranges::contains(findings, &finding)) findings.push_back(&finding);
    }
  }
  return findings;
}

Fields fields_of(const Report& report, const Finding& finding) {
  return without_blanks(
      {{"code",
        {std::format("{} ({}, scope {})", finding.code, name_of(finding.confidence),
                     name_of(finding.scope.value_or(Scope::node)))}},
       {"waived", {finding.waived ? terms_of(*finding.waived) : ""}},
       {"on", subjects_text(report, finding.subjects)},
       {"seen", finding.evidence},
       {finding.caused_by ? "from" : "fix",
        finding.caused_by ? Strings{root_of(report, finding).code + ", which is the one to fix"}
                          : lines_of(finding.fix)}});
}

Fields fields_of(const Triage& triage) {
  const bool found = !triage.code.empty();

  std::string error = triage.title.empty() ? "none that is known" : triage.title;
  if (found) error += std::format(" ({})", triage.code);
  Fields fields;
  add_culprits(triage.culprits, fields);
  // A culprit's evidence quotes what matters, and the error's own line may be a victim's.
  if (triage.culprits.empty() || triage.culprits.front().evidence.size() < 2) {
    const std::string line =
        triage.line_number > 0 ? std::format(", line {}", triage.line_number) : "";
    fields.push_back({"log", {triage.log + line}});
    fields.push_back({"line", {triage.line}});
  }
  fields.push_back({"error", {error}});
  fields.emplace_back("note", triage.warnings);
  // A finding that was reproduced, or that fails the node, is shown with its own fix.
  const bool advises = triage.outcome != "reproduced" && triage.outcome != "other-fault";
  Strings advice = advises ? lines_of(triage.advice) : Strings{};
  for (std::size_t place = 0; const auto& cause : triage.likely_causes) {
    if (place > 0 && triage.outcome == "reproduced") break;
    std::string title = cause.title;
    if (cause.code == triage.code && title.starts_with(triage.title))
      title.replace(0, triage.title.size(), "As the error says.");
    fields.push_back({std::format("cause {}", ++place),
                      {std::format("{} ({}, scope {})", title, cause.code, name_of(cause.scope))}});
    for (auto& line : lines_of(cause.fix)) {
      std::erase(advice, line);
      fields.back().second.push_back(std::move(line));
    }
  }
  const bool untested = found && !triage.probes.empty() &&
                        (triage.outcome == "not-run" || triage.outcome == "inconclusive");
  // A report of release 0.1 has no likely causes, and its advice is only for a node that passes.
  if (untested && triage.likely_causes.empty())
    advice.insert(advice.begin(), "If the node passes:");
  fields.push_back({"result", {triage.conclusion}});
  fields.emplace_back("next", advice);
  return without_blanks(fields);
}

std::string render_markdown(const Report& report) {
  std::string text = std::format("## probehost on {}: {}\n\n", markdown_text(report.host.name),
                                 name_of(report.verdict));
  text +=
      as_list({{"summary", {report.summary}},
               {"run",
                {std::format("profile {}, at {}, in {}; probehost {}, kernel {}", report.profile,
                             report.started_at, format_elapsed(report.duration_ms),
                             report.host.version, report.host.kernel)}}});
  text += as_list(without_blanks(
      {{"verdict", {attribution(report)}}, {"waivers", expired_waivers(report.waivers)}}));
  if (report.triage) text += "\n### The job's log\n\n" + as_list(fields_of(*report.triage));
  for (const auto* finding : findings_in_order(report)) {
    text += std::format("\n### {}: {}\n\n{}", standing_of(*finding),
                        markdown_text(finding->summary), as_list(fields_of(report, *finding)));
  }
  if (report.probes.empty()) return text;
  text += "\n| Probe | Status | Result |\n|---|---|---|\n";
  Fields details{{"not covered", {}}, {"facts", {}}};
  for (const auto& probe : report.probes) {
    text += std::format("| {} | {} | {} |\n", markdown_text(probe.id), name_of(probe.status),
                        markdown_text(probe.reason.empty() ? probe.summary : probe.reason));
    for (const auto& gap : probe.not_covered) details[0].second.push_back(gap);
    for (const auto& [name, value] : probe.facts) {
      if (!is_log(name)) details[1].second.push_back(name + " = " + to_text(value));
    }
  }
  return text + "\n" + as_list(without_blanks(details)) + markdown_table(inventory_table(report));
}

}  // namespace host
