#include "job.hpp"

#include <probehost/draft/system.hpp>
#include <utility>

#include "settings.hpp"

namespace probehost::nccl {
namespace {

constexpr std::size_t log_bytes = std::size_t{1} << 20U;
/// After one rank has failed, the others get this long to say why they did.
constexpr Millis failure_grace = 300;
constexpr Millis watch_period = 20;

Strings env_of(const Job& job, std::size_t rank) {
  // The ranks must not join the user's own job, take its RAS port or overwrite its log.
  Strings env = job.change.env;
  extend(env, showing_only(distinct(job.gpus)));
  extend(env, {"NCCL_DEBUG=INFO", "NCCL_DEBUG_SUBSYS=INIT,ENV", "NCCL_DEBUG_FILE=", "NCCL_COMM_ID",
               "NCCL_RAS_ENABLE=0", "NCCL_COMM_BLOCKING=1", "NCCL_TOPO_DUMP_FILE",
               "NCCL_GRAPH_DUMP_FILE"});

  // One thread launches a kernel on each GPU, and the first would wait for the others for ever.
  if (job.layout == Layout::one_process) env.emplace_back("CUDA_LAUNCH_BLOCKING");
  if (job.layout != Layout::loopback) return env;
  extend(env, {cat("NCCL_HOSTID=probehost-rank-", rank), "NCCL_IB_DISABLE=1", "NCCL_NET=Socket",
               "NCCL_MNNVL_ENABLE=0"});
  // A name that matches nothing stays, to fail here as it does in the user's job.
  const auto chosen = setting("NCCL_SOCKET_IFNAME", job.change.env);
  if (!chosen || matches_an_interface(*chosen, sys::network_interfaces()))
    env.emplace_back("NCCL_SOCKET_IFNAME=lo");
  return with_one_queue(env);
}

/// The processes of one job, in a team that other jobs may share.
class Ranks {
 public:
  Ranks(lab::Workers& workers, const Job& job)
      : m_job(&job), m_workers(&workers), m_result{.job = job}, m_has_id(job.first_rank == 0) {
    const std::size_t each = job.layout == Layout::one_process ? job.gpus.size() : 1;
    for (std::size_t first = 0; first < job.gpus.size(); first += each) spawn(first, each);
  }

  /// It ignores the events of other jobs.
  void take(const Event& event) {
    const auto place =
        static_cast<std::size_t>(std::ranges::find(m_members, event.member) - m_members.begin());
    if (place == m_members.size()) return;
    RankResult& rank = m_result.ranks[place];
    event.ending ? take(*event.ending, rank) : take(event.as<RankMessage>(), rank);
    if (m_first_failed || rank.result.passed()) return;
    m_first_failed = place;
    if (m_job->remote && !m_give_up) m_job->remote->say_failed();
    m_give_up = m_give_up.value_or(now() + failure_grace);
  }

  /// Does what is due by the clock, or by the word of other tasks.
  void watch() {
    if (m_give_up && now() >= *m_give_up && !std::exchange(m_stopped, true)) {
      for (const auto member : m_members) m_workers->team().stop(member);
    }
    if (!m_job->remote || m_give_up || m_result.passed()) return;
    if (const auto id = m_has_id ? std::nullopt : m_job->remote->id()) {
      m_has_id = true;
      tell_from(0, *id);
    }
    if (m_job->remote->others_failed()) m_give_up = now() + failure_grace;
  }

  [[nodiscard]] bool needs_watching() const { return m_job->remote || m_give_up; }
  [[nodiscard]] bool is_settled() const { return m_result.passed() || m_ended == m_members.size(); }
  void leave() { tell_from(0, "leave"); }

  JobResult finish() {
    m_result.job.on_contexts = nullptr;
    const auto first =
        m_result.ranks.begin() + static_cast<std::ptrdiff_t>(m_first_failed.value_or(0));
    std::rotate(m_result.ranks.begin(), first, first + 1);
    return std::move(m_result);
  }

 private:
  void spawn(std::size_t first_gpu, std::size_t count) {
    const std::size_t rank = m_job->first_rank + first_gpu;
    Request work{.library = m_job->change.library.empty() ? m_job->library : m_job->change.library,
                 .first_rank = rank,
                 .ranks = m_job->ranks(),
                 .sizes = m_job->sizes,
                 .start_limit = m_job->start_limit,
                 .collective_limit = m_job->collective_limit,

                 .take_turns = m_job->layout == Layout::loopback};
    for (auto gpu = first_gpu; gpu < first_gpu + count; ++gpu)
      work.addresses.push_back(m_job->gpus[gpu].pci);
    m_members.push_back(m_workers->start(
        {.role = "rank", .env = env_of(*m_job, rank), .output_limit = log_bytes}, work));
    m_result.ranks.push_back({.first_rank = rank});
  }

  void tell_from(std::size_t first, const std::string& text) {
    for (auto rank = first; rank < m_members.size(); ++rank) m_workers->send(m_members[rank], text);
  }

  void take(const Ending& ending, RankResult& rank) {
    ++m_ended;
    rank.log = ending.output;
    if (rank.finished || !rank.result.passed()) return;
    rank.result = lab::classify_early(ending);
    // Whatever the other ranks then meet only follows from this. Other tasks must be told first.
    if (rank.result.kind != lab::Kind::cut_short && !m_job->remote)
      lab::throw_if_untested(rank.result);
  }

  void take(const RankMessage& message, RankResult& rank) {
    switch (message.kind) {
      case RankMessage::Kind::loaded:
        m_result.library = message.text;
        m_result.version = message.version;
        break;
      case RankMessage::Kind::not_loaded:
        m_result.load_error = message.result.detail;
        rank.result = message.result;
        break;
      case RankMessage::Kind::has_context:
        if (++m_with_context == m_members.size() && m_job->on_contexts) m_job->on_contexts();
        break;
      case RankMessage::Kind::id:
        if (m_job->remote) m_job->remote->send_id(message.text);
        tell_from(1, message.text);
        break;
      case RankMessage::Kind::initialised: rank.initialised = true; break;
      case RankMessage::Kind::timed: rank.timings.push_back(message.timing); break;

      case RankMessage::Kind::failed:
        rank.result = message.result;
        rank.short_of_files = message.short_of_files;
        break;
      case RankMessage::Kind::finished: rank.finished = true; break;
    }
  }

  const Job* m_job;
  lab::Workers* m_workers;
  JobResult m_result;
  /// In the order of the result's ranks.
  std::vector<std::size_t> m_members;
  std::size_t m_with_context = 0;
  std::size_t m_ended = 0;
  bool m_has_id;
  std::optional<std::size_t> m_first_failed;
  std::optional<Millis> m_give_up;
  bool m_stopped = false;
};

}  // namespace

std::uint32_t weight_of(std::size_t rank, std::size_t ranks) {
  // The weights go round from 1 to `cycle`, so they average at most (cycle + 1) / 2.
  const std::size_t cycle = std::clamp<std::size_t>(2 * most_ranks / ranks, 2, 9) - 1;
  return static_cast<std::uint32_t>(1 + (rank % cycle));
}

std::size_t JobResult::sizes_passed() const {
  std::size_t least = job.sizes.size();
  for (const auto& rank : ranks) least = std::min(least, rank.timings.size());
  return least;
}

std::vector<std::size_t> sizes_up_to(std::size_t largest) {
  std::vector<std::size_t> sizes;
  for (std::size_t bytes = 8; bytes < largest; bytes *= 4) sizes.push_back(bytes);
  sizes.push_back(largest);
  return sizes;
}

std::vector<JobResult> run_jobs(const Probe& probe, const std::vector<Job>& jobs,
                                const std::function<void()>& before_leaving) {
  const lab::Change change = jobs.empty() ? lab::Change{} : jobs.front().change;
  lab::Workers workers(probe, {.lifted = change.lifted, .deadline = change.deadline});
  std::vector<Ranks> all;
  all.reserve(jobs.size());
  for (const auto& job : jobs) all.emplace_back(workers, job);
  const auto take_next_event = [&] {
    const bool watched = std::ranges::any_of(all, &Ranks::needs_watching);
    const auto event = workers.team().next(watched ? watch_period : -1);
    for (auto& ranks : all) {
      if (event) ranks.take(*event);
      ranks.watch();
    }
  };
  while (!std::ranges::all_of(all, &Ranks::is_settled)) take_next_event();
  before_leaving();
  std::ranges::for_each(all, &Ranks::leave);
  while (workers.team().running() > 0) take_next_event();
  std::vector<JobResult> results;
  results.reserve(all.size());
  for (auto& ranks : all) results.push_back(ranks.finish());
  return results;
}

JobResult run_job(const Probe& probe, const Job& job) {
  return std::move(run_jobs(probe, {job}, [] {}).front());
}

}  // namespace probehost::nccl
