#include "model/report_json.hpp"

#include "model/json.hpp"

namespace host {

HOST_JSON(TimeSeries, name, unit, labels, times_ms, values)
HOST_JSON(StepTime, name, start_ms)
HOST_JSON(ProbeResult, id, plugin, plugin_version, status, reason, summary, start_ms, duration_ms,
          blocked_by, not_covered, left_out, findings, facts, metrics, series, steps, output,
          unkillable_pids)
HOST_JSON(MergedProfile, files, description, timeout_ms, probes)
HOST_JSON(HostInfo, name, kernel, version)
HOST_JSON(Report, schema, verdict, summary, root_causes, untested, host, profile, started_at,
          duration_ms, cut_short, triage, subjects, waivers, probes, merged_profile)

namespace {

/// Notes which top-level fields the text has, to tell a report from other JSON.
struct SavedReport {
  Report report;
  Strings keys;
};

JsonTarget field_of(SavedReport& saved, std::string_view key) {
  saved.keys.emplace_back(key);
  return field_of(saved.report, key);
}

/// Half of a saved report is indentation, and the parser takes as long for a space as for any other
/// byte. A JSON string cannot hold a line break, so this changes no value.
std::string without_indentation(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const auto length = std::min(text.find('\n'), text.size() - 1) + 1;
    result += text.substr(0, length);
    text.remove_prefix(std::min(text.find_first_not_of(' ', length), text.size()));
  }
  return result;
}

}  // namespace

std::string render_json(const Report& report) {
  Json json = report;
  if (!report.untested) json.erase("untested");
  return dump(json, 2) + '\n';
}

std::expected<Report, std::string> parse_report(std::string_view text) {
  SavedReport saved;
  std::string error;
  try {
    read_json(without_indentation(text), target_for(saved));
  } catch (const JsonSyntaxError&) {
    return std::unexpected("it is no JSON, or is cut short");
  } catch (const std::exception& misfit) {
    error = misfit.what();
  }
  Report& report = saved.report;
  if (report.schema != 1) return std::unexpected("it needs a newer probehost");
  const auto has = [&](const char* key) { return contains(saved.keys, key); };
  if (has("schema") && !error.empty()) return std::unexpected("it is no readable report: " + error);
  if (!has("schema") || !has("verdict") || !has("probes"))
    return std::unexpected("it is no probehost report");
  for (auto& probe : report.probes)
    probe.incomplete = report.untested && contains(*report.untested, probe.id);
  return std::move(report);
}

}  // namespace host
