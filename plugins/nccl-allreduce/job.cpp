#include "job.hpp"

#include <probehost/gpu/node.hpp>

#include "settings.hpp"

namespace probehost::nccl {
namespace {

constexpr std::size_t log_bytes = std::size_t{1} << 20U;
/// After one rank has failed, the others get this long to say why they did.
constexpr Millis last_words = 300;

Strings env_of(const Job& job, std::size_t rank) {
  // The ranks must not join the user's own job, take its RAS port or overwrite its log.
  Strings env = showing_only(distinct(job.gpus));
  extend(env, {"NCCL_DEBUG=INFO", "NCCL_DEBUG_SUBSYS=INIT,ENV", "NCCL_DEBUG_FILE=", "NCCL_COMM_ID",
               "NCCL_RAS_ENABLE=0", "NCCL_COMM_BLOCKING=1", "NCCL_TOPO_DUMP_FILE",
               "NCCL_GRAPH_DUMP_FILE"});
  extend(env, job.env);
  if (job.layout != Layout::loopback) return env;
  extend(env, {cat("NCCL_HOSTID=probehost-rank-", rank), "NCCL_IB_DISABLE=1", "NCCL_NET=Socket",
               "NCCL_MNNVL_ENABLE=0"});
  // A name that matches nothing stays, to fail here as it does in the user's job.
  const auto chosen = setting("NCCL_SOCKET_IFNAME", job.env);
  if (!chosen || matches_an_interface(*chosen, interfaces()))
    env.emplace_back("NCCL_SOCKET_IFNAME=lo");
  return with_one_queue(env);
}

class Ranks {
 public:
  Ranks(const Probe& probe, const Job& job) : m_job(job), m_team(probe), m_outcome{.job = job} {
    const std::size_t each = job.layout == Layout::one_process ? job.gpus.size() : 1;
    for (std::size_t first = 0; first < job.gpus.size(); first += each) spawn(first, each);
    if (job.first_rank == 0) return;
    const std::string id = job.share_id("");
    if (id.empty()) m_team.stop_all();
    tell_from(0, id);
  }

  Outcome finish() {
    std::optional<std::size_t> first_failed;
    std::optional<Millis> give_up;
    while (m_team.running() > 0) {
      const auto event = m_team.next(give_up ? std::max<Millis>(0, *give_up - now()) : -1);
      if (!event) {
        m_team.stop_all();
        give_up.reset();
        continue;
      }
      Member& member = m_outcome.members[event->member];
      event->ending ? take(*event->ending, member) : take(event->as<News>(), member);
      if (!first_failed && (member.failed() || (event->ending && !member.finished))) {
        first_failed = event->member;
        give_up = now() + last_words;
      }
    }
    const auto first =
        m_outcome.members.begin() + static_cast<std::ptrdiff_t>(first_failed.value_or(0));
    std::rotate(m_outcome.members.begin(), first, first + 1);
    return std::move(m_outcome);
  }

 private:
  void spawn(std::size_t first_gpu, std::size_t count) {
    const std::size_t rank = m_job.first_rank + first_gpu;
    Assignment work{.library = m_job.library,
                    .first_rank = rank,
                    .ranks = m_job.ranks(),
                    .sizes = m_job.sizes,
                    .start_limit = m_job.start_limit,
                    .collective_limit = m_job.collective_limit,
                    .lifted = m_job.lifted,
                    .take_turns = m_job.layout == Layout::loopback};
    for (auto gpu = first_gpu; gpu < first_gpu + count; ++gpu)
      work.addresses.push_back(m_job.gpus[gpu].pci);
    m_team.send(
        m_team.spawn({.role = "rank", .env = env_of(m_job, rank), .output_limit = log_bytes}),
        work);
    m_outcome.members.push_back({rank});
  }

  void tell_from(std::size_t first, const std::string& text) {
    for (auto member = first; member < m_outcome.members.size(); ++member)
      m_team.send(member, text);
  }

  static void take(const Ending& ending, Member& member) {
    member.log = ending.output;
    if (member.finished) return;
    ending.rethrow_if_killed();
    if (!ending.normal()) member.abrupt = ending;
  }

  void take(const News& news, Member& member) {
    switch (news.kind) {
      case News::Kind::loaded:
        m_outcome.library = news.text;
        m_outcome.version = news.version;
        break;
      case News::Kind::not_loaded: m_outcome.load_error = news.text; break;
      case News::Kind::id:
        if (m_job.share_id) m_job.share_id(news.text);
        tell_from(1, news.text);
        break;
      case News::Kind::initialised: member.initialised = true; break;
      case News::Kind::timed: member.timings.push_back(news.timing); break;
      case News::Kind::wrong: member.wrong = news.text; break;
      case News::Kind::failed:
        member.failure = news.failure;
        member.short_of_files = news.short_of_files;
        break;
      case News::Kind::finished:
        member.finished = true;
        if (!m_outcome.passed()) break;
        if (m_job.before_leaving) m_job.before_leaving();
        tell_from(0, "leave");
        break;
    }
  }

  const Job& m_job;
  Team m_team;
  Outcome m_outcome;
};

}  // namespace

std::string Member::text() const {
  if (failure) return failure.text();
  if (!wrong.empty()) return wrong;
  return abrupt ? "the process " + abrupt->text() : "it did not finish";
}

std::size_t Outcome::sizes_passed() const {
  std::size_t least = job.sizes.size();
  for (const auto& member : members) least = std::min(least, member.timings.size());
  return least;
}

std::vector<std::size_t> sizes_up_to(std::size_t largest) {
  std::vector<std::size_t> sizes;
  for (std::size_t bytes = 8; bytes < largest; bytes *= 4) sizes.push_back(bytes);
  sizes.push_back(largest);
  return sizes;
}

Outcome run_job(const Probe& probe, const Job& job) { return Ranks(probe, job).finish(); }

}  // namespace probehost::nccl
