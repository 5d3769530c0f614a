#include <catch2/catch_test_macros.hpp>

#include "support/report.hpp"

namespace test {
namespace {

/// A probe of the scripted plugin.
std::string probe(const std::string& id, const std::string& keys = "") {
  return cat("[probes.", id, "]\nplugin = 'scripted'\n", keys, "\n");
}

bool overlap(const Probe& one, const Probe& other) {
  return one.start < other.end && other.start < one.end;
}

const std::string fails_with_cause = "params.fail = ['cause']";

}  // namespace

TEST_CASE("a failure blocks what needs it, and not what only comes after it") {
  const Report report = run_profile(probe("a", fails_with_cause) + probe("b", "needs = ['a']") +
                                    probe("c", "needs = ['b']") + probe("d", "after = ['a']"));
  CHECK(report.statuses() == "fail blocked blocked pass");
  CHECK(report.probe("d").facts.at("earlier") == "1");
  CHECK(report.exit.status == 1);
}

TEST_CASE("a disabled or skipped dependency does not block, and the order through it holds") {
  for (const auto* keys : {"enabled = false", "params.skip = true"}) {
    const Report report =
        run_profile(probe("c", "needs = ['b']") + probe("b", cat("after = ['a']\n", keys)) +
                    probe("a", "params = { sleep = '50ms', tell = 'hello' }") + probe("stranger"));
    CHECK(report.probe("c").status == "pass");
    CHECK(report.probe("c").start >= report.probe("a").end);
    CHECK(report.probe("c").facts.at("inherited") == R"("hello")");
    CHECK_FALSE(report.probe("stranger").facts.contains("inherited"));
  }
}

TEST_CASE("independent probes run side by side") {
  // Each waits for the other's file, so they pass only if they overlap.
  const Scratch scratch;
  const auto meeting = [&](const std::string& mine, const std::string& theirs) {
    return cat("[probes.", mine,
               "]\nplugin = 'command'\ntimeout = '20s'\nparams.argv = ['sh', '-c', 'touch ",
               scratch.path(mine), "; until test -e ", scratch.path(theirs),
               "; do sleep 0.01; done']\n");
  };
  CHECK(run_profile(meeting("a", "b") + meeting("b", "a")).statuses() == "pass pass");
}

TEST_CASE("probes that share a lock never overlap") {
  const std::string slow = "params.sleep = '60ms'\n";
  const Report report =
      run_profile(probe("a", slow + "locks = ['x']") + probe("b", slow + "locks = ['y', 'x']") +
                  probe("c", slow + "locks = ['*']") + probe("d", slow));
  CHECK_FALSE(overlap(report.probe("a"), report.probe("b")));
  for (const auto* id : {"a", "b", "d"}) CHECK_FALSE(overlap(report.probe("c"), report.probe(id)));

  const Report single = run_profile(probe("a", slow) + probe("b", slow), {"--jobs", "1"});
  CHECK_FALSE(overlap(single.probe("a"), single.probe("b")));
}

TEST_CASE("only brings along what is needed, and disable takes globs") {
  const std::string profile = probe("base") +
                              probe("net-a", "needs = ['base']\nafter = ['other']") +
                              probe("net-b") + probe("other");
  const Report only = run_profile(profile, {"--only", "net-a"});
  CHECK(only.probe("base").status == "pass");
  CHECK(only.probe("net-a").status == "pass");
  CHECK(only.probe("other").status == "disabled");
  const Report fewer = run_profile(profile, {"--disable", "net-*,other"});
  CHECK(fewer.statuses() == "pass disabled disabled disabled");
}

TEST_CASE("required and on_fail change what an outcome counts as") {
  CHECK(run_profile(probe("a", "params.skip = true")).exit.status == 3);
  CHECK(run_profile(probe("a", "params.skip = true") + probe("b")).exit.status == 0);
  CHECK(run_profile(probe("a", "params.skip = true\nrequired = true")).exit.status == 1);
  const Report lenient = run_profile(probe("a", fails_with_cause + "\non_fail = 'warn'") +
                                     probe("b", "needs = ['a']"));
  CHECK(lenient.statuses() == "warn pass");
  CHECK(lenient.root_causes.empty());
  CHECK(lenient.exit.status == 0);
}

TEST_CASE("a dry run prints the order and runs nothing") {
  const Scratch scratch;
  scratch.write(
      "p.toml",
      "[probes.command]\nneeds = ['a']\nparams.argv = ['sh', '-c', 'echo > ran']\n" + probe("a"));
  const Exit exit =
      run({.argv = probehost({"--profile", "p.toml", "--dry-run"}), .folder = scratch.path()});
  CHECK(exit.status == 0);
  CHECK(contains(exit.out, "1. a"));
  CHECK(contains(exit.out, "2. command"));
  CHECK(scratch.read("ran").empty());
}

TEST_CASE("a symptom is linked to its cause only where they share a subject") {
  const auto on = [](const char* code, const char* subject) {
    return cat("params = { fail = ['", code, "'], subjects = ['", subject, "'] }");
  };
  const Report same = run_profile(probe("a", on("symptom", "x")) + probe("b", on("cause", "x")));
  CHECK(same.root_causes == Strings{"scripted.cause"});
  CHECK(same.finding("scripted.symptom").caused_by == same.finding("scripted.cause").id);
  CHECK(run_profile(probe("a", on("symptom", "x")) + probe("b", on("cause", "y")))
            .root_causes.size() == 2);
}

TEST_CASE("the cause that blocks most comes first, then the more confident") {
  const std::string two =
      probe("a", "params.fail = ['vague']") + probe("b", "params.fail = ['other']");
  CHECK(run_profile(two).root_causes == Strings{"scripted.other", "scripted.vague"});
  CHECK(run_profile(two + probe("c", "needs = ['a']")).root_causes ==
        Strings{"scripted.vague", "scripted.other"});
}

}  // namespace test
