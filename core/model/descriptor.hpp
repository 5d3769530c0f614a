#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/names.hpp"
#include "model/value.hpp"

namespace host {

struct ParamSpec {
  std::string name;
  ParamType type = ParamType::text;
  std::string help;
  std::string default_value;
  std::string minimum;
  std::string maximum;
  Strings choices;
  bool required = false;
  bool comma_separated = false;
};

struct CatalogueEntry {
  std::string code;
  Scope scope = Scope::node;
  std::string title;
  std::string cause;
  std::string fix;
  Strings explains;
  Strings signatures;
  Strings keywords;
  LogRole log_role = LogRole::error;
};

/// A plugin's description; see probehost_plugin_t.
struct Descriptor {
  std::string name;
  std::string version;
  std::string description;
  Strings needs;
  Strings after;
  Strings locks;
  Millis timeout = 0;
  std::vector<ParamSpec> params;
  std::vector<CatalogueEntry> catalogue;
  Strings reportable_env;
  bool runnable = false;
  bool welcomes_stayers = false;
  bool starts_early = false;  // see draft/overlap.h
  bool reads_jobs = false;    // see draft/triage.h

  /// A code may go on after its entry's, with a dot and a name.
  [[nodiscard]] const CatalogueEntry* entry(std::string_view code) const {
    auto found = std::ranges::find(catalogue, code, &CatalogueEntry::code);
    if (found == catalogue.end())
      found = std::ranges::find(catalogue, code.substr(0, code.rfind('.')), &CatalogueEntry::code);
    return found == catalogue.end() ? nullptr : &*found;
  }
  [[nodiscard]] const ParamSpec* param(std::string_view param_name) const {
    const auto found = std::ranges::find(params, param_name, &ParamSpec::name);
    return found == params.end() ? nullptr : &*found;
  }
};

/// A plugin file with its description, or with the reason that it has none.
struct PluginFile {
  std::string path;
  Descriptor descriptor;
  std::string error;
};

}  // namespace host
