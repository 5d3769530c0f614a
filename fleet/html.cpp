// A fleet as one offline page without scripts. A browser lays out only the blocks that are open, so
// the nodes that need no look are folded away.
#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <span>

#include "render.hpp"
#include "report/documents.hpp"
#include "report/markup.hpp"

namespace host {
namespace {

constexpr std::size_t rows_in_a_block = 100;
constexpr std::size_t bins = 40;
/// The histograms share one axis, in shares of each rate's median.
constexpr double axis_low = 0.5;
constexpr double axis_high = 1.3;

constexpr std::string_view more_style = R"(
body { max-width: 76em } summary { cursor: pointer; margin: .3em 0 } section dl { max-height: 16em; overflow-y: auto }
section dl { grid-template-columns: fit-content(18em) 1fr }
.nodes { font-size: .85em; width: 100% } .nodes tbody tr, .rates tbody tr { border-top: 1px solid #dde0e6 }
.nodes thead th { position: sticky; top: 0; background: #fff; vertical-align: bottom }
.nodes thead span { writing-mode: vertical-rl; rotate: 180deg; font-weight: 400 }
.nodes td, .nodes th { padding: .2em .35em } .nodes td:last-child { width: 100%; min-width: 18em }
.nodes td[class] { color: var(--ink, #5a6272); text-align: center; min-width: 1.2em }
.nodes td.fail, .nodes td.warn, .nodes td.error { background: var(--ink); color: #fff; font-weight: 700 }
.rates { font-size: .85em; width: 100% } .rates td { white-space: nowrap; vertical-align: middle }
.rates th { white-space: normal; vertical-align: middle } .rates tbody th { font-weight: 400 }
.rates svg { display: block; max-width: none } .rates rect { fill: var(--ink, #1f66c1) }
)";

/// By status, so that colour is not the only sign.
constexpr std::array marks{"&#10003;", "!", "&#10007;", "?", "&ndash;", "&#8856;", "&middot;"};

std::string_view class_of(Style style) {
  if (style == Style::red) return "fail";
  if (style == Style::yellow) return "warn";
  return style == Style::green ? "pass" : "info";
}

struct Row {
  const Fleet::Node* node;
  Strings notes;
};

/// Those with notes come first.
std::vector<Row> rows_of(const Fleet& fleet) {
  auto notes = oddities_of(fleet);
  for (const auto& outlier : fleet.outliers)
    notes[outlier.host].push_back("slow: " + text_of(outlier.rates.front()));
  std::vector<Row> rows;
  for (const auto& node : fleet.rows) {
    Row& row = rows.emplace_back(&node);
    if (node.verdict != Verdict::pass)
      row.notes.push_back((node.drain ? "Drain. " : "") + node.summary);
    if (node.stale) row.notes.push_back("stale: last result " + node.started_at);
    std::ranges::move(notes[node.host], std::back_inserter(row.notes));
    for (const auto& text : node.untested) row.notes.push_back("untested: " + text);
    row.notes.insert(row.notes.end(), node.waived.begin(), node.waived.end());
  }
  std::ranges::stable_partition(rows, [](const Row& row) { return !row.notes.empty(); });
  return rows;
}

std::string table_of(const Fleet& fleet, std::span<const Row> rows) {
  std::string html = "<table class=nodes><thead><tr><th>node<th>verdict";
  for (const auto& probe : fleet.probes)
    html += std::format("<th><span>{}</span>", xml_text(probe));
  html += "<th>notes<tbody>";
  for (const auto& [node, notes] : rows) {
    html += std::format("\n<tr><th title='{0}, profile {1}'>{2}<td><b class={3}>{3}</b>",
                        xml_text(node->started_at), xml_text(node->profile), xml_text(node->host),
                        name_of(node->verdict));
    for (const auto status : node->statuses) {
      html += status ? std::format("<td class={}>{}", name_of(*status),
                                   marks.at(static_cast<std::size_t>(*status)))
                     : "<td>";
    }
    html += "<td>";
    for (const auto& note : notes) html += std::format("<div>{}</div>", xml_text(note));
  }
  return html + "</table>";
}

std::string nodes_by_probes(const Fleet& fleet) {
  std::string html = "<h2 id=nodes>Nodes by probes</h2><p class=quiet>";
  for (std::size_t i = 0; i < marks.size(); ++i)
    html += std::format("{} {} &nbsp; ", marks.at(i), name_of(static_cast<Status>(i)));
  html += "An empty cell is unknown: the node's reports lack that probe.</p>";
  const auto rows = rows_of(fleet);
  for (auto first = rows.begin(); first != rows.end();) {
    const auto limit = first + std::min<std::ptrdiff_t>(rows_in_a_block, rows.end() - first);
    const auto last = std::find_if(
        first, limit, [&](const Row& row) { return row.notes.empty() != first->notes.empty(); });
    const std::span block(first, last);
    html += std::format("\n<details{}><summary>{} {}</summary>{}</details>",
                        first == rows.begin() || rows.size() <= rows_in_a_block ? " open" : "",
                        count_of(block.size(), "node"),
                        first->notes.empty() ? std::format("that passed in full, from {} to {}",
                                                           xml_text(first->node->host),
                                                           xml_text(block.back().node->host))
                                             : "to look at",
                        table_of(fleet, block));
    first = last;
  }
  return html;
}

/// The heights are logarithmic, so that one slow part shows among thousands.
std::string histogram(const Spread& spread, double slow_below) {
  const auto place = [](double share) {
    return (share - axis_low) / (axis_high - axis_low) * bins;
  };
  std::array<double, bins> counts{};
  for (const float value : spread.values)
    ++counts.at(
        static_cast<std::size_t>(std::clamp(place(value / spread.median()), 0.0, bins - 1.0)));
  std::string svg = std::format(
      "<svg width={0} height=24 role=img aria-label=histogram><path class=grid d='M0 23.5H{0}M{1} "
      "0V24'/>",
      bins * 6, place(1) * 6);
  const double tallest = std::log1p(std::ranges::max(counts));
  for (std::size_t bin = 0; bin < bins; ++bin) {
    if (counts.at(bin) == 0) continue;
    const double height = std::max(4.0, 23 * std::log1p(counts.at(bin)) / tallest);
    svg += std::format("<rect {}x={} y={:.0f} width=5 height={:.0f} />",
                       static_cast<double>(bin) + 0.5 < place(slow_below) ? "class=fail " : "",
                       bin * 6, 23 - height, height);
  }
  return svg + "</svg>";
}

std::string spreads(const Fleet& fleet) {
  if (fleet.spreads.empty()) return {};
  std::string html = std::format(
      "\n<h2 id=rates>Spread of each rate</h2><p class=quiet>Each histogram runs from {:g}% to "
      "{:g}% of "
      "the median, and is red below {:g}%.</p>",
      100 * axis_low, 100 * axis_high, 100 * fleet.slow_below);
  const std::string* kind = nullptr;
  for (const auto& spread : fleet.spreads) {
    if (kind == nullptr || *kind != spread.node_kind) {
      html += std::format(
          "{}<h3>{}</h3><div class=wide><table "
          "class=rates><thead><tr><th>rate<th>spread<th>lowest<th>median<th>highest"
          "<th>unit<th>values<th>slowest node<tbody>",
          kind == nullptr ? "" : "</table></div>", xml_text(spread.node_kind));
      kind = &spread.node_kind;
    }
    html += std::format("\n<tr><th>{}<td>{}<td>{:.4g}<td>{:.4g}<td>{:.4g}<td>{}<td>{}<td>{}",
                        xml_text(spread.name), histogram(spread, fleet.slow_below),
                        spread.values.front(), spread.median(), spread.values.back(),
                        xml_text(spread.unit), spread.values.size(), xml_text(spread.slowest_host));
  }
  return html + "</table></div>";
}

}  // namespace

std::string render_html(const Fleet& fleet) {
  const Document document = document_of(fleet);
  std::string html = html_head(document.heading, more_style);
  html += std::format(
      "<h1 class={0}><b>{0}</b> Reports of {1}</h1><p>{2}</p>"
      "<p class=quiet><a href=#nodes>Nodes by probes</a>{3}</p>\n",
      name_of(fleet.verdict), count_of(fleet.nodes, "node"), xml_text(join(document.lead, " ")),
      fleet.spreads.empty() ? "" : " &middot; <a href=#rates>Spread of each rate</a>");
  for (const auto& section : document.sections) {
    std::vector<std::pair<std::string, Strings>> fields;
    for (const auto& [name, text] : section.rows) fields.emplace_back(name, lines_of(text));
    html += std::format("<section class={}><h3>{}</h3>{}</section>\n", class_of(section.style),
                        xml_text(section.title), html_definitions(fields));
  }
  return html + nodes_by_probes(fleet) + spreads(fleet) + "\n";
}

}  // namespace host
