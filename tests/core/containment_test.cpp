// Whatever a plugin does, the host survives, keeps what was reported, runs the other probes and
// leaves no process.
#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "support/named_test.hpp"
#include "support/report.hpp"

namespace test {
namespace {

std::string beside_others(const std::string& keys) {
  return cat("[probes.before]\nplugin = 'scripted'\n[probes.bad]\nafter = ['before']\n", keys,
             "\n[probes.later]\nplugin = 'scripted'\nafter = ['bad']\n");
}

Report run_contained(const std::string& profile) {
  const Scratch scratch;
  Process host({probehost({"--format", "json", "--profile", scratch.write("p.toml", profile)})});
  Report report = read_report(host.wait());
  CHECK(host.family().empty());
  return report;
}

struct Misdeed {
  const char* does;
  const char* status;
  const char* reason;
  const char* timeout = "4m";
};

const bool misdeeds_added = [] {
  for (const Misdeed& misdeed : std::initializer_list<Misdeed>{
           {"segfault", "error", "signal 11 (Segmentation fault) in step 'misbehave'"},
           {"abort", "error", "signal 6"},
           {"throw", "error", "thrown on purpose"},
           {"throw-int", "error", "exception"},
           {"exit", "error", "exited with status 0 before it finished"},
           {"kill-group", "error", "signal 9"},
           {"scribble", "error", "wrote over its channel"},
           {"uncatalogued", "error", "not in its catalogue"},
           {"flood-findings", "error", "more than 1000 findings"},
           {"flood-metrics", "error", "more than 20000 metrics"},
           {"flood-facts", "error", "more than 1000 facts"},
           {"flood-log", "error", "more than 64 MiB of messages"},
           {"huge-message", "error", "a message of more than 4 MiB"},
           {"hang", "error", "in step 'misbehave'", "1s"},
           {"stop", "error", "was suspended, and ran out of time", "1s"},
           {"ignore-sigterm", "error", "ran out of time", "1s"},
           {"hang-with-children", "error", "ran out of time", "1s"},
           {"flood-for-ever", "error", "ran out of time", "1s"},
           {"stall", "fail", "The step 'misbehave' stalled"},
           {"flood", "warn", "Reported before"},
           {"leave-children", "warn", "Reported before"}}) {
    add_test(cat("the host contains a plugin: ", misdeed.does), [misdeed] {
      const Report report =
          run_contained(beside_others(cat("plugin = 'unruly'\ntimeout = '", misdeed.timeout,
                                          "'\nparams.does = '", misdeed.does, "'")));
      INFO(report.probe("bad").reason);
      CHECK(report.statuses() == cat("pass ", misdeed.status, " pass"));
      CHECK(contains(report.probe("bad").reason, misdeed.reason));
      CHECK(report.finding("unruly.early").summary == "Reported before the trouble.");
      CHECK(report.probe("bad").output.size() < 20'000);
      CHECK(report.exit.status ==
            std::map<std::string, int>{{"warn", 0}, {"fail", 1}, {"error", 3}}.at(misdeed.status));
    });
  }
  for (const auto& [plugin, reason] :
       {std::pair{"without-entry", "lacks the symbol probehost_plugin_library"},
        {"future-abi", "ABI"},
        {"crashes-on-load", "signal 11"}}) {
    add_test(cat("a plugin that will not load harms no other: ", plugin), [plugin, reason] {
      const Report report = run_contained(beside_others(cat("plugin = '", plugin, "'")));
      INFO(report.probe("bad").reason);
      CHECK(report.statuses() == "pass error pass");
      CHECK(contains(report.probe("bad").reason, reason));
      CHECK(report.exit.status == 3);
    });
  }
  return true;
}();

constexpr const char* stuck =
    "[probes.done]\nplugin = 'scripted'\n[probes.stuck]\nplugin = 'unruly'\nafter = ['done']\n"
    "params.does = 'hang-with-children'\n[probes.never]\nplugin = 'scripted'\nafter = ['stuck']\n";

void await_misbehaviour(const Process& host) {
  REQUIRE(eventually([&] { return contains(host.err_so_far(), "stuck: misbehave"); }));
  // The host, two keepers, two workers and two daemons.
  REQUIRE(eventually([&] { return host.family().size() >= 7; }));
}

}  // namespace

TEST_CASE("a flood of output keeps its start and its end") {
  const Report report = run_profile("[probes.unruly]\nparams.does = 'flood'");
  CHECK(report.probe("unruly").output.starts_with("xxxx"));
  CHECK(report.probe("unruly").output.ends_with("the last line\n"));
}

TEST_CASE("nothing outlives a host that is killed") {
  const Scratch scratch;
  Process host({probehost({"-v", "--profile", scratch.write("p.toml", stuck)})});
  await_misbehaviour(host);
  kill(host.pid(), SIGKILL);
  CHECK(host.wait().status == 128 + SIGKILL);
  CHECK(eventually([&] { return host.family().empty(); }));
}

TEST_CASE("a sub-worker gets time to clean up when its worker is ended") {
  const Scratch scratch;
  scratch.write("litter", "x");
  scratch.write("p.toml", "[probes.unruly]\nparams.does = 'hang-with-tidy-child'");
  Process host({.argv = probehost({"-v", "--profile", "p.toml"}), .folder = scratch.path()});
  REQUIRE(eventually([&] { return contains(host.err_so_far(), "unruly: misbehave"); }));
  kill(host.pid(), SIGINT);
  host.wait();
  CHECK(scratch.read("litter").empty());
}

TEST_CASE("an interrupted run writes what it has") {
  for (const int signal : {SIGINT, SIGTERM}) {
    const Scratch scratch;
    Process host({probehost(
        {"-v", "--profile", scratch.write("p.toml", stuck), "--output", scratch.path("r.json")})});
    await_misbehaviour(host);
    kill(host.pid(), signal);
    CHECK(host.wait().status == 3);
    CHECK(host.family().empty());
    const Report report = read_report({.out = scratch.read("r.json")});
    CHECK(report.statuses() == "pass error blocked");
    CHECK(report.verdict == "inconclusive");
    CHECK(report.probe("stuck").findings.size() == 1);
  }
}

TEST_CASE("the run's own time limit cuts it short") {
  const Report report = run_profile(stuck, {"--timeout", "1s"});
  CHECK(report.statuses() == "pass error blocked");
  CHECK(report.exit.status == 3);
}

TEST_CASE("two runs take turns, with a bounded wait") {
  const Scratch scratch;
  const Strings env{"PROBEHOST_LOCK_FILE=" + scratch.path("lock")};
  const std::string easy = scratch.write("easy.toml", "[probes.scripted]");
  const Process first({probehost({"-v", "--profile", scratch.write("p.toml", stuck)}), env});
  await_misbehaviour(first);

  const Report impatient = read_report(
      run({probehost({"--profile", easy, "--format", "json", "--lock-wait", "50ms"}), env}));
  CHECK(impatient.statuses() == "blocked");
  CHECK(impatient.exit.status == 3);

  Process patient({probehost({"--profile", easy}), env});
  REQUIRE(eventually([&] { return contains(patient.err_so_far(), "another run holds"); }));
  kill(first.pid(), SIGKILL);
  CHECK(patient.wait().status == 0);
}

TEST_CASE("a world-writable plugin is refused") {
  const Scratch scratch;
  const std::string copy = scratch.path("scripted.so");
  std::filesystem::copy_file(installed("lib/probehost/test-plugins/scripted.so"), copy);
  const std::string profile = cat("[probes.a]\nplugin = '", copy, "'");
  CHECK(run_profile(profile).statuses() == "pass");
  chmod(copy.c_str(), 0777);
  const Report report = run_profile(profile);
  CHECK(report.statuses() == "error");
  CHECK(contains(report.probe("a").reason, "writ"));
}

TEST_CASE("a low limit on open files is left to the probes") {
  Strings argv{"sh", "-c", "ulimit -S -n 12; exec \"$@\"", "sh"};
  const Scratch scratch;
  probehost::extend(argv, probehost({"--format", "json", "--profile", scratch.write("p.toml", R"(
    [probes.scripted]
    params.team = ["a", "b", "c", "d", "e", "f", "g", "h"]
    [probes.command]
    params.argv = ["sh", "-c", "test $(ulimit -n) = 12"])")}));
  const Report report = read_report(run({argv}));
  CHECK(report.statuses() == "pass pass");
  CHECK(report.probe("scripted").metrics.size() == 8);
}

}  // namespace test
