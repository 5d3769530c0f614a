// Many runs in a row, and runs that are cut short at random moments.
#include <unistd.h>

#include <csignal>
#include <format>
#include <probehost/files.hpp>
#include <random>

#include "bench/measure.hpp"

namespace test {
namespace {

using probehost::list_folder;

struct Node {
  Strings command;
  bool real = false;

  [[nodiscard]] Launch launch(const Scratch& scratch, const std::string& arguments) const {
    Strings argv = command;
    probehost::extend(argv, words(arguments));
    return {argv, {"TMPDIR=" + scratch.path()}, scratch.path(), real};
  }

  /// All that a run could leave behind outside its own folder.
  [[nodiscard]] std::string state() const {
    if (!real) return {};
    return probehost::join(list_folder("/dev/shm")) +
           run({words("nvidia-smi --query-gpu=memory.used --format=csv")}).out +
           run({words("nvidia-smi --query-compute-apps=pid --format=csv")}).out;
  }
};

Node simulated() {
  Node node{simulator("hgx-h100")};
  node.command.emplace_back("probehost");
  return node;
}

Node real() {
  require_gpu();
  return {{installed("bin/probehost")}, true};
}

void repeat(const Node& node, int runs) {
  const Scratch scratch;
  const std::string before = node.state();
  std::map<std::string, int> outcomes;
  for (int turn = 0; turn < runs; ++turn) {
    Process host(node.launch(scratch, "--format json"));
    const Report report = read_report(host.wait());
    ++outcomes[cat(report.verdict, " (", report.statuses(), ")")];
    CHECK(host.family().empty());
    CHECK(list_folder(scratch.path()).empty());
    CHECK(node.state() == before);
  }
  for (const auto& [outcome, count] : outcomes)
    say(std::format("{} of {} runs: {}", count, runs, outcome));
  CHECK(outcomes.size() == 1);
  CHECK(outcomes.begin()->first.starts_with("pass"));
}

/// Signal 0 stands for the run's own time limit.
void cut_short(const Node& node, int rounds) {
  const Scratch scratch;
  const std::string before = node.state();
  const double began = seconds_now();
  REQUIRE(run(node.launch(scratch, "--output r.json")).status == 0);
  const auto span = static_cast<unsigned>((seconds_now() - began) * 1000);

  std::mt19937 random(7);  // NOLINT(*-random-generator-seed): the moments are seeded
  double latest = 0;
  for (int round = 0; round < rounds; ++round) {
    for (const int signal : {0, SIGINT, SIGTERM, SIGKILL}) {
      const auto moment = static_cast<unsigned>(1 + (random() % span));
      const double due = seconds_now() + (moment / 1000.0);
      Process host(node.launch(
          scratch, cat("--output r.json --timeout ", signal == 0 ? moment : 60'000, "ms")));
      if (signal != 0) usleep(moment * 1000);
      kill(host.pid(), signal);
      host.wait();
      CHECK(eventually([&] { return host.family().empty(); }));
      latest = std::max(latest, seconds_now() - due);
      CHECK(read_report({.out = scratch.read("r.json")}).alarms().empty());
      // The driver may take a moment to free the memory. What is left would stay for later runs.
      for (const double until = seconds_now() + 5; seconds_now() < until;) {
        if (node.state() == before) break;
      }
      INFO("signal " << signal << " after " << moment << " ms");
      REQUIRE(node.state() == before);
    }
  }
  at_most(cat("seconds until the last process had gone, worst of ", 4 * rounds, " runs"), latest,
          2);
}

}  // namespace

TEST_CASE("200 runs on a simulated node", "[simulator][endurance]") { repeat(simulated(), 200); }
TEST_CASE("runs that are cut short on a simulated node", "[simulator][endurance]") {
  cut_short(simulated(), 15);
}
TEST_CASE("30 runs on a GPU", "[gpu][endurance]") { repeat(real(), 30); }
TEST_CASE("runs that are cut short on a GPU", "[gpu][endurance]") { cut_short(real(), 6); }

}  // namespace test
