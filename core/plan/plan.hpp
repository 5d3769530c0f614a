#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/report.hpp"
#include "plan/plugins.hpp"
#include "profile/profile.hpp"

namespace host {

struct PlannedProbe {
  std::string id;
  ProbeSettings settings;
  /// Never null. It has no path for a disabled probe whose plugin is missing.
  std::shared_ptr<const PluginFile> plugin;
  /// Whether the user gave the timeout, which the probe then cannot replace.
  bool timeout_fixed = false;
  std::string disabled_reason;
  // Indices into Plan::probes, all lower than this probe's own.
  std::vector<std::size_t> needs;
  std::vector<std::size_t> predecessors;  // needs and after
};

/// Probes in an order that honours every dependency, and otherwise the profile's.
struct Plan {
  std::vector<PlannedProbe> probes;
  /// Those for this host.
  std::vector<Waiver> waivers;
  Millis timeout = 0;  // zero without a limit
  /// When that limit passes. It counts from before the plugins were loaded.
  Millis deadline = never;
  /// Whether workers refuse a library that another user can change.
  bool strict_ownership = false;
};

struct PlanRequest {
  Strings plugin_dirs;
  Strings only;
  Strings disable;
  /// Parameters for every probe whose plugin declares them. A `--set` wins over these.
  std::map<std::string, Setting<Value>> common_params;
};

/// The plan is usable only if `problems` is still empty.
Plan make_plan(const Profile& profile, const PlanRequest& request, const Describe& describe,
               Problems& problems);

/// All that a probe needs or runs after, directly or not, in plan order.
std::vector<std::size_t> ancestors_of(const Plan& plan, std::size_t index);

}  // namespace host
