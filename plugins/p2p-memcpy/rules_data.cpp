// Copies that give wrong data, an error, or no end.
#include <lab/environment.hpp>
#include <lab/findings.hpp>
#include <probehost/draft/ranges.hpp>
#include <probehost/gpu/access.hpp>

#include "rules.hpp"

namespace probehost::p2p {
namespace {

using lab::Blame;
using lab::Kind;
using lab::Pair;
using lab::Pairs;

std::string_view verb_for(Kind kind) {
  if (kind == Kind::wrong_data) return "give wrong data";
  return kind == Kind::hung ? "hang" : "fail";
}

/// `copies` is the subject of the summary's sentence.
Finding symptom(const char* code, const std::string& copies, const lab::Result& result) {
  if (result.kind == Kind::crashed) return lab::driver_crash(result);
  return {.code = code, .summary = cat(copies, " ", verb_for(result.kind), ".")};
}

const char* code_for(Kind kind) {
  if (kind == Kind::wrong_data) return "wrong-data";
  return kind == Kind::hung ? "copy-hangs" : "copy-fails";
}

Strings evidence_for(const Observed& seen, const Pairs& bad, std::size_t tested) {
  Strings evidence;
  const auto show = [&](const Copied& copied) {
    evidence.push_back(cat(describe(seen, copied.copy), ": ", copied.result.text()));
  };
  // The first pair in full shows which methods fail; the others show how far it reaches.
  const Path& first = seen.paths.at(bad.front());
  std::ranges::for_each(first.copies, show);
  for (std::size_t i = 1; i < std::min(bad.size(), most_copies_shown); ++i)
    show(*seen.paths.at(bad[i]).first_bad());
  evidence.push_back(cat(bad.size(), " of ", tested, " pairs tested over ", name_of(first.link),
                         " are affected; copies within these GPUs and to the host pass"));
  return evidence;
}

Finding finding_for(const Observed& seen, const Blame& blamed, std::size_t tested) {
  const auto gpus = lab::pick(seen.gpus, blamed.members);
  const lab::Result& result = seen.paths.at(blamed.pairs.front()).first_bad()->result;
  Finding finding = symptom(code_for(result.kind), copies_of(blamed, gpus), result);
  finding.evidence = evidence_for(seen, blamed.pairs, tested);
  finding.subjects = subjects_of(gpus);
  if (blamed.place == Blame::Place::everywhere) finding.confidence = Confidence::likely;
  Strings logged;
  for (const auto& gpu : gpus) extend(logged, log_about(seen.log, gpu));
  logged.resize(std::min(logged.size(), most_copies_shown));
  extend(finding.evidence, logged);
  return finding;
}

/// A cause in the platform must account for the pairs that pass as well as those that fail.
std::optional<Finding> blame_platform(const Observed& seen, const Pairs& tested, const Pairs& bad) {
  const auto fits = [&](const auto& affects) {
    return std::ranges::all_of(tested, [&](Pair pair) { return affects(pair) == has(bad, pair); });
  };
  const auto on_545 = [&](Pair pair) {
    return seen.inventory.driver.starts_with("545.") && seen.gpus[pair.one].geforce;
  };
  const auto redirected = [&](Pair pair) {
    return !seen.positions[pair.one].acs_bridges.empty() ||
           !seen.positions[pair.other].acs_bridges.empty();
  };
  // A guest's IOMMU is the hypervisor's to set, and needed there.
  const auto translated = [&](Pair pair) {
    return !seen.virtual_machine && !seen.positions[pair.one].iommu.empty();
  };
  const auto translated_at_root = [&](Pair pair) {
    return translated(pair) &&
           !share_a_switch(seen.positions[pair.one], seen.positions[pair.other]);
  };

  Strings bridges;
  const Blame all{.members = lab::members_of(bad), .pairs = bad};
  for (const auto gpu : all.members) {
    for (const auto& bridge : seen.positions[gpu].acs_bridges) {
      if (!has(bridges, bridge)) bridges.push_back(bridge);
    }
  }
  Finding finding = finding_for(seen, all, tested.size());
  const Strings faults = log_evidence(seen.log, {"DMAR: [DMA", "IO_PAGE_FAULT"}, 2);
  // Misrouted traffic is lost or reads as all ones; it does not arrive with a few bits changed.
  const Copied& first = *seen.paths.at(bad.front()).first_bad();
  if ((faults.empty() && first.garbled) || first.result.kind == Kind::crashed) return {};
  const bool iommu = fits(translated) || fits(translated_at_root);
  const Kind kind = first.result.kind;
  const auto say = [&](const char* code, const char* cause, const std::string& evidence) {
    finding.code = code;
    finding.summary = cat("PCIe peer copies ", verb_for(kind), ", and ", cause, ".");
    finding.evidence.push_back(evidence);
    return finding;
  };
  if (fits(on_545)) {
    return say("false-peer-access", "driver 545 offers GeForce cards peer access that they lack",
               "the driver is " + seen.inventory.driver);
  }
  const bool iommu_first = iommu && (kind == Kind::wrong_data || !faults.empty());
  if (fits(redirected) && !iommu_first) {
    finding.fix =
        "Switch ACS off in the firmware, or on each of these bridges. That weakens the isolation "
        "of virtual machines.";
    for (const auto& bridge : bridges)
      finding.fix += cat("\n  sudo setpci -s ", bridge, " ECAP_ACS+0x6.w=0000");
    return say("acs", "ACS redirects them away from their target",
               "ACS redirection is on at " + join(bridges));
  }
  if (!iommu) return {};
  extend(finding.evidence, faults);
  return say("iommu", "the IOMMU translates their addresses",
             "the GPUs' IOMMU domain has type " + seen.positions[bad.front().one].iommu);
}

Findings judge_link(const Observed& seen, Link link) {
  Pairs tested;
  Pairs bad;
  for (const auto& [pair, path] : seen.paths) {
    if (path.link != link || path.copies.empty()) continue;
    tested.push_back(pair);
    if (path.first_bad() != nullptr) bad.push_back(pair);
  }
  if (bad.empty()) return {};
  if (auto finding = link == Link::pcie ? blame_platform(seen, tested, bad) : std::nullopt)
    return {*finding};

  Findings findings;
  for (const auto& blamed : lab::blame(tested, bad)) {
    Finding finding = finding_for(seen, blamed, tested.size());
    if (seen.inventory.cc.mode == CcMode::nvle && bad.size() == tested.size() &&
        blamed.place != Blame::Place::member) {
      finding.code = "encrypted-nvlink";
      finding.summary =
          "Plain peer access over encrypted NVLink fails without NCCL, so the fault is below NCCL.";
      finding.confidence = Confidence::likely;
      extend(finding.evidence, encrypted_nvlink_candidates(seen));
      finding.fix = encrypted_nvlink_fix(has_old_firmware(seen));
    }
    findings.push_back(finding);
  }
  return findings;
}

}  // namespace

std::string describe(const Observed& seen, const Copy& copy) {
  const std::string from = seen.gpus[copy.from].label();
  if (copy.method == Method::local) return "within " + from;
  if (copy.method == Method::host) return from + " and the host";
  return cat(from, " to ", seen.gpus[copy.to].label(), " (", name_of(copy.method), ")");
}

std::string copies_of(const Blame& blamed, const std::vector<Gpu>& gpus) {
  if (blamed.place == Blame::Place::pair)
    return cat("Copies between ", gpus[0].label(), " and ", gpus[1].label());
  return (blamed.place == Blame::Place::member ? "Peer copies with " : "Copies among ") +
         ranges_of(gpus);
}

Findings judge_controls(const Observed& seen) {
  lab::Gathered found;
  for (const auto& control : seen.controls) {
    if (control.passed()) continue;
    const Gpu& gpu = seen.gpus[control.copy.from];
    const bool local = control.copy.method == Method::local;
    Finding finding = local
                          ? symptom("local-copy", "Copies within {}", control.result)
                          : symptom("host-copy", "Copies between the host and {}", control.result);
    finding.evidence = {control.result.detail};
    extend(finding.evidence, log_about(seen.log, gpu));
    found.add(gpu, finding);
  }
  Findings findings = found.findings();
  for (auto& finding : findings) {
    extend(finding.evidence,
           log_evidence(seen.log, {"swiotlb buffer is full", "DMAR: [DMA", "IO_PAGE_FAULT"}, 2));
  }
  return findings;
}

Findings judge_pairs(const Observed& seen) {
  Findings findings;
  for (const auto link : {Link::nvswitch, Link::nvlink, Link::pcie, Link::none}) {
    extend(findings, judge_link(seen, link));
  }
  for (const auto& [pair, path] : seen.paths) {
    if (!path.unsteady || !findings.empty()) continue;
    findings.push_back({.code = "unsteady",
                        .evidence = {cat("first seen at ", describe(seen, path.unsteady->copy),
                                         ": ", path.unsteady->result.detail)},
                        .confidence = Confidence::possible,
                        .severity = Severity::warn});
  }
  return findings;
}

}  // namespace probehost::p2p
