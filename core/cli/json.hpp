// What `list`, `explain` and `check` give scripts. The folder schemas/ describes each.
#pragma once

#include "cli/installed.hpp"
#include "cli/setup.hpp"

namespace host {

struct ListedProfile {
  std::string name;
  std::string description;
  std::string error;
};

/// The findings are listed only `in_full`.
std::string list_json(const std::vector<InstalledPlugin>& plugins,
                      const std::vector<ListedProfile>& profiles, bool in_full);
std::string explain_json(const std::string& query,
                         const std::vector<const CatalogueEntry*>& entries);
std::string check_json(const Setup& setup, const Problems& problems);
std::string check_json(const PluginFile& plugin, const Problems& problems);

}  // namespace host
