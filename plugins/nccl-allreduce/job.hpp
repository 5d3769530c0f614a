// One NCCL job: ranks in sub-workers that reduce and verify buffers of growing size.
#pragma once

#include <functional>
#include <probehost/gpu/device.hpp>
#include <probehost/gpu/limits.hpp>
#include <probehost/gpu/select.hpp>
#include <probehost/workers.hpp>

namespace probehost::nccl {

using namespace gpu;  // NOLINT(google-build-using-namespace)

enum class Layout : std::uint8_t {
  process_per_rank,
  one_process,
  loopback  // ranks on one GPU that pose as separate hosts, and talk through sockets
};

struct Job {
  std::string library{};
  /// One for each rank.
  std::vector<Gpu> gpus{};
  Layout layout = Layout::process_per_rank;
  std::vector<std::size_t> sizes{};
  Strings env{};
  std::vector<Resource> lifted{};
  Millis start_limit = 0;
  Millis collective_limit = 0;

  // For a job that is one task's part of a larger one.
  std::size_t first_rank = 0;
  std::size_t all_ranks = 0;
  /// Hands on rank 0's id; given none, it waits for that id.
  std::function<std::string(const std::string&)> share_id{};
  /// Called when this task's ranks have all passed.
  std::function<void()> before_leaving{};

  [[nodiscard]] std::size_t ranks() const { return std::max(all_ranks, gpus.size()); }
};

/// Sockets are slow, and larger sizes would test nothing more.
constexpr std::size_t largest_on_loopback = std::size_t{8} << 20U;
/// Fourfold from 8 B.
std::vector<std::size_t> sizes_up_to(std::size_t largest);

struct Timing {
  std::size_t bytes = 0;
  double seconds = 0;  // for one all-reduce
};

/// What became of one process.
struct Member {
  std::size_t first_rank = 0;
  std::vector<Timing> timings{};
  bool initialised = false;
  bool finished = false;
  bool short_of_files = false;
  Failure failure{};
  std::string wrong{};  // how the data was wrong
  std::optional<Ending> abrupt{};
  std::string log{};

  /// It failed by itself, and was not only stopped because another had.
  [[nodiscard]] bool failed() const {
    return failure || !wrong.empty() || (abrupt && abrupt->kind != End::stopped);
  }
  [[nodiscard]] std::string text() const;
};

struct Outcome {
  Job job{};
  std::string library{};  // as the loader resolved it
  std::string load_error{};
  int version = 0;
  /// The first to fail comes first.
  std::vector<Member> members{};

  [[nodiscard]] bool passed() const { return std::ranges::all_of(members, &Member::finished); }
  /// How many of the job's sizes every rank has verified.
  [[nodiscard]] std::size_t sizes_passed() const;
  [[nodiscard]] std::string text() const { return passed() ? "passed" : members.front().text(); }
};

Outcome run_job(const Probe& probe, const Job& job);

// What the parent and a rank say to each other.

struct Assignment {
  std::string library{};
  Strings addresses{};  // of this process's GPUs
  std::size_t first_rank = 0;
  std::size_t ranks = 0;
  std::vector<std::size_t> sizes{};
  Millis start_limit = 0;
  Millis collective_limit = 0;
  std::vector<Resource> lifted{};
  bool take_turns = false;  // with other ranks, on one GPU
  PROBEHOST_FIELDS(library, addresses, first_rank, ranks, sizes, start_limit, collective_limit,
                   lifted, take_turns)
};

struct News {
  enum class Kind : std::uint8_t {
    loaded,
    not_loaded,
    id,
    initialised,
    timed,
    wrong,
    failed,
    finished
  };
  Kind kind = Kind::loaded;
  std::string text{};
  int version = 0;
  Timing timing{};
  Failure failure{};
  bool short_of_files = false;
  PROBEHOST_FIELDS(kind, text, version, timing, failure, short_of_files)
};

/// How many results of one size a rank holds: a warm-up, and those that are timed.
constexpr std::size_t results_per_size = 4;

void rank_role(const Probe& probe);

}  // namespace probehost::nccl
