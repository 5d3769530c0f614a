// Links that are slow.
#include <probehost/draft/ranges.hpp>

#include "rules.hpp"

namespace probehost::p2p {
namespace {

std::string outlier_text(const Observed& seen, const Outlier& outlier) {
  return cat(describe(seen, outlier.copied->copy), ": ", outlier.rate,
             " GB/s, measured twice; its siblings reach ", outlier.usual);
}

Findings judge_slow_pairs(const Observed& seen, const std::vector<Outlier>& outliers, Link link) {
  lab::Pairs tested;
  lab::Pairs slow;
  for (const auto& [pair, path] : seen.paths) {
    if (path.link != link || path.copies.empty() || path.first_bad() != nullptr) continue;
    tested.push_back(pair);
    if (std::ranges::contains(outliers, &path, &Outlier::path)) slow.push_back(pair);
  }
  Findings findings;
  for (const auto& blamed : lab::blame(tested, slow)) {
    const auto gpus = lab::pick(seen.gpus, blamed.members);
    Finding finding{.code = "slow-link", .subjects = subjects_of(gpus)};
    double share = 1;
    for (const auto& outlier : outliers) {
      const auto [one, other] = std::minmax(outlier.copied->copy.from, outlier.copied->copy.to);
      if (!has(blamed.pairs, lab::Pair{.one = one, .other = other})) continue;
      share = std::min(share, outlier.rate / outlier.usual);
      if (finding.evidence.size() < most_copies_shown)
        finding.evidence.push_back(outlier_text(seen, outlier));
    }
    finding.summary = cat(copies_of(blamed, gpus), " reach only ", static_cast<int>(share * 100),
                          "% of the rate of other ", name_of(link), " pairs.");
    // A slow PCIe slot may be built that way; an NVLink at half its rate is not.
    finding.severity = link != Link::pcie && share < 0.55 ? Severity::fail : Severity::warn;
    findings.push_back(finding);
  }
  return findings;
}

Findings judge_floors(const Observed& seen, Floors floors) {
  Finding finding{.code = "below-floor", .severity = Severity::warn};
  std::size_t count = 0;
  const auto check = [&](const Copied& copied, double rate, double floor) {
    if (!copied.passed() || rate >= floor) return;
    for (const auto gpu : {copied.copy.from, copied.copy.to}) {
      if (!has(finding.subjects, seen.gpus[gpu].subject()))
        finding.subjects.push_back(seen.gpus[gpu].subject());
    }
    if (++count > most_copies_shown) return;
    finding.evidence.push_back(cat(describe(seen, copied.copy), ": ", rate, " GB/s with ",
                                   size_text(copied.copy.bytes), "; the floor is ", floor));
  };
  const bool fast_host = support(seen.inventory.cc.mode, Feature::fast_host_copies) == Support::yes;
  for (const auto& control : seen.controls) {
    if (control.copy.method == Method::host && fast_host)
      check(control, std::min(control.rate, control.rate_back), floors.host);
  }
  for (const auto& [pair, path] : seen.paths) {
    for (const auto& copied : path.copies) {
      if (copied.copy.method == Method::engine) check(copied, copied.rate, floors.peer);
    }
  }
  finding.summary = count_of(count, "copy is", "copies are") + " slower than the profile's floor.";
  return count > 0 && !seen.shared ? Findings{finding} : Findings{};
}

Findings judge_pcie(const Observed& seen) {
  Finding finding{.code = "pcie-degraded", .severity = Severity::info};
  std::vector<Gpu> degraded;
  for (const auto& control : seen.controls) {
    const auto link = seen.pcie.find(control.copy.from);
    if (control.copy.method != Method::host || link == seen.pcie.end()) continue;
    const auto& [current, best] = link->second;
    // A hypervisor may make the figures up, and a Grace CPU copies over another link.
    const double rate = std::max(control.rate, control.rate_back);
    if (!link->second.degraded() || rate > current.capacity()) continue;
    const Gpu& gpu = degraded.emplace_back(seen.gpus[control.copy.from]);
    finding.evidence.push_back(cat(gpu.label(), ": ", current.text(), " of ", best.text(),
                                   " under load; copies reach ", rate, " GB/s"));
    // Desktop boards share their lanes between slots, and a guest is not shown its real slot.
    const bool outdone = std::ranges::any_of(seen.pcie, [&](const auto& other) {
      return seen.gpus[other.first].name == gpu.name &&
             other.second.current.capacity() > current.capacity();
    });
    if (!gpu.desktop() && (outdone || !seen.virtual_machine)) finding.severity = Severity::warn;
  }
  if (degraded.empty()) return {};
  finding.summary =
      cat("The PCIe link runs below its best speed or width on ", ranges_of(degraded), ".");
  finding.subjects = subjects_of(degraded);
  return {finding};
}

}  // namespace

Findings judge_speed(const Observed& seen, Floors floors) {
  const auto outliers = find_outliers(seen);
  Findings findings = judge_pcie(seen);
  for (const auto& outlier : outliers) {
    if (outlier.path != nullptr) continue;
    const Gpu& gpu = seen.gpus[outlier.copied->copy.from];
    findings.push_back({.code = "slow-host-link",
                        .summary = cat("Copies between the host and ", gpu.label(),
                                       " are much slower than on its siblings."),
                        .evidence = {outlier_text(seen, outlier)},
                        .severity = Severity::warn,
                        .subjects = {gpu.subject()}});
  }
  for (const auto link : {Link::nvswitch, Link::nvlink, Link::pcie}) {
    extend(findings, judge_slow_pairs(seen, outliers, link));
  }
  extend(findings, judge_floors(seen, floors));
  return findings;
}

}  // namespace probehost::p2p
