#include "findings.hpp"

#include <probehost/draft/ranges.hpp>
#include <utility>

namespace probehost::lab {

void Gathered::add(const gpu::Gpu& gpu, Finding finding) {
  Strings evidence = std::exchange(finding.evidence, {});
  if (!evidence.empty()) evidence.front() = cat(gpu.label(), ": ", evidence.front());
  auto group = std::ranges::find_if(m_groups, [&](const Group& one) {
    return one.finding.code == finding.code && one.finding.scope == finding.scope;
  });
  if (group == m_groups.end()) group = m_groups.insert(group, {.finding = finding});
  if (!std::ranges::contains(group->gpus, gpu.label(), &gpu::Gpu::label))
    group->gpus.push_back(gpu);
  if (finding.severity > group->finding.severity) group->finding.fix = finding.fix;
  group->finding.severity = std::max(group->finding.severity, finding.severity);
  group->finding.confidence = std::max(group->finding.confidence, finding.confidence);
  extend(group->finding.evidence, evidence);
}

std::vector<Finding> Gathered::findings() const {
  std::vector<Finding> all;
  for (const auto& [gathered, gpus] : m_groups) {
    Finding& finding = all.emplace_back(gathered);
    if (const auto place = finding.summary.find("{}"); place != std::string::npos)
      finding.summary.replace(place, 2, gpu::ranges_of(gpus));
    finding.subjects = gpu::subjects_of(gpus);
  }
  return all;
}

}  // namespace probehost::lab
