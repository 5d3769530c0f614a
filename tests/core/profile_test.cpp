#include "support/named_test.hpp"
#include "support/report.hpp"

namespace test {
namespace {

struct Mistake {
  const char* name;
  const char* text;
  const char* message;
};

const bool mistakes_added = [] {
  for (const Mistake& mistake : std::initializer_list<Mistake>{
           {"a top key", "descripton = 'x'",
            "p.toml:1: unknown key 'descripton'; did you mean 'description'?"},
           {"a parent", "\nextends = 'defualt'",
            "p.toml:2: no profile 'defualt'; did you mean 'default'?"},
           {"itself as its parent", "extends = './p.toml'", "p.toml:1:"},
           {"a later schema", "schema = 2", "p.toml:1:"},
           {"bad TOML", "\n\na = = 1", "p.toml:3:"},
           {"a table without a name", "[=", "p.toml:1:"},
           {"a letter that no key may have", "\u00e9 = 1", "p.toml:1:"},
           {"bad TOML before a comment", "oops # a = 1", "p.toml:1:"},
           {"a probe key", "[probes.scripted]\ntimout = '1s'",
            "p.toml:2: unknown key 'timout'; did you mean 'timeout'?"},
           {"an id", "[probes.cuda_init]",
            "p.toml:1: 'cuda_init' has no plugin key and is no plugin's name; did you mean "
            "'cuda-init'?"},
           {"an id with a dot", "[probes.'a.b']", "p.toml:1: 'a.b' is not a probe id"},
           {"a plugin", "[probes.a]\nplugin = 'comand'",
            "p.toml:2: no plugin 'comand'; did you mean 'command'?"},
           {"a dependency", "[probes.scripted]\nneeds = ['wittness']",
            "p.toml:2: no probe 'wittness'; did you mean 'witness'?"},
           {"a parameter", "[probes.scripted]\nparams.sise = 1",
            "p.toml:2: plugin 'scripted' has no parameter 'sise'; did you mean 'size'?"},
           {"a size", "[probes.scripted]\nparams.size = '1XB'",
            "p.toml:2: size: '1XB' is not a size"},
           {"a range", "[probes.scripted]\nparams.size = '2GiB'",
            "p.toml:2: size: 2GiB is above the maximum of 1GiB"},
           {"a type", "[probes.scripted]\nenabled = 3", "p.toml:2: enabled:"},
           {"a choice", "[probes.scripted]\non_fail = 'wran'",
            "p.toml:2: on_fail: 'wran' is not a valid choice; did you mean 'warn'?"},
           {"a missing parameter", "[probes.command]",
            "p.toml:1: probe 'command' needs params.argv"},
           {"a cycle",
            "[probes.scripted]\nneeds = ['unruly']\n[probes.unruly]\nafter = ['scripted']",
            "scripted -> unruly -> scripted"}}) {
    add_test(cat("a profile with a mistake runs nothing: ", mistake.name), [mistake] {
      const Scratch scratch;
      scratch.write(
          "p.toml",
          cat(mistake.text,
              "\n[probes.witness]\nplugin = 'command'\nparams.argv = ['sh', '-c', 'echo > ran']"));
      const Exit exit = run({.argv = probehost({"--profile", "p.toml"}), .folder = scratch.path()});
      INFO(exit.err);
      CHECK(exit.status == 2);
      CHECK(contains(exit.err, mistake.message));
      CHECK(exit.out.empty());
      CHECK(scratch.read("ran").empty());
    });
  }
  return true;
}();

}  // namespace

TEST_CASE("all mistakes are reported at once") {
  const Scratch scratch;
  const std::string file =
      scratch.write("p.toml", "[probes.scripted]\ntimout = 1\nparams.sise = 1\n[probes.nosuch]");
  const Exit exit = run({probehost({"--profile", file, "--disable", "scriptd", "--set", "oops",
                                    "--format", "jsno", "--output", "/dev/null/r.json"})});
  CHECK(exit.status == 2);
  for (const auto* part : {"p.toml:2:", "p.toml:3:", "p.toml:4:", "did you mean 'scripted'",
                           "--set oops", "did you mean 'json'", "--output"}) {
    INFO(part << " in " << exit.err);
    CHECK(contains(exit.err, part));
  }
}

TEST_CASE("a parameter that is set by a glob goes to the probes that have it") {
  const auto dry_run = [](const std::string& assignment) {
    return run({probehost({"--dry-run", "--set", assignment})});
  };
  CHECK(dry_run("*.params.init_timeout=7s").status == 0);
  for (const auto* refused :
       {"*.params.init_timeout=soon", "*.params.init_timout=7s", "host-*.params.init_timeout=7s"}) {
    INFO(refused);
    CHECK(dry_run(refused).status == 2);
  }
}

TEST_CASE("layers merge key by key, and the command line wins") {
  const Scratch scratch;
  scratch.write("base/one.toml",
                "[probes.scripted]\nparams = { size = '1MiB', tell = 'one' }\nenv.MEMBER = "
                "'one'\n[probes.unruly]");
  scratch.write("base/two.toml", "[probes.scripted]\nparams.tell = 'two'");
  const std::string top = scratch.write(
      "top.toml", "extends = ['base/one.toml', 'base/two.toml']\n[probes.unruly]\nenabled = false");

  Report report = read_report(run({probehost({"--format", "json", "--profile", top})}));
  CHECK(report.statuses() == "pass disabled");
  CHECK(report.probe("scripted").facts.at("size") == "1048576");
  CHECK(report.probe("scripted").facts.at("told") == R"("two")");
  CHECK(report.probe("scripted").facts.at("variable") == R"("one")");

  report = read_report(run({probehost(words(
      "--format json --gpus 1,3 --set scripted.params.size=1.5kB --set scripted.env.MEMBER=a=b "
      "--set unruly.enabled=true --profile " +
      top))}));
  CHECK(report.statuses() == "pass warn");
  CHECK(report.probe("scripted").facts.at("size") == "1500");
  CHECK(report.probe("scripted").facts.at("variable") == R"("a=b")");
  CHECK(report.probe("scripted").facts.at("gpus") == R"(["1","3"])");
}

TEST_CASE("a profile is found as a path, then on the profile path, then among the shipped ones") {
  const Scratch scratch;
  scratch.write("here/quick.toml", "[probes.here]\nplugin = 'scripted'");
  scratch.write("site/quick.toml", "[probes.site]\nplugin = 'scripted'");
  const auto order = [&](const std::string& name, const std::string& folder, const Strings& env) {
    return run({probehost({"--dry-run", "--profile", name}), env, scratch.path(folder)}).out;
  };
  const Strings site{"PROBEHOST_PROFILE_PATH=" + scratch.path("site")};
  CHECK(contains(order("quick.toml", "here", site), "1. here"));
  CHECK(contains(order("quick", "here", site), "1. site"));
  CHECK(contains(order("quick.toml", "", site), "1. site"));
  CHECK(contains(order("quick.toml", "", {}), ". cuda-init"));
}

TEST_CASE("plugins are found by the profile or the plugin path, never in the working folder") {
  const Scratch scratch;
  const std::string folder = installed("lib/probehost/test-plugins");
  const Strings plain{installed("bin/probehost"), "--profile",
                      scratch.write("a.toml", "[probes.scripted]")};
  CHECK(run({plain, {}, folder}).status == 2);
  CHECK(run({plain, {"PROBEHOST_PLUGIN_PATH=" + folder}}).status == 0);
  scratch.write("a.toml", cat("plugin_dirs = ['", folder, "']\n[probes.scripted]"));
  CHECK(run({plain}).status == 0);
}

TEST_CASE("what check prints is a profile that plans the same run") {
  const Scratch scratch;
  const Exit checked = run({probehost({"check", "tdx-b200"})});
  REQUIRE(checked.status == 0);
  CHECK(contains(checked.out, "expect_gpus = 8"));
  const Exit again = run({probehost({"check", scratch.write("merged.toml", checked.out)})});
  CHECK(again.status == 0);
  CHECK(again.out.substr(again.out.find("Order:")) ==
        checked.out.substr(checked.out.find("Order:")));
}

TEST_CASE("list shows plugins, profiles and a plugin's parameters") {
  const Exit all = run({{installed("bin/probehost"), "list"}});
  for (const auto* name :
       {"gpu-health", "cuda-init", "p2p-memcpy", "gpu-memory", "nccl-allreduce",
        "multi-process-sharing", "confidential-compute", "command", "tdx-b200"}) {
    CHECK(contains(all.out, name));
  }
  CHECK(contains(run({probehost({"list", "p2p-memcpy"})}).out, "default 256MiB"));
  CHECK(contains(run({probehost({"list", "p2p-memcopy"})}).err, "did you mean 'p2p-memcpy'"));
}

}  // namespace test
