// The judge, called directly on reports that are written out here.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "judge/history.hpp"
#include "judge/verdict.hpp"
#include "model/report_json.hpp"
#include "report/formats.hpp"

namespace host {
namespace {

Finding failure(const std::string& code, Scope scope, const Strings& subjects = {},
                Confidence confidence = Confidence::confirmed) {
  return {.code = code,
          .scope = scope,
          .confidence = confidence,
          .summary = code + " failed.",
          .subjects = subjects};
}

ProbeResult failed(const std::vector<Finding>& findings) {
  return {.id = "failing", .status = Status::fail, .findings = findings};
}

Report concluded(const std::vector<ProbeResult>& probes, const Explanations& explanations = {}) {
  Report report{.probes = probes};
  conclude(report, explanations);
  return report;
}

/// The root causes, when the catalogue says that "cause" explains "symptom".
Strings roots_of(const Finding& cause, const Finding& symptom) {
  const Explanations explanations{{"cause", {"sym*"}}};
  Strings roots = concluded({failed({cause, symptom})}, explanations).root_causes;
  CHECK(std::ranges::is_permutation(
      roots, concluded({failed({symptom, cause})}, explanations).root_causes));
  std::ranges::sort(roots);
  return roots;
}

const Strings only_cause{"cause"};
const Strings both{"cause", "symptom"};

}  // namespace

TEST_CASE("judge: only a fault of the node explains one that names a part") {
  const Finding bad_part = failure("symptom", Scope::node, {"part-3"});
  for (const auto scope : {Scope::environment, Scope::application}) {
    CHECK(roots_of(failure("cause", scope), bad_part) == both);
    CHECK(roots_of(failure("cause", scope, {"part-3"}), bad_part) == both);
  }
  CHECK(roots_of(failure("cause", Scope::node), bad_part) == only_cause);
  CHECK(roots_of(failure("cause", Scope::node, {"part-3"}), bad_part) == only_cause);
  CHECK(roots_of(failure("cause", Scope::node, {"part-4"}), bad_part) == both);
  CHECK(roots_of(failure("cause", Scope::node, {"part-3"}),
                 failure("symptom", Scope::node, {"part-3", "part-5"})) == both);
}

TEST_CASE("judge: a probe may name a cause of any scope") {
  Finding symptom = failure("symptom", Scope::node, {"part-3"});
  symptom.caused_by = "cause";
  CHECK(roots_of(failure("cause", Scope::environment), symptom) == only_cause);
}

TEST_CASE("judge: the environment explains a fault of the whole node only if it is as certain") {
  const Finding symptom = failure("symptom", Scope::node, {}, Confidence::likely);
  CHECK(roots_of(failure("cause", Scope::environment), symptom) == only_cause);
  CHECK(roots_of(failure("cause", Scope::environment, {}, Confidence::likely), symptom) ==
        only_cause);
  CHECK(roots_of(failure("cause", Scope::environment, {}, Confidence::possible), symptom) == both);
}

TEST_CASE("judge: the environment does not explain a bad part through a third finding") {
  std::vector findings{failure("a", Scope::environment), failure("b", Scope::node),
                       failure("c", Scope::node, {"part-3"})};
  do {
    const Report report = concluded({failed(findings)}, {{"a", {"b"}}, {"b", {"c"}}});
    CHECK(report.root_causes == Strings{"b", "a"});
    CHECK(node_fault(report) != nullptr);
  } while (std::ranges::next_permutation(findings, {}, &Finding::code).found);
}

TEST_CASE("judge: a warning explains no failure") {
  Finding warning = failure("cause", Scope::node);
  warning.severity = Severity::warn;
  CHECK(roots_of(warning, failure("symptom", Scope::node)) == Strings{"symptom"});
}

TEST_CASE("judge: of two findings that explain each other, the earlier is the cause") {
  CHECK(concluded({failed({failure("a", Scope::node), failure("b", Scope::node)})},
                  {{"a", {"b"}}, {"b", {"a"}}})
            .root_causes == Strings{"a"});
}

TEST_CASE("judge: scope alone drains, and every format says the same") {
  const Finding node = failure("node", Scope::node);
  const Finding unsure_node = failure("node", Scope::node, {}, Confidence::possible);
  const Finding shell = failure("shell", Scope::environment);
  const Finding unsure_shell = failure("shell", Scope::environment, {}, Confidence::possible);
  struct Case {
    std::vector<Finding> findings;
    bool drains;
    std::string sentence;
  };
  for (const auto& [findings, drains, sentence] : std::vector<Case>{
           {.findings = {node}, .drains = true, .sentence = "The fault is in this node."},
           {.findings = {unsure_node},
            .drains = true,
            .sentence = "The fault is in this node; its cause is not certain."},
           {.findings = {shell, node}, .drains = true, .sentence = "This node has a fault too."},
           {.findings = {shell, unsure_node},
            .drains = true,
            .sentence = "This node has a fault too; its cause is not certain."},
           {.findings = {unsure_shell, unsure_node},
            .drains = true,
            .sentence = "This node has a fault too; its cause is not certain."},
           {.findings = {shell},
            .drains = false,
            .sentence = "The fault is in this container, shell or profile, not the node."},
           {.findings = {failure("job", Scope::application)},
            .drains = false,
            .sentence = "The fault is in the application, not the node."},
           {.findings = {unsure_shell},
            .drains = false,
            .sentence = "The cause is not certain."}}) {
    INFO(sentence);
    const Report report = concluded({failed(findings)});
    CHECK(attribution(report) == sentence);
    CHECK((node_fault(report) != nullptr) == drains);
    CHECK(format_named("npd")->exit_code(report) == (drains ? 1 : 2));
    CHECK(format_named("prometheus")->render(report, {}).contains("probehost_node_fault{} 1") ==
          drains);
    for (const auto* format : {"text", "markdown", "html"})
      CHECK(format_named(format)->render(report, {}).contains(sentence));
  }
}

TEST_CASE("judge: a failed run names the tests that did not run, and does not clear the node") {
  ProbeResult stopped = failed({failure("shell", Scope::environment)});
  stopped.incomplete = true;
  const Report report = concluded({stopped,
                                   {.id = "blocked", .status = Status::blocked},
                                   {.id = "skipped", .status = Status::skip},
                                   {.id = "disabled", .status = Status::disabled},
                                   {.id = "passed", .status = Status::pass},
                                   {.id = "crashed", .status = Status::error}});
  CHECK(report.untested == Strings{"failing", "blocked", "crashed"});
  const std::string sentences =
      "The fault is in this container, shell or profile. These tests did not run in "
      "full: failing, blocked, crashed.";
  CHECK(attribution(report) == sentences);
  CHECK(attribution(parse_report(render_json(report)).value()) == sentences);
  for (const auto* format : {"text", "markdown", "html"})
    CHECK(format_named(format)->render(report, {}).contains(sentences));
}

TEST_CASE("judge: a failure without a finding also names the tests that did not run") {
  const Report report = concluded({failed({}), {.id = "blocked", .status = Status::blocked}});
  CHECK(node_fault(report) == nullptr);
  CHECK(format_named("text")->render(report, {}).contains("did not run in full: blocked."));
}

TEST_CASE("judge: a report without the list of untested probes is judged by its statuses") {
  Report old = concluded(
      {failed({failure("shell", Scope::environment)}), {.id = "next", .status = Status::blocked}});
  old.untested.reset();
  const std::string saved = render_json(old);
  CHECK_FALSE(saved.contains("untested"));
  CHECK(untested_probes(parse_report(saved).value()) == Strings{"next"});
}

TEST_CASE("judge: the verdict is the worst of the statuses") {
  const auto verdict_of = [](std::initializer_list<Status> statuses) {
    std::vector<ProbeResult> probes;
    for (const auto status : statuses) probes.push_back({.id = "probe", .status = status});
    return concluded(probes).verdict;
  };
  CHECK(verdict_of({Status::pass, Status::skip, Status::disabled}) == Verdict::pass);
  CHECK(verdict_of({Status::pass, Status::warn}) == Verdict::warn);
  CHECK(verdict_of({Status::warn, Status::error}) == Verdict::inconclusive);
  CHECK(verdict_of({Status::error, Status::fail}) == Verdict::fail);
  CHECK(verdict_of({Status::skip}) == Verdict::inconclusive);
}

TEST_CASE("judge: a failure stands until its probe has judged the node again") {
  const ProbeResult earlier = failed({failure("a", Scope::node)});
  for (const auto status : {Status::skip, Status::blocked, Status::disabled, Status::error})
    CHECK_FALSE(supersedes({.status = status}, earlier));
  CHECK_FALSE(supersedes(failed({}), earlier));
  CHECK_FALSE(supersedes({.status = Status::warn, .incomplete = true}, earlier));
  ProbeResult stopped = failed({failure("b", Scope::environment)});
  CHECK(supersedes(stopped, earlier));
  stopped.incomplete = true;
  CHECK_FALSE(supersedes(stopped, earlier));
  CHECK(supersedes({.status = Status::pass}, earlier));
  CHECK(supersedes({.status = Status::warn}, earlier));
  CHECK(supersedes(failed({failure("b", Scope::node)}), earlier));

  CHECK(supersedes({.status = Status::error}, {.status = Status::pass}));
  CHECK_FALSE(supersedes({.status = Status::disabled}, {.status = Status::error}));
}

}  // namespace host
