// Who waits for whom in the sends and receives of one group.
//
// Peers do not share p2p_seq_id. The n-th send to a peer pairs with its n-th receive, but that can
// be counted only in whole dumps. In others, an unfinished send pairs with an unfinished receive.
#include <ranges>
#include <tuple>

#include "waits.hpp"

namespace probehost::jobs {
namespace {

enum class Reply : std::uint8_t {
  unknown,
  no_dump,
  not_begun,
  perhaps_not_begun,
  begun,
  completed
};

class TransferFollower {
 public:
  TransferFollower(DumpedJob& job, const UsedGroup& group) : m_job(&job), m_group(&group) {
    for (const auto& [rank, track] : group.tracks) {
      for (const auto& [key, channel] : track->channels)
        m_channels[{rank, group.global_rank(key.first), key.second}].counts = channel;
      for (const Operation& transfer : std::views::reverse(track->open_transfers))
        m_channels[{rank, group.global_rank(transfer.peer), transfer.is_send}].open = &transfer;
    }
  }

  void follow() {
    excuse_outdated();
    for (const auto& [rank, track] : m_group->tracks) {
      const auto is_same_batch = [](auto& left, auto& right) {
        return left.position == right.position;
      };
      for (const auto batch : std::views::chunk_by(track->open_transfers, is_same_batch))
        follow_batch(rank, std::span(batch));
    }
  }

 private:
  struct Side {
    Channel counts{};
    const Operation* open = nullptr;  // the oldest
  };

  /// The peer's side of a rank's sends or receives.
  [[nodiscard]] Side other_side(int rank, int peer, bool is_send) const {
    const auto found = m_channels.find({peer, rank, !is_send});
    return found == m_channels.end() ? Side{} : found->second;
  }
  bool can_count(int rank, int peer) {
    const DumpedRank* other = m_job->find(peer);
    return other != nullptr && other->dump->is_whole && m_job->find(rank)->dump->is_whole;
  }

  /// A sender that lacks what its peer has received wrote its dump earlier.
  void excuse_outdated() {
    for (const auto& [key, side] : m_channels) {
      const auto [rank, peer, is_send] = key;
      if (is_send || !can_count(rank, peer) ||
          side.counts.completed <= other_side(rank, peer, is_send).counts.begun)
        continue;
      m_job->find(peer)->is_excused = true;
      m_job->outdated.insert(peer);
    }
  }

  Reply reply_to(int rank, const Operation& transfer) {
    const int peer = m_group->global_rank(transfer.peer);
    if (peer < 0) return Reply::unknown;
    if (m_job->find(peer) == nullptr) return Reply::no_dump;
    const Side other = other_side(rank, peer, transfer.is_send);
    if (!can_count(rank, peer))
      return other.open == nullptr ? Reply::perhaps_not_begun : Reply::begun;
    if (other.counts.begun < transfer.ordinal) return Reply::not_begun;
    return other.counts.completed < transfer.ordinal ? Reply::begun : Reply::completed;
  }

  /// A batch finishes as a whole, so some of its peers may have done their part.
  void follow_batch(int rank, std::span<const Operation> batch) {
    const bool has_many_peers =
        std::ranges::any_of(batch, [&](auto& part) { return part.peer != batch[0].peer; });
    std::set<int> suspects;
    for (const Operation& part : batch) {
      const Reply reply = reply_to(rank, part);
      if (has_many_peers && reply < Reply::begun) suspects.insert(part.peer);
    }
    bool are_all_there = true;
    bool have_all_gone_on = true;
    for (const Operation& part : batch) {
      const Recorded call{.group = m_group, .operation = &part, .rank = rank};
      const int peer = m_group->global_rank(part.peer);
      const Reply reply = reply_to(rank, part);
      if (reply == Reply::no_dump) m_job->add_absent(peer, call);
      if (reply == Reply::not_begun || reply == Reply::perhaps_not_begun) {
        m_job->add_delay(peer,
                         {.awaited = call,
                          .is_far_behind = m_job->find(rank)->unfinished > 1,
                          .is_doubtful = reply == Reply::perhaps_not_begun && suspects.size() > 1});
      }
      are_all_there = are_all_there &&
                      (reply == Reply::completed || (reply == Reply::begun && meets(call, peer)));
      have_all_gone_on =
          have_all_gone_on && reply == Reply::completed && m_job->find(peer)->unfinished > 0;
    }
    const Recorded first{.group = m_group, .operation = batch.data(), .rank = rank};
    if (!are_all_there || !m_job->is_oldest(first)) return;
    if (have_all_gone_on) m_job->add_delay(rank, {.kind = Delay::never_finished, .awaited = first});
    if (!m_job->all_joined) m_job->all_joined = first;
  }

  /// Whether the peer is in the other half of a transfer, and not merely has it queued.
  bool meets(const Recorded& call, int peer) {
    const Operation& own = *call.operation;
    const Recorded other{
        .group = m_group, .operation = other_side(call.rank, peer, own.is_send).open, .rank = peer};
    if (other.operation == nullptr || !m_job->is_oldest(other)) return false;
    const bool is_paired = m_channels.at({call.rank, peer, own.is_send}).open == &own &&
                           can_count(call.rank, peer) && own.ordinal == other.operation->ordinal;
    if (is_paired && own.elements != other.operation->elements && m_job->disagreement.empty()) {
      m_job->disagreement =
          cat("The ranks disagree: rank ", call.rank, " called ", m_job->title(call), " with ",
              own.elements, " elements, but rank ", peer, " gave ", other.operation->elements, ".");
    }
    return true;
  }

  DumpedJob* m_job;
  const UsedGroup* m_group;
  std::map<std::tuple<int, int, bool>, Side> m_channels;  // by rank, peer and is_send
};

}  // namespace

void follow_transfers(DumpedJob& job, const UsedGroup& group) {
  TransferFollower(job, group).follow();
}

}  // namespace probehost::jobs
