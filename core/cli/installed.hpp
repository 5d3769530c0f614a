#pragma once

#include <vector>

#include "cli/options.hpp"
#include "plan/plugins.hpp"
#include "profile/profile.hpp"

namespace host {

struct InstalledPlugin {
  std::string name;
  std::shared_ptr<const PluginFile> file;
  Strings hidden;  // files of the same name, later on the search path
};

/// The plugins that a run with these options could use: all, or the one that `name` names.
std::vector<InstalledPlugin> installed_plugins(const Options& options, const std::string& name,
                                               Problems& problems, Millis deadline = never);

}  // namespace host
