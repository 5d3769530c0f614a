#include "measure.hpp"

#include <utility>

namespace probehost::p2p {
namespace {

/// Once one copy has hung, the next need less benefit of the doubt.
constexpr Millis limit_after_a_hang = 1'000;
constexpr Millis time_to_judge = 5'000;
constexpr Millis time_to_wake = 1'000;
constexpr Millis least_time_to_wake = 150;
/// A GPU that fails with this many peers, and passes with none, is not tried with the rest.
constexpr long enough_failures = 3;

class Survey {
 public:
  Survey(const Probe& probe, Observed& seen)
      : m_probe(probe),
        m_seen(seen),
        m_size(probe.param("size").count() / 16 * 16),
        m_host_size(std::min(m_size, probe.param("host_size").count() / 16 * 16)),
        m_limit(probe.param("copy_timeout").integer()),
        m_copier(probe, setup(), with_one_queue(showing_only(seen.gpus))) {}

  void run() {
    for (std::size_t gpu = 0; gpu < m_seen.gpus.size(); ++gpu) {
      m_probe.step(cat("copy within ", m_seen.gpus[gpu].label(), ", and to the host and back"));
      m_seen.controls.push_back(alone({gpu, gpu, Method::local, m_size}));
      if (!m_seen.controls.back().passed()) continue;
      m_seen.controls.push_back(alone({gpu, gpu, Method::host, m_host_size}));
      read_link_under_load(m_seen.controls.back());
    }
    list_pairs();
    for (const auto& group : schedule(m_seen.pairs, m_seen.gpus.size())) test(group);
    if (m_out_of_time) throw std::runtime_error("the time ran out before every pair was tested");
    measure_outliers_again();
  }

 private:
  [[nodiscard]] Setup setup() const {
    Setup setup{{}, m_size, m_host_size, init_timeout(m_probe)};
    for (const auto& gpu : m_seen.gpus) setup.addresses.push_back(gpu.pci);
    return setup;
  }

  std::vector<Result> together(const std::vector<Copy>& copies) {
    auto results = m_copier.run({copies, m_limit});
    if (const auto starved = std::ranges::find_if(results, &Result::starved);
        starved != results.end()) {
      throw std::runtime_error(
          cat("cannot test ", m_seen.gpus[starved->copy.from].label(), ": ", starved->detail,
              ". It may have been taken meanwhile; else lower params.size, or see ulimit -a"));
    }
    if (std::ranges::contains(results, Outcome::hung, &Result::outcome)) {
      m_limit = std::min(m_limit, limit_after_a_hang);
    }
    return results;
  }

  Result alone(const Copy& copy) { return together({copy}).front(); }

  /// A link that has been idle may need a moment of traffic to come up to speed.
  void read_link_under_load(Result& host_copy) {
    const std::size_t gpu = host_copy.copy.from;
    const Millis began = now();
    for (; host_copy.passed(); host_copy = alone(host_copy.copy)) {
      const PcieLink link = read_pcie_link(m_seen.gpus[gpu]);
      if (link.current.generation < link.best.generation &&
          host_copy.rate < link.current.capacity()) {
        // Only the first such link gets the long wait, or a slow board would cost seconds.
        if (m_awake_by == 0) m_awake_by = now() + time_to_wake;
        if (now() < std::max(m_awake_by, began + least_time_to_wake)) continue;
      }
      m_seen.pcie[gpu] = link;
      return;
    }
  }

  /// A GPU that fails by itself would fail with every peer.
  [[nodiscard]] bool sound(std::size_t gpu) const {
    return std::ranges::none_of(m_seen.controls, [&](const Result& control) {
      return control.copy.from == gpu && !control.passed();
    });
  }

  void list_pairs() {
    const CcMode mode = m_seen.inventory.cc.mode;
    const bool allowed = support(mode, Feature::peer_access) != Support::no;
    for (std::size_t other = 0; other < m_seen.gpus.size(); ++other) {
      for (std::size_t one = 0; one < other; ++one) {
        const bool access = allowed && m_copier.can_access(one, other);
        if (!sound(one) || !sound(other)) {
          m_probe.not_covered(cat("peer copies with ",
                                  m_seen.gpus[sound(one) ? other : one].label(),
                                  ": it fails by itself"));
        } else if (!access && support(mode, Feature::memcpy_peer) != Support::yes) {
          m_probe.not_covered(
              cat("copies between GPUs without peer access: the CC mode is ", name_of(mode)));
        } else {
          m_seen.pairs.push_back(make_pair(one, other, m_seen.gpus, m_seen.seats, access));
        }
      }
    }
  }

  [[nodiscard]] bool hopeless(std::size_t gpu, Link link) const {
    long failures = 0;
    for (const auto& pair : m_seen.pairs) {
      if (!pair.holds(gpu) || pair.link != link || pair.results.empty()) continue;
      const Result* bad = pair.first_bad();
      if (bad == nullptr) return false;
      failures += bad->outcome >= Outcome::failed ? 1 : 0;
    }
    return failures >= enough_failures;
  }

  bool worth_testing(const Pair& pair) {
    // Sound pairs take milliseconds. Once one has hung or failed, the next may do so too.
    if (m_probe.time_left() <
        (m_first_broken != nullptr ? time_to_judge + (3 * m_limit) : limit_after_a_hang)) {
      m_out_of_time = true;
      m_probe.not_covered("some pairs: the probe's time ran out");
      return false;
    }
    if (!hopeless(pair.one, pair.link) && !hopeless(pair.other, pair.link)) return true;
    m_probe.not_covered("more pairs with a GPU that had failed with three peers");
    return false;
  }

  /// Errors and hangs each cost a new process, so only the first such pair tries every method.
  [[nodiscard]] bool goes_on(const Pair& pair, bool reversed) const {
    const auto costly = [](const Result& result) { return result.outcome >= Outcome::failed; };
    return std::ranges::none_of(pair.results, costly) || (&pair == m_first_broken && !reversed);
  }

  void test(std::vector<std::size_t> group) {
    std::erase_if(group, [&](std::size_t i) { return !worth_testing(m_seen.pairs[i]); });
    Strings names;
    for (const auto i : group) {
      const Pair& pair = m_seen.pairs[i];
      names.push_back(cat(m_seen.gpus[pair.one].number(), "-", m_seen.gpus[pair.other].number()));
    }
    if (!group.empty()) m_probe.step("copy between GPUs " + join(names));
    for (const bool reversed : {false, true}) {
      for (const auto method :
           {Method::engine, Method::kernel_write, Method::kernel_read, Method::staged}) {
        std::vector<Pair*> pairs;
        std::vector<Copy> copies;
        for (const auto i : group) {
          Pair& pair = m_seen.pairs[i];
          if ((pair.link == Link::none) != (method == Method::staged) || !goes_on(pair, reversed))
            continue;
          pairs.push_back(&pair);
          copies.push_back({reversed ? pair.other : pair.one, reversed ? pair.one : pair.other,
                            method, pair.on_nvlink() ? m_size : m_host_size});
        }
        if (!copies.empty()) record(pairs, together(copies));
      }
    }
  }

  void record(const std::vector<Pair*>& pairs, std::vector<Result> results) {
    std::vector<std::size_t> doubtful;
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].outcome == Outcome::failed && results.size() > 1) doubtful.push_back(i);
    }
    // One sticky error fails every copy in its process.
    const std::vector<Result> first = results;
    for (const auto i : doubtful) results[i] = alone(results[i].copy);
    const auto costly = [](const Result& result) { return result.outcome >= Outcome::failed; };
    if (!doubtful.empty() && std::ranges::none_of(results, costly)) {
      pairs[doubtful.front()]->unsteady = first[doubtful.front()];
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      pairs[i]->results.push_back(results[i]);
      if (m_first_broken == nullptr && costly(results[i])) m_first_broken = pairs[i];
    }
  }

  /// One slow sample may be chance, or a neighbour's traffic.
  void measure_outliers_again() {
    const auto outliers = find_outliers(m_seen);
    const auto again = [&](Result& result) {
      if (!std::ranges::contains(outliers, &result, &Outlier::result)) return;
      m_probe.step("measure a slow copy again");
      const Result before = std::exchange(result, alone(result.copy));
      result.rate = std::max(result.rate, before.rate);
      result.rate_back = std::max(result.rate_back, before.rate_back);
    };
    std::ranges::for_each(m_seen.controls, again);
    for (auto& pair : m_seen.pairs) std::ranges::for_each(pair.results, again);
  }

  const Probe& m_probe;
  Observed& m_seen;
  std::size_t m_size;
  std::size_t m_host_size;
  Millis m_limit;
  Copier m_copier;
  const Pair* m_first_broken = nullptr;
  Millis m_awake_by = 0;
  bool m_out_of_time = false;
};

}  // namespace

void measure(const Probe& probe, Observed& seen) { Survey(probe, seen).run(); }

std::vector<Outlier> find_outliers(const Observed& seen) {
  // NVLinks of one kind agree closely. On PCIe, a slot of half the width is a common design.
  constexpr double nvlink_share = 0.75;
  constexpr double pcie_share = 0.45;
  std::map<std::string, std::vector<Outlier>> siblings;
  for (const auto& control : seen.controls) {
    if (control.copy.method != Method::host || !control.passed() ||
        support(seen.inventory.cc.mode, Feature::fast_host_copies) != Support::yes) {
      continue;
    }
    // The host buffer is on one NUMA node, and farther from the GPUs of the others.
    siblings[seen.gpus[control.copy.from].name + seen.seats[control.copy.from].numa_node].push_back(
        {&control, nullptr, std::min(control.rate, control.rate_back), 0});
  }
  for (const auto& pair : seen.pairs) {
    for (const auto& result : pair.results) {
      if (result.copy.method == Method::engine && pair.first_bad() == nullptr) {
        siblings[pair.kind].push_back({&result, &pair, result.rate, 0});
      }
    }
  }
  std::vector<Outlier> outliers;
  for (auto& [kind, group] : siblings) {
    // The upper quartile is still a healthy rate when one GPU slows half of the pairs.
    std::ranges::sort(group, {}, &Outlier::rate);
    const double usual = group[group.size() * 3 / 4].rate;
    for (auto one : group) {
      const double share = one.pair != nullptr && one.pair->on_nvlink() ? nvlink_share : pcie_share;
      one.usual = usual;
      if (one.rate < usual * share && !seen.shared) outliers.push_back(one);
    }
  }
  return outliers;
}

}  // namespace probehost::p2p
