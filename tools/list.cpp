#include <unistd.h>

#include <format>

#include "cli/json.hpp"
#include "commands.hpp"
#include "profile/load.hpp"
#include "report/formats.hpp"

namespace host {
namespace {

constexpr std::size_t name_width = 25;

Page& item(Page& page, const std::string& name) {
  return page.cell("  ").cell(name + " ", Style::bold, name_width);
}

void write_summary(Page& page, const InstalledPlugin& plugin) {
  const Descriptor& descriptor = plugin.file->descriptor;
  if (!plugin.file->error.empty()) {
    item(page, plugin.name)
        .rest(std::format("cannot load {}: {}", plugin.file->path, plugin.file->error), Style::red);
    return;
  }
  item(page, plugin.name).rest(descriptor.description);
  Strings params;
  for (const auto& param : descriptor.params) params.push_back(param.name);
  if (!params.empty()) item(page, "").rest("parameters: " + join(params, ", "), Style::dim);
  if (!plugin.hidden.empty()) {
    item(page, "").rest(
        std::format("using {}, which hides {}", plugin.file->path, join(plugin.hidden, ", ")),
        Style::yellow);
  }
}

std::vector<ListedProfile> installed_profiles() {
  const Strings directories = profile_directories();
  std::vector<ListedProfile> profiles;
  for (const auto& name : profile_names(directories)) {
    Problems problems;
    const Profile profile = load_profile({name, {name}}, directories, problems);
    profiles.push_back({.name = name,
                        .description = value_or<std::string>(profile.description, ""),
                        .error = problems.empty() ? "" : problems.lines().front()});
  }
  return profiles;
}

std::string constraints_of(const ParamSpec& param) {
  Strings terms{param.choices.empty() ? std::string(name_of(param.type))
                                      : join(param.choices, " | ")};
  if (param.required) terms.emplace_back("required");
  if (!param.default_value.empty()) terms.push_back("default " + param.default_value);
  if (!param.minimum.empty()) terms.push_back("at least " + param.minimum);
  if (!param.maximum.empty()) terms.push_back("at most " + param.maximum);
  return join(terms, ", ");
}

void write_details(Page& page, const InstalledPlugin& installed) {
  const Descriptor& plugin = installed.file->descriptor;
  page.rest(plugin.name + " " + plugin.version, Style::bold).rest(plugin.description).blank();
  const auto field = [&](const std::string& name, const std::string& text) {
    if (!text.empty()) item(page, name).rest(text);
  };
  field("file", installed.file->path);
  field("hides", join(installed.hidden, "\n"));
  field("needs", join(plugin.needs, ", "));
  field("after", join(plugin.after, ", "));
  field("locks", join(plugin.locks, ", "));
  field("timeout", plugin.timeout > 0 ? format_duration(plugin.timeout) : "");
  if (!plugin.params.empty()) page.blank().rest("Parameters", Style::bold);
  for (const auto& param : plugin.params) {
    item(page, param.name).rest(param.help);
    item(page, "").rest(constraints_of(param), Style::dim);
  }
  if (!plugin.catalogue.empty()) page.blank().rest("Findings", Style::bold);
  std::size_t width = 0;
  for (const auto& entry : plugin.catalogue) width = std::max(width, entry.code.size() + 2);
  for (const auto& entry : plugin.catalogue) {
    page.cell("  ").cell(entry.code, Style::plain, width).rest(entry.title);
  }
}

}  // namespace

int list_command(const Options& options) {
  Problems problems;
  const auto plugins = installed_plugins(options, options.subject, problems);
  const bool just_one = !options.subject.empty() && !plugins.empty();
  if (just_one && !plugins.front().file->error.empty()) {
    problems.add({plugins.front().file->path}, plugins.front().file->error);
  }
  if (print_problems(problems)) return exit_usage;
  const auto profiles = just_one ? std::vector<ListedProfile>{} : installed_profiles();
  if (options.format == "json") return print(list_json(plugins, profiles, just_one), exit_pass);

  Page page(terminal_at(STDOUT_FILENO));
  if (just_one) {
    write_details(page, plugins.front());
  } else {
    page.rest("Plugins", Style::bold);
    for (const auto& plugin : plugins) write_summary(page, plugin);
    page.blank().rest("Profiles", Style::bold);
    for (const auto& [name, description, error] : profiles)
      item(page, name)
          .rest(error.empty() ? description : error, error.empty() ? Style::plain : Style::red);
  }
  return print(page.text(), exit_pass);
}

}  // namespace host
