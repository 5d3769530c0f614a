// A profile, from its bytes to a plan. What it extends is named, but not opened.
#include "fuzz/target.hpp"
#include "plan/plan.hpp"
#include "profile/keys.hpp"

namespace {

using namespace host;  // NOLINT(google-build-using-namespace)

/// Every plugin has a parameter of each type.
PluginFiles describe(const Strings& paths) {
  const Descriptor descriptor{
      .name = "any",
      .needs = {"cuda-init"},
      .params = {{"use_busy", ParamType::boolean},
                 {"expect_gpus", ParamType::integer, "", "1", "1", "16"},
                 {"min_busbw", ParamType::real},
                 {.name = "expect_mode", .default_value = "off", .choices = {"off", "nvle"}},
                 {.name = "gpus", .type = ParamType::list, .comma_separated = true},
                 {"max_size", ParamType::size, "", "1K", "8B", "64GiB"},
                 {"init_timeout", ParamType::duration}},
      .runnable = true};
  PluginFiles files;
  for (const auto& path : paths) files[path] = std::make_shared<PluginFile>(path, descriptor);
  return files;
}

}  // namespace

void fuzz(std::string_view input) {
  Problems problems;
  const auto document = parse_document(input, "p.toml", problems);
  require(document.has_value() == problems.empty(), "a refusal has a reason");
  if (!document) return;

  Profile profile;
  (void)bases_of(*document, problems);
  merge_document(*document, "/nonexistent", profile, problems);
  if (profile.description) apply_set(profile.description->value, profile, problems);
  const Plan plan = make_plan(profile, {.plugin_dirs = {PLUGINS}}, describe, problems);
  if (!problems.empty()) return;
  require(plan.probes.size() == profile.probes.size(), "every probe is planned");
  for (std::size_t index = 0; index < plan.probes.size(); ++index) {
    for (const auto before : plan.probes[index].predecessors)
      require(before < index, "the order is kept");
  }
}
