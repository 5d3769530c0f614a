// A saved report, in every format and in a fleet.
#include <fleet/render.hpp>

#include "fuzz/target.hpp"
#include "model/report_json.hpp"
#include "report/formats.hpp"
#include "report/redact.hpp"

void fuzz(std::string_view input) {
  using namespace host;  // NOLINT(google-build-using-namespace)
  const std::string file = as_file(input);
  const Fleet fleet = summarise(read_digests({file}), {"other"});
  for (const auto* format : {"text", "markdown", "json"}) {
    require(is_harmless(render_fleet(fleet, format, {})), "a fleet's view is only text");
  }

  const auto report = parse_report(input);
  if (!report) return;
  for (const auto& format : formats()) {
    const std::string rendered = format.render(*report, {.verbose = true});
    // A bundle is a compressed archive, which is only ever written to a file.
    require(format.name == bundle_format || is_harmless(rendered), "a report is only text");
    require(format.exit_code(*report) <= 3, "the exit code is a documented one");
  }
  const std::string saved = render_json(*report);
  require(
      parse_report(saved).transform([](const auto& again) { return render_json(again); }) == saved,
      "a report survives being saved");
  (void)redacted(*report);
}
