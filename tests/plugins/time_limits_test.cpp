// A time limit never moves the blame. It can only leave a run inconclusive.
#include <future>
#include <set>

#include "plugins/cases.hpp"
#include "plugins/shipped_faults.hpp"
#include "support/named_test.hpp"

namespace test {
namespace {

std::set<std::string> scopes_of(const Report& report) {
  std::set<std::string> scopes;
  for (const auto& root : roots_of(report)) scopes.insert(root.scope);
  return scopes;
}

/// Runs that mostly wait go side by side.
std::future<Report> start(const std::string& node, const std::string& arguments) {
  return std::async(std::launch::async, [=] { return simulate(node, arguments); });
}

/// A fault that does not hang is diagnosed in seconds, so the shortest limit is the one that
/// counts.
void check_fault(const Case& unlimited) {
  const Strings judgement = words(unlimited.judgement);
  const Report limited = simulate(unlimited.node, unlimited.quick_arguments() + " --timeout 10s");
  const auto scopes =
      judgement.at(0) == "fail" ? std::set{judgement.at(1)} : std::set<std::string>{};
  CHECK((limited.verdict == "inconclusive" || scopes_of(limited) == scopes));
}

bool hangs(const std::string& fault) { return contains(text_of_fault(fault), "\"hangs\""); }

const bool time_limits_added = [] {
  for (const auto& fault : shipped_faults()) {
    const auto one = std::ranges::find(cases(), fault, &Case::node);
    if (one != cases().end() && !hangs(fault))
      add_test(
          "a time limit does not move the blame for " + fault, [one] { check_fault(*one); },
          "[slow]");
  }
  return true;
}();

}  // namespace

TEST_CASE("a time limit does not move the blame for a hang, and a hung driver fails within 30 s",
          "[slow]") {
  const Strings of_the_driver{"nvml-hangs", "cuinit-hangs", "gpu-hangs", "memory-hangs"};
  std::vector<std::tuple<std::string, int, std::future<Report>>> runs;
  for (const auto& fault : shipped_faults()) {
    for (const int limit : hangs(fault) ? std::vector{10, 18, 30} : std::vector<int>{})
      runs.emplace_back(fault, limit, start(fault, cat("--timeout ", limit, "s")));
  }
  REQUIRE(runs.size() >= 24);
  for (auto& [fault, limit, running] : runs) {
    const Report report = running.get();
    INFO(fault << " in " << limit << " s: " << report.summary);
    // These are the scopes that each has without a limit, as its case in cases.cpp shows.
    const std::set<std::string> scopes{fault == "nccl-hangs" ? "environment" : "node"};
    const bool must_fail = limit == 30 && probehost::has(of_the_driver, fault);
    CHECK((scopes_of(report) == scopes || (report.verdict == "inconclusive" && !must_fail)));
  }
}

TEST_CASE("a hung driver on eight GPUs fails within 30 s, with the environment ruled out",
          "[slow]") {
  const std::string arguments = "--profile quick --timeout 30s";
  auto plain = start("hgx-h100 --fault cuinit-hangs", arguments);
  auto with_variable =
      start("hgx-h100 --fault cuinit-hangs --set env.CUDA_MODULE_LOADING=LAZY", arguments);
  auto in_contexts = start(
      "hgx-h100 --set call_faults=[{name='cuDevicePrimaryCtxRetain',does='hangs'}]", arguments);
  auto by_variable = start(
      "hgx-h100 --set env.CUDA_TOOL=1 --set "
      "call_faults=[{name='cuInit',does='hangs',when_set='CUDA_TOOL'}]",
      arguments);
  // Without persistence, eight GPUs may take longer than that to start.
  auto maybe_slow = start("hgx-h100 --fault cuinit-hangs --set gpu.persistence=false", arguments);
  CHECK(plain.get().finding("cuda-init.driver-stalled").scope == "node");
  CHECK(with_variable.get().finding("cuda-init.driver-stalled").scope == "node");
  CHECK(in_contexts.get().finding("cuda-init.gpu-stalled").scope == "node");
  CHECK_FALSE(scopes_of(by_variable.get()).contains("node"));
  CHECK(maybe_slow.get().verdict == "inconclusive");
}

TEST_CASE("reruns go on while any time is left") {
  CHECK(simulate("no-visible-gpus", "--profile quick --timeout 10s").root_causes ==
        Strings{"cuda-init.gpus-hidden"});
  CHECK(simulate("nvls-401", "--timeout 30s").root_causes == Strings{"nccl-allreduce.nvls"});
  // This is less than a rerun is given to report in.
  const Report hurried = simulate("no-visible-gpus", "--only cuda-init --timeout 1400ms");
  CHECK(hurried.verdict == "inconclusive");
}

TEST_CASE("an NCCL that is slow to start is not called hung", "[slow]") {
  const Exit exit =
      run({words(cat(installed("bin/probehost-sim"),
                     " consumer-pair --set latency.nccl_ms=5000 -- probehost --format json --only "
                     "nccl-allreduce --set nccl-allreduce.params.init_timeout=4s"))});
  CHECK(read_report(exit).verdict == "pass");
}

}  // namespace test
