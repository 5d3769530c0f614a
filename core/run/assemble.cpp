#include "run/assemble.hpp"

#include <sys/utsname.h>

#include <array>

#include "base/files.hpp"
#include "judge/fixes.hpp"
#include "judge/verdict.hpp"

namespace host {
namespace {

std::string utc_text(std::time_t time) {
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&time, &parts))};
}

}  // namespace

std::string node_name() {
  for (const auto* name : {"PROBEHOST_NODE_NAME", "SLURMD_NODENAME"}) {
    if (auto value = environment(name); !value.empty()) return value;
  }
  utsname system{};
  uname(&system);
  return system.nodename;
}

void assemble_report(Report& report, const Profile& profile, const Plan& plan,
                     std::time_t started) {
  utsname system{};
  uname(&system);
  report.host = {.name = node_name(), .kernel = system.release, .version = PROBEHOST_VERSION};
  report.profile = profile.name;
  report.started_at = utc_text(started);
  report.merged_profile = {.files = profile.files,
                           .description = value_or<std::string>(profile.description, ""),
                           .timeout_ms = plan.timeout};
  Explanations explanations;
  for (const auto& probe : plan.probes) {
    const Descriptor& plugin = probe.plugin->descriptor;
    for (const auto& entry : plugin.catalogue) explanations.try_emplace(entry.code, entry.explains);
    // A profile's env may hold a secret, and reports get pasted into tickets.
    auto& settings = report.merged_profile.probes[probe.id] = probe.settings;
    std::erase_if(settings.env, [&](const auto& variable) {
      return !any_glob_matches(plugin.reportable_env, variable.first);
    });
  }
  for (auto& probe : report.probes) {
    for (auto& finding : probe.findings) complete_fix(report, finding);
  }
  conclude(report, explanations);
}

}  // namespace host
