// The reports that a release wrote open whole, and render as they did.
#include "released/json_changes.hpp"
#include "released/releases.hpp"

namespace test {
namespace {

using probehost::split;

/// The text of these reports' verdicts has been corrected since, so only its facts are compared.
/// Their cause is uncertain, or left probes blocked, or stands ahead of a fault of the node.
const Strings reworded{"0.1/uncertain", "0.1/blocked", "0.1/node-second"};

/// The first part of a released rendering that the current one lacks. A part is a line, or in HTML
/// a tag with its text. New parts may come between them, and a TSV record may gain fields.
std::string first_lost(const std::string& format, const std::string& released,
                       const std::string& current) {
  const auto* separators = format == "html" ? "\n<" : "\n";
  const Strings parts = split(current, separators);
  auto next = parts.begin();
  for (const auto& part : split(released, separators)) {
    next = std::find_if(next, parts.end(), [&](const std::string& other) {
      return other == part || (format == "tsv" && other.starts_with(part + "\t"));
    });
    if (next == parts.end()) return part;
    ++next;
  }
  return {};
}

/// The first fact of a failed run that its text lacks.
std::string first_unsaid(const Report& report, const std::string& text) {
  Strings facts{"Verdict: FAIL"};
  for (const auto& probe : report.probes) {
    probehost::extend(facts, {probe.id, probe.reason});
    for (const auto& finding : probe.findings) {
      if (finding.severity == "info") continue;
      facts.push_back(cat(finding.code, " (", finding.confidence, ", scope ", finding.scope, ")"));
      probehost::extend(facts, split(finding.evidence, "\n"));
      if (finding.caused_by.empty()) probehost::extend(facts, split(finding.fix, "\n"));
    }
  }
  std::erase_if(facts, [&](const std::string& fact) { return contains(text, fact); });
  return facts.empty() ? "" : facts.front();
}

void check_report(const Release& release, const std::string& name) {
  const std::string stem = release.path(cat("reports/", name, "/report."));
  for (const auto& row : release.rows(cat("reports/", name, "/exit_codes.tsv"))) {
    const std::string& format = row.at(0);
    const std::string released = read_file(stem + format);
    const Exit exit =
        run({{installed("bin/probehost"), "report", stem + "json", "--format", format}});
    INFO(format << "\n" << exit.err);
    REQUIRE_FALSE(released.empty());
    CHECK(cat(exit.status) == row.at(1));
    std::string lost;
    if (format == "json") {
      lost = json_changes(released, exit.out);
    } else if (format == "text" && probehost::has(reworded, cat(release.version, "/", name))) {
      lost = first_unsaid(read_report({.out = read_file(stem + "json")}), exit.out);
    } else {
      lost = first_lost(format, released, exit.out);
    }
    INFO("lost: " << lost);
    CHECK(lost.empty());
  }
}

const bool reports_added = for_each_release([](const Release& release) {
  for (const auto& name : release.list("reports"))
    release.add_test(cat("the report ", name, " renders as before"),
                     [=] { check_report(release, name); });
});

}  // namespace
}  // namespace test
