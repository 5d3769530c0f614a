// What the probe asks of the sub-worker that loads one GPU, and what that reports.
#pragma once

#include <compute/rounds.hpp>
#include <lab/result.hpp>
#include <probehost/gpu/inventory.hpp>

namespace probehost::compute {

using namespace gpu;  // NOLINT(google-build-using-namespace)

struct Request {
  std::string pci{};
  int architecture = 0;
  /// The same for all GPUs, so that they get the same inputs.
  std::uint64_t seed = 0;
  std::vector<Path> paths{};
  /// Zero asks for the short check.
  Millis duration = 0;
  Millis start_limit = 0;
  Millis stall_limit = 0;
  PROBEHOST_FIELDS(pci, architecture, seed, paths, duration, start_limit, stall_limit)
};

/// The sub-worker of a burn waits for this, so that all GPUs start at once.
struct Begin {
  /// The time limit may have shortened it.
  Millis duration = 0;
};

/// All rounds of one path so far.
struct PathTotals {
  Path path = Path::fp32;
  std::uint64_t rounds = 0;
  std::uint64_t sms_reached = 0;
  /// In TFLOP/s. A burn gives the mean, and the short check its best round.
  double rate = 0;
};

enum class Fault : std::uint8_t {
  /// One SM differs from the host's answer, or from most of the other SMs.
  one_sm,
  /// A block is wrong, but it moved between SMs while it ran.
  moved_block,
  /// A block's answer is missing, or was damaged on its way.
  no_answer,
  /// No answer has a majority.
  no_majority,
  /// Most SMs agree on another answer than the host's.
  against_host
};

struct Mismatch {
  Fault fault = Fault::one_sm;
  Word sm = 0;  // for `one_sm`
  /// Whether `expected` is the host's answer. Otherwise it is that of most SMs.
  bool known = false;
  std::uint64_t expected = 0;
  std::uint64_t got = 0;
};

/// A mismatch as it was first seen, and how often it has come since.
struct WrongResult {
  Mismatch mismatch{};
  Path path = Path::fp32;
  std::uint64_t seed = 0;
  Word steps = 0;
  Millis after = 0;  // from the start of the load
  /// Without the replays.
  std::uint64_t rounds = 1;
  int replays = 0;
  int wrong_replays = 0;

  [[nodiscard]] bool repeats() const { return rounds > 1 || wrong_replays > 0; }
};

inline constexpr std::size_t most_wrong_results = 40;

/// Each report holds all that is known, so a later error or hang loses nothing.
struct Load {
  std::uint64_t seed = 0;  // the request's
  std::uint64_t sms = 0;
  /// Of those that were asked for, the ones that this GPU can run.
  std::vector<PathTotals> paths{};
  Strings not_covered{};
  std::vector<WrongResult> wrong{};
  /// There were more kinds than `wrong` holds.
  bool more_wrong = false;
  /// Without `paused`, the time in which this process was suspended and gave the GPU no work.
  Millis elapsed = 0;
  Millis paused = 0;
  /// The path that most of a burn runs, and its TFLOP/s since the last report.
  Path main_path = Path::fp32;
  double recent_rate = 0;
  lab::Result result{};
  PROBEHOST_FIELDS(seed, sms, paths, not_covered, wrong, more_wrong, elapsed, paused, main_path,
                   recent_rate, result)

  /// On the path that reached the fewest.
  [[nodiscard]] std::uint64_t sms_reached() const {
    return paths.empty() ? 0 : std::ranges::min(paths, {}, &PathTotals::sms_reached).sms_reached;
  }
  [[nodiscard]] bool has_results() const {
    return std::ranges::any_of(paths, [](const PathTotals& path) { return path.rounds > 0; });
  }
};

void load_role(const Probe& probe);

}  // namespace probehost::compute
