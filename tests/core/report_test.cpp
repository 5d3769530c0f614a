#include "support/report.hpp"

#include <catch2/catch_test_macros.hpp>
#include <probehost/files.hpp>

#include "support/terminal.hpp"

namespace test {
namespace {

constexpr const char* failing =
    "[probes.scripted]\nparams = { fail = ['cause', 'symptom'], sleep = '400ms' }";

}  // namespace

TEST_CASE("the verdict and its fix are the last thing printed") {
  const Scratch scratch;
  const Exit exit = run({probehost({"--profile", scratch.write("p.toml", failing)})});
  const std::string last = exit.out.substr(exit.out.find("Verdict: FAIL"));
  CHECK(contains(last, "The fault is in this node."));
  CHECK(contains(last, "scripted.cause (confirmed, scope node)"));
  CHECK(last.ends_with("fix   Mend the cause.\n"));
  CHECK_FALSE(contains(exit.out, "\x1b"));
  CHECK(exit.err.empty());
}

TEST_CASE("a failed run that is cut short lists the probes that did not finish") {
  const Scratch scratch;
  const std::string profile = scratch.write("p.toml", R"(
    [probes.first]
    plugin = "scripted"
    params.fail = ["symptom"]
    [probes.needs-first]
    plugin = "scripted"
    needs = ["first"]
    [probes.slow]
    plugin = "scripted"
    after = ["first"]
    params.sleep = "60s")");
  const Exit exit = run(
      {probehost({"--profile", profile, "--timeout", "3s", "--output", scratch.path("r.json")})});
  CHECK(exit.status == 1);
  CHECK(contains(exit.out, "These tests did not run in full: needs-first, slow."));
  CHECK_FALSE(contains(exit.out, "not the node"));
  CHECK(
      contains(scratch.read("r.json"), "\"untested\": [\n    \"needs-first\",\n    \"slow\"\n  ]"));
}

TEST_CASE("a terminal gets progress and colour, unless NO_COLOR is set") {
  const Scratch scratch;
  const Strings argv = probehost({"--profile", scratch.write("p.toml", failing)});
  const std::string screen = run_on_terminal(argv, {});
  CHECK(contains(screen, "[0/1]"));
  CHECK(contains(screen, "31m"));
  CHECK(screen.rfind("[0/1]") < screen.find("Verdict"));
  CHECK(screen.ends_with("Mend the cause.\r\n"));
  const std::string plain = run_on_terminal(argv, {"NO_COLOR=1"});
  CHECK(contains(plain, "Verdict: FAIL"));
  CHECK_FALSE(contains(plain, "31m"));
}

TEST_CASE("a plugin's text stays text") {
  const Scratch scratch;
  const std::string file = scratch.write("p.toml", R"([probes.scripted]
    params = { fail = ["cause"], text = "a\u001b[2Jb\rc\u202Ed\"e" })");
  const Exit text = run({probehost({"-v", "--profile", file, "--output", scratch.path("r.json")})});
  const std::string direction_override{'\xe2', '\x80', '\xae'};
  for (const auto& raw : Strings{"\x1b", "\r", direction_override})
    CHECK_FALSE(contains(text.out + text.err, raw));
  CHECK(read_report({.out = scratch.read("r.json")}).finding("scripted.cause").summary ==
        cat("a\x1b[2Jb\rc", direction_override, "d\"e"));

  const Report bytes = run_profile(
      "[probes.command]\nparams.argv = ['sh', '-c', 'printf \"bad \\377 byte\"; exit 1']");
  CHECK(contains(bytes.finding("command.failed").evidence, "output: bad "));
}

TEST_CASE("only variables that a plugin calls reportable enter the report") {
  const Report report =
      run_profile("[probes.scripted]\nenv = { MEMBER = 'shown', TOKEN = 'hunter2' }");
  CHECK(contains(report.exit.out, R"("MEMBER": "shown")"));
  CHECK_FALSE(contains(report.exit.out, "hunter2"));
}

TEST_CASE("each output file takes its format from its extension, and replaces the old one") {
  const Scratch scratch;
  scratch.write("out/r.json", "old");
  const Exit exit =
      run({probehost({"--profile", scratch.write("p.toml", "[probes.scripted]"), "--output",
                      scratch.path("out/r.json"), "--output", scratch.path("out/r.txt")})});
  CHECK(exit.status == 0);
  CHECK(read_report({.out = scratch.read("out/r.json")}).verdict == "pass");
  CHECK(scratch.read("out/r.txt") == exit.out);
  CHECK(probehost::list_folder(scratch.path("out")) == Strings{"r.json", "r.txt"});
}

TEST_CASE("a report that cannot be written is no pass") {
  const Scratch scratch;
  Strings argv{"sh", "-c", "exec \"$@\" > /dev/full", "sh"};
  probehost::extend(argv, probehost({"--profile", scratch.write("p.toml", "[probes.scripted]")}));
  const Exit exit = run({argv});
  CHECK(exit.status == 3);
  CHECK(contains(exit.err, "No space left"));
}

TEST_CASE("explain takes a code or an error number") {
  CHECK(contains(run({probehost({"explain", "scripted.cause"})}).out, "Mend the cause."));
  const std::string for_802 = run({probehost({"explain", "802"})}).out;
  CHECK(contains(for_802, "cuda-init.fabric-not-ready"));
  CHECK(contains(for_802, "confidential-compute.not-ready"));
  CHECK(for_802.find("errors.cuda-802") < for_802.find("confidential-compute.not-ready"));
  CHECK(contains(run({probehost({"explain", "Xid 79"})}).out, "errors.xid-79"));
  CHECK(contains(run({probehost({"explain", "cudaErrorUnknown"})}).out, "errors.cuda-999"));
  const Exit unknown = run({probehost({"explain", "cuda-init.gpu-lots"})});
  CHECK(unknown.status == 2);
  CHECK(contains(unknown.err, "did you mean 'cuda-init.gpu-lost'"));
}

}  // namespace test
