// `check` and `--dry-run`: what a run would do.
#include <unistd.h>

#include <common/pattern.hpp>
#include <format>
#include <utility>

#include "base/files.hpp"
#include "base/log.hpp"
#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "judge/waivers.hpp"
#include "profile/convert.hpp"
#include "profile/document.hpp"
#include "report/formats.hpp"

namespace host {
namespace {

void write_order(Page& page, const Plan& plan, std::string_view margin) {
  std::size_t width = 0;
  for (const auto& probe : plan.probes) width = std::max(width, probe.id.size() + 2);
  std::size_t position = 0;
  for (const auto& probe : plan.probes) {
    const auto& settings = probe.settings;
    Strings notes;
    if (settings.plugin != probe.id) notes.push_back("plugin " + settings.plugin);
    if (!settings.needs.empty()) notes.push_back("needs " + join(settings.needs, ", "));
    if (!settings.after.empty()) notes.push_back("after " + join(settings.after, ", "));
    if (!settings.locks.empty()) notes.push_back("locks " + join(settings.locks, ", "));
    if (!probe.plugin->error.empty()) notes = {"will not load: " + probe.plugin->error};
    if (!settings.enabled) notes = {"disabled: " + probe.disabled_reason};
    page.cell(margin)
        .cell(settings.enabled ? std::format("{:>2}. ", ++position) : "  - ")
        .cell(probe.id, settings.enabled ? Style::bold : Style::dim, width)
        .rest(join(notes, "; "));
  }
}

/// Writes the merged profile as TOML that loads again, with each value's origin as a comment.
class MergedWriter {
 public:
  explicit MergedWriter(Page& page) : m_page(page) {}

  void write(const Profile& profile, const Plan& plan) {
    m_page.rest("schema = 1");
    write("description", profile.description);
    write_duration("timeout", profile.timeout);
    write("share_node", profile.share_node);
    if (!profile.plugin_dirs.empty()) m_page.rest("plugin_dirs = " + to_toml(profile.plugin_dirs));
    for (const auto& probe : plan.probes) {
      write(*std::ranges::find(profile.probes, probe.id, &ProbeSpec::id), probe);
    }
    for (const auto& [waiver, origin] : profile.waivers) write(waiver, origin);
  }

 private:
  void write(const Waiver& waiver, const Origin& origin) {
    m_page.blank();
    line("[[waivers]]", origin.text() + (waiver.expired ? ", expired" : ""));
    m_page.rest("code = " + to_toml(waiver.code));
    if (!waiver.hosts.empty()) m_page.rest("hosts = " + to_toml(waiver.hosts));
    if (!waiver.gpus.empty()) m_page.rest("gpus = " + to_toml(waiver.gpus));
    m_page.rest("until = " + waiver.until).rest("reason = " + to_toml(waiver.reason));
  }

  void write(const ProbeSpec& spec, const PlannedProbe& probe) {
    m_page.blank();
    line(std::format("[probes.{}]", spec.id), spec.origin.text());
    write("plugin", spec.plugin);
    if (spec.enabled && spec.enabled->value == probe.settings.enabled) {
      write("enabled", spec.enabled);
    } else if (!probe.settings.enabled) {
      line("enabled = false", probe.disabled_reason);
    }
    write("needs", spec.needs);
    write("after", spec.after);
    write("locks", spec.locks);
    write_duration("timeout", spec.timeout);
    write("required", spec.required);
    write("on_fail", spec.on_fail);
    for (const auto& [name, setting] : spec.env) write("env." + key(name), setting);
    for (const auto& param : probe.plugin->descriptor.params) {
      const Value& value = probe.settings.params.at(param.name);
      const auto text =
          std::format("params.{} = {}", param.name, to_toml(with_units(value, param.type)));
      const auto given = spec.params.find(param.name);
      if (given != spec.params.end() && convert(given->second.value, param) == value) {
        line(text, given->second.origin.text());
      } else if (default_of(param) != value) {
        line(text, "--" + param.name);
      }
    }
  }

  template <class Type>
  void write(const std::string& name, const Setting<Type>& setting) {
    line(std::format("{} = {}", name, to_toml(setting.value)), setting.origin.text());
  }

  template <class Type>
  void write(const std::string& name, const Optional<Type>& setting) {
    if (setting) write(name, *setting);
  }

  void write_duration(const std::string& name, const Optional<Millis>& setting) {
    if (setting) write(name, Setting{format_duration(setting->value), setting->origin});
  }

  void line(const std::string& text, const std::string& origin) {
    m_page.cell(text + " ", Style::plain, 44).cell("# " + origin, Style::dim).rest("");
  }

  static std::string key(const std::string& name) {
    return is_identifier(name) ? name : to_toml(name);
  }

  Page& m_page;
};

/// Loading a plugin already validates its description. This also reports mistakes that a run
/// tolerates.
int check_plugin(Options options) {
  const std::string file = std::exchange(options.profile, Options().profile);
  Problems problems;
  const auto found = installed_plugins(options, file, problems);
  const PluginFile plugin = found.empty() ? PluginFile{} : *found.front().file;
  const Descriptor& descriptor = plugin.descriptor;
  if (!plugin.error.empty()) {
    problems.add({file}, plugin.error);
  } else if (!found.empty()) {
    if (stem_of(file) != descriptor.name && stem_of(file) != "lib" + descriptor.name) {
      problems.add({file}, std::format("it calls itself '{0}', so profiles will look for {0}.so",
                                       descriptor.name));
    }
    for (const auto& entry : descriptor.catalogue) {
      for (const auto& signature : entry.signatures) {
        if (const auto pattern = common::Pattern::compile(signature); !pattern) {
          problems.add({file}, std::format("the signature '{}' of '{}' is wrong: {}", signature,
                                           entry.code, pattern.error()));
        } else if (common::required_text(signature).size() < 3) {
          problems.add({file}, std::format("the signature '{}' of '{}' would slow triage down: it "
                                           "needs three plain characters "
                                           "outside any group or alternative",
                                           signature, entry.code));
        } else if (const auto line = common::common_line_matching(*pattern);
                   !line.empty() && entry.log_role == LogRole::error) {
          log_notice(
              std::format("the signature '{}' of '{}' matches common lines such as '{}', so "
                          "triage counts it only where it knows nothing better",
                          signature, entry.code, line));
        }
      }
      for (const auto& code : entry.explains) {
        const auto matches = [&](const CatalogueEntry& other) {
          return glob_matches(code, other.code);
        };
        if (code.starts_with(descriptor.name + ".") &&
            std::ranges::none_of(descriptor.catalogue, matches)) {
          problems.add({file}, std::format("'{}' explains '{}', which is not in the catalogue",
                                           entry.code, code));
        }
      }
    }
  }
  const int status = print_problems(problems) ? exit_usage : exit_pass;
  if (options.format == "json") return print(check_json(plugin, problems), status);
  if (status != exit_pass) return status;
  Page page({});
  page.rest(std::format("Plugin {} is valid: {}, {}.", descriptor.name,
                        count_of(descriptor.params.size(), "parameter"),
                        count_of(descriptor.catalogue.size(), "finding code")));
  return print(page.text(), exit_pass);
}

}  // namespace

int dry_run_command(const Options& options) {
  Problems problems;
  const Setup setup = set_up(options, problems);
  const auto& [profile, plan] = setup;
  const int status = print_problems(problems) ? exit_usage : exit_pass;
  if (options.format == "json") return print(check_json(setup, problems), status);
  if (status != exit_pass) return status;
  Page page(terminal_at(STDOUT_FILENO));
  page.rest(std::format("Profile {} would run, in this order:", profile.name));
  write_order(page, plan, "");
  return print(page.text(), exit_pass);
}

int check_command(const Options& options) {
  if (options.profile.ends_with(".so")) return check_plugin(options);
  Problems problems;
  const Setup setup = set_up(options, problems);
  const auto& [profile, plan] = setup;
  for (const auto& probe : plan.probes) {
    if (!probe.settings.enabled || probe.plugin->error.empty()) continue;
    problems.add(std::ranges::find(profile.probes, probe.id, &ProbeSpec::id)->origin,
                 std::format("cannot load {}: {}", probe.plugin->path, probe.plugin->error));
  }
  for (const auto& [waiver, origin] : profile.waivers) {
    for (const auto& expired : expired_waivers({waiver}))
      log_notice(origin.text() + ": " + expired);
  }
  const int status = print_problems(problems) ? exit_usage : exit_pass;
  if (options.format == "json") return print(check_json(setup, problems), status);
  if (status != exit_pass) return status;
  Page page({.colour = terminal_at(STDOUT_FILENO).colour});
  MergedWriter(page).write(profile, plan);
  page.blank().rest("# The profile is valid. Order:");
  write_order(page, plan, "# ");
  return print(page.text(), exit_pass);
}

}  // namespace host
