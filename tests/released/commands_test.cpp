// A release's profiles and simulated nodes load, and its command lines work.
#include "released/releases.hpp"

namespace test {
namespace {

std::string stem_of(const std::string& file) { return file.substr(0, file.rfind('.')); }

void check_succeeds(const Launch& launch) {
  const Exit exit = run(launch);
  INFO(probehost::join(launch.argv, " ") << "\n" << exit.err);
  CHECK(exit.status == 0);
}

void check_profiles(const Release& release) {
  for (const auto& file : release.list("profiles")) {
    const Strings argv{installed("bin/probehost"), "check", stem_of(file)};
    check_succeeds({.argv = argv});
    check_succeeds({.argv = argv, .env = {"PROBEHOST_PROFILE_PATH=" + release.path("profiles")}});
  }
}

void check_simulator_files(const Release& release) {
  // A name in `extends` means today's file, so the copies name the released one by its path.
  const Scratch scratch;
  Strings nodes;
  for (const std::string folder : {"sim/nodes/", "sim/faults/"}) {
    for (const auto& file : release.list(folder)) {
      std::string text = read_file(release.path(folder + file));
      constexpr std::string_view extends = "\nextends = \"";
      if (const auto start = text.find(extends); start != std::string::npos)
        text.insert(text.find('"', start + extends.size()), ".toml");
      probehost::extend(nodes, {stem_of(file), scratch.write(file, text)});
    }
  }
  for (const auto& node : nodes)
    check_succeeds({{installed("bin/probehost-sim"), node, "--", "true"}});
}

const bool commands_added = for_each_release([](const Release& release) {
  release.add_test("each profile is still shipped, and its released file is valid",
                   [=] { check_profiles(release); });
  release.add_test("each simulated node and fault is still shipped, and its released file loads",
                   [=] { check_simulator_files(release); });
  for (const auto& table : release.list("commands")) {
    release.add_test(cat("the commands in ", table, " work"),
                     [=] { check_commands(release, "commands/" + table); });
  }
});

}  // namespace
}  // namespace test
