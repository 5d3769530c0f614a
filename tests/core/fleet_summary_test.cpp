// A fleet's view of reports that are written out here, so that their times and rates are known.
#include <catch2/catch_test_macros.hpp>
#include <fleet/render.hpp>

#include "judge/verdict.hpp"
#include "model/report_json.hpp"
#include "support/process.hpp"

namespace host {
namespace {

ProbeResult with_status(const std::string& id, Status status) {
  return {.id = id, .status = status};
}

ProbeResult with_failure(const std::string& id, Scope scope) {
  return {.id = id, .status = Status::fail, .findings = {{.code = id + ".bad", .scope = scope}}};
}

Report run_at(int second, const std::vector<ProbeResult>& probes, const std::string& host = "n1") {
  Report report{.host = {.name = host},
                .started_at = "2026-01-01T00:00:0" + std::to_string(second) + "Z",
                .probes = probes};
  conclude(report, {{"cause.bad", {"symptom.bad"}}});
  return report;
}

Report dated(Report report, const std::string& date) {
  report.started_at = date;
  return report;
}

/// A minute after the runs of run_at, for reports that last an hour.
constexpr FleetClock soon_after{.now = 1'767'225'660, .max_age = 3'600'000};

Fleet fleet_of(const std::vector<Report>& reports) {
  const test::Scratch scratch;
  Strings files;
  for (const auto& report : reports)
    files.push_back(scratch.write(std::to_string(files.size()) + ".json", render_json(report)));
  return summarise(read_digests(files), {}, soon_after);
}

Strings codes_in(const Fleet& fleet) {
  Strings codes;
  for (const auto& group : fleet.groups) codes.push_back(group.cause.code);
  return codes;
}

}  // namespace

TEST_CASE("fleet: a later run that did not test the failed probe leaves the failure") {
  const Report failing =
      run_at(1, {with_status("quick", Status::pass), with_failure("memory", Scope::node)});
  std::vector later_runs{run_at(2, {with_status("quick", Status::pass)})};
  for (const auto status : {Status::skip, Status::blocked, Status::disabled, Status::error}) {
    later_runs.push_back(
        run_at(2, {with_status("quick", Status::pass), with_status("memory", status)}));
  }
  for (const auto& later : later_runs) {
    for (const Fleet& fleet : {fleet_of({failing, later}), fleet_of({later, failing})}) {
      CHECK(fleet.nodes == 1);
      CHECK(fleet.verdict == Verdict::fail);
      CHECK(codes_in(fleet) == Strings{"memory.bad"});
      CHECK(fleet.node_faults == Strings{"n1"});
      CHECK(fleet.superseded.empty());
    }
  }
}

TEST_CASE("fleet: a pass clears a failure only if it is later") {
  const Report failing = run_at(2, {with_failure("memory", Scope::node)});
  const auto pass_at = [](int second) {
    return run_at(second, {with_status("memory", Status::pass)});
  };
  CHECK(fleet_of({failing, pass_at(1)}).verdict == Verdict::fail);
  CHECK(fleet_of({failing, pass_at(2)}).verdict == Verdict::fail);
  const Fleet repaired =
      fleet_of({failing, pass_at(3), run_at(4, {with_status("quick", Status::pass)})});
  CHECK(repaired.verdict == Verdict::pass);
  CHECK(repaired.node_faults.empty());
  REQUIRE(repaired.superseded.size() == 1);
  CHECK(repaired.superseded.front().ends_with("/0.json"));
}

TEST_CASE("fleet: a stale or misdated pass is no pass, and a failure stands at any date") {
  const Report passing = run_at(1, {with_status("a", Status::pass)}, "n2");
  const Report failing = run_at(1, {with_failure("a", Scope::node)}, "n2");
  const Report other = run_at(1, {with_status("a", Status::pass)});
  for (const auto* date : {"2025-12-31T23:01:00Z", "2026-01-01T00:03:00Z"})
    CHECK(fleet_of({other, dated(passing, date)}).verdict == Verdict::pass);
  for (const auto* date : {"2025-12-31T23:00:59Z", "2099-01-01T00:00:00Z", "", "yesterday"}) {
    INFO(date);
    const Fleet fleet = fleet_of({other, dated(passing, date)});
    CHECK(fleet.verdict == Verdict::inconclusive);
    CHECK(fleet.stale == Labels{{"n2", date}});
    CHECK(render_fleet(fleet, "text", {}).contains("pass: 1 node\n  hosts       n1\n"));
    CHECK(fleet_of({other, dated(failing, date)}).node_faults == Strings{"n2"});
    CHECK(fleet_of({passing, dated(passing, date)}).verdict == Verdict::pass);
  }
  // A new run that tested nothing does not make an old pass current.
  CHECK(fleet_of({dated(passing, "2020-01-01T00:00:00Z"),
                  run_at(2, {with_status("b", Status::skip)}, "n2")})
            .verdict == Verdict::inconclusive);
}

TEST_CASE("fleet: a pass that asked less of the node clears none of its faults") {
  const auto verdict_after = [](Scope scope, const Value& before, const Value& after) {
    Report failing = run_at(1, {with_failure("a", scope)});
    Report passing = run_at(2, {with_status("a", Status::pass)});
    failing.merged_profile.probes["a"].params["p"] = before;
    passing.merged_profile.probes["a"].params["p"] = after;
    return fleet_of({failing, passing}).verdict;
  };
  using Changes = std::vector<std::pair<Value, Value>>;
  for (const auto& [before, after] :
       Changes{{8, 0}, {335.5, 0}, {Strings{}, Strings{"0"}}, {"on", "any"}, {true, false}}) {
    CHECK(verdict_after(Scope::node, before, after) == Verdict::fail);
    CHECK(verdict_after(Scope::environment, before, after) == Verdict::pass);
  }
  for (const auto& [before, after] :
       Changes{{8, 8}, {0, 8}, {false, true}, {Strings{"3"}, Strings{}}, {"on", "on"}})
    CHECK(verdict_after(Scope::node, before, after) == Verdict::pass);
}

TEST_CASE("fleet: a weaker test that fails in another way clears no fault of the node") {
  const auto lasting = [](std::int64_t duration, Report report) {
    report.merged_profile.probes["a"].params["duration"] = duration;
    return report;
  };
  const Report burn = lasting(600, run_at(1, {with_failure("a", Scope::node)}));
  for (const Scope scope : {Scope::node, Scope::environment}) {
    ProbeResult other = with_failure("a", scope);
    other.findings.front().code = "a.other";
    const Report check = lasting(0, run_at(2, {other}));
    const auto then_passes = [&](std::int64_t duration) {
      return fleet_of(
          {burn, check, lasting(duration, run_at(3, {with_status("a", Status::pass)}))});
    };
    const Fleet both = fleet_of({burn, check});
    CHECK(codes_in(both) == Strings{"a.bad", "a.other"});
    CHECK(both.node_faults == Strings{"n1"});
    CHECK(codes_in(then_passes(0)) == Strings{"a.bad"});
    CHECK(then_passes(600).verdict == Verdict::pass);
  }
}

TEST_CASE("fleet: a group says when its node has the same fault in other parts") {
  ProbeResult probe = with_failure("a", Scope::node);
  probe.findings = {
      {.code = "a.bad", .scope = Scope::node, .summary = "3 is bad.", .subjects = {"3"}},
      {.code = "a.bad", .scope = Scope::node, .summary = "5 is bad.", .subjects = {"5"}}};
  CHECK(fleet_of({run_at(1, {probe})}).groups.at(0).cause.summary ==
        "3 is bad. That node's report has 1 more finding of this kind.");
}

TEST_CASE("fleet: a host that others name is excluded, until it passes later") {
  ProbeResult accusing = with_failure("a", Scope::environment);
  accusing.findings.front().subjects = {"peer"};
  Report accuser = run_at(2, {accusing});
  accuser.subjects["peer"] = {{"host", "n2"}};
  const auto pass_at = [](int second, const std::string& host) {
    return run_at(second, {with_status("b", Status::pass)}, host);
  };
  CHECK(fleet_of({accuser}).exclude == Strings{"n2"});
  const Fleet since = fleet_of({accuser, pass_at(1, "n2")});
  CHECK(since.exclude == Strings{"n2"});
  CHECK(since.node_faults.empty());
  CHECK(since.groups.back().verdict == Verdict::inconclusive);
  CHECK(fleet_of({accuser, pass_at(3, "n2")}).exclude.empty());
  CHECK(fleet_of({accuser, pass_at(3, "n2"), pass_at(4, "n1")}).exclude.empty());
}

TEST_CASE("fleet: a wrong clock clears no failure") {
  const Report passing = run_at(1, {with_status("a", Status::pass)});
  const Report failing = run_at(1, {with_failure("a", Scope::node)});
  for (const auto* date : {"2099-01-01T00:00:00Z", "2026-01-01T00:01:30Z", "zzz"}) {
    INFO(date);
    CHECK(fleet_of({failing, dated(passing, date)}).node_faults == Strings{"n1"});
    CHECK(fleet_of({dated(failing, date), passing}).node_faults == Strings{"n1"});
  }
  CHECK(fleet_of({failing, dated(passing, "zzz")}).misdated.size() == 1);
}

TEST_CASE("fleet: reports that do not say which node they are from are not merged") {
  for (const auto* name : {"<host-1>", "<address-1>", "localhost.localdomain"}) {
    const Fleet fleet = fleet_of({run_at(1, {with_failure("a", Scope::node)}, name),
                                  run_at(2, {with_status("a", Status::pass)}, name)});
    CHECK(fleet.nodes == 2);
    REQUIRE(fleet.node_faults.size() == 1);
    CHECK(fleet.node_faults.front().ends_with("/0.json"));
  }
}

TEST_CASE("fleet: two failed runs of the same second both count") {
  const Fleet fleet =
      fleet_of({run_at(1, {with_failure("a", Scope::node), with_status("b", Status::pass)}),
                run_at(1, {with_status("a", Status::pass), with_failure("b", Scope::node)})});
  CHECK(codes_in(fleet) == Strings{"a.bad", "b.bad"});
}

TEST_CASE("fleet: an older symptom stays linked while its cause is found, and then stands alone") {
  const Report first =
      run_at(1, {with_failure("cause", Scope::node), with_failure("symptom", Scope::node)});
  CHECK(codes_in(fleet_of({first, run_at(2, {with_failure("cause", Scope::node)})})) ==
        Strings{"cause.bad"});
  CHECK(codes_in(fleet_of({first, run_at(2, {with_status("cause", Status::pass)})})) ==
        Strings{"symptom.bad"});
}

TEST_CASE("fleet: it lists the nodes to drain, and the tests that did not run") {
  ProbeResult two_scopes = with_failure("a", Scope::environment);
  two_scopes.findings.push_back({.code = "a.bad", .scope = Scope::node});
  const Fleet fleet = fleet_of(
      {run_at(1, {two_scopes}, "n1"),
       run_at(1, {with_failure("a", Scope::environment), with_status("b", Status::blocked)},
              "n2")});
  CHECK(fleet.node_faults == Strings{"n1"});
  const std::string text = render_fleet(fleet, "text", {});
  INFO(text);
  CHECK(text.contains("1 node with a.bad (scope node)\n  hosts       n1\n"));
  CHECK(text.contains("To drain, for a fault of the node: 1 node\n  hosts       n1\n"));
  CHECK(text.contains("did not run in full on failed nodes\n  b           n2\n"));
}

TEST_CASE("fleet: every unit of which more is better is compared, and no other") {
  const auto fleet_in = [](const std::string& unit) {
    std::vector<Report> reports;
    for (const auto& [host, value] : {std::pair{"n1", 400.0}, {"n2", 400.0}, {"n3", 100.0}}) {
      ProbeResult probe = with_status("a", Status::pass);
      probe.metrics.push_back({.name = "m", .value = value, .unit = unit});
      reports.push_back(run_at(1, {probe}, host));
    }
    reports.push_back(run_at(2, {with_status("quick", Status::pass)}, "n3"));
    return fleet_of(reports);
  };
  for (const std::string unit : {"GB/s", "Gb/s", "TFLOP/s"}) {
    CHECK(render_fleet(fleet_in(unit), "text", {})
              .contains("n3          100.0 " + unit + " against a median of 400.0, in a m\n"));
  }
  for (const auto* unit : {"ms", "C", "lanes", "", "widgets"})
    CHECK(fleet_in(unit).outliers.empty());
}

}  // namespace host
