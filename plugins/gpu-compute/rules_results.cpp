// Wrong results, errors and hangs.
#include <format>
#include <lab/environment.hpp>
#include <probehost/draft/ranges.hpp>
#include <probehost/gpu/device.hpp>
#include <ranges>
#include <set>

#include "rules.hpp"

namespace probehost::compute {
namespace {

using Wrongs = std::vector<WrongResult>;

constexpr std::size_t most_sms_named = 8;

/// "a, b and c".
std::string listed(Strings words) {
  if (words.size() < 2) return join(words);
  const std::string last = words.back();
  words.pop_back();
  return cat(join(words), " and ", last);
}

Strings path_names(const Wrongs& wrongs) {
  const auto paths =
      wrongs | std::views::transform(&WrongResult::path) | std::ranges::to<std::set>();
  Strings names;
  for (const Path path : paths) names.emplace_back(name_of(path));
  return names;
}

std::string paths_of(const Wrongs& wrongs) {
  const Strings names = path_names(wrongs);
  return cat(names.size() > 1 ? "the paths " : "the path ", listed(names));
}

/// "SM 57", or "SM 57 (fp32)" if it was wrong on only some of the GPU's wrong paths.
std::string sm_with_paths(Word sm, const Wrongs& wrongs) {
  Wrongs own = wrongs;
  std::erase_if(own, [&](const WrongResult& wrong) {
    return wrong.mismatch.fault != Fault::one_sm || wrong.mismatch.sm != sm;
  });
  const Strings names = path_names(own);
  return cat("SM ", sm, names == path_names(wrongs) ? "" : cat(" (", join(names), ")"));
}

std::string what_happened(const Mismatch& mismatch) {
  const std::string values =
      std::format("gave {:#018x}, and {} {:#018x}", mismatch.got,
                  mismatch.known ? "the host" : "most SMs", mismatch.expected);
  switch (mismatch.fault) {
    case Fault::one_sm: return cat("SM ", mismatch.sm, " ", values);
    case Fault::moved_block: return "a block that moved between SMs " + values;
    case Fault::against_host: return "most SMs " + values;
    case Fault::no_answer: return "a block's result was missing or damaged";
    case Fault::no_majority: break;
  }
  return "no result had a majority of the SMs";
}

Strings evidence_for(const Wrongs& wrongs) {
  Strings lines;
  for (const WrongResult& wrong : wrongs) {
    std::string line =
        std::format("{}, seed {:#018x}, {} steps, after {}: {}", name_of(wrong.path), wrong.seed,
                    wrong.steps, duration_text(wrong.after), what_happened(wrong.mismatch));
    if (wrong.replays > 0)
      line += cat("; again in ", wrong.wrong_replays, " of ", wrong.replays, " replays");
    if (wrong.rounds > 1) line += cat("; also in ", count_of(wrong.rounds - 1, "other round"));
    lines.push_back(line);
  }
  return lines;
}

Finding wrong_result(const Tested& tested, const Wrongs& wrongs) {
  std::set<Word> sms;
  bool repeats = false;
  for (const WrongResult& wrong : wrongs) {
    if (wrong.mismatch.fault != Fault::one_sm) continue;
    repeats = !sms.insert(wrong.mismatch.sm).second || wrong.repeats() || repeats;
  }
  const bool unplaced = std::ranges::any_of(
      wrongs, [](const WrongResult& wrong) { return wrong.mismatch.fault == Fault::no_majority; });
  std::string culprit = tested.gpu.label();
  if (sms.size() > most_sms_named) {
    culprit = cat(tested.load.more_wrong ? "At least " : "", sms.size(), " SMs of ", culprit);
  } else if (!sms.empty() && !unplaced) {
    Strings names;
    for (const Word sm : sms) names.push_back(sm_with_paths(sm, wrongs));
    culprit = cat(listed(names), " of ", culprit);
  }
  repeats = repeats || std::ranges::any_of(wrongs, [](const WrongResult& wrong) {
              return wrong.repeats() && wrong.mismatch.fault != Fault::against_host;
            });
  Finding finding{.code = "wrong-result",
                  .summary = cat(culprit, " computed wrong results on ", paths_of(wrongs), "."),
                  .evidence = evidence_for(wrongs),
                  .confidence = repeats ? Confidence::confirmed : Confidence::likely,
                  .subjects = {tested.gpu.subject()}};
  if (tested.load.more_wrong)
    finding.evidence.emplace_back("there were more, which are not listed");
  finding.evidence.push_back(
      cat("params.seed=", tested.load.seed, " gives this run's inputs again"));
  return finding;
}

bool is_against_host(const WrongResult& wrong) {
  return wrong.mismatch.fault == Fault::against_host;
}

/// A GPU of the same model ran the same software, and agreed with the host on that path.
const Tested* sound_sibling(const std::vector<Tested>& all, const Tested& tested, Path path) {
  const auto found = std::ranges::find_if(all, [&](const Tested& other) {
    const auto totals = std::ranges::find(other.load.paths, path, &PathTotals::path);
    return other.gpu.name == tested.gpu.name && totals != other.load.paths.end() &&
           totals->rounds > 0 && !std::ranges::contains(other.load.wrong, path, &WrongResult::path);
  });
  return found == all.end() ? nullptr : &*found;
}

Finding failure_of(const Tested& tested) {
  const lab::Result& result = tested.load.result;
  const std::string gpu = tested.gpu.label();
  Finding finding{.code = "fails",
                  .summary = cat("A kernel on ", gpu, " failed with an error."),
                  .confidence = Confidence::likely};
  if (result.kind == lab::Kind::crashed) {
    finding = lab::driver_crash(result);
  } else if (result.kind == lab::Kind::hung) {
    finding.code = "stalls";
    finding.summary = cat("A kernel on ", gpu, " hung.");
  }
  finding.evidence = {result.detail,
                      tested.load.has_results()
                          ? cat("it had been under load for ", duration_text(tested.load.elapsed))
                          : "no kernel had finished"};
  finding.subjects = {tested.gpu.subject()};
  return finding;
}

}  // namespace

std::string duration_text(Millis time) {
  if (time < 1'000) return cat(time, " ms");
  if (time < 10'000) return std::format("{:.1f} s", static_cast<double>(time) / 1000);
  const Millis seconds = (time + 500) / 1000;
  if (seconds < 60) return cat(seconds, " s");
  if (seconds < 3600)
    return cat(seconds / 60, " min", seconds % 60 > 0 ? cat(" ", seconds % 60, " s") : "");
  return cat(seconds / 3600, " h",
             seconds / 60 % 60 > 0 ? cat(" ", seconds / 60 % 60, " min") : "");
}

std::string why_untested(const Tested& tested) {
  const lab::Result& result = tested.load.result;
  if (tested.overheated) return {};
  if (result.failure.call == "cuInit") return result.detail + ". The cuda-init probe finds out why";
  if (starved(result.failure)) return result.detail + ". It may have been taken meanwhile";
  const int error = result.failure.code;
  if (error == CUDA_ERROR_NO_BINARY_FOR_GPU || error == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
      error == CUDA_ERROR_JIT_COMPILER_NOT_FOUND || error == CUDA_ERROR_JIT_COMPILATION_DISABLED ||
      error == CUDA_ERROR_INVALID_PTX)
    return result.detail + ". This driver cannot load the probe's kernels";
  return result.untested() ? result.detail : "";
}

Findings judge_results(const std::vector<Tested>& all) {
  Findings findings;
  Wrongs of_software;
  std::vector<Gpu> with_software;
  for (const Tested& tested : all) {
    Wrongs own;
    Wrongs lost;
    Strings controls;
    for (const WrongResult& wrong : tested.load.wrong) {
      if (wrong.mismatch.fault == Fault::no_answer) {
        lost.push_back(wrong);
        continue;
      }
      const Tested* sibling =
          is_against_host(wrong) ? sound_sibling(all, tested, wrong.path) : nullptr;
      if (sibling != nullptr)
        controls.push_back(cat(sibling->gpu.label(), " got ", name_of(wrong.path), " right"));
      if (!is_against_host(wrong) || sibling != nullptr) {
        own.push_back(wrong);
        continue;
      }
      if (!std::ranges::contains(of_software, wrong.path, &WrongResult::path))
        of_software.push_back(wrong);
      if (!has(subjects_of(with_software), tested.gpu.subject()))
        with_software.push_back(tested.gpu);
    }
    if (!own.empty()) extend(findings.emplace_back(wrong_result(tested, own)).evidence, controls);
    if (!lost.empty()) {
      findings.push_back({.code = "result-lost",
                          .summary = cat("Results of ", tested.gpu.label(),
                                         " reached the host damaged, or not at all."),
                          .evidence = evidence_for(lost),
                          .confidence = Confidence::likely,
                          .subjects = {tested.gpu.subject()}});
    }
    if (tested.load.result.failed() && why_untested(tested).empty())
      findings.push_back(failure_of(tested));
  }
  if (!of_software.empty()) {
    findings.push_back({.code = "differs-from-host",
                        .summary = cat("The SMs of ", ranges_of(with_software),
                                       " agree with each other, but not with the host, on ",
                                       paths_of(of_software), ". Suspect the software first."),
                        .evidence = evidence_for(of_software),
                        .confidence = Confidence::possible,
                        .subjects = subjects_of(with_software)});
  }
  return findings;
}

}  // namespace probehost::compute
