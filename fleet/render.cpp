#include "render.hpp"

#include <algorithm>
#include <common/hostlist.hpp>
#include <format>
#include <ranges>

namespace host {
namespace {

using common::compress_hosts;

constexpr std::size_t most_hosts_shown = 20;

Section section_of(const Fleet::Group& group) {
  const auto& [code, scope, summary, fix] = group.cause;
  Section section{
      .title = std::format("{}: {}", name_of(group.verdict), count_of(group.hosts.size(), "node")),
      .style = Style::yellow};
  if (group.verdict == Verdict::pass) section.style = Style::green;
  if (group.verdict == Verdict::fail) section.style = Style::red;
  if (!code.empty()) section.title += std::format(" with {} (scope {})", code, scope);
  section.rows.emplace_back("hosts", compress_hosts(group.hosts));
  if (!summary.empty())
    section.rows.emplace_back("seen", group.hosts.size() > 1
                                          ? std::format("on {}: {}", group.hosts.front(), summary)
                                          : summary);
  if (!fix.empty()) section.rows.emplace_back("fix", fix);
  return section;
}

/// It has no row if there is no host.
Section hosts_section(const std::string& title, Style style, const Strings& hosts) {
  Section section{.title = title + ": " + count_of(hosts.size(), "node"), .style = style};
  if (!hosts.empty()) section.rows.emplace_back("hosts", compress_hosts(hosts));
  return section;
}

Section stale_section(const Labels& dates) {
  Section section{.title = "No current report (stale): " + count_of(dates.size(), "node"),
                  .style = Style::yellow};
  Strings others;
  for (const auto& [host, date] : dates) {
    if (section.rows.size() == most_hosts_shown) {
      others.push_back(host);
    } else {
      section.rows.emplace_back(host, date.empty() ? "no date" : "last result " + date);
    }
  }
  if (!others.empty()) section.rows.emplace_back("also", compress_hosts(others));
  return section;
}

Section section_of(const Drift& drift) {
  const bool is_version =
      drift.name.ends_with(".version") || drift.name == "kernel" || drift.name == "probehost";
  Section section{.title = (is_version ? "Versions differ: " : "Nodes differ: ") + drift.name};
  for (const auto& variant : drift.variants | std::views::take(most_hosts_shown)) {
    // The parts are named where they are the odd ones.
    const bool is_usual = &variant == &drift.variants.back();
    std::map<std::string, Strings> by_parts;
    for (const auto& host : variant.hosts)
      by_parts[is_usual || !variant.parts.contains(host) ? "" : " (" + variant.parts.at(host) + ")"]
          .push_back(host);
    Strings where;
    for (const auto& [parts, hosts] : by_parts) where.push_back(compress_hosts(hosts) + parts);
    section.rows.emplace_back(variant.value, join(where, "; "));
  }
  if (drift.variants.size() > most_hosts_shown)
    section.rows.emplace_back(
        "also", count_of(drift.variants.size() - most_hosts_shown, "more common value"));
  return section;
}

Section slow_section(const Fleet& fleet) {
  Section section{.title = "Slower than nodes of their kind", .style = Style::yellow};
  Strings others;
  for (const auto& [host, rates, count] : fleet.outliers) {
    if (section.rows.size() == most_hosts_shown) {
      others.push_back(host);
      continue;
    }
    // One slow part shows in several rates, so a second is named only if its labels differ.
    std::string text = text_of(rates.front());
    const auto last_label = [](const Outlier::Slow& slow) {
      return slow.metric.substr(slow.metric.rfind(' '));
    };
    const auto second = std::ranges::find_if(
        rates, [&](const auto& slow) { return last_label(slow) != last_label(rates.front()); });
    if (second != rates.end()) text += "; " + text_of(*second);
    if (const auto more = count - (second != rates.end() ? 2 : 1); more > 0)
      text += "; and " + count_of(more, "more rate");
    section.rows.emplace_back(host, text);
  }
  if (!others.empty()) section.rows.emplace_back("also", compress_hosts(others));
  return section;
}

/// A row for each text in that list of the nodes, with the hosts that have it.
Section by_text(const std::string& title, const Fleet& fleet, Strings Fleet::Node::* list) {
  std::map<std::string, Strings> hosts_of;
  for (const auto& row : fleet.rows) {
    for (const auto& text : row.*list) hosts_of[text].push_back(row.host);
  }
  Section section{.title = title, .style = Style::yellow};
  Strings others;
  for (const auto& [text, hosts] : hosts_of) {
    if (section.rows.size() == most_hosts_shown) {
      others.insert(others.end(), hosts.begin(), hosts.end());
    } else if (const std::string names = compress_hosts(hosts); names.size() > 24) {
      section.rows.emplace_back(count_of(hosts.size(), "node"),
                                std::format("{}\non {}", text, names));
    } else {
      section.rows.emplace_back(names, text);
    }
  }
  if (!others.empty()) section.rows.emplace_back("also", compress_hosts(others));
  return section;
}

Strings lead_of(const Fleet& fleet) {
  Strings counts;
  const auto add = [&](std::ptrdiff_t count, std::string_view what) {
    if (count > 0) counts.push_back(std::format("{} {}", count, what));
  };
  add(std::ssize(fleet.node_faults), "to drain");
  add(std::ssize(fleet.missing), "without a report");
  add(std::ssize(fleet.stale), "stale");
  add(std::ssize(fleet.outliers),
      std::format("slower than {:g}% of the median", 100 * fleet.slow_below));
  add(std::ssize(oddities_of(fleet)), "unlike the others");
  add(std::ranges::count_if(fleet.rows,
                            [](const Fleet::Node& row) { return !row.untested.empty(); }),
      "not tested in full");
  Strings lead;
  if (!counts.empty()) lead.push_back("Nodes: " + join(counts, ", ") + ".");
  if (fleet.rows.empty()) return lead;
  const auto [oldest, newest] =
      std::ranges::minmax_element(fleet.rows, {}, &Fleet::Node::started_at);
  lead.push_back(
      std::format("The results date from {} to {}.", oldest->started_at, newest->started_at));
  return lead;
}

std::vector<Section> sections_of(const Fleet& fleet) {
  std::vector<Section> sections;
  for (const auto& group : fleet.groups) sections.push_back(section_of(group));
  sections.push_back(
      hosts_section("To drain, for a fault of the node", Style::red, fleet.node_faults));
  sections.push_back(hosts_section("To exclude from jobs", Style::red, fleet.exclude));
  sections.push_back(
      {.title = "Tests that did not run in full on failed nodes", .style = Style::yellow});
  for (const auto& [probe, hosts] : fleet.untested)
    sections.back().rows.emplace_back(probe, compress_hosts(hosts));
  sections.push_back(hosts_section("No report", Style::yellow, fleet.missing));
  sections.push_back(stale_section(fleet.stale));
  sections.push_back({.title = "Wrong date, so never counted as a pass: " +
                               count_of(fleet.misdated.size(), "file"),
                      .style = Style::yellow,
                      .rows = {fleet.misdated.begin(), fleet.misdated.end()}});
  sections.push_back({.title = "Unreadable: " + count_of(fleet.unreadable.size(), "file"),
                      .style = Style::yellow,
                      .rows = {fleet.unreadable.begin(), fleet.unreadable.end()}});
  sections.push_back({.title = "Left out for a newer report of the same host"});
  if (!fleet.superseded.empty())
    sections.back().rows.emplace_back("files", join(fleet.superseded, ", "));
  for (const auto& drift : fleet.drift) sections.push_back(section_of(drift));
  sections.push_back(by_text("Left untested", fleet, &Fleet::Node::untested));
  sections.push_back(by_text("Waivers", fleet, &Fleet::Node::waived));
  sections.push_back({.title = "Unknown, since their reports lack it"});
  for (const auto& [name, hosts] : fleet.unknown)
    sections.back().rows.emplace_back(name, compress_hosts(hosts));
  sections.push_back(slow_section(fleet));
  std::erase_if(sections, [](const Section& section) { return section.rows.empty(); });
  return sections;
}

}  // namespace

Strings fleet_formats() { return {"text", "markdown", "json", "html", "tsv", "prometheus"}; }

std::string text_of(const Outlier::Slow& slow) {
  return std::format("{:.1f} {} against a median of {:.1f}, in {}", slow.value, slow.unit,
                     slow.median, slow.metric);
}

std::map<std::string, Strings> oddities_of(const Fleet& fleet) {
  std::map<std::string, Strings> oddities;
  for (const auto& [name, variants] : fleet.drift) {
    for (const auto& variant : variants | std::views::take(variants.size() - 1)) {
      for (const auto& host : variant.hosts) {
        const auto parts = variant.parts.find(host);
        oddities[host].push_back(
            std::format("{} {}{}", name, variant.value,
                        parts == variant.parts.end() ? "" : " (" + parts->second + ")"));
      }
    }
  }
  return oddities;
}

Document document_of(const Fleet& fleet) {
  return {
      .heading =
          std::format("Reports of {}: {}", count_of(fleet.nodes, "node"), name_of(fleet.verdict)),
      .lead = lead_of(fleet),
      .sections = sections_of(fleet),
      .last_line =
          fleet.exclude.empty() ? "" : "To exclude from jobs: " + compress_hosts(fleet.exclude)};
}

std::string render_fleet(const Fleet& fleet, std::string_view format, Terminal terminal) {
  if (format == "json") return render_json(fleet);
  if (format == "html") return render_html(fleet);
  if (format == "tsv") return render_tsv(fleet);
  if (format == "prometheus") return render_prometheus(fleet);
  return format == "markdown" ? as_markdown(document_of(fleet))
                              : as_text(document_of(fleet), terminal);
}

}  // namespace host
