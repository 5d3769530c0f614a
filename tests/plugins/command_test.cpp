#include <catch2/catch_test_macros.hpp>

#include "support/report.hpp"

namespace test {
namespace {

Report command(const std::string& argv, const std::string& keys = "") {
  return run_profile(cat("[probes.command]\nparams.argv = ", argv, "\n", keys));
}

}  // namespace

TEST_CASE("a command's exit status judges the node") {
  CHECK(command("['true']").statuses() == "pass");
  const Report failed =
      command("['sh', '-c', 'echo disk full >&2; exit 4']", "params.fix = 'Empty it.'");
  const Finding& finding = failed.finding("command.failed");
  CHECK(finding.scope == "node");
  CHECK(contains(finding.summary, "status 4"));
  CHECK(contains(finding.evidence, "output: disk full"));
  CHECK(finding.fix == "Empty it.");
}

TEST_CASE("a command that is missing or killed is an error, and one that stalls is a failure") {
  CHECK(command("['/nonexistent']").statuses() == "error");
  CHECK(command("['sh', '-c', 'kill -SEGV $$']").statuses() == "error");
  CHECK(command("['sleep', '60']", "timeout = '1s'").root_causes == Strings{"command.stalled"});
}

TEST_CASE("each exit status has the outcome of its convention, or of the profile's map") {
  const auto outcomes = [](const std::string& keys) {
    Strings all;
    for (const int status : {0, 1, 2, 3, 15, 77, 127})
      all.push_back(command(cat("['sh', '-c', 'exit ", status, "']"), keys).statuses());
    return probehost::join(all, " ");
  };
  CHECK(outcomes("") == "pass fail fail fail fail fail error");
  CHECK(outcomes("params.convention = 'nagios'") == "pass warn fail error error error error");
  CHECK(outcomes("params.outcomes = ['1=warn', '10-19 = pass', '77=skip', 'other=error']") ==
        "pass warn error error pass skip error");
  CHECK(outcomes("params.outcomes = { 0 = 'fail', 127 = 'fail', 3 = 'warn' }") ==
        "fail fail fail warn fail fail fail");
  CHECK(contains(command("['true']", "params.outcomes = '1=wran'").probe("command").reason,
                 "'1=wran'"));
}

TEST_CASE("a Nagios check gives its message and its performance data") {
  const Report report = command(
      R"(['sh', '-c', """echo noise >&2; echo "DISK LOW | /=2643MB;5948;5958;0;5968 'it''s a b'=0,5s x=U"; echo 'more | n=7c'; echo 'load=9%'; exit 1"""])",
      "params.convention = 'nagios'");
  CHECK(report.finding("command.warned").summary.starts_with("DISK LOW ("));
  Strings metrics;
  for (const auto& metric : report.probe("command").metrics)
    metrics.push_back(cat(metric.name, " ", metric.value, " ", metric.unit));
  CHECK(metrics == Strings{"/ 2771386368.0 B", "it's a b 0.5 s", "n 7.0 ", "load 9.0 %"});
}

TEST_CASE("the labels of performance data are redacted, and stay apart for Prometheus") {
  const Scratch scratch;
  const std::string file = scratch.write(
      "r.json",
      command("['echo', 'OK | /home/alice=1B /a/b=2B /a_b=3B']", "params.convention = 'nagios'")
          .exit.out);
  const std::string text =
      run({probehost({"report", file, "--redact", "--format", "prometheus"})}).out;
  CHECK_FALSE(contains(text, "alice"));
  CHECK((contains(text, R"(metric="/a/b")") && contains(text, R"(metric="/a_b")")));
}

TEST_CASE("a check has its own code, scope and message") {
  const std::string keys =
      "params.code = 'quota'\nparams.scope = 'environment'\nparams.message = 'Over quota.'\n";
  const Report report = command("['false']", keys);
  CHECK(report.finding("command.failed.quota").scope == "environment");
  CHECK(report.summary == "Over quota.");
  CHECK(run({probehost({"explain", "command.failed.quota"})}).status == 0);
  CHECK(command("['sleep', '60']", keys + "timeout = '1s'").statuses() == "error");
}

TEST_CASE("a command's arguments meet no shell") {
  CHECK(command("['test', '$(false); *', '=', '$(false); *']").statuses() == "pass");
  CHECK(contains(command("['true || true']").probe("command").reason, "one word per item"));
}

}  // namespace test
