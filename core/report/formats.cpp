#include "report/formats.hpp"

#include <algorithm>

#include "model/report_json.hpp"
#include "report/bundle.hpp"
#include "report/documents.hpp"
#include "report/monitoring.hpp"
#include "report/text.hpp"
#include "report/tsv.hpp"

namespace host {
namespace {

template <std::string (*render)(const Report&)>
std::string plain(const Report& report, const Rendering& /*how*/) {
  return render(report);
}

constexpr auto all_formats = std::to_array<Format>({
    {.name = "text", .extension = ".txt", .render = render_text},
    {.name = "json", .extension = ".json", .render = plain<render_json>},
    {.name = "tsv", .extension = ".tsv", .render = plain<render_tsv>},
    {.name = "markdown", .extension = ".md", .render = plain<render_markdown>},
    {.name = "html", .extension = ".html", .render = plain<render_html>},
    {.name = "junit", .extension = ".xml", .render = plain<render_junit>},
    {.name = "prometheus", .extension = ".prom", .render = plain<render_prometheus>},
    {.name = "nagios",
     .extension = ".nagios",
     .render = plain<render_nagios>,
     .exit_code = nagios_exit_code},
    {.name = "npd", .extension = ".npd", .render = plain<render_npd>, .exit_code = npd_exit_code},
    {.name = bundle_format, .extension = ".tar.gz", .render = plain<render_bundle>},
});

const Format* find_format(const auto& matches) {
  const auto* const found = std::ranges::find_if(all_formats, matches);
  return found == all_formats.end() ? nullptr : found;
}

}  // namespace

std::span<const Format> formats() { return all_formats; }

Strings printable_formats() {
  Strings names;
  for (const auto& format : formats()) {
    if (format.name != bundle_format) names.emplace_back(format.name);
  }
  return names;
}

const Format* format_named(std::string_view name) {
  return find_format([&](const Format& format) { return format.name == name; });
}

const Format* format_for(const std::string& path) {
  return find_format([&](const Format& format) { return lower(path).ends_with(format.extension); });
}

int exit_code(Verdict verdict) {
  if (verdict == Verdict::fail) return exit_fail;
  return verdict == Verdict::inconclusive ? exit_inconclusive : exit_pass;
}

}  // namespace host
