// A fleet for spreadsheets and for Prometheus.
#include <algorithm>
#include <format>

#include "render.hpp"
#include "report/monitoring.hpp"
#include "report/tsv.hpp"

namespace host {

std::string render_tsv(const Fleet& fleet) {
  Strings headings{"host",  "verdict", "drain",    "stale",   "started_at", "profile",
                   "codes", "summary", "untested", "waivers", "differs",    "slowest"};
  headings.insert(headings.end(), fleet.probes.begin(), fleet.probes.end());
  std::string text = tsv_row(headings);
  auto oddities = oddities_of(fleet);
  Labels slowest;
  for (const auto& outlier : fleet.outliers) slowest[outlier.host] = text_of(outlier.rates.front());
  for (const auto& row : fleet.rows) {
    Strings cells{row.host,
                  std::string(name_of(row.verdict)),
                  row.drain ? "yes" : "no",
                  row.stale ? "yes" : "no",
                  row.started_at,
                  row.profile,
                  join(row.codes, ","),
                  row.summary,
                  join(row.untested, "; "),
                  join(row.waived, "; "),
                  join(oddities[row.host], "; "),
                  slowest[row.host]};
    for (const auto status : row.statuses)
      cells.emplace_back(status ? name_of(*status) : unknown_value);
    text += tsv_row(cells);
  }
  const auto add_gap = [&](const std::string& name, const std::string& why) {
    Strings cells{name, std::string(name_of(Verdict::inconclusive)), "no", "no", "", "", "", why};
    cells.resize(headings.size());
    text += tsv_row(cells);
  };
  for (const auto& host : fleet.missing) add_gap(host, "There is no report.");
  for (const auto& [file, error] : fleet.unreadable)
    add_gap(file, "The file cannot be read: " + error);
  return text;
}

std::string render_prometheus(const Fleet& fleet) {
  Exposition all({});
  const auto add = [&](const std::string& name, std::string_view help, const Labels& labels,
                       auto value) {
    all.add("fleet_" + name, help, labels, static_cast<double>(value));
  };
  for (const auto name : names_of(Verdict{})) {
    const Labels labels{{"verdict", std::string(name)}};
    add("verdict", "1 for the verdict of the fleet.", labels, name == name_of(fleet.verdict));
    add("nodes", "How many nodes have each verdict.", labels,
        std::ranges::count(fleet.rows, from_name<Verdict>(name), &Fleet::Node::verdict));
  }
  add("unreadable_files", "How many files could not be read.", {}, fleet.unreadable.size());
  for (const auto& row : fleet.rows) {
    const Labels host{{"host", row.host}};
    add("node_verdict", "1 for a node's verdict.",
        {{"host", row.host},
         {"profile", row.profile},
         {"verdict", std::string(name_of(row.verdict))}},
        1);
    add("node_fault", "1 if the node is to be drained.", host, row.drain);
    add("node_stale", "1 if the node has no current result.", host, row.stale);
    add("node_untested", "How many things the node left untested.", host, row.untested.size());
    for (const auto& code : row.codes)
      add("node_finding", "1 for each finding that decides a node's verdict.",
          {{"host", row.host}, {"code", code}}, 1);
    for (const auto& waiver : row.waived)
      add("node_waiver", "1 for each waiver that is in use or has expired.",
          {{"host", row.host}, {"waiver", waiver}}, 1);
  }
  for (const auto& host : fleet.missing)
    add("node_missing", "1 for an expected node without a report.", {{"host", host}}, 1);
  for (const auto& [host, oddities] : oddities_of(fleet)) {
    for (const auto& oddity : oddities)
      add("node_differs", "1 for each thing in which a node is unlike most others.",
          {{"host", host}, {"what", oddity}}, 1);
  }
  for (const auto& outlier : fleet.outliers) {
    for (const auto& slow : outlier.rates) {
      add("node_slow_ratio", "A rate below the bound, over its median.",
          {{"host", outlier.host}, {"metric", slow.metric}}, slow.value / slow.median);
    }
  }
  return all.text();
}

}  // namespace host
