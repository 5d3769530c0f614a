#include <catch2/catch_test_macros.hpp>
#include <probehost/pack.hpp>

#include "support/report.hpp"

namespace test {
namespace {

std::string heard_from(const std::string& team) {
  return run_profile("[probes.scripted]\nenv.MEMBER = 'parent'\nparams.team = " + team)
      .probe("scripted")
      .facts.at("heard");
}

struct Message {
  std::string text = "a default";
  std::optional<int> number = 1;
  std::vector<Strings> lists{{"another"}};
  PROBEHOST_FIELDS(text, number, lists)
};

}  // namespace

TEST_CASE("sub-workers get their own environment, exchange messages and meet at a barrier") {
  CHECK(heard_from("['a', 'b']") == R"(["a first met","b unset met"])");
}

TEST_CASE("a sub-worker's end names its step, and frees the others from the barrier") {
  CHECK(heard_from("['a', 'crash']") ==
        R"(["a first alone","died of signal 6 (Aborted) in step 'crash'"])");
  CHECK(heard_from("['stall', 'b']") == R"(["stalled for 50 ms in step 'stall'","b unset alone"])");
}

TEST_CASE("a plugin in C, with the shorter structs of an older header, works") {
  const Probe probe = run_profile("[probes.plain]").probe("plain");
  CHECK(probe.summary == "plain C");
  CHECK(probe.metrics.at(0).value == 42);
}

TEST_CASE("a message replaces its type's defaults") {
  const Message sent{std::string("a\0b", 3), {}, {{}, {"x", ""}}};
  const std::string bytes = probehost::pack(sent);
  const auto received = probehost::unpack<Message>(bytes);
  CHECK((received.fields() == sent.fields()));
  CHECK_THROWS(probehost::unpack<Message>(bytes.substr(0, bytes.size() - 1)));
  CHECK_THROWS(probehost::unpack<Message>(bytes + "x"));
}

TEST_CASE("a probe's log and its sub-workers' steps are shown with -v") {
  const Report report = run_profile("[probes.scripted]\nparams.team = ['a']", {"-v"});
  CHECK(contains(report.exit.err, "scripted: slept"));
  CHECK(contains(report.exit.err, "scripted: sub-worker 1: a"));
}

}  // namespace test
