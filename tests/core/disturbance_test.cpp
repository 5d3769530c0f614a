// What a node does to a run: signals, full disks, and readers that have gone or stopped.
#include <sys/stat.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <csignal>
#include <probehost/files.hpp>
#include <probehost/probe.hpp>
#include <random>

#include "support/report.hpp"

namespace test {
namespace {

using probehost::list_folder;

/// Enough probes for a report and a log that no pipe can hold.
std::string wordy_profile() {
  std::string profile;
  for (int i = 0; i < 12; ++i) {
    profile += cat("[probes.p", i,
                   "]\nplugin = 'scripted'\nparams = { team = ['a'], fail = ['other'], text = '",
                   std::string(12'000, 'x'), "' }\n");
  }
  return profile;
}

/// Runs probehost through a line of shell, in which it is "$@".
Launch through(const std::string& line, const Scratch& scratch, const std::string& arguments) {
  Strings argv{"sh", "-c", line, "sh"};
  probehost::extend(argv, probehost(words("--profile p.toml " + arguments)));
  return {.argv = argv, .folder = scratch.path()};
}

}  // namespace

TEST_CASE("a signal at any moment leaves the old report or a whole new one, and no process") {
  const Scratch scratch;
  scratch.write("p.toml",
                "[probes.first]\nplugin = 'scripted'\nparams.stay = true\n" + wordy_profile());
  const Launch launch = through("exec \"$@\"", scratch, "--output out/r.json");
  scratch.write("out/r.json", "");
  const auto began = probehost::now();
  REQUIRE(run(launch).status == 1);
  const auto span = static_cast<unsigned>(probehost::now() - began + 1) * 1200;

  std::mt19937 random(7);  // NOLINT(*-random-generator-seed): the test is seeded
  for (int turn = 0; turn < 6; ++turn) {
    for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
      scratch.write("out/r.json", "earlier");
      Process host(launch);
      usleep(static_cast<useconds_t>(random() % span));
      kill(host.pid(), signal);
      const int status = host.wait().status;
      INFO("signal " << signal << ", status " << status);
      CHECK((status == 1 || status == 3 || status == 128 + signal));
      const std::string text = scratch.read("out/r.json");
      if (text != "earlier" || status < 128) CHECK(read_report({.out = text}).probes.size() == 13);
      CHECK(eventually([&] { return host.family().empty(); }));
      // A whole report has another name for an instant before it replaces the old one.
      if (signal != SIGKILL) CHECK(list_folder(scratch.path("out")) == Strings{"r.json"});
      for (const auto& name : list_folder(scratch.path("out")))
        unlink(scratch.path("out/" + name).c_str());
    }
  }
}

TEST_CASE("a full disk leaves the earlier report as it was") {
  const Scratch scratch;
  scratch.write("p.toml", wordy_profile());
  scratch.write("out/r.json", "earlier");
  const std::string look = "; echo $? $(ls -A out) $(cat out/r.json)";
  const std::string arguments = "--output out/r.json";
  Exit exit = run(through("ulimit -f 16; \"$@\" > /dev/null" + look, scratch, arguments));
  CHECK(exit.out == "1 r.json earlier\n");
  CHECK(contains(exit.err, "cannot write out/r.json: File too large"));

  if (run({words("unshare --map-root-user --mount mount -t tmpfs none /mnt")}).status != 0) return;
  Launch small = through(
      "mount -t tmpfs -o size=16k none out; printf earlier > out/r.json; \"$@\" > /dev/null" + look,
      scratch, arguments);
  small.argv.insert(small.argv.begin(), {"unshare", "--map-root-user", "--mount"});
  exit = run(small);
  CHECK(exit.out == "1 r.json earlier\n");
  CHECK(contains(exit.err, "No space left"));
}

TEST_CASE("a closed stdout or stderr loses neither the verdict nor the file") {
  for (const auto* line :
       {R"("$@" >&-; echo $? > status)", R"("$@" <&- >&- 2>&-; echo $? > status)",
        R"({ "$@" 2>&1; echo $? > status; } | true)"}) {
    const Scratch scratch;
    scratch.write("p.toml", wordy_profile());
    run(through(line, scratch, "-v --output r.json"));
    INFO(line);
    CHECK(scratch.read("status") == "1\n");
    CHECK(read_report({.out = scratch.read("r.json")}).verdict == "fail");
  }
}

TEST_CASE("a run with a time limit ends although nothing reads its output") {
  const Scratch scratch;
  scratch.write("p.toml",
                wordy_profile() + "[probes.unruly]\nafter = ['p11']\nparams.does = 'hang'");
  REQUIRE(mkfifo(scratch.path("pipe").c_str(), 0600) == 0);
  CHECK(run(through("exec \"$@\" 1<> pipe 2>&1", scratch, "-v --timeout 3s --output r.json"))
            .status == 1);
  CHECK(
      contains(read_report({.out = scratch.read("r.json")}).probe("unruly").reason, "time limit"));
}

TEST_CASE("a slow reader holds up no probe, and misses nothing") {
  const Scratch scratch;
  scratch.write("p.toml", wordy_profile());
  const Exit exit = run(through("\"$@\" 2>&1 | { until test -e r.json; do sleep 0.05; done; cat; }",
                                scratch, "-v --format tsv --output r.json"));
  for (int i = 0; i < 12; ++i) CHECK(contains(exit.out, cat("p", i, ": fail xxx")));
  CHECK(contains(exit.out, "probe\tp11\tfail"));
}

TEST_CASE("a reader that comes after the run has ended gets the whole report") {
  const Scratch scratch;
  scratch.write("p.toml",
                wordy_profile() + "[probes.unruly]\nafter = ['p11']\nparams.does = 'hang'");
  const Exit exit =
      run(through(R"({ "$@"; touch ended; } | { until test -e ended; do sleep 0.05; done; cat; })",
                  scratch, "--timeout 3s --format json"));
  CHECK(exit.out.size() > 100'000);
  CHECK(read_report(exit).probes.size() == 13);
}

TEST_CASE("the run's time limit also holds for a plugin that hangs while it loads") {
  const Strings flags{"--plugin-dir", installed("lib/probehost/test-plugins/slow"), "--timeout",
                      "500ms"};
  CHECK(run_profile("[probes.hangs-on-load]", flags).exit.status == 3);

  const Scratch scratch;
  Strings argv = probehost({"check", scratch.write("p.toml", "[probes.hangs-on-load]")});
  probehost::extend(argv, flags);
  const Exit checked = run({argv});
  const std::string waited =
      probehost::text_after(checked.out + checked.err, "while loading, it ran out of time after");
  INFO(checked.out << checked.err);
  CHECK(contains(waited, " ms"));
}

TEST_CASE("a run that is suspended whole, and resumed, blames nothing") {
  const Scratch scratch;
  scratch.write("p.toml", "[probes.unruly]\nparams.does = 'take-a-while'");
  Process host(through("exec \"$@\"", scratch, "-v --format json"));
  REQUIRE(eventually([&] { return contains(host.err_so_far(), "take a while"); }));
  kill(host.pid(), SIGSTOP);
  const std::vector<int> family = host.family();
  for (const int pid : family) kill(pid, SIGSTOP);
  usleep(1'500'000);
  for (const int pid : family) kill(pid, SIGCONT);
  CHECK(read_report(host.wait()).statuses() == "warn");
}

}  // namespace test
