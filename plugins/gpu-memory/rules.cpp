#include "rules.hpp"

#include <format>
#include <ranges>

namespace probehost::memory {
namespace {

std::string place(std::uint64_t byte) { return std::format("{:#x} ({})", byte, size_text(byte)); }

Finding bad_words(const Tested& tested) {
  const Sweep& sweep = tested.sweep;
  Finding finding{.code = "bad-words", .subjects = {tested.gpu.subject()}};
  std::uint64_t words = 0;
  for (const auto& pass : sweep.bad) {
    words += pass.words;
    finding.evidence.push_back(std::format("pass {}: {} wrong, in bits {:#010x}, from byte {}",
                                           pass.number, count_of(pass.words, "word"), pass.bits,
                                           place(pass.first_byte)));
  }
  const BadPass& worst = *std::ranges::max_element(sweep.bad, {}, &BadPass::words);
  std::uint64_t named = 0;
  for (const auto& page : std::views::reverse(worst.pages)) {
    named += page.words;
    finding.evidence.push_back(cat("pass ", worst.number, ": ", page.words,
                                   " in the 2 MiB page that holds byte ", place(page.last_byte)));
  }
  if (named < worst.words) {
    finding.evidence.push_back(
        cat("pass ", worst.number, ": ", worst.words - named, " in other pages"));
  }
  finding.summary =
      cat("The memory of ", tested.gpu.label(), " gave back ", count_of(words, "wrong word"),
          " in a test of ", size_text(sweep.tested_bytes), ".");
  return finding;
}

/// A job, a MIG slice or a small test would each make the rate mean something else.
bool is_comparable(const Tested& tested) {
  return tested.whole() && tested.sweep.bad.empty() && !is_shared(tested.gpu) && !tested.gpu.mig &&
         tested.sweep.tested_bytes > (std::uint64_t{1} << 30U);
}

}  // namespace

std::string obstacle_of(const Tested& tested) {
  const Failure& failure = tested.sweep.failure;
  if (tested.abrupt && !tested.abrupt->hung()) return "its process " + tested.abrupt->text();
  if (failure.call == "cuInit") return failure.text() + ". The cuda-init probe finds out why";
  return starved(failure) ? failure.text() + ". It may have been taken meanwhile" : "";
}

Findings judge_data(const Tested& tested) {
  if (!tested.sweep.bad.empty()) return {bad_words(tested)};
  if (tested.whole() || !obstacle_of(tested).empty()) return {};

  const Failure& failure = tested.sweep.failure;
  Finding finding{
      .code = "fails",
      .summary = cat("The memory test of ", tested.gpu.label(), " failed with an error."),
      .evidence = {tested.abrupt ? "the process " + tested.abrupt->text() : failure.text(),
                   cat(count_of(tested.sweep.passes, "pass", "passes"), " had been verified")},
      .confidence = Confidence::likely,
      .subjects = {tested.gpu.subject()}};
  if (tested.abrupt) {
    finding.code = "stalls";
    finding.summary = cat("The memory test of ", tested.gpu.label(), " hung.");
  } else if (failure.code == CUDA_ERROR_ECC_UNCORRECTABLE || failure.code == CUDA_ERROR_CONTAINED) {
    finding.code = "ecc-error";
    finding.summary = cat("The memory of ", tested.gpu.label(), " had an uncorrectable error.");
    finding.confidence = Confidence::confirmed;
  }
  return {finding};
}

Findings judge_speed(const std::vector<Tested>& all, double floor) {
  // GPUs of one model agree within a few percent.
  constexpr double least_share = 0.75;
  Findings findings;
  for (const auto& tested : all | std::views::filter(is_comparable)) {
    double best = 0;
    for (const auto& other : all | std::views::filter(is_comparable)) {
      if (other.gpu.name == tested.gpu.name) best = std::max(best, other.rate());
    }
    const bool outlier = tested.rate() < best * least_share;
    if (!outlier && tested.rate() >= floor) continue;
    const char* code = outlier ? "slow" : "below-floor";
    auto finding = std::ranges::find(findings, code, &Finding::code);
    if (finding == findings.end())
      finding = findings.insert(finding, {.code = code, .severity = Severity::warn});
    finding->subjects.push_back(tested.gpu.subject());
    finding->evidence.push_back(
        cat(tested.gpu.label(), ": ", tested.rate(), " GB/s; ",
            outlier ? cat("a sibling reaches ", best) : cat("the floor is ", floor)));
  }
  return findings;
}

std::vector<Entry> catalogue() {
  constexpr auto node = Scope::node;
  const Strings symptoms{"p2p-memcpy.local-copy",           "p2p-memcpy.host-copy",
                         "p2p-memcpy.wrong-data",           "nccl-allreduce.wrong-result",
                         "multi-process-sharing.data-lost", "gpu-health.ecc-errors",
                         "gpu-health.repair-pending",       "gpu-health.recent-xid"};
  return {
      {"bad-words",
       node,
       "A GPU's memory gives back other data than was written.",
       "Cells or address lines are faulty, and ECC is off or did not catch it. The offsets count "
       "from the start of the memory tested, which is laid out anew in each run.",
       "Drain the node, and distrust what this GPU has computed. Undo any overclocking, switch ECC "
       "on if the GPU has it, and have the vendor test it.",
       {"214", "700", "719"},
       symptoms},
      {"ecc-error",
       node,
       "A GPU's memory has an uncorrectable error.",
       "The test wrote to a faulty row. The driver has now marked it, and avoids it after a reset.",
       "Drain the node and reset the GPU: sudo nvidia-smi -r -i INDEX\nThen run probehost again. "
       "If the error comes back, have the vendor test the GPU.",
       {"214"},
       symptoms},
      {"fails",
       node,
       "Filling or reading a GPU's memory fails with an error.",
       "A small kernel works, but one that covers all of the memory does not.",
       "Read the Xids with: sudo dmesg | grep NVRM\nDrain the node and reboot it. If it stays, "
       "have the vendor test the GPU.",
       {"700", "719"},
       {"gpu-health.recent-xid"}},
      {"stalls",
       node,
       "Filling or reading a GPU's memory hangs.",
       "The GPU or the driver stopped answering under load.",
       "Read the Xids with: sudo dmesg | grep NVRM\nDrain the node and reboot it. If it stays, "
       "have the vendor test the GPU.",
       {"702"},
       {"gpu-health.recent-xid"}},
      {"slow", node, "A GPU's memory is much slower than its siblings'.",
       "Its clocks are locked or slowed down, or it spends its time correcting errors.",
       "Compare the GPUs in nvidia-smi -q -d CLOCK,PERFORMANCE,ECC. Undo locked clocks with: sudo "
       "nvidia-smi -rmc -i INDEX"},
      {"below-floor", node, "GPU memory is slower than the profile's floor.",
       "The node is slower than the source of the floor, or differs from the node that it was "
       "measured on.",
       "Compare with another node of the same kind. If all are alike, set the floor to suit them."},
  };
}

}  // namespace probehost::memory
