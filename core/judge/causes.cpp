#include "judge/causes.hpp"

#include <algorithm>
#include <cstdint>
#include <format>
#include <ranges>
#include <set>

namespace host {
namespace {

using ById = std::map<std::string, const Finding*>;

const Finding& follow_causes(const Finding& finding, const ById& by_id) {
  const Finding* root = &finding;
  // A saved report may have been edited, so an id may be missing and links may form a loop.
  for (std::size_t hops = 0; root->caused_by && hops < by_id.size(); ++hops) {
    const auto cause = by_id.find(*root->caused_by);
    if (cause == by_id.end()) break;
    root = cause->second;
  }
  return *root;
}

ById index_findings(const Report& report) {
  ById by_id;
  for (const auto& probe : report.probes) {
    for (const auto& finding : probe.findings) by_id[finding.id] = &finding;
  }
  return by_id;
}

/// A finding without subjects is about the whole node.
bool share_a_subject(const Finding& one, const Finding& other) {
  return one.subjects.empty() || other.subjects.empty() ||
         std::ranges::find_first_of(one.subjects, other.subjects) != one.subjects.end();
}

/// How well one finding accounts for another, from worst to best.
enum class Fit : std::uint8_t { none, by_catalogue, named, named_on_same_subject };

/// `named` is the code that the symptom's probe gave as its cause.
Fit fit_of(const Finding& cause, const Finding& symptom, const std::string& named,
           const Explanations& explanations) {
  // If a warning explained a failure, the failure would be left without a root cause.
  if (cause.severity < symptom.severity) return Fit::none;
  const bool same_subject = share_a_subject(cause, symptom);
  // A profile may run one plugin twice, and both runs then find the same fault.
  if (&cause != &symptom && cause.scope == Scope::node && symptom.scope == Scope::node &&
      !cause.subjects.empty() &&
      std::tie(cause.code, cause.subjects, cause.summary) ==
          std::tie(symptom.code, symptom.subjects, symptom.summary))
    return Fit::by_catalogue;
  if (cause.code == named) return same_subject ? Fit::named_on_same_subject : Fit::named;
  const auto explains = explanations.find(cause.code);
  const bool listed = explains != explanations.end() && cause.code != symptom.code &&
                      any_glob_matches(explains->second, symptom.code);
  return listed && same_subject ? Fit::by_catalogue : Fit::none;
}

class Linker {
 public:
  Linker(Report& report, const Explanations& explanations) : m_explanations(explanations) {
    for (auto& probe : report.probes) {
      for (auto& finding : probe.findings) {
        finding.id = std::format("f{}", m_findings.size() + 1);
        m_findings.push_back({.finding = &finding, .named = finding.caused_by.value_or("")});
        finding.caused_by.reset();
      }
    }
    m_by_id = index_findings(report);
  }

  /// A link that takes the blame off the node needs more than the catalogue's word. Such links are
  /// made in a second pass, when it is known what else each finding explains.
  void link() {
    // The last goes first, so that of two findings that explain each other the earlier is the
    // cause.
    for (const auto& symptom : std::views::reverse(m_findings)) {
      link_to_best(symptom, [&](const Finding& cause, Fit fit) {
        return symptom.finding->scope != Scope::node || cause.scope == Scope::node ||
               fit != Fit::by_catalogue;
      });
    }
    for (const auto& symptom : std::views::reverse(m_findings)) {
      if (symptom.finding->scope != Scope::node || symptom.finding->caused_by) continue;
      if (accounts_for_a_faulty_part(*symptom.finding)) continue;
      link_to_best(symptom, [&](const Finding& cause, Fit /*fit*/) {
        return cause.confidence >= symptom.finding->confidence;
      });
    }
  }

 private:
  struct Entry {
    Finding* finding;
    std::string named;
  };

  void link_to_best(const Entry& symptom, const auto& allowed) const {
    if (symptom.finding->severity == Severity::info) return;
    Fit best = Fit::none;
    for (const auto& candidate : m_findings) {
      const Finding& cause = *candidate.finding;
      const Fit fit = fit_of(cause, *symptom.finding, symptom.named, m_explanations);
      if (fit == Fit::by_catalogue && !explained_on_every_subject(symptom)) continue;
      if (fit > best && allowed(cause, fit) && &follow_causes(cause, m_by_id) != symptom.finding) {
        best = fit;
        symptom.finding->caused_by = cause.id;
      }
    }
  }

  /// A failure may name several faulty parts, and a cause on one of them must not hide the others.
  [[nodiscard]] bool explained_on_every_subject(const Entry& symptom) const {
    if (symptom.finding->severity != Severity::fail) return true;
    return std::ranges::all_of(symptom.finding->subjects, [&](const std::string& subject) {
      return std::ranges::any_of(m_findings, [&](const Entry& other) {
        const Finding& cause = *other.finding;
        return (cause.subjects.empty() || contains(cause.subjects, subject)) &&
               fit_of(cause, *symptom.finding, symptom.named, m_explanations) != Fit::none;
      });
    });
  }

  /// Whether `root`, or one of its symptoms, is a fault of the node that names a subject.
  [[nodiscard]] bool accounts_for_a_faulty_part(const Finding& root) const {
    return std::ranges::any_of(m_findings, [&](const Entry& entry) {
      const Finding& finding = *entry.finding;
      return finding.scope == Scope::node && !finding.subjects.empty() &&
             &follow_causes(finding, m_by_id) == &root;
    });
  }

  const Explanations& m_explanations;
  std::vector<Entry> m_findings;
  ById m_by_id;
};

std::size_t probes_blocked_by(const Report& report, const std::string& id) {
  std::set<std::string> stopped{id};
  for (const auto& probe : report.probes) {
    if (std::ranges::any_of(probe.blocked_by,
                            [&](const auto& by) { return stopped.contains(by); })) {
      stopped.insert(probe.id);
    }
  }
  return stopped.size() - 1;
}

}  // namespace

void link_causes(Report& report, const Explanations& explanations) {
  Linker(report, explanations).link();
}

void unlink_causes(Report& report) {
  const ById by_id = index_findings(report);
  for (auto& probe : report.probes) {
    for (auto& finding : probe.findings) {
      if (!finding.caused_by) continue;
      const auto cause = by_id.find(*finding.caused_by);
      finding.caused_by = cause == by_id.end() ? std::nullopt : std::optional(cause->second->code);
    }
  }
}

const Finding& root_of(const Report& report, const Finding& finding) {
  return follow_causes(finding, index_findings(report));
}

std::vector<ProbeFinding> root_findings(const Report& report) {
  const ById by_id = index_findings(report);
  std::map<const Finding*, std::size_t> explained;
  std::vector<ProbeFinding> roots;
  for (const auto& probe : report.probes) {
    std::set<const Finding*> roots_of_probe;
    for (const auto& finding : probe.findings) {
      const Finding* root = &follow_causes(finding, by_id);
      if (root != &finding) ++explained[root];
      if (finding.severity != Severity::fail) continue;
      if (root == &finding) roots.push_back({.probe = &probe, .finding = &finding});
      roots_of_probe.insert(root);
    }
    const auto blocked = roots_of_probe.empty() ? 0 : probes_blocked_by(report, probe.id);
    for (const auto* root : roots_of_probe) explained[root] += blocked;
  }
  std::ranges::stable_sort(roots, std::greater{}, [&](const ProbeFinding& root) {
    return std::pair(explained[root.finding], root.finding->confidence);
  });
  return roots;
}

}  // namespace host
