#include "cli/setup.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <format>

#include "base/files.hpp"
#include "base/log.hpp"
#include "judge/waivers.hpp"
#include "profile/keys.hpp"
#include "profile/load.hpp"
#include "profile/waivers.hpp"
#include "report/formats.hpp"
#include "run/assemble.hpp"
#include "run/describe.hpp"

namespace host {
namespace {

constexpr std::size_t usual_pipe = std::size_t{64} << 10;
constexpr std::size_t largest_pipe = std::size_t{1} << 20;  // without privileges

Strings ids_from(const Strings& flags, const std::string& flag, Problems& problems) {
  Strings ids = split(join(flags, ","), ',');
  // An unset shell variable after --only must not quietly run everything.
  if (ids.empty() && !flags.empty() && flag == "--only") problems.add({flag}, "names no probe");
  return ids;
}

/// Adds a probe for each of these plugins, and for those that they need, unless the profile has
/// one.
void add_plugins(Strings names, const Origin& origin, const Strings& directories,
                 const Describe& describe, Profile& profile) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    const bool is_path = names[i].contains('/') || names[i].ends_with(".so");
    const std::string plugin = is_path ? resolve_path(names[i]) : names[i];
    const Strings found = find_plugin(plugin, directories);
    const Descriptor descriptor =
        found.empty() ? Descriptor{} : describe({found[0]}).at(found[0])->descriptor;
    const std::string id = descriptor.name.empty() ? stem_of(plugin) : descriptor.name;
    if (is_path || !contains(profile.ids(), id))
      profile.probe(id, origin).plugin = {.value = plugin, .origin = origin};
    for (const auto& needed : descriptor.needs) {
      if (!contains(names, needed) && !find_plugin(needed, directories).empty())
        names.push_back(needed);
    }
  }
}

/// A profile may hold waivers for plugins that only other profiles run, so those are let be.
void check_waivers(const Profile& profile, const Plan& plan, const Strings& directories,
                   Problems& problems) {
  for (const auto& [waiver, origin] : profile.waivers) {
    const std::string plugin = waiver.code.substr(0, waiver.code.find('.'));
    Strings codes;
    bool is_planned = false;
    for (const auto& probe : plan.probes) {
      const Descriptor& descriptor = probe.plugin->descriptor;
      is_planned = is_planned || descriptor.name == plugin;
      if (descriptor.entry(waiver.code) != nullptr) codes.push_back(waiver.code);
      for (const auto& entry : descriptor.catalogue) codes.push_back(entry.code);
    }
    const auto matches = [&](const std::string& code) {
      return has_code(waiver, code) || waiver.code.starts_with(code + ".");
    };
    if (waiver.code.empty() || std::ranges::any_of(codes, matches)) continue;
    const auto whole = std::ranges::find_if(
        codes, [&](const auto& code) { return code.ends_with("." + waiver.code); });
    const std::string mistake = std::format(
        "no finding has the code '{}'{}", waiver.code,
        whole != codes.end() ? "; did you mean '" + *whole + "'?" : suggest(waiver.code, codes));
    if (is_planned || (plugin == waiver.code && is_identifier(plugin) &&
                       find_plugin(plugin, directories).empty())) {
      problems.add(origin, mistake);
    } else if (is_identifier(plugin) && find_plugin(plugin, directories).empty()) {
      log_warning(std::format("{}: {}", origin.text(), mistake));
    }
  }
}

}  // namespace

std::string beside_executable(const char* relative) {
  return real_path(directory_of(real_path("/proc/self/exe")) + "/" + relative);
}

std::string shipped(const std::string& name) {
  return beside_executable(PROBEHOST_DATA_FROM_BIN) + "/" + name;
}

Strings profile_directories() {
  Strings directories = split(environment("PROBEHOST_PROFILE_PATH"), ':');
  directories.emplace_back("/etc/probehost/profiles");
  directories.push_back(shipped("profiles"));
  return directories;
}

std::string builtin_plugin_directory() { return beside_executable(PROBEHOST_PLUGINS_FROM_BIN); }

Strings plugin_directories(const Options& options, const Profile& profile, Problems& problems) {
  Strings directories;
  for (const auto& directory : options.plugin_dirs) {
    if (!is_directory(directory)) problems.add({"--plugin-dir"}, "no folder '" + directory + "'");
    directories.push_back(directory);
  }
  for (const auto& more : {profile.plugin_dirs, split(environment("PROBEHOST_PLUGIN_PATH"), ':')}) {
    directories.insert(directories.end(), more.begin(), more.end());
  }
  directories.push_back(builtin_plugin_directory());
  return directories;
}

Setup set_up(const Options& options, Problems& problems) {
  const Millis began = now();
  const Origin origin{options.command == Command::check ? "check" : "--profile"};
  // The profile may be a pipe. A mistake in the limit is reported with the profile's own.
  const Millis limit = parse_duration(options.timeout.value_or("")).value_or(never);
  Profile profile{.name = "none"};
  if (options.plugins.empty() || options.names_profile) {
    profile = load_profile({options.profile, origin}, profile_directories(), problems,
                           {.ownership = options.ownership, .deadline = began + limit});
  }
  if (options.timeout) apply_timeout(*options.timeout, profile, problems);
  const Millis deadline = began + value_or(profile.timeout, never);
  const auto describe = [&](const Strings& paths) {
    return describe_plugins(paths, options.ownership, deadline);
  };

  PlanRequest request{.plugin_dirs = plugin_directories(options, profile, problems),
                      .only = ids_from(options.only, "--only", problems),
                      .disable = ids_from(options.disable, "--disable", problems)};
  if (options.gpus) request.common_params["gpus"] = {*options.gpus, {"--gpus"}};
  add_plugins(options.plugins, {"--plugin"}, request.plugin_dirs, describe, profile);
  const Strings vendors(request.plugin_dirs.begin(), request.plugin_dirs.end() - 1);
  for (const auto& id : request.only) {
    if (is_identifier(id) && !contains(profile.ids(), id) && !find_plugin(id, vendors).empty())
      add_plugins({id}, {"--only"}, request.plugin_dirs, describe, profile);
  }
  for (const auto& assignment : options.sets) apply_set(assignment, profile, problems);
  Plan plan = make_plan(profile, request, describe, problems);
  if (profile.complete) check_waivers(profile, plan, request.plugin_dirs, problems);
  plan.waivers = waivers_for(profile, node_name());
  plan.deadline = std::min(deadline, never);
  plan.strict_ownership = options.ownership == Ownership::strict;
  return {.profile = std::move(profile), .plan = std::move(plan)};
}

bool print_problems(const Problems& problems) {
  if (problems.empty()) return false;
  std::string text;
  for (const auto& line : problems.lines()) text += printable(line) + '\n';
  write_all(STDERR_FILENO, text + "Nothing was run.\n");
  return true;
}

int print(std::string_view text, int exit_code, Millis deadline) {
  // If the pipe can hold the whole text, the write ends in time however slow the reader is.
  if (const auto size = static_cast<int>(std::min(text.size() + usual_pipe, largest_pipe));
      fcntl(STDOUT_FILENO, F_GETPIPE_SZ) < size)
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, size);
  // EPIPE is no failure: a reader such as `head` closes the pipe when it has seen enough.
  if (write_until(STDOUT_FILENO, text, deadline) || errno == EPIPE) return exit_code;
  log_notice("cannot write to stdout: " +
             (errno == ETIMEDOUT ? "nothing reads it" : error_text(errno)));
  return exit_code == exit_pass ? exit_inconclusive : exit_code;
}

}  // namespace host
