#include <format>

#include "judge/verdict.hpp"
#include "judge/waivers.hpp"
#include "model/inventory.hpp"
#include "report/charts.hpp"
#include "report/documents.hpp"
#include "report/markup.hpp"

namespace host {
namespace {

constexpr std::string_view style = R"(
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em;
       color: #1d2330; background: #fff; overflow-wrap: anywhere }
h1 { font-size: 1.5em; margin-bottom: .2em } h2 { font-size: 1.15em; margin-top: 1.8em }
h3 { font-size: 1em; margin: 0 0 .4em } .quiet, dt, caption, figcaption { color: #5a6272 }
.pass { --ink: #1a7f45 } .fail { --ink: #c0262d } .warn, .error, .inconclusive { --ink: #a35f00 }
.skip, .blocked, .disabled, .info { --ink: #5a6272 }
b { background: var(--ink); color: #fff; border-radius: 4px; padding: .05em .5em; white-space: nowrap;
    text-transform: uppercase; font-size: .85em }
section { border-left: 4px solid var(--ink); background: #f6f7f9; padding: .7em 1em; margin: .8em 0 }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15em 1em; margin: 0 } dd { margin: 0 }
table { border-collapse: collapse } th { text-align: left; font-weight: 600; white-space: nowrap }
td, th { padding: .25em .7em .25em 0; vertical-align: top }
.figures { display: flex; flex-wrap: wrap; gap: 1.2em 2em } figure { margin: 0 } svg { max-width: 100% }
caption { text-align: left } .heat { font-size: .8em }
.heat td, .heat th { padding: .25em .35em; text-align: right; border: 1px solid #fff; white-space: nowrap }
.heat .gap { background: #c0262d; color: #fff; text-align: center }
svg text { font-size: 11px; fill: var(--ink, #5a6272) } .grid { stroke: #dde0e6 }
polyline { fill: none; stroke: var(--ink); stroke-width: 2 } .line1 polyline { stroke-dasharray: 5 4 }
.line0 { --ink: #1f66c1 } .line1 { --ink: #b85c00 } .line2 { --ink: #1a7f45 }
.hue0 { --ink: #1f66c1 } .hue1 { --ink: #b85c00 } .hue2 { --ink: #1a7f45 } .hue3 { --ink: #c0262d }
.hue4 { --ink: #7445b8 } .hue5 { --ink: #007c8a } .hue6 { --ink: #b0348a } .hue7 { --ink: #5a6272 }
.legend { max-width: 440px; font-size: .8em } .legend span { color: var(--ink); white-space: nowrap; margin-right: .6em }
.timeline { width: 100% } .timeline td { white-space: nowrap } .timeline td:nth-child(2) { width: 100% }
.timeline div { position: relative; height: 1.3em; background: #f0f1f4 }
.timeline span { position: absolute; height: 100%; min-width: 1px; background: var(--ink) }
.timeline span:nth-child(odd) { opacity: .6 }
.waived { --ink: #7445b8 } pre { margin: .15em 0; padding: .15em .5em; background: #e8eaef; overflow-x: auto }
dd { min-width: 0 } .wide { overflow-x: auto; margin-bottom: 1em; font-size: .85em } .wide td:nth-child(-n+6):not(:nth-child(2), :nth-child(5)) { white-space: nowrap }
)";

std::string inventory(const Report& report) {
  std::string html;
  for (const auto& row : inventory_table(report)) {
    const char* cell = html.empty() ? "<th>" : "<td>";
    html += "<tr>";
    for (const auto& text : row) html += cell + xml_text(text);
  }
  std::vector<std::pair<std::string, Strings>> versions;
  for (const auto& [name, version] : versions_of(report)) versions.push_back({name, {version}});
  return std::format("<h2>Inventory</h2><div class=wide><table>{}</table></div>{}\n", html,
                     html_definitions(versions));
}

std::string probe_table(const Report& report) {
  std::string html = "<table>";
  for (const auto& probe : report.probes) {
    html += std::format("<tr class={0}><td><b>{0}</b><th>{1}<td>{2}", name_of(probe.status),
                        xml_text(probe.id),
                        xml_text(probe.reason.empty() ? probe.summary : probe.reason));
    for (const auto& gap : probe.not_covered)
      html += std::format("<div class=quiet>not covered: {}</div>", xml_text(gap));
  }
  return html + "</table>";
}

}  // namespace

std::string html_definitions(const std::vector<std::pair<std::string, Strings>>& fields) {
  std::string html = "<dl>";
  for (const auto& [name, lines] : fields) {
    html += std::format("<dt>{}<dd>", xml_text(name));
    for (const auto& line : lines) {
      html += is_command(line) ? std::format("<pre>{}</pre>", xml_text(trim(line)))
                               : std::format("<div>{}</div>", xml_text(line));
    }
  }
  return html + "</dl>";
}

std::string html_head(const std::string& title, std::string_view more) {
  return std::format(
      "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport "
      "content='width=device-width'>"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">"
      "<title>probehost: {}</title><style>{}{}</style>\n",
      xml_text(title), style, more);
}

std::string render_html(const Report& report) {
  std::string html = html_head(std::format("{} on {}", name_of(report.verdict), report.host.name));
  html += std::format(
      "<h1 class={0}><b>{0}</b> {2}</h1>"
      "<div class=quiet>{1}, profile {3}, at {4}, in {5}; probehost {6}</div>\n",
      name_of(report.verdict), xml_text(report.host.name), xml_text(report.summary),
      xml_text(report.profile), xml_text(report.started_at), format_elapsed(report.duration_ms),
      xml_text(report.host.version));
  if (const auto meaning = attribution(report); !meaning.empty())
    html += std::format("<p>{}</p>\n", xml_text(meaning));
  for (const auto& expired : expired_waivers(report.waivers))
    html += std::format("<p>{}</p>\n", xml_text(expired));
  if (report.triage)
    html += std::format("<section class=info><h3>The job's log</h3>{}</section>\n",
                        html_definitions(fields_of(*report.triage)));
  for (const auto* finding : findings_in_order(report)) {
    html += std::format("<section class={0}><h3><b>{0}</b> {1}</h3>{2}</section>\n",
                        standing_of(*finding), xml_text(finding->summary),
                        html_definitions(fields_of(report, *finding)));
  }
  if (report.probes.empty()) return html;
  html += "<h2>Probes</h2>" + probe_table(report);
  std::vector<std::pair<std::string, Strings>> facts;
  for (const auto& probe : report.probes) {
    const std::string figures = heat_maps(probe) + curves(probe) + plots(probe);
    if (!figures.empty())
      html += std::format("\n<h2>{}</h2><div class=figures>{}</div>", xml_text(probe.id), figures);
    for (const auto& [name, value] : probe.facts) {
      const auto* lines = is_log(name) ? std::get_if<Strings>(&value) : nullptr;
      facts.emplace_back(name,
                         lines != nullptr && !lines->empty() ? *lines : Strings{to_text(value)});
    }
  }
  return html + std::format("\n<h2>Timeline</h2>{}\n{}<h2>Facts</h2>{}\n", timeline(report),
                            inventory(report), html_definitions(facts));
}

}  // namespace host
