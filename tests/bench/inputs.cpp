// The view of a fleet, on reports that are made in the temporary folder.
#include <format>
#include <fstream>

#include "bench/measure.hpp"

namespace test {
namespace {

Cost measure(const std::string& what, const Strings& arguments, const std::string& expected) {
  const Cost cost = alternate({{what, {probehost(arguments)}, expected}}).front();
  say(std::format("{}: {:.0f} MB", what, cost.megabytes));
  return cost;
}

}  // namespace

TEST_CASE("a view of 10,000 reports", "[inputs]") {
  const Scratch scratch;
  const auto report_of = [](const std::string& node) {
    return simulate(node + " --set env.PROBEHOST_NODE_NAME=NODE").exit.out;
  };
  const Strings kinds{report_of("hgx-h100"), report_of("gpu-corrupts-peers")};
  for (int node = 0; node < 10'000; ++node) {
    std::string text = kinds[node % 100 == 0 ? 1 : 0];
    std::ofstream(scratch.path(cat(node, ".json")))
        << text.replace(text.find("NODE"), 4, cat("n", node));
  }
  CHECK(
      measure(cat("10,000 reports of simulated 8-GPU nodes, ", kinds[0].size() / 1000, " kB each"),
              {"report", scratch.path()}, "pass: 9900 nodes")
          .seconds < 8);
  const Cost page =
      measure("their page", {"report", scratch.path(), "--format", "html"}, "pass: 9900 nodes");
  at_most("the page, in s", page.seconds, 10);
  at_most("the page, in MB", page.megabytes, 300);
}

}  // namespace test
