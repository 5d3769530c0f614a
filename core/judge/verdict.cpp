#include "judge/verdict.hpp"

#include <algorithm>
#include <format>

#include "judge/waivers.hpp"

namespace host {
namespace {

const ProbeResult* first_with(const Report& report, Status status) {
  const auto found = std::ranges::find(report.probes, status, &ProbeResult::status);
  return found == report.probes.end() ? nullptr : &*found;
}

/// For a run that has not failed: the parts of the node that its verdict does not vouch for.
std::string parts_left_out(const Report& report) {
  constexpr std::size_t most_named = 3;
  Strings parts;
  for (const auto& probe : report.probes) {
    for (const auto& part : probe.left_out) {
      if (!contains(parts, part)) parts.push_back(part);
    }
  }
  if (parts.empty()) return {};
  const auto more = parts.size() - std::min(parts.size(), most_named);
  parts.resize(parts.size() - more);
  return std::format(" Not tested: {}{}.", join(parts, "; "),
                     more > 0 ? std::format("; and {} more", more) : "");
}

std::string waivers_used(const Report& report) {
  std::size_t waived = 0;
  for (const auto& probe : report.probes) {
    for (const auto& finding : probe.findings) waived += finding.waived ? 1 : 0;
  }
  Strings sentences = expired_waivers(report.waivers);
  if (waived > 0)
    sentences.insert(sentences.begin(),
                     count_of(waived, "finding") + (waived > 1 ? " are waived." : " is waived."));
  return sentences.empty() ? "" : " " + join(sentences, " ");
}

void set_verdict(Report& report, const std::vector<ProbeFinding>& roots) {
  const auto set = [&](Verdict verdict, std::string summary) {
    report.verdict = verdict;
    report.summary = std::move(summary);
    std::ranges::replace(report.summary, '\n', ' ');
  };
  const auto reason_of = [](const ProbeResult& probe) { return probe.id + ": " + probe.reason; };
  const auto count = [&](Status status) {
    return static_cast<std::size_t>(
        std::ranges::count(report.probes, status, &ProbeResult::status));
  };
  if (const auto* failed = first_with(report, Status::fail)) {
    set(Verdict::fail, roots.empty() ? reason_of(*failed) : roots.front().finding->summary);
  } else if (!report.cut_short.empty()) {
    set(Verdict::inconclusive, "The run was cut short: " + report.cut_short + ".");
  } else if (const auto* broken = first_with(report, Status::error)) {
    set(Verdict::inconclusive, reason_of(*broken));
  } else if (const auto* warned = first_with(report, Status::warn)) {
    set(Verdict::warn, reason_of(*warned) + waivers_used(report) + parts_left_out(report));
  } else if (count(Status::pass) == 0) {
    set(Verdict::inconclusive, "No probe applied to this node, so nothing was checked.");
  } else {
    const auto skipped = count(Status::skip);
    set(Verdict::pass, std::format("{} passed{}.{}", count_of(count(Status::pass), "probe"),
                                   skipped > 0 ? std::format(" and {} did not apply", skipped) : "",
                                   waivers_used(report) + parts_left_out(report)));
  }
}

/// Where a fault is that is not this node's.
std::string_view place_of(const Report& report, const Finding& finding) {
  for (const auto& id : finding.subjects) {
    const auto subject = report.subjects.find(id);
    if (subject == report.subjects.end()) continue;
    if (subject->second.contains("host") || subject->second.contains("task")) return "another node";
    if (subject->second.contains("network")) return "the network";
  }
  return finding.scope == Scope::application ? "the application"
                                             : "this container, shell or profile";
}

/// `first` is the first root cause, and `fault` is the node's, if it has one.
std::string whose_fault(const Report& report, const Finding& first, const Finding* fault,
                        bool all_tested) {
  if (fault != nullptr) {
    return std::format(
        "{}{}.", fault == &first ? "The fault is in this node" : "This node has a fault too",
        fault->confidence == Confidence::possible ? "; its cause is not certain" : "");
  }
  if (first.confidence == Confidence::possible || !first.scope) return "The cause is not certain.";
  const std::string_view place = place_of(report, first);
  return std::format("The fault is in {}{}.", place,
                     all_tested && place != "another node" ? ", not the node" : "");
}

}  // namespace

void conclude(Report& report, const Explanations& explanations) {
  link_causes(report, explanations);
  const auto roots = root_findings(report);
  report.root_causes.clear();
  for (const auto& root : roots) {
    if (!contains(report.root_causes, root.finding->code)) {
      report.root_causes.push_back(root.finding->code);
    }
  }
  report.untested = untested_probes(report);
  set_verdict(report, roots);
}

int verdict_rank(Verdict verdict) {
  constexpr std::array order{Verdict::pass, Verdict::warn, Verdict::inconclusive, Verdict::fail};
  return static_cast<int>(std::ranges::find(order, verdict) - order.begin());
}

std::vector<const Finding*> deciding_findings(const Report& report) {
  std::vector<const Finding*> findings;
  const auto add = [&](const Finding& finding) {
    const auto same = [&](const Finding* known) {
      return known->code == finding.code && known->scope == finding.scope;
    };
    if (std::ranges::none_of(findings, same)) findings.push_back(&finding);
  };
  if (report.verdict == Verdict::fail) {
    for (const auto& root : root_findings(report)) add(*root.finding);
  } else if (report.verdict == Verdict::warn) {
    for (const auto& probe : report.probes) {
      for (const auto& finding : probe.findings) {
        if (finding.severity == Severity::warn && !finding.caused_by) add(finding);
      }
    }
  }
  return findings;
}

const Finding* node_fault(const Report& report) {
  for (const auto& root : root_findings(report)) {
    if (root.finding->scope == Scope::node) return root.finding;
  }
  return nullptr;
}

Strings untested_probes(const Report& report) {
  Strings ids;
  for (const auto& probe : report.probes) {
    if (probe.status == Status::blocked || probe.status == Status::error || probe.incomplete)
      ids.push_back(probe.id);
  }
  return ids;
}

std::string attribution(const Report& report) {
  if (report.verdict != Verdict::fail) return {};
  const Strings untested = untested_probes(report);
  Strings sentences;
  // A probe that was switched off, or not selected, might have found a fault too.
  const bool all_tested = untested.empty() && first_with(report, Status::disabled) == nullptr;
  if (const auto roots = root_findings(report); !roots.empty())
    sentences.push_back(
        whose_fault(report, *roots.front().finding, node_fault(report), all_tested));
  if (!untested.empty()) {
    sentences.push_back(std::format("These tests did not run in full: {}.", join(untested, ", ")));
  }
  return join(sentences, " ");
}

}  // namespace host
