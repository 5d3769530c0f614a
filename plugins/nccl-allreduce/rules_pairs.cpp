#include "rules_pairs.hpp"

#include <ranges>

namespace probehost::nccl {
namespace {

constexpr std::size_t most_lines = 8;
/// The host keeps 1,000 subjects.
constexpr std::size_t most_culprits_named = 512;
constexpr auto gpu_side_fix =
    "Plain RDMA showed no fault there, so suspect the GPU next to the adapter, and the PCIe path "
    "between the two, before the cable.\nDrain the node and run the default profile on it, which "
    "tests both. This shows which GPU that is:\n  nvidia-smi topo -m";

/// The bad trials that one finding rests on.
struct Trouble {
  bool failed = false;
  bool wrong_data = false;
  std::set<std::size_t> rails{};
  std::set<std::size_t> nodes{};
  Strings evidence{};

  [[nodiscard]] std::string verb() const {
    if (wrong_data) return "damages data";
    return failed ? "fails" : "is slow";
  }
};

class Judge {
 public:
  Judge(const Network& network, std::size_t self, bool job_failed)
      : m_network(network), m_self(self), m_job_failed(job_failed) {}

  void take(const Stage& stage) {
    m_stage = &stage;
    m_rails = stage.conclude();
    judge_culprits();
    judge_common_causes();
    judge_links();
    judge_undecided();
  }

  PairFindings finish() {
    if (!m_peers.empty()) {
      const std::string more =
          m_peers.size() > most_lines ? cat(" So do ", m_peers.size() - most_lines, " more.") : "";
      m_peer_faulty.summary = join(m_peers | std::views::take(most_lines), " ") + more;
      add(m_peer_faulty, m_of_peers);
      // A node's own fault stays first. The other culprits matter more than what is left.
      auto& findings = m_result.findings;
      std::rotate(
          std::ranges::find_if(findings, [](auto& one) { return one.scope != Scope::node; }),
          findings.end() - 1, findings.end());
    }
    return m_result;
  }

 private:
  [[nodiscard]] bool by_rail() const { return m_stage->test() != Test::nccl; }
  [[nodiscard]] std::string test_name() const { return traffic_of(m_stage->test()); }
  [[nodiscard]] const std::string& name_of(std::size_t node) const {
    return m_network.nodes[node].name;
  }

  /// " over mlx5_3", by the node's own names. Empty for a test of whole nodes.
  [[nodiscard]] std::string over(const std::set<std::size_t>& rails, std::size_t node) const {
    Strings names;
    for (const auto rail : by_rail() ? rails : std::set<std::size_t>{})
      names.push_back(m_network.port_name(node, rail));
    return names.empty() ? "" : " over " + join(names);
  }

  /// Adds the bad trials on a rail for whose pair `holds` is true.
  template <class Holds>
  void gather(Trouble& trouble, std::size_t rail, const Holds& holds) const {
    const net::Search& search = m_stage->search_on(rail);
    for (const auto& trial : search.trials()) {
      if (!holds(trial.pair) || !search.is_bad(trial)) continue;
      trouble.failed = trouble.failed || trial.failed;
      trouble.wrong_data = trouble.wrong_data || trial.wrong_data;
      trouble.rails.insert(rail);
      if (trouble.evidence.size() == most_lines) continue;
      const std::string what = trial.failed
                                   ? trial.detail
                                   : cat(trial.rate, " Gb/s; below ",
                                         search.floor() * trial.rate / trial.share, " is slow");
      const std::string line =
          cat(test_name(), " between ", name_of(trial.pair.one), " and ", name_of(trial.pair.other),
              over({rail}, trial.pair.one), ": ", what);
      if (!has(trouble.evidence, line)) trouble.evidence.push_back(line);
    }
  }

  void gather_nodes(Trouble& trouble, std::size_t rail, const lab::Members& nodes) const {
    trouble.nodes.insert(nodes.begin(), nodes.end());
    gather(trouble, rail, [&](const lab::Pair& pair) {
      return std::ranges::binary_search(nodes, pair.one) ||
             std::ranges::binary_search(nodes, pair.other);
    });
  }

  [[nodiscard]] std::string hosts_of(const Trouble& trouble) const {
    return host_list(m_network.names_of({trouble.nodes.begin(), trouble.nodes.end()}));
  }

  void add(Finding finding, const Trouble& trouble) {
    extend(finding.evidence, trouble.evidence);
    if (finding.scope != Scope::node && !(trouble.failed && m_job_failed))
      finding.severity = Severity::warn;
    const bool explains = trouble.failed && finding.severity == Severity::fail;
    if (explains && m_result.explains_failure.empty()) m_result.explains_failure = finding.code;
    if (explains && trouble.wrong_data) m_result.explains_wrong_sums = finding.code;
    m_result.findings.push_back(finding);
  }

  /// A subject that tells the host that the fault is in no node.
  Strings in_network(const std::string& part) {
    m_result.subjects[part] = {{"network", part}};
    return {part};
  }

  void convict_self(const Trouble& trouble, bool whole, const std::string& summary) {
    Finding finding{
        .code = trouble.failed ? "bad-adapter" : "slow-adapter",
        .summary = summary,
        .evidence = {"it passed with no partner, and at least two of those passed with others"},
        .confidence = m_stage->test() == Test::rdma && trouble.failed ? Confidence::confirmed
                                                                      : Confidence::likely,
        .scope = Scope::node};
    if (whole) {
      finding.code = "bad-node";
    } else if (m_stage->test() == Test::nccl_on_rail) {
      finding.fix = gpu_side_fix;
    }
    // Too much else can slow NCCL down, such as a busy GPU.
    if (!trouble.failed && m_stage->test() != Test::rdma) finding.severity = Severity::warn;
    for (const auto rail : by_rail() ? trouble.rails : std::set<std::size_t>{}) {
      const RailPort port = m_network.nodes[m_self].ports[rail].value_or(RailPort{});
      finding.subjects.push_back("RDMA-" + port.name);
      m_result.subjects[finding.subjects.back()] = {{"adapter", port.name}, {"pci", port.pci}};
    }
    add(finding, trouble);
  }

  void convict_peer(std::size_t node, const Trouble& trouble, const std::string& summary) {
    m_peers.push_back(summary);
    m_of_peers.failed = m_of_peers.failed || trouble.failed;
    m_of_peers.wrong_data = m_of_peers.wrong_data || trouble.wrong_data;
    if (m_of_peers.evidence.size() < most_lines) extend(m_of_peers.evidence, trouble.evidence);
    if (m_peer_faulty.subjects.size() == most_culprits_named ||
        has(m_peer_faulty.subjects, name_of(node)))
      return;
    m_peer_faulty.subjects.push_back(name_of(node));
    m_result.subjects[name_of(node)] = {{"host", m_network.nodes[node].offer.host}};
  }

  void judge_culprits() {
    // A node's dead rails and its slow ones are two faults.
    std::map<std::pair<std::size_t, bool>, Trouble> culprits;
    for (std::size_t rail = 0; rail < m_rails.size(); ++rail) {
      for (const auto node : m_rails[rail].conclusion.convicted) {
        Trouble here;
        gather_nodes(here, rail, {node});
        gather_nodes(culprits[{node, !here.failed}], rail, {node});
      }
    }
    for (const auto& [key, trouble] : culprits) {
      const std::size_t node = key.first;
      const bool whole =
          !by_rail() || (m_rails.size() > 1 && trouble.rails.size() == m_rails.size());
      const std::string place =
          whole && by_rail() ? " over all of its adapters" : over(trouble.rails, node);
      const std::string summary = cat(test_name(), " between ", name_of(node), " and other nodes ",
                                      trouble.verb(), place, ".");
      node == m_self ? convict_self(trouble, whole, summary) : convict_peer(node, trouble, summary);
    }
  }

  void judge_common_causes() {
    const auto is_all_bad = [](const net::RailConclusion& rail) {
      return rail.behind_switch == rail.tested;
    };
    const bool has_switch =
        m_stage->test() == Test::rdma && !std::ranges::all_of(m_rails, is_all_bad);
    // Rails that fail on the same nodes share their switch.
    std::map<lab::Members, Trouble> troubles;
    for (std::size_t rail = 0; rail < m_rails.size(); ++rail) {
      const lab::Members& nodes = m_rails[rail].behind_switch;
      if (!nodes.empty()) gather_nodes(troubles[has_switch ? nodes : lab::Members{}], rail, nodes);
    }
    for (const auto& trouble : std::views::values(troubles)) {
      const std::string place = over(trouble.rails, *trouble.nodes.begin());
      Finding finding{
          .code = "pairs-fail",
          .summary = cat(test_name(), " ", trouble.verb(), place, " on ", trouble.nodes.size(),
                         " of ", m_network.nodes.size(), " nodes: ", hosts_of(trouble), "."),
          .confidence = Confidence::possible};
      if (has_switch) {
        finding.code = "bad-switch";
        finding.summary += " That points to a switch that they share.";
        // Of three nodes, two with a bad adapter would leave no good pair either.
        if (m_network.nodes.size() > 3) finding.confidence = Confidence::likely;
        finding.subjects =
            in_network("the switch of" + place.substr(std::string_view(" over").size()));
      }
      add(finding, trouble);
    }
  }

  void judge_links(const char* code, lab::Pairs net::Conclusion::* links) {
    std::map<lab::Pair, Trouble> by_pair;
    Trouble all;
    for (std::size_t rail = 0; rail < m_rails.size(); ++rail) {
      for (const auto& link : m_rails[rail].conclusion.*links) {
        const auto is_it = [&](const lab::Pair& pair) { return pair == link; };
        gather(by_pair[link], rail, is_it);
        gather(all, rail, is_it);
      }
    }
    if (by_pair.empty()) return;
    const auto& [pair, first] = *by_pair.begin();
    const bool lasts = links == &net::Conclusion::bad_links;
    const std::string between = cat(" between ", name_of(pair.one), " and ", name_of(pair.other));
    add({.code = code,
         .summary = cat(test_name(), between, " ", lasts ? first.verb() : "failed once",
                        over(first.rails, pair.one), ", though both pass with other nodes.",
                        by_pair.size() > 1
                            ? cat(" So it is for ", count_of(by_pair.size() - 1, "more pair"), ".")
                            : ""),
         .confidence = lasts ? Confidence::likely : Confidence::possible,
         .subjects = in_network("the path" + between)},
        all);
  }

  void judge_links() {
    judge_links("bad-link", &net::Conclusion::bad_links);
    judge_links("unsteady-link", &net::Conclusion::unsteady_links);
  }

  void judge_undecided() {
    Trouble trouble;
    for (std::size_t rail = 0; rail < m_rails.size(); ++rail)
      gather_nodes(trouble, rail, m_rails[rail].conclusion.undecided);
    if (trouble.nodes.empty()) return;
    add({.code = "undecided",
         .summary =
             cat(test_name(), " ", trouble.verb(), over(trouble.rails, *trouble.nodes.begin()),
                 " on ", hosts_of(trouble),
                 ". Without two good partners, the test cannot tell which node is at fault."),
         .confidence = Confidence::possible},
        trouble);
  }

  const Network& m_network;
  std::size_t m_self;
  bool m_job_failed;
  const Stage* m_stage = nullptr;
  std::vector<net::RailConclusion> m_rails;
  /// A sentence for each other culprit.
  Strings m_peers;
  Trouble m_of_peers;
  Finding m_peer_faulty{.code = "peer-faulty"};
  PairFindings m_result;
};

}  // namespace

PairFindings judge_pairs(const Network& network, const std::vector<Stage>& stages, std::size_t self,
                         bool job_failed) {
  Judge judge(network, self, job_failed);
  for (const auto& stage : stages) judge.take(stage);
  return judge.finish();
}

}  // namespace probehost::nccl
