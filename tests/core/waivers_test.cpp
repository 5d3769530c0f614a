// Faults that a profile accepts until their repair.
#include <catch2/catch_test_macros.hpp>

#include "support/report.hpp"

namespace test {
namespace {

const std::string terms = "until = 2999-02-01\nreason = 'ticket 4711'\n";

/// GPU 3's memory is worn out.
Report with_waiver(const std::string& keys, const std::string& more_faults = "") {
  const Scratch scratch;
  return simulate("remap-failed --set env.PROBEHOST_NODE_NAME=gpu03.example.org " + more_faults,
                  "--only gpu-health --profile " +
                      scratch.write("p.toml", "extends = 'quick'\n[[waivers]]\n" + keys));
}

}  // namespace

TEST_CASE("a waived finding fails nothing, and stays in every format with its reason") {
  const Report report = with_waiver("code = 'gpu-health.*'\n" + terms);
  CHECK(report.verdict == "pass");
  CHECK(report.finding("gpu-health.memory-worn-out").severity == "info");
  const Scratch scratch;
  const std::string file = scratch.write("r.json", report.exit.out);
  for (const auto* format : {"text", "tsv", "markdown", "html", "junit", "prometheus", "nagios"}) {
    INFO(format);
    const Exit exit = run({probehost({"report", file, "--format", format})});
    CHECK(exit.status == 0);
    CHECK(contains(exit.out, "memory-worn-out"));
    CHECK(contains(exit.out, "ticket 4711"));
  }
  CHECK(contains(run({probehost({"report", scratch.path()})}).out, "ticket 4711"));
}

TEST_CASE("a waiver applies only to its hosts and GPUs, however they are written") {
  const auto verdict = [](const std::string& keys) {
    return with_waiver(cat("code = 'gpu-health.*'\n", keys, "\n", terms)).verdict;
  };
  for (const auto* keys :
       {"gpus = ['3']", "gpus = [3]", "gpus = 3", "gpus = '2,3'", "gpus = '0-3'", "gpus = 'GPU 3'",
        "gpus = [1650000000103]", "gpus = ['gpu-03000000-0000']", "gpus = ['00000000:33:00.0']",
        "hosts = 'gpu[01-04]'", "hosts = ['a', 'GPU03']", "hosts = 'gpu*'"}) {
    INFO(keys);
    CHECK(verdict(keys) == "pass");
  }
  for (const auto* keys : {"gpus = [2]", "gpus = ['GPU-0']", "gpus = [33]", "hosts = 'gpu[01-02]'",
                           "hosts = 'gpu0'"}) {
    INFO(keys);
    CHECK(verdict(keys) == "fail");
  }
}

TEST_CASE("a waiver hides no other finding, and no other GPU in the same finding") {
  CHECK(with_waiver("code = 'gpu-health.memory-worn-out'\n" + terms).alarms() ==
        Strings{"gpu-health.ecc-errors"});
  const Report both = with_waiver("code = 'gpu-health.*'\ngpus = [3]\n" + terms,
                                  "--set gpus.5.health.remap_failed=true");
  CHECK(both.verdict == "fail");
  CHECK(contains(both.finding("gpu-health.memory-worn-out").evidence, "waived for GPU 3 only"));
}

TEST_CASE("a waived failure blocks no probe, and explains no symptom away") {
  const Report report =
      run_profile(cat("[probes.a]\nplugin = 'scripted'\nparams.fail = ['cause']\n"
                      "[probes.b]\nplugin = 'scripted'\nneeds = ['a']\nparams.fail = ['symptom']\n"
                      "[[waivers]]\ncode = 'scripted.cause'\n",
                      terms));
  CHECK(report.statuses() == "pass fail");
  CHECK(report.root_causes == Strings{"scripted.symptom"});
}

TEST_CASE("an expired waiver no longer applies, and says so") {
  const Report report =
      with_waiver("code = 'gpu-health.*'\nuntil = '2020-02-01'\nreason = 'ticket 1'");
  CHECK(report.verdict == "fail");
  CHECK(contains(report.finding("gpu-health.memory-worn-out").evidence,
                 "expired after 2020-02-01: ticket 1"));
  CHECK(contains(
      run_profile("[probes.plain]\n[[waivers]]\ncode = '*'\nuntil = 2020-02-01\nreason = 'x'")
          .summary,
      "expired"));
}

TEST_CASE("a fleet ends a waiver that has expired since the run") {
  std::string text = with_waiver("code = 'gpu-health.*'\n" + terms).exit.out;
  while (contains(text, "2999-02")) text.replace(text.find("2999-02"), 4, "2020");
  const Scratch scratch;
  scratch.write("r.json", text);
  const Exit exit = run({probehost({"report", scratch.path()})});
  CHECK(exit.status == 1);
  CHECK(contains(exit.out, "expired after 2020-02-01"));
}

TEST_CASE("a waiver with a mistake is refused with the cause") {
  const Scratch scratch;
  const std::string code = "code = 'gpu-health.*'\n";
  for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
           {code + "until = 2999-01-01", "needs the key 'reason'"},
           {code + "reason = 'x'\nuntil = '01.02.2027'", "no date such as"},
           {code + "reason = 'x'\nuntil = '2027-02-30'", "no date such as"},
           {code + "reason = 'x'\nuntil = 1/2/2027", "write the date as"},
           {code + terms + "gpu = 3", "did you mean 'gpus'"},
           {code + terms + "gpus = []", "names no GPU"},
           {code + terms + "hosts = ''", "it is empty"},
           {code + terms + "hosts = 'gpu[1-'", "hosts:"},
           {"code = 'gpu-health.memory-wornout'\n" + terms, "'gpu-health.memory-worn-out'"},
           {"code = 'memory-worn-out'\n" + terms, "'gpu-health.memory-worn-out'"}}) {
    const Exit exit = run(
        {probehost({"check", scratch.write("p.toml", "extends = 'quick'\n[[waivers]]\n" + keys)})});
    INFO(keys << "\n" << exit.err);
    CHECK(exit.status == 2);
    CHECK(contains(exit.err, message));
  }
}

TEST_CASE("a merged profile keeps its waivers") {
  const Scratch scratch;
  const Exit merged = run({probehost(
      {"check",
       scratch.write("p.toml", "extends = 'quick'\n[[waivers]]\ncode = 'gpu-memory.*'\ngpus = 3\n" +
                                   terms)})});
  CHECK(contains(
      run({probehost({"check", scratch.write("q.toml", merged.out), "--format", "json"})}).out,
      R"("until": "2999-02-01")"));
}

}  // namespace test
