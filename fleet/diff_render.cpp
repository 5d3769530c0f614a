#include <common/hostlist.hpp>
#include <format>

#include "diff.hpp"
#include "model/json.hpp"

namespace host {

HOST_JSON(Change, host, kind, name, before, after, detail)

namespace {

using DiffRow = std::pair<std::string, std::string>;

DiffRow row_of(const Change& change) {
  const auto& [host, kind, name, before, after, detail] = change;
  std::string more;
  if (!detail.empty()) more = kind == "finding" ? "\n" + detail : " (" + detail + ")";
  if (before.empty()) return {"came", std::format("{}: {}{}", name, after, more)};
  if (after.empty()) return {"went", std::format("{}: {}{}", name, before, more)};
  if (detail == "swapped")
    return {"swapped", std::format("{}\nwas {}\nis {}", name, before, after)};
  return {kind, std::format("{}{} -> {}{}", kind == name ? "" : name + ": ", before, after, more)};
}

/// Hosts with the same rows share a section, as after an upgrade of a whole fleet.
std::vector<Section> sections_of(const std::map<std::string, std::vector<DiffRow>>& rows_by_host,
                                 std::string_view prefix) {
  std::map<std::vector<DiffRow>, Strings> hosts_of;
  for (const auto& [host, rows] : rows_by_host) hosts_of[rows].push_back(host);
  std::vector<Section> sections;
  for (const auto& [rows, hosts] : hosts_of)
    sections.push_back(
        {.title = std::string(prefix) + common::compress_hosts(hosts), .rows = rows});
  std::ranges::sort(sections, {}, &Section::title);
  return sections;
}

}  // namespace

Document document_of(const Diff& diff) {
  std::map<std::string, std::vector<DiffRow>> changed;
  // One slow part shows in dozens of rates.
  constexpr std::size_t most_rates = 12;
  std::map<std::string, std::size_t> rates;
  for (const auto& change : diff.changes) {
    if (change.kind != "rate" || ++rates[change.host] <= most_rates)
      changed[change.host].push_back(row_of(change));
  }
  for (const auto& [name, count] : rates) {
    if (count > most_rates)
      changed[name].emplace_back(
          "rate", std::format("{} more, which --format json lists", count - most_rates));
  }
  std::map<std::string, std::map<std::string, Strings>> names;
  for (const auto& gap : diff.unknown)
    names[gap.host][gap.before == unknown_value ? "in old" : "in new"].push_back(gap.name);
  std::map<std::string, std::vector<DiffRow>> unknown;
  for (const auto& [host, sides] : names) {
    for (const auto& [side, list] : sides) unknown[host].emplace_back(side, join(list, ", "));
  }
  Document document{
      .heading = changed.empty()
                     ? std::format("No difference on {}.", count_of(diff.nodes, "node"))
                     : std::format("{} on {} of {}.", count_of(diff.changes.size(), "difference"),
                                   changed.size(), count_of(diff.nodes, "node")),
      .sections = sections_of(changed, "")};
  std::ranges::move(sections_of(unknown, "Not compared, since it is unknown: "),
                    std::back_inserter(document.sections));
  if (!diff.old_host.empty())
    document.lead.push_back(std::format("The old report is of another host, {}.", diff.old_host));
  return document;
}

std::string render_json(const Diff& diff) {
  return dump(Json{{"diff_schema", 1},
                   {"differs", !diff.changes.empty()},
                   {"nodes", diff.nodes},
                   {"old_host", diff.old_host},
                   {"changes", diff.changes},
                   {"unknown", diff.unknown}},
              2) +
         '\n';
}

}  // namespace host
