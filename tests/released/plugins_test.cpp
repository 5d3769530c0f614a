// A release's plugins, built against its frozen SDK and against today's, on today's host.
#include "released/json_changes.hpp"
#include "released/releases.hpp"

namespace test {
namespace {

void check_results(const Release& release, const std::string& folder, const Strings& env) {
  const std::string node = release.path(folder + "/node.toml");
  Strings argv;
  if (probehost::exists(node)) argv = {installed("bin/probehost-sim"), node, "--"};
  probehost::extend(argv, {installed("bin/probehost"), "--format", "json", "--profile",
                           release.path(folder + "/profile.toml")});
  const Exit exit = run({.argv = argv, .env = env});
  std::string errors = exit.err;
  for (const auto& probe : read_report(exit).probes) {
    if (probe.status == "error") errors += cat(probe.id, ": ", probe.reason, "\n");
  }
  const std::string changes =
      json_changes(read_file(release.path(folder + "/expected.json")), exit.out);
  INFO(changes << errors);
  CHECK(changes.empty());
}

const bool plugins_added = for_each_release([](const Release& release) {
  for (const auto& plugin : release.list("plugins")) {
    for (const std::string sdk : {"frozen", "current"}) {
      release.add_test(cat("the plugin ", plugin, " works when built with the ", sdk, " SDK"), [=] {
        const Strings env{"PROBEHOST_PLUGIN_PATH=" +
                          installed(cat("lib/probehost/released/", release.version, "/", sdk))};
        check_results(release, "plugins/" + plugin, env);
        check_commands(release, cat("plugins/", plugin, "/commands.tsv"), env);
      });
    }
  }
});

}  // namespace
}  // namespace test
