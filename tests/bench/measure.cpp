#include "bench/measure.hpp"

#include <chrono>
#include <format>
#include <iostream>
#include <list>

namespace test {
namespace {

constexpr int rounds = 5;

double time_once(const Contender& contender, Cost& cost) {
  const double began = seconds_now();
  std::list<Process> processes;
  for (int copy = 0; copy < contender.copies; ++copy) processes.emplace_back(contender.launch);
  for (auto& process : processes) cost.exits.push_back(process.wait());
  return seconds_now() - began;
}

void judge(const std::string& what, double value, const char* relation, double target, bool met) {
  say(std::format("{}: {:.4g} (target: {} {:g}) {}", what, value, relation, target,
                  met ? "met" : "MISSED"));
  INFO(what);
  CHECK(met);
}

}  // namespace

Peers& peers() {
  static Peers given;
  return given;
}

std::vector<Cost> alternate(const std::vector<Contender>& contenders) {
  std::vector<Cost> costs(contenders.size());
  std::vector<std::vector<double>> times(contenders.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i)
      times[i].push_back(time_once(contenders[i], costs[i]));
  }
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    for (const auto& exit : costs[i].exits) {
      INFO(contenders[i].name << "\n" << exit.out.substr(0, 1000) << exit.err.substr(0, 1000));
      REQUIRE((contenders[i].expected.empty() ? exit.status == 0
                                              : contains(exit.out, contenders[i].expected)));
      costs[i].megabytes = std::max(costs[i].megabytes, static_cast<double>(exit.peak_bytes) / 1e6);
    }
    costs[i].seconds = median(times[i]);
    const auto [least, most] = std::ranges::minmax(times[i]);
    say(std::format("{}: {:.3f} s ({:.3f} to {:.3f})", contenders[i].name, costs[i].seconds, least,
                    most));
  }
  return costs;
}

Launch bare() { return {.argv = {installed("bin/probehost-bare-context")}, .real_node = true}; }

void require_gpu() {
  if (run(bare()).status != 0) SKIP("there is no GPU");
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void say(const std::string& line) { std::cout << line << '\n' << std::flush; }

void at_most(const std::string& what, double value, double target) {
  judge(what, value, "at most", target, value <= target);
}

void at_least(const std::string& what, double value, double target) {
  judge(what, value, "at least", target, value >= target);
}

}  // namespace test
