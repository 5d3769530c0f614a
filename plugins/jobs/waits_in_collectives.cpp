// Who waits for whom in the collectives of one group.
#include "group_progress.hpp"

namespace probehost::jobs {
namespace {

/// How many of a group's last collectives are searched for one that a member joined too late.
constexpr std::int64_t late_search_depth = 8;

/// The members that are in one collective and have not completed it.
struct CollectiveWaiters {
  Recorded example{};
  std::size_t count = 0;
  bool is_far_ahead = false;
};

class CollectiveFollower {
 public:
  CollectiveFollower(DumpedJob& job, const UsedGroup& group)
      : m_job(&job), m_progress(progress_of(job, group)) {}

  void follow() {
    m_mismatch = compare_calls(*m_job, m_progress);
    if (!m_mismatch) {
      excuse_outdated();
      find_late();
    }
    find_not_joined();
    if (const auto stuck = m_progress.first_open()) {
      examine_unfinished(*stuck);
    } else {
      examine_last_retired();
    }
  }

 private:
  [[nodiscard]] Recorded recorded(const Member& member, const Operation* operation) const {
    return {.group = m_progress.group, .operation = operation, .rank = member.rank};
  }
  DumpedRank& rank_of(const Member& member) { return m_job->ranks.at(member.rank); }

  /// A member that lacks a collective which another has completed with it wrote its dump earlier.
  void excuse_outdated() {
    if (!m_progress.is_aligned) return;
    std::int64_t passed = 0;
    for (const Member& member : m_progress.members) {
      // pg_status does not say what completed, so it may have needed every member.
      const bool is_from_status = member.at(member.completed) == nullptr;
      passed = std::max(passed, is_from_status ? member.completed : member.completed_with_all);
    }
    std::erase_if(m_progress.members, [&](const Member& member) {
      if (!member.reached || *member.reached >= passed) return false;
      rank_of(member).is_excused = true;
      m_job->outdated.insert(member.rank);
      m_has_outdated = true;
      return true;
    });
  }

  /// The members that issued `index` a whole timeout after another. Both the clocks and each
  /// member's own time since the collective before must say so, since clocks differ.
  std::vector<Member*> late_at(std::int64_t index, std::int64_t timeout) {
    auto first = std::numeric_limits<std::int64_t>::max();
    auto shortest = first;
    for (const Member& member : m_progress.members) {
      const Operation* operation = member.at(index);
      const Operation* before = member.at(index - 1);
      if (operation == nullptr || before == nullptr || operation->state == State::completed)
        return {};
      first = std::min(first, operation->created_ms);
      shortest = std::min(shortest, operation->created_ms - before->created_ms);
    }
    std::vector<Member*> late;
    for (Member& member : m_progress.members) {
      const std::int64_t time = member.at(index)->created_ms;
      if (time - first >= timeout && time - member.at(index - 1)->created_ms - shortest >= timeout)
        late.push_back(&member);
    }
    return late;
  }

  /// A rank that wakes up after its peers' timeout still issues the collective, and then dumps.
  void find_late() {
    const auto reached = m_progress.least_reached();
    if (!reached || !m_progress.is_aligned || m_job->lacks_dumps()) return;
    std::int64_t timeout = 0;
    for (const auto& [rank, track] : m_progress.group->tracks)
      timeout = std::max(timeout, track->timeout_ms);
    for (std::int64_t index = *reached - late_search_depth; index <= *reached; ++index) {
      for (Member* member : late_at(index, timeout)) {
        const Operation* operation = member->at(index);
        if (m_job->is_oldest(recorded(*member, operation))) rank_of(*member).waits = false;
        member->collectives = {member->collectives.data(), operation};
        member->reached = index - 1;
        member->first_open.reset();
        m_late.insert(member->rank);
      }
      if (!m_late.empty()) return;
    }
  }

  /// A member whose entries start after `index` counts with its first.
  CollectiveWaiters waiters_at(std::int64_t index) {
    CollectiveWaiters waiters;
    for (const Member& member : m_progress.members) {
      const Operation* operation = member.from(index);
      if (operation == nullptr || operation->state == State::completed) continue;
      DumpedRank& rank = rank_of(member);
      rank.waits = true;
      if (operation->state == State::retired)
        rank.failed_at =
            std::min(operation->position, rank.failed_at.value_or(operation->position));
      const Recorded call = recorded(member, operation);
      const auto weight = [&](const Recorded& each) {
        return std::pair(!m_job->ranks.at(each.rank).mismatch, m_job->is_oldest(each));
      };
      if (waiters.count++ == 0 || weight(call) > weight(waiters.example)) waiters.example = call;
      waiters.is_far_ahead = waiters.is_far_ahead || *member.reached > index ||
                             rank.unfinished > 1 || rank.dump->shows_timeout;
    }
    return waiters;
  }

  void find_not_joined() {
    // Members lag by few different amounts, but a bound keeps the time linear for any input.
    constexpr std::size_t most_lags = 64;
    const auto stuck = m_progress.first_open();
    std::map<std::int64_t, std::vector<const Member*>> by_next;
    for (const Member& member : m_progress.members) {
      // A member without entries in the group is in none of its collectives.
      if (member.reached || stuck)
        by_next[member.reached ? *member.reached + 1 : *stuck].push_back(&member);
    }
    std::size_t lags = 0;
    for (const auto& [index, members] : by_next) {
      // After a mismatch the numbers no longer pair up.
      if ((m_mismatch && index > *m_mismatch) || ++lags > most_lags) break;
      const CollectiveWaiters waiters = waiters_at(index);
      if (waiters.count == 0) continue;
      for (const int rank : m_progress.without_dump) m_job->add_absent(rank, waiters.example);
      for (const Member* member : members) {
        const bool is_late = m_late.contains(member->rank);
        const bool is_unsure = !member->reached || !m_progress.is_aligned;
        m_job->add_delay(member->rank,
                         {.kind = is_late ? Delay::joined_late : Delay::never_joined,
                          .awaited = waiters.example,
                          .waiters = waiters.count,
                          .is_far_behind = waiters.is_far_ahead || is_late,
                          .is_doubtful = is_unsure && !waiters.example.operation->needs_all});
      }
    }
  }

  void await_missing(const Recorded& awaited) {
    for (const int rank : m_progress.without_dump) m_job->add_absent(rank, awaited);
    if (!m_progress.group->are_members_known && m_job->lacks_dumps() && !m_job->awaits_unlisted)
      m_job->awaits_unlisted = awaited;
  }

  [[nodiscard]] bool may_lack_a_member() const {
    return !m_progress.without_dump.empty() ||
           (!m_progress.group->are_members_known && m_job->lacks_dumps());
  }

  /// `index` is the first collective that some member has not finished.
  void examine_unfinished(std::int64_t index) {
    std::vector<Recorded> inside;  // those for whom it is the oldest unfinished operation
    std::vector<Recorded> started;
    std::size_t finished = 0;
    bool has_gone_on = false;
    for (const Member& member : m_progress.members) {
      const Recorded call = recorded(member, member.at(index));
      if (member.first_open == index) {
        await_missing_once(call);
        if (m_job->is_oldest(call)) inside.push_back(call);
        if (call.operation->state == State::started) started.push_back(call);
      } else if (m_progress.is_aligned &&
                 (member.completed >= index || call.operation != nullptr)) {
        ++finished;
        has_gone_on = has_gone_on || (member.completed >= index && rank_of(member).unfinished > 0);
      }
    }
    if (m_mismatch || inside.empty()) return;
    // Only TORCH_NCCL_ENABLE_TIMING tells a collective that runs from one that is queued.
    for (const Recorded& call : inside) {
      if (started.empty() || call.operation->state != State::scheduled) continue;
      m_job->add_delay(call.rank,
                       {.kind = Delay::never_started,
                        .awaited = started[0],
                        .waiters = started.size(),
                        .is_far_behind = m_job->ranks.at(started[0].rank).unfinished > 1});
    }
    if (may_lack_a_member() || m_has_outdated ||
        inside.size() + finished < m_progress.members.size())
      return;
    if (inside.size() == 1 && has_gone_on)
      m_job->add_delay(inside[0].rank,
                       {.kind = Delay::never_finished, .awaited = inside[0], .waiters = finished});
    if (!m_job->all_joined) m_job->all_joined = inside[0];
  }

  /// Each call costs as much as there are missing dumps, so only two are made.
  void await_missing_once(const Recorded& call) {
    const bool is_oldest = m_job->is_oldest(call);
    if (m_awaited_as_oldest && (*m_awaited_as_oldest || !is_oldest)) return;
    m_awaited_as_oldest = is_oldest;
    await_missing(call);
  }

  /// If a retired collective is the last thing that its members did, and a member has no dump, it
  /// may have failed for want of that member.
  void examine_last_retired() {
    if (!may_lack_a_member()) return;
    std::optional<Recorded> last;
    for (const Member& member : m_progress.members) {
      if (member.collectives.empty()) return;
      const Operation& operation = member.collectives.back();
      if (operation.state != State::retired || member.reached != m_progress.members[0].reached ||
          operation.position != rank_of(member).dump->last->first.position)
        return;
      last = recorded(member, &operation);
    }
    if (!last) return;
    for (const Member& member : m_progress.members) rank_of(member).waits = true;
    await_missing(*last);
  }

  DumpedJob* m_job;
  Progress m_progress;
  std::optional<std::int64_t> m_mismatch;
  std::set<int> m_late;
  bool m_has_outdated = false;
  std::optional<bool> m_awaited_as_oldest;
};

}  // namespace

void follow_collectives(DumpedJob& job, const UsedGroup& group) {
  CollectiveFollower(job, group).follow();
}

}  // namespace probehost::jobs
