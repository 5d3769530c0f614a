// Two probes that hold one lock, and agree to overlap.
#include <catch2/catch_test_macros.hpp>

#include "support/report.hpp"

namespace test {
namespace {

std::string scripted(const std::string& id, const std::string& orders,
                     const std::string& more = "") {
  return cat("[probes.", id, "]\nplugin = 'scripted'\nlocks = ['one']\nparams.overlap = [", orders,
             "]\n", more, "\n");
}

}  // namespace

TEST_CASE("one probe starts early when another allows it, and the next waits for both") {
  const Report report = run_profile(scripted("a", "'allow', '600'") + scripted("b", "'note'") +
                                    scripted("c", "'note'"));
  CHECK(report.probe("b").start < report.probe("a").end);
  CHECK(report.probe("b").facts.at("note") == R"("room for one")");
  CHECK(report.probe("c").start >= report.probe("a").end);
  CHECK(report.probe("c").facts.at("note") == R"("")");
}

TEST_CASE("no probe starts early unless both agree and the run has room") {
  const std::string first = scripted("a", "'allow', '200'");
  for (const Report& report :
       {run_profile(scripted("a", "'200'") + scripted("b", "")),
        run_profile(first + "[probes.b]\nplugin = 'plain'\nlocks = ['one']"),
        run_profile(first + "[probes.b]\nplugin = 'scripted'\nlocks = ['*']"),
        run_profile(first + scripted("b", "", "after = ['a']")),
        run_profile(first + scripted("b", ""), {"--jobs", "1"})})
    CHECK(report.probe("b").start >= report.probe("a").end);
}

TEST_CASE("a probe that ends an overlap waits for the other, outside its own timeout") {
  for (const auto* ending : {"'0'", "'crash'"}) {
    const Report report = run_profile(scripted("a", cat("'allow', '1500', ", ending)) +
                                      scripted("b", "'end'", "timeout = '1s'"));
    CHECK(report.probe("b").status == "pass");
    CHECK(report.probe("b").end >= report.probe("a").end);
  }
}

TEST_CASE("two probes that both end their overlap take turns") {
  const Report report =
      run_profile(scripted("a", "'allow', '300', 'end', '200'") + scripted("b", "'end', '200'"));
  CHECK(report.verdict == "pass");
  CHECK(report.probe("b").end >= report.probe("a").end + 200);
}

}  // namespace test
