#include "gpu-health/rules.hpp"
#include "rules/support.hpp"

namespace probehost::health {
namespace {

using namespace test_rules;  // NOLINT(google-build-using-namespace)

std::string judged(Health health) {
  if (health.gpu.pci.empty()) health.gpu = h100s(1).front();
  return brief(judge_counters({health}, one_day));
}

}  // namespace

TEST_CASE("gpu-health holds each counter to its limit") {
  CHECK(judged({.memory = {.corrected = 90'000, .rows_uncorrected = 511, .pages_retired = 62}})
            .empty());
  CHECK(judged({.memory = {.rows_uncorrected = 512}}) == "fail memory-worn-out GPU-0");
  CHECK(judged({.memory = {.pages_retired = 63}}) == "fail memory-worn-out GPU-0");
  CHECK(judged({.memory = {.uncorrected = 1}}) == "warn ecc-errors GPU-0");
  CHECK(judged({.memory = {.uncorrected = 1, .sram_uncorrected = 1}}) == "warn sram-errors GPU-0");
  CHECK(judged({.pcie_replays = 43'200}).empty());
  CHECK(judged({.pcie_replays = 43'201}) == "warn pcie-replays GPU-0");
  CHECK(judged({.nvlink = {.retries = 8'640'000}}).empty());
  CHECK(judged({.nvlink = {.retries = 8'640'001}}) == "warn nvlink-errors GPU-0");
  CHECK(
      judged({.nvlink = {.replays = 1439, .uncorrected = 1439, .bit_error_rate = 1e-12}}).empty());
  CHECK(judged({.nvlink = {.replays = 1441}}) == "warn nvlink-errors GPU-0");
  CHECK(judged({.nvlink = {.uncorrected = 1441}}) == "warn nvlink-errors GPU-0");
  CHECK(judged({.nvlink = {.bit_error_rate = 2e-12}}) == "warn nvlink-errors GPU-0");
}

TEST_CASE("each recovery action has its own severity and fix") {
  std::vector<Health> all;
  for (const auto& gpu : h100s(5))
    all.push_back({.gpu = gpu, .recovery_action = static_cast<std::uint64_t>(gpu.index) + 1});
  const Findings findings = judge_counters(all, one_day);
  CHECK(brief(findings) ==
        "fail recovery-needed GPU-1; fail recovery-needed GPU-0 GPU-3; "
        "warn recovery-needed GPU-4; warn recovery-needed GPU-2");
  CHECK(contains(findings.at(2).fix, "IMEX"));
  CHECK_FALSE(contains(findings.at(3).fix, "reboot"));
}

TEST_CASE("heat fails a server's card, and only warns of a desktop's") {
  const auto hot = [](const char* name) {
    Gpu gpu = h100s(1).front();
    gpu.name = name;
    return judged({.gpu = gpu, .slowdown = 0x48});
  };
  for (const auto* name :
       {"NVIDIA H100 80GB HBM3", "NVIDIA L40S", "NVIDIA RTX PRO 6000 Blackwell Server Edition",
        "NVIDIA RTX PRO 4500 Blackwell Server Edition", "NVIDIA RTX Pro 6000 Blackwell DC-48Q",
        "GRID RTX6000P-4Q"})
    CHECK(hot(name) == "fail too-hot GPU-0");
  for (const auto* name : {"NVIDIA RTX A6000", "NVIDIA RTX PRO 6000 Blackwell Workstation Edition",
                           "NVIDIA GeForce RTX 4090", "NVIDIA TITAN V", "Quadro GV100"})
    CHECK(hot(name) == "warn too-hot GPU-0");
}

TEST_CASE("gpu-health makes one finding of one fault on several GPUs, with the worst severity") {
  std::vector<Health> all;
  for (const auto& gpu : h100s(3)) all.push_back({.gpu = gpu});
  all[0].memory.remap_pending = true;
  all[2].memory.retirement_pending = true;
  const Findings findings = judge_counters(all, one_day);
  CHECK(brief(findings) == "fail repair-pending GPU-0 GPU-2");
  CHECK(findings.at(0).summary == "A repair of memory waits for a reset on GPUs 0, 2.");
  CHECK(findings.at(0).evidence.at(1).starts_with("GPU 2: "));
}

TEST_CASE("nouveau may hold a display card, but not a twin of the others") {
  PciBus bus{.gpus = {{.address = "a", .device_id = 1, .driver = "nvidia"},
                      {.address = "b", .device_id = 2, .driver = "nouveau"}}};
  CHECK(brief(judge_nouveau(bus)).empty());
  bus.gpus[1].device_id = 1;
  CHECK(brief(judge_nouveau(bus)) == "warn nouveau PCI-b");
}

}  // namespace probehost::health
