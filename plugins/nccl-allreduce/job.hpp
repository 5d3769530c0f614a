// One NCCL job: ranks in sub-workers that reduce and verify buffers of growing size.
#pragma once

#include <functional>
#include <lab/each.hpp>
#include <probehost/gpu/device.hpp>
#include <probehost/gpu/limits.hpp>
#include <probehost/gpu/select.hpp>

namespace probehost::nccl {

using namespace gpu;  // NOLINT(google-build-using-namespace)

enum class Layout : std::uint8_t {
  process_per_rank,
  one_process,
  loopback  // ranks on one GPU that pose as separate hosts, and talk through sockets
};

/// How a job reaches the rest of its ranks, which other tasks run. No call waits.
struct Remote {
  std::function<void(const std::string&)> send_id{};
  /// Rank 0's id, once it has come.
  std::function<std::optional<std::string>()> id{};
  std::function<void()> say_failed{};
  /// Whether one of those tasks has said so, or has gone.
  std::function<bool()> others_failed{};
};

struct Job {
  std::string library{};
  /// One for each rank.
  std::vector<Gpu> gpus{};
  Layout layout = Layout::process_per_rank;
  std::vector<std::size_t> sizes{};
  lab::Change change{};
  Millis start_limit = 0;
  Millis collective_limit = 0;

  /// Called once, when every rank has its context.
  std::function<void()> on_contexts{};

  // For a job that is one task's part of a larger one.
  std::size_t first_rank = 0;
  std::size_t all_ranks = 0;
  std::optional<Remote> remote{};

  [[nodiscard]] std::size_t ranks() const { return std::max(all_ranks, gpus.size()); }
};

/// A float holds whole numbers exactly up to 2^24, and a rank of weight 1 adds up to 2^8.
constexpr std::size_t most_ranks = std::size_t{1} << 16U;
/// What a rank's data is multiplied by. Ranks differ, as far as their sum stays exact, so that one
/// which is counted in place of another changes the sum.
std::uint32_t weight_of(std::size_t rank, std::size_t ranks);

/// Sockets are slow, and larger sizes would test nothing more.
constexpr std::size_t largest_on_loopback = std::size_t{8} << 20U;
/// Fourfold from 8 B.
std::vector<std::size_t> sizes_up_to(std::size_t largest);

struct Timing {
  std::size_t bytes = 0;
  double seconds = 0;  // for one all-reduce
};

/// What became of one process.
struct RankResult {
  std::size_t first_rank = 0;
  std::vector<Timing> timings{};
  bool initialised = false;
  bool finished = false;
  bool short_of_files = false;
  lab::Result result{};
  std::string log{};
};

struct JobResult {
  Job job{};
  std::string library{};  // as the loader resolved it
  std::string load_error{};
  int version = 0;
  /// The first to fail comes first.
  std::vector<RankResult> ranks{};

  [[nodiscard]] bool passed() const { return std::ranges::all_of(ranks, &RankResult::finished); }
  /// How many of the job's sizes every rank has verified.
  [[nodiscard]] std::size_t sizes_passed() const;
  /// That of the first rank to fail.
  [[nodiscard]] const lab::Result& result() const { return ranks.front().result; }
  /// The size at which it stopped, or the last.
  [[nodiscard]] std::size_t last_size() const {
    return job.sizes.at(std::min(sizes_passed(), job.sizes.size() - 1));
  }
};

JobResult run_job(const Probe& probe, const Job& job);
/// Runs the jobs side by side. `before_leaving` is called once, when all have passed or ended. The
/// ranks of those that have passed are still there, since other tasks' ranks may need them.
std::vector<JobResult> run_jobs(const Probe& probe, const std::vector<Job>& jobs,
                                const std::function<void()>& before_leaving);

// What the parent and a rank say to each other.

struct Request {
  std::string library{};
  Strings addresses{};  // of this process's GPUs
  std::size_t first_rank = 0;
  std::size_t ranks = 0;
  std::vector<std::size_t> sizes{};
  Millis start_limit = 0;
  Millis collective_limit = 0;
  bool take_turns = false;  // with other ranks, on one GPU
  PROBEHOST_FIELDS(library, addresses, first_rank, ranks, sizes, start_limit, collective_limit,
                   take_turns)
};

struct RankMessage {
  enum class Kind : std::uint8_t {
    loaded,
    not_loaded,
    has_context,
    id,
    initialised,
    timed,
    failed,
    finished
  };
  Kind kind = Kind::loaded;
  std::string text{};
  int version = 0;
  Timing timing{};
  lab::Result result{};
  bool short_of_files = false;
  PROBEHOST_FIELDS(kind, text, version, timing, result, short_of_files)
};

/// How many results of one size a rank holds: a warm-up, and those that are timed.
constexpr std::size_t results_per_size = 4;

void rank_role(const Probe& probe);

}  // namespace probehost::nccl
