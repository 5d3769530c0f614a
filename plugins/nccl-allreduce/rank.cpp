// A sub-worker that drives one rank, or all of them.
#include <nccl.h>

#include <array>
#include <cstdio>

#include "job.hpp"
#include "shm_files.hpp"

namespace probehost::nccl {
namespace {

std::string result_name(const Api& /*nccl*/, int code) {
  constexpr std::array<std::string_view, 8> names{"",
                                                  "ncclUnhandledCudaError",
                                                  "ncclSystemError",
                                                  "ncclInternalError",
                                                  "ncclInvalidArgument",
                                                  "ncclInvalidUsage",
                                                  "ncclRemoteError",
                                                  "ncclInProgress"};
  const auto index = static_cast<std::size_t>(code);
  return std::string(index < names.size() ? names.at(index) : "");
}

/// Keeps each result aligned as the kernels need.
std::size_t stride_of(std::size_t bytes) { return (bytes + 255) / 256 * 256; }

struct Rank {
  Rank(const Api& cuda, const std::string& pci, std::size_t largest)
      : device(cuda, pci),
        input(device.allocate(largest)),
        results(device.allocate(stride_of(largest) * results_per_size)) {}

  [[nodiscard]] Span result(std::size_t index, std::size_t bytes) const {
    return {results.memory.get() + (index * stride_of(bytes)), bytes};
  }

  Device device;
  Buffer input;
  Buffer results;
  ncclComm_t communicator = nullptr;
};

class Process {
 public:
  Process(const Probe& probe, const Request& work, Api nccl)
      : m_probe(probe), m_parent(probe), m_work(work), m_nccl(std::move(nccl)) {}

  void run() {
    start();
    m_parent.send(RankMessage{.kind = RankMessage::Kind::initialised});
    for (const auto bytes : m_work.sizes) {
      m_probe.step({.name = "all-reduce " + size_text(bytes), .limit = m_work.collective_limit});
      if (!reduce(bytes)) return;
    }
    // A rank that left now would take away buffers that its peers still read.
    m_probe.step("wait for the other ranks");
    m_parent.send(RankMessage{.kind = RankMessage::Kind::finished});
    (void)m_parent.receive<std::string>();
  }

 private:
  template <class Work>
  void as_group(const Work& work) {
    const bool several = m_ranks.size() > 1;
    if (several) m_nccl.call(GPU_FN(ncclGroupStart));
    for (std::size_t i = 0; i < m_ranks.size(); ++i) {
      m_ranks[i].device.activate();
      work(m_ranks[i], m_work.first_rank + i);
    }
    if (several) m_nccl.call(GPU_FN(ncclGroupEnd));
  }

  void start() {
    m_probe.step({.name = "make a context", .limit = m_work.start_limit});
    const Api cuda = open_cuda();
    cuda.call(GPU_FN(cuInit), 0U);
    m_ranks.reserve(m_work.addresses.size());
    for (const auto& pci : m_work.addresses) m_ranks.emplace_back(cuda, pci, m_work.sizes.back());
    m_parent.send(RankMessage{.kind = RankMessage::Kind::has_context});

    m_probe.step({.name = "ncclCommInitRank", .limit = m_work.start_limit});
    ncclUniqueId id{};
    if (m_work.first_rank == 0) {
      m_nccl.call(GPU_FN(ncclGetUniqueId), &id);
      m_parent.send(RankMessage{.kind = RankMessage::Kind::id, .text = pack(id)});
    } else {
      id = unpack<ncclUniqueId>(m_parent.receive<std::string>());
    }
    as_group([&](Rank& rank, std::size_t number) {
      m_nccl.call(GPU_FN(ncclCommInitRank), &rank.communicator, static_cast<int>(m_work.ranks), id,
                  static_cast<int>(number));
    });
  }

  void enqueue(std::size_t index, std::size_t bytes) {
    // NOLINTBEGIN(performance-no-int-to-ptr): NCCL takes device addresses as pointers.
    as_group([&](const Rank& rank, std::size_t /*number*/) {
      m_nccl.call(GPU_FN(ncclAllReduce), reinterpret_cast<const void*>(rank.input.memory.get()),
                  reinterpret_cast<void*>(rank.result(index, bytes).address), bytes / sizeof(float),
                  ncclFloat, ncclSum, rank.communicator, rank.device.stream());
    });
    // NOLINTEND(performance-no-int-to-ptr)
  }

  /// The first all-reduce connects the ranks and brings them into step; the rest are timed. Ranks
  /// that take turns on one GPU wait out a time slice for every launch, so they launch theirs as
  /// one.
  bool reduce(std::size_t bytes) {
    Pattern sum{.seed = static_cast<std::uint32_t>(bytes % 1'000'003)};
    for (std::size_t rank = 0; rank < m_work.ranks; ++rank)
      sum.weight += weight_of(rank, m_work.ranks);
    for (std::size_t i = 0; i < m_ranks.size(); ++i) {
      const Rank& rank = m_ranks[i];
      rank.device.fill(
          rank.input.first(bytes),
          {.seed = sum.seed, .weight = weight_of(m_work.first_rank + i, m_work.ranks)});
      for (std::size_t index = 0; index < results_per_size; ++index)
        rank.device.fill(rank.result(index, bytes), inverse(sum));
    }
    const std::size_t untimed = m_work.take_turns && bytes != m_work.sizes.front() ? 0 : 1;
    if (untimed > 0) enqueue(0, bytes);
    for (const auto& rank : m_ranks) rank.device.start_clock();
    if (m_work.take_turns) m_nccl.call(GPU_FN(ncclGroupStart));
    for (std::size_t index = untimed; index < results_per_size; ++index) enqueue(index, bytes);
    if (m_work.take_turns) m_nccl.call(GPU_FN(ncclGroupEnd));
    for (const auto& rank : m_ranks) rank.device.stop_clock();

    Timing timing{.bytes = bytes};
    for (const auto& rank : m_ranks) {
      timing.seconds = std::max(
          timing.seconds, rank.device.seconds() / static_cast<double>(results_per_size - untimed));
      for (std::size_t index = 0; index < results_per_size; ++index) {
        const Check check = rank.device.verify(rank.result(index, bytes), sum);
        if (check.good()) continue;
        m_parent.send(RankMessage{.kind = RankMessage::Kind::failed,
                                  .result = lab::wrong_data("in the sum, " + check.text())});
        return false;
      }
    }
    m_parent.send(RankMessage{.kind = RankMessage::Kind::timed, .timing = timing});
    return true;
  }

  const Probe& m_probe;
  Parent m_parent;
  const Request& m_work;
  Api m_nccl;
  std::vector<Rank> m_ranks;
};

}  // namespace

void rank_role(const Probe& probe) {
  // NCCL logs to stdout, and a rank may be killed at any time.
  (void)std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const Parent parent = lab::begin(probe);
  const auto work = parent.receive<Request>();

  probe.step("load NCCL");
  const Api nccl(work.library, result_name);
  RankMessage loaded{.kind = RankMessage::Kind::loaded, .text = nccl.path()};
  if (const Failure failure = nccl.try_call(GPU_FN(ncclGetVersion), &loaded.version)) {
    lab::Result result = lab::result_of(failure);
    result.detail = nccl ? cat(nccl.path(), ": ", failure.text()) : nccl.load_error();
    parent.send(RankMessage{.kind = RankMessage::Kind::not_loaded, .result = result});
    leave();
  }
  parent.send(loaded);

  remove_shm_files_at_end();
  Process process(probe, work, nccl);
  if (const Failure failure = attempt([&] { process.run(); })) {
    parent.send(RankMessage{.kind = RankMessage::Kind::failed,
                            .result = lab::result_of(failure),
                            .short_of_files = short_of_files()});
  }
  // ncclCommDestroy takes longer than the whole test, and blocks after a failure.
  remove_shm_files();
  leave();
}

}  // namespace probehost::nccl
