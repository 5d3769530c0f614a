// A process that stays after its probe.
#include <catch2/catch_test_macros.hpp>

#include "support/report.hpp"

namespace test {
namespace {

Report run_after_a_stayer(const std::string& others) {
  const Scratch scratch;
  const std::string profile = "[probes.first]\nplugin = 'scripted'\nparams.stay = true\n" + others;
  Process host({probehost({"--format", "json", "--profile", scratch.write("p.toml", profile)})});
  Report report = read_report(host.wait());
  CHECK(host.family().empty());
  CHECK(report.verdict == "pass");
  return report;
}

}  // namespace

TEST_CASE("a process stays for later probes, and goes with the run") {
  const Report report = run_after_a_stayer("[probes.scripted]\nafter = ['first']");
  CHECK(report.probe("scripted").facts.at("stayer_lives") == "true");
}

TEST_CASE("no process stays where no later probe welcomes it") {
  for (const auto* others :
       {"", "[probes.plain]\nafter = ['first']", "[probes.scripted]\nenabled = false"})
    CHECK_FALSE(run_after_a_stayer(others).probe("first").facts.contains("stayer"));
}

TEST_CASE("a process that stays is gone before a probe that does not know of it") {
  const Report report =
      run_after_a_stayer("[probes.plain]\nafter = ['first']\n[probes.scripted]\nafter = ['plain']");
  CHECK(report.probe("scripted").facts.at("stayer_lives") == "false");
}

TEST_CASE("a probe can dismiss those that stay") {
  const Report report =
      run_after_a_stayer("[probes.scripted]\nafter = ['first']\nparams.dismiss = true");
  CHECK(report.probe("scripted").facts.at("stayer_lives") == "false");
}

}  // namespace test
