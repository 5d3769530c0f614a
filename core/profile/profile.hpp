#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/problems.hpp"
#include "base/units.hpp"
#include "model/report.hpp"

namespace host {

/// A value with the place that set it.
template <class Type>
struct Setting {
  Type value{};
  Origin origin;
};

template <class Type>
using Optional = std::optional<Setting<Type>>;

template <class Type>
Type value_or(const Optional<Type>& setting, const Type& fallback) {
  return setting ? setting->value : fallback;
}

/// A [probes.ID] table. An absent key takes the plugin's default.
struct ProbeSpec {
  std::string id;
  Origin origin;
  Optional<std::string> plugin;  // a name, or an absolute path
  Optional<bool> enabled;
  Optional<bool> required;
  Optional<Strings> needs;
  Optional<Strings> after;
  Optional<Strings> locks;
  Optional<Millis> timeout;
  Optional<std::string> on_fail;
  std::map<std::string, Setting<std::string>> env;
  std::map<std::string, Setting<Value>> params;
};

/// A profile with all that it extends merged in.
struct Profile {
  std::string name;
  Strings files;  // bases first
  /// False when a file could not be found or parsed, so that probes may be missing.
  bool complete = true;
  Optional<std::string> description;
  Optional<Millis> timeout;
  Optional<bool> share_node;
  Strings plugin_dirs;            // absolute; those of the last file first
  std::vector<ProbeSpec> probes;  // in the order first written
  std::vector<Setting<Waiver>> waivers;

  [[nodiscard]] Strings ids() const {
    Strings list;
    for (const auto& probe : probes) list.push_back(probe.id);
    return list;
  }
  /// Adds the probe if it is new.
  ProbeSpec& probe(const std::string& id, const Origin& origin) {
    const auto found = std::ranges::find(probes, id, &ProbeSpec::id);
    return found != probes.end() ? *found : probes.emplace_back(id, origin);
  }
};

}  // namespace host
