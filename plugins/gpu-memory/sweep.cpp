#include "sweep.hpp"

namespace probehost::memory {
namespace {

constexpr std::size_t page = std::size_t{2} << 20U;
constexpr std::size_t smallest_piece = 16 * page;
/// What is tested of memory that a job or the host itself may be about to need.
constexpr std::size_t modest_share = std::size_t{1} << 30U;
constexpr std::size_t most_pages_named = 8;

/// In one piece where that can be had, and otherwise in ever smaller ones.
std::vector<Buffer> take_memory(const Device& device, std::size_t wanted) {
  std::vector<Buffer> pieces;
  for (std::size_t piece = wanted; (piece = std::min(piece, wanted) / page * page) > 0;) {
    const Failure failure = attempt([&] { pieces.push_back(device.allocate(piece)); });
    if (!failure) {
      wanted -= piece;
    } else if (failure.code == CUDA_ERROR_OUT_OF_MEMORY && piece > smallest_piece) {
      piece /= 2;
    } else if (failure.code == CUDA_ERROR_OUT_OF_MEMORY && !pieces.empty()) {
      break;
    } else {
      throw CallError(failure);
    }
  }
  if (pieces.empty()) pieces.push_back(device.allocate(page));
  return pieces;
}

class Sweeper {
 public:
  Sweeper(const Device& device, const Order& order, Sweep& sweep)
      : m_device(device), m_sweep(sweep) {
    int integrated = 0;
    (void)device.cuda().status(GPU_FN(cuDeviceGetAttribute), &integrated,
                               CU_DEVICE_ATTRIBUTE_INTEGRATED, device.handle());
    sweep.integrated = integrated != 0;
    sweep.free_bytes = device.free_memory();
    std::size_t wanted = sweep.free_bytes / 100 * order.percent;
    if (order.shared || sweep.integrated)
      wanted = std::min({wanted, sweep.free_bytes / 4, modest_share});
    m_pieces = take_memory(device, wanted);
    for (const auto& piece : m_pieces) sweep.tested_bytes += piece.bytes;
  }

  /// All is written before any is read, so that a write which lands elsewhere is seen.
  void pass(Pattern pattern) {
    m_device.start_clock();
    for (std::size_t i = 0; i < m_pieces.size(); ++i)
      m_device.fill(m_pieces[i].all(), own(pattern, i));
    m_device.stop_clock();
    m_sweep.fill_rate = std::max(m_sweep.fill_rate, rate_for(m_device.seconds()));

    BadPass bad{.number = m_sweep.passes + 1};
    double seconds = 0;
    std::uint64_t offset = 0;
    for (std::size_t i = 0; i < m_pieces.size(); offset += m_pieces[i++].bytes) {
      const Span span = m_pieces[i].all();
      m_device.start_clock();
      m_device.queue_check(span, own(pattern, i));
      m_device.stop_clock();
      seconds += m_device.seconds();
      const Check check = m_device.await_check(span);
      if (check.tally.checked != check.words) throw std::runtime_error(check.text());
      if (!check.good()) locate(span, own(pattern, i), check.tally, offset, bad);
    }
    m_sweep.verify_rate = std::max(m_sweep.verify_rate, rate_for(seconds));
    ++m_sweep.passes;
    if (bad.words > 0) m_sweep.bad.push_back(bad);
  }

 private:
  static Pattern own(Pattern pattern, std::size_t piece) {
    return {pattern.seed + static_cast<std::uint32_t>(piece << 8U), 0, pattern.flip};
  }

  [[nodiscard]] double rate_for(double seconds) const {
    return static_cast<double>(m_sweep.tested_bytes) / seconds / 1e9;
  }

  /// A check names its last wrong word, so checking ever less of the span walks down the bad pages.
  void locate(Span span, Pattern pattern, Tally tally, std::uint64_t offset, BadPass& bad) const {
    if (bad.words == 0) bad.first_byte = offset + (tally.first() * 4);
    bad.words += tally.wrong;
    bad.bits |= tally.wrong_bits;
    while (tally.wrong > 0 && bad.pages.size() < most_pages_named) {
      const std::uint64_t last = tally.last * 4;
      const Tally below =
          last < page ? Tally{} : m_device.verify(span.first(last / page * page), pattern).tally;
      // A weak cell may read differently each time.
      bad.pages.push_back({offset + last, std::max(tally.wrong, below.wrong + 1) - below.wrong});
      tally = below;
    }
  }

  const Device& m_device;
  Sweep& m_sweep;
  std::vector<Buffer> m_pieces;
};

}  // namespace

std::vector<Tested> sweep(const Probe& probe, const std::vector<Gpu>& gpus) {
  Order order{.percent = probe.param("percent").count(),
              .patterns = probe.param("patterns").count(),
              // The driver makes contexts one at a time.
              .start_limit = init_timeout(probe) + (1'000 * std::ssize(gpus)),
              .pass_limit = probe.param("pass_timeout").integer()};
  probe.set_default_timeout((4 * order.start_limit) +
                            (2 * static_cast<Millis>(order.patterns) * order.pass_limit));
  std::vector<Tested> all;
  Team team(probe);
  for (const auto& gpu : gpus) {
    order.pci = gpu.pci;
    order.shared = is_shared(gpu);
    team.send(team.spawn({.role = "sweep", .env = with_one_queue(showing_only({gpu}))}), order);
    all.push_back({gpu});
  }
  while (const auto event = team.next()) {
    Tested& tested = all[event->member];
    if (!event->ending) {
      tested.sweep = event->as<Sweep>();
    } else if (!event->ending->normal()) {
      tested.abrupt = event->ending;
    }
  }
  return all;
}

void sweep_role(const Probe& probe) {
  const Parent parent(probe);
  const auto order = parent.receive<Order>();
  Sweep sweep;
  // These outlive a failure, since giving them back may block.
  std::optional<Device> device;
  std::optional<Sweeper> sweeper;
  sweep.failure = attempt([&] {
    probe.step({.name = "make a context and take the memory", .limit = order.start_limit});
    const Api cuda = open_cuda();
    cuda.call(GPU_FN(cuInit), 0U);
    sweeper.emplace(device.emplace(cuda, order.pci), order, sweep);
    // Between them, a pattern and its inverse try every bit both ways, so one bad pair says enough.
    for (std::size_t round = 0; round < order.patterns && sweep.bad.empty(); ++round) {
      const Pattern pattern = fresh_pattern();
      for (const Pattern one : {pattern, inverse(pattern)}) {
        probe.step({.name = cat("pass ", sweep.passes + 1), .limit = order.pass_limit});
        sweeper->pass(one);
        parent.send(sweep);
      }
    }
  });
  parent.send(sweep);
  leave();
}

}  // namespace probehost::memory
