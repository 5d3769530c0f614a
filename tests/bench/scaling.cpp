// How the cost grows with the number of probes, and of simulated GPUs.
#include <format>

#include "bench/measure.hpp"

namespace test {

TEST_CASE("the host's own cost", "[host]") {
  const Scratch scratch;
  const auto probes = [&](int count) {
    std::string profile;
    for (int i = 0; i < count; ++i) profile += cat("[probes.p", i, "]\nplugin = 'plain'\n");
    return Contender{
        cat(count, " probes that do nothing, one at a time"),
        {probehost({"--jobs", "1", "--profile", scratch.write(cat(count, ".toml"), profile)})}};
  };
  const auto costs = alternate({probes(100), probes(1000)});
  at_most("ms a probe", std::max(costs[0].seconds * 10, costs[1].seconds), 5);
  at_most("MB with 1,000 probes", costs[1].megabytes, 30);
  at_most("1,000 probes over 100", costs[1].seconds / costs[0].seconds, 13);
}

TEST_CASE("contexts and time by the number of simulated GPUs", "[simulator]") {
  std::vector<Contender> nodes;
  const std::vector<int> sizes{1, 2, 4, 8};
  for (const int gpus : sizes) {
    // A guest may be given part of a board.
    Strings argv = words(cat("hgx-h100 --set node.virtual_machine=true --set node.gpus=", gpus,
                             " --stats -- probehost"));
    argv.insert(argv.begin(), installed("bin/probehost-sim"));
    nodes.push_back({cat(gpus, " simulated GPUs"), {argv}});
  }
  const auto costs = alternate(nodes);
  const auto contexts = [&](std::size_t i) {
    return std::stod(probehost::text_after(costs[i].exits.front().err, "probehost-sim:"));
  };
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    say(std::format("{}: {} contexts", nodes[i].name, contexts(i)));
    if (i == 0) continue;
    at_most("  contexts over those of half the GPUs", contexts(i) / contexts(i - 1), 2);
    at_most("  time over that of half the GPUs", costs[i].seconds / costs[i - 1].seconds, 2);
  }
}

}  // namespace test
