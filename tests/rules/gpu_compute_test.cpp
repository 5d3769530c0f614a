// gpu-compute's inputs, its vote and its rules.
#include <catch2/catch_test_macros.hpp>
#include <compute/steps.hpp>
#include <random>
#include <set>

#include "gpu-compute/rules.hpp"
#include "gpu-compute/vote.hpp"

namespace probehost::compute {
namespace {

constexpr std::uint64_t right = 4711;
constexpr Work some_work{.seed = 5, .number = 2};

/// The answers of 132 SMs, after `change`.
std::vector<Mismatch> vote(const auto& change) {
  std::vector<Answer> answers;
  for (Word sm = 0; sm < 132; ++sm) {
    Answer& answer =
        answers.emplace_back(Answer{.known = right, .voted = 99, .sm = sm, .last_sm = sm});
    change(answer);
    answer.seal = seal_of(answer, some_work);
  }
  return find_mismatches(answers, some_work, right);
}

std::vector<Fault> faults_in(const std::vector<Mismatch>& mismatches) {
  return mismatches | std::views::transform(&Mismatch::fault) | std::ranges::to<std::vector>();
}

std::vector<Tested> gpus_with_rates(const std::vector<double>& rates) {
  std::vector<Tested> all;
  for (int index = 0; const double rate : rates) {
    all.push_back({.gpu = {.index = index,
                           .uuid = cat("GPU-", index),
                           .name = "NVIDIA H100",
                           .pci = cat("0000:0", index, ":00.0")},
                   .load = {.recent_rate = rate},
                   .running = true});
    ++index;
  }
  return all;
}

/// Such as "slow fail GPU-3".
Strings verdicts(const Findings& findings) {
  Strings lines;
  for (const auto& one : findings)
    lines.push_back(
        cat(one.code, one.severity == Severity::fail ? " fail " : " warn ", join(one.subjects)));
  return lines;
}

Strings after_readings(std::vector<Tested> all, int readings = 60) {
  for (int i = 0; i < readings; ++i) compare_speeds(all);
  return verdicts(judge_conditions(all));
}

Strings with_reasons(std::uint64_t reasons, int times, int of, bool geforce = false) {
  auto all = gpus_with_rates({800});
  all[0].gpu.geforce = geforce;
  for (int i = 0; i < of; ++i) all[0].conditions.add({.reasons = i < times ? reasons : 4}, true);
  return verdicts(judge_conditions(all));
}

}  // namespace

TEST_CASE("any minority of wrong SMs is named, and no other SM") {
  std::mt19937 random(14);  // NOLINT(*-random-generator-seed): the test is seeded
  for (int trial = 0; trial < 200; ++trial) {
    std::set<Word> wrong;
    for (auto count = random() % 66; wrong.size() < count;)
      wrong.insert(static_cast<Word>(random() % 132));
    const bool alike = random() % 2 == 0;
    std::set<Word> named;
    for (const Mismatch& mismatch : vote([&](Answer& answer) {
           if (wrong.contains(answer.sm))
             (random() % 2 == 0 ? answer.known : answer.voted) ^= std::uint64_t{1}
                                                                  << (alike ? 0 : random() % 64);
         })) {
      REQUIRE(mismatch.fault == Fault::one_sm);
      named.insert(mismatch.sm);
    }
    REQUIRE(named == wrong);
  }
}

TEST_CASE("no SM is named where the evidence singles none out") {
  CHECK(faults_in(vote([](Answer& answer) { answer.voted = answer.sm % 2; })) ==
        std::vector{Fault::no_majority});
  CHECK(faults_in(vote([](Answer& answer) { answer.known = 1; })) ==
        std::vector{Fault::against_host});
  CHECK(faults_in(vote([](Answer& answer) {
          if (answer.sm == 57) answer.voted = 1, answer.last_sm = 58;
        })) == std::vector{Fault::moved_block});
  // The one SM that agrees with the host is not the culprit.
  CHECK(faults_in(vote([](Answer& answer) {
          if (answer.sm != 57) answer.known = 1, answer.voted = 1;
        })) == std::vector{Fault::against_host});
}

TEST_CASE("an answer that is damaged, or left over from another round, blames no SM") {
  std::vector<Answer> answers(8, {.known = right});
  for (Answer& answer : answers) answer.seal = seal_of(answer, some_work);
  CHECK(find_mismatches(answers, some_work, right).empty());
  CHECK(faults_in(find_mismatches(answers, {.seed = 5, .number = 3}, right)) ==
        std::vector{Fault::no_answer});
  answers[3].voted ^= 16U;
  CHECK(faults_in(find_mismatches(answers, some_work, right)) == std::vector{Fault::no_answer});
}

TEST_CASE("one wrong bit changes the hash, however many results follow") {
  for (int bit = 0; bit < 32; ++bit) {
    Hash one;
    Hash other;
    one.add(0);
    other.add(1U << static_cast<unsigned>(bit));
    for (Word i = 0; i < 10'000; ++i) one.add(i % 3), other.add(i % 3);
    CHECK(one.value != other.value);
  }
}

TEST_CASE("inputs are finite, and their signs and exponents change from round to round") {
  std::set<int> exponents;
  std::set<std::set<bool>> kinds_of_signs;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Work work = draw_work(Path::fp32, seed, 0);
    Inputs inputs(work, 0, 0);
    std::set<bool> signs;
    for (int i = 0; i < 64; ++i) {
      float value = 0;
      draw(work, inputs, value);
      REQUIRE(std::isnormal(value * value * fma_inputs));
      exponents.insert(std::ilogb(value));
      signs.insert(value < 0);
    }
    kinds_of_signs.insert(signs);
  }
  CHECK(exponents.size() > 100);
  CHECK(kinds_of_signs.size() == 3);
}

TEST_CASE("each kernel's known answer depends on the seed") {
  for (const Kernel& kernel : all_kernels()) {
    INFO(kernel.symbol());
    CHECK(known_answer(kernel, draw_work(kernel.path, 1, 4096)) !=
          known_answer(kernel, draw_work(kernel.path, 2, 4096)));
  }
}

TEST_CASE("a GPU is slow only beside like GPUs") {
  CHECK(after_readings(gpus_with_rates({800, 830, 760, 790})).empty());
  CHECK(after_readings(gpus_with_rates({800, 810, 690, 790})) == Strings{"slow warn GPU-2"});
  CHECK(after_readings(gpus_with_rates({800, 500, 500, 790})) ==
        Strings{"slow fail GPU-1", "slow fail GPU-2"});
  CHECK(after_readings(gpus_with_rates({800, 690})).empty());
  CHECK(after_readings(gpus_with_rates({800, 400})) == Strings{"slow warn GPU-1"});

  CHECK(after_readings(gpus_with_rates({800, 520, 520})) ==
        Strings{"slow fail GPU-1", "slow fail GPU-2"});
  CHECK(after_readings(gpus_with_rates({800, 520, 520, 520})) ==
        Strings{"slow warn GPU-1", "slow warn GPU-2", "slow warn GPU-3"});

  const auto with_limit = [](double watts, double rate) {
    auto all = gpus_with_rates({800, 800, 800, rate});
    for (auto& tested : all) tested.conditions.watts_allowed = tested.gpu.index == 3 ? watts : 700;
    return after_readings(all);
  };
  CHECK(with_limit(699, 500) == Strings{"slow fail GPU-3"});
  CHECK(with_limit(400, 500) == Strings{"low-power-limit warn GPU-3"});
  CHECK(with_limit(620, 160) == Strings{"low-power-limit warn GPU-3", "slow fail GPU-3"});
  CHECK(with_limit(200, 100) == Strings{"low-power-limit warn GPU-3"});
  CHECK(with_limit(1000, 1100).empty());
  auto mostly_capped = gpus_with_rates({600, 600, 600, 800, 800});
  for (auto& tested : mostly_capped)
    tested.conditions.watts_allowed = tested.gpu.index < 3 ? 400 : 700;
  CHECK(after_readings(mostly_capped) == Strings{"low-power-limit warn GPU-0, GPU-1, GPU-2"});

  auto mixed = gpus_with_rates({800, 800, 800, 300, 300, 300, 300});
  mixed[3].gpu.name = "NVIDIA L40S";
  mixed[4].gpu.mig = true;
  mixed[5].gpu.processes = {{.pid = 7}};
  mixed[6].load.sms = 132;
  mixed[6].load.paths = {{.sms_reached = 66}};
  CHECK(after_readings(mixed).empty());
}

TEST_CASE("a dip of a few seconds is no alarm, and a slow minute in an hour is one") {
  const auto with_dip = [](int readings) {
    auto all = gpus_with_rates({800, 800, 800});
    for (int i = 0; i < 14'400; ++i) {
      all[1].load.recent_rate = i >= 5000 && i < 5000 + readings ? 400 : 800;
      compare_speeds(all);
    }
    return verdicts(judge_conditions(all));
  };
  CHECK(with_dip(12).empty());
  CHECK(with_dip(240) == Strings{"slow fail GPU-1"});
}

TEST_CASE("clock events count as the hardware means them") {
  CHECK(with_reasons(0x4 | 0x1 | 0x2 | 0x10 | 0x100, 100, 100).empty());
  CHECK(with_reasons(0x48, 1, 10'000) == Strings{"too-hot fail GPU-0"});
  CHECK(with_reasons(0x88, 1, 10'000) == Strings{"power-brake fail GPU-0"});
  CHECK(with_reasons(0xc8, 5, 10) == Strings{"too-hot fail GPU-0", "power-brake fail GPU-0"});
  CHECK(with_reasons(0x8, 2, 20).empty());
  CHECK(with_reasons(0x8, 5, 300'000).empty());
  CHECK(with_reasons(0x8, 5, 20) == Strings{"slowdown fail GPU-0"});
  CHECK(with_reasons(0x20, 50, 100) == Strings{"too-hot warn GPU-0"});
  CHECK(with_reasons(0x20, 50, 100, true).empty());
}

TEST_CASE("the driver's slowdown for heat is no alarm while it is rare and costs no speed") {
  const auto with_hot_readings = [](int count, double megahertz) {
    auto all = gpus_with_rates({800});
    for (int i = 0; i < 2941; ++i) {
      all[0].conditions.add(i < count ? Reading{.megahertz = megahertz, .reasons = 0x24}
                                      : Reading{.megahertz = 1635, .reasons = 0x4},
                            true);
    }
    return verdicts(judge_conditions(all));
  };
  // As a real H100 read in five minutes at its power limit.
  CHECK(with_hot_readings(39, 1620).empty());
  CHECK(with_hot_readings(39, 1500) == Strings{"too-hot warn GPU-0"});
  CHECK(with_hot_readings(300, 1620) == Strings{"too-hot warn GPU-0"});
}

TEST_CASE("a slowdown for heat says how long it lasted, and one before the load is none") {
  auto all = gpus_with_rates({800});
  Conditions& seen = all[0].conditions;
  seen.add({.reasons = 0x48, .too_hot_ns = 9'000'000'000}, false);
  seen.add({.reasons = 0x4, .too_hot_ns = 9'000'000'000}, true);
  CHECK(judge_conditions(all).empty());
  seen.add({.reasons = 0x4, .too_hot_ns = 9'040'000'000}, true);
  CHECK(judge_conditions(all).at(0).evidence.at(0).ends_with("for 40 ms between readings"));
  seen.add({.reasons = 0x48, .too_hot_ns = 9'300'000'000}, true);
  CHECK(judge_conditions(all).at(0).evidence.at(0).ends_with("1 of 3 readings, for 300 ms in all"));
}

TEST_CASE("only errors that are new count, also after a counter is cleared") {
  auto all = gpus_with_rates({800});
  for (const std::uint64_t count : {9U, 9U, 0U})
    all[0].conditions.add({.uncorrected = count}, true);
  CHECK(judge_conditions(all).empty());
  all[0].conditions.add({.uncorrected = 1}, false);
  CHECK(verdicts(judge_conditions(all)) == Strings{"ecc-errors fail GPU-0"});
}

}  // namespace probehost::compute
