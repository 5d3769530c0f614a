// The search for a cure, on scripted reruns.
#include <catch2/catch_test_macros.hpp>
#include <deque>
#include <lab/cure.hpp>

namespace probehost::lab {
namespace {

using State = Cure::State;

const Result pass{};
const Result failed_start = result_of({.call = "cuInit", .code = 999});
const Result other_error = result_of({.call = "cuInit", .code = 803});
const Result hang{.kind = Kind::hung, .detail = "it hung"};
const Result crash{.kind = Kind::crashed, .detail = "it crashed", .os_code = 11};
const Result no_time{.kind = Kind::cut_short, .detail = "no time"};
const Result killed{.kind = Kind::disturbed, .detail = "it was killed"};

const Changes two{{.description = "a"}, {.description = "b"}};

struct Searched {
  Cure cure;
  /// The descriptions of the reruns, in order.
  std::string tried;
};

/// The reruns end as `script` says, and must use it up.
Searched search(const Result& failure, const Changes& changes, std::deque<Result> script) {
  Strings tried;
  const Cure cure = find_cure(failure, changes, [&](const Change& change) {
    REQUIRE_FALSE(script.empty());
    tried.push_back(change.description);
    Result next = script.front();
    script.pop_front();
    return next;
  });
  CHECK(script.empty());
  return {.cure = cure, .tried = join(tried, " ")};
}

}  // namespace

TEST_CASE("a cure is confirmed by a control that fails in the same way") {
  const auto [cure, tried] = search(failed_start, two, {failed_start, pass, failed_start});
  CHECK(cure.state == State::confirmed);
  CHECK(cure.change->description == "b");
  CHECK(tried == "a b unchanged");
  CHECK(cure.notes.size() == 3);
}

TEST_CASE("a failure that passes by itself has no cure") {
  const Cure cure = search(failed_start, two, {pass, pass}).cure;
  CHECK(cure.state == State::transient);
  CHECK_FALSE(cure.change);
  CHECK(search(failed_start, {}, {pass}).cure.state == State::transient);
}

TEST_CASE("a cure without its control is only possible, and does not blame the node") {
  for (const Result& control : {no_time, killed, other_error, hang}) {
    const Cure cure = search(failed_start, two, {pass, control}).cure;
    CHECK(cure.state == State::unchecked);
    const Finding finding = cure.qualify({.code = "nvls", .scope = Scope::node});
    CHECK(finding.confidence == Confidence::possible);
    CHECK(finding.scope == Scope::environment);
    CHECK(finding.severity == Severity::warn);
    CHECK_THROWS_AS(cure.throw_if_unchecked(failed_start), std::runtime_error);
  }
}

TEST_CASE("no cure is ruled out while a change is left untried") {
  CHECK(search(failed_start, two, {failed_start, failed_start}).cure.state == State::none);
  CHECK(search(failed_start, two, {failed_start, no_time}).cure.state == State::unchecked);
  CHECK(search(failed_start, two, {no_time}).cure.state == State::unchecked);
  CHECK(search(failed_start, two, {killed, failed_start}).cure.state == State::unchecked);
  CHECK(search(failed_start, two, {killed, pass, failed_start}).cure.state == State::confirmed);
}

TEST_CASE("a failure is repeated unchanged only if no rerun has shown it again") {
  CHECK(search(failed_start, two, {other_error, failed_start}).tried == "a b");
  CHECK(search(failed_start, two, {other_error, other_error, failed_start}).tried ==
        "a b unchanged");
  CHECK(search(hang, {}, {}).cure.state == State::none);
  CHECK(search(failed_start, {}, {no_time}).cure.state == State::none);
}

TEST_CASE("a crash stands only if it recurs") {
  CHECK(search(crash, {}, {crash}).cure.state == State::none);
  CHECK(search(crash, {}, {no_time}).cure.state == State::unchecked);
  CHECK(search(crash, {}, {failed_start}).cure.state == State::unchecked);
}

TEST_CASE("of several things changed at once, the one that matters is found") {
  const Changes group{
      all_of({{.description = "a", .env = {"A"}}, {.description = "b", .env = {"B"}}}, "both", {})};
  CHECK(group.front().env.size() == 2);
  CHECK(search(failed_start, group, {failed_start}).tried == "both");
  CHECK(search(failed_start, group, {pass, failed_start, pass, failed_start}).cure.change->env ==
        Strings{"B"});
  CHECK(search(failed_start, group, {pass, failed_start, failed_start, failed_start})
            .cure.change->description == "both");
}

TEST_CASE("each way for a sub-worker to end has one meaning") {
  const std::string in_call = "log\nprobehost: the process ended inside the call cuMemAlloc_v2\n";
  const auto kind = [](End end, int code, const std::string& output = "") {
    return classify({.kind = end, .code = code, .output = output}).kind;
  };
  CHECK(kind(End::finished, 0) == Kind::passed);
  CHECK(kind(End::exited, 0) == Kind::passed);
  CHECK(classify_early({.kind = End::exited}).kind == Kind::disturbed);
  CHECK(kind(End::stalled, 0) == Kind::hung);
  CHECK(kind(End::timed_out, 0) == Kind::cut_short);
  CHECK(kind(End::stopped, 0) == Kind::cut_short);
  CHECK(kind(End::not_started, 11) == Kind::not_started);
  CHECK(kind(End::error, 0) == Kind::disturbed);
  CHECK(kind(End::signalled, 11) == Kind::disturbed);
  CHECK(kind(End::signalled, 11, in_call) == Kind::crashed);
  CHECK(kind(End::exited, 0, in_call) == Kind::crashed);
  for (const int from_outside : {9, 15, 19})
    CHECK(kind(End::signalled, from_outside, in_call) == Kind::disturbed);
  CHECK(classify({.kind = End::signalled, .code = 11, .output = in_call}).crashed_in ==
        "cuMemAlloc");
}

TEST_CASE("failures are the same by their kind and code, whichever call shows them") {
  CHECK(same_failure(failed_start, result_of({.call = "cuMemAlloc", .code = 999})));
  CHECK_FALSE(same_failure(failed_start, other_error));
  CHECK_FALSE(same_failure(hang, crash));
  CHECK_FALSE(same_failure(pass, pass));
  CHECK_FALSE(same_failure(no_time, no_time));
}

}  // namespace probehost::lab
