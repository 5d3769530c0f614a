#include "judge/waivers.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "model/inventory.hpp"

namespace host {
namespace {

/// Shorter starts of an id would name many parts.
constexpr std::size_t shortest_id = 8;

bool names(const std::string& written, const std::string& id, const std::optional<Part>& part) {
  const std::string name = lower(written);
  const std::string whole = lower(id);
  if (name == whole) return true;
  if (!part) return false;
  const std::string without_kind = whole.substr(whole.find('-') + 1);
  const bool starts_id = name.size() >= shortest_id && name.contains('-') &&
                         (whole.starts_with(name) || without_kind.starts_with(name));
  // nvidia-smi writes a PCI domain with eight digits, and lspci leaves it out.
  const bool is_place = name.contains(':') && name.contains('.') &&
                        std::format(":0000{}", lower(part->place)).ends_with(name);
  return starts_id || is_place ||
         std::ranges::any_of(
             Strings{part->name, part->title(), part->kind + part->name, part->serial},
             [&](const std::string& own) { return lower(own) == name; });
}

/// An empty `id` stands for the whole node.
const Waiver* waiver_for(const Report& report, const Finding& finding, const std::string& id,
                         bool expired) {
  const auto part = part_of(report, id);
  const auto found = std::ranges::find_if(report.waivers, [&](const Waiver& waiver) {
    return waiver.expired == expired && has_code(waiver, finding.code) &&
           (waiver.gpus.empty() || std::ranges::any_of(waiver.gpus, [&](const auto& name) {
              return names(name, id, part);
            }));
  });
  return found == report.waivers.end() ? nullptr : &*found;
}

void apply(const Report& report, Finding& finding) {
  Strings reasons;
  Strings last_days;
  Strings notes;
  bool covered = true;
  const auto add = [](Strings& list, const std::string& text) {
    if (!contains(list, text)) list.push_back(text);
  };
  for (const auto& id : finding.subjects.empty() ? Strings{""} : finding.subjects) {
    if (const Waiver* waiver = waiver_for(report, finding, id, false)) {
      add(reasons, waiver->reason);
      last_days.push_back(waiver->until);
      const auto part = part_of(report, id);
      notes.push_back(
          std::format("waived for {} only: {}", part ? part->title() : id, waiver->reason));
      continue;
    }
    covered = false;
    if (const Waiver* old = waiver_for(report, finding, id, true))
      add(notes, std::format("its waiver expired after {}: {}", old->until, old->reason));
  }
  if (!covered) {
    for (const auto& waiver : notes.empty() ? report.waivers : std::vector<Waiver>{}) {
      if (!waiver.expired && has_code(waiver, finding.code))
        add(notes, std::format("a waiver of this code is only for {}", join(waiver.gpus, ", ")));
    }
    finding.evidence.insert(finding.evidence.end(), notes.begin(), notes.end());
    return;
  }
  finding.waived = {.severity = std::exchange(finding.severity, Severity::info),
                    .until = std::ranges::min(last_days),
                    .reason = join(reasons, "; ")};
}

}  // namespace

void apply_waivers(const Report& report, ProbeResult& probe) {
  if (report.waivers.empty()) return;
  for (auto& finding : probe.findings) {
    if (finding.severity != Severity::info) apply(report, finding);
  }
}

bool has_code(const Waiver& waiver, const std::string& code) {
  return glob_matches(waiver.code, code) || glob_matches(waiver.code + ".*", code);
}

std::string waiver_line(const std::string& code, const Waived& waived) {
  return std::format("{} is waived {}", code, terms_of(waived));
}

std::string terms_of(const Waived& waived) {
  return std::format("until {}: {}", waived.until, waived.reason);
}

Strings expired_waivers(const std::vector<Waiver>& waivers) {
  Strings sentences;
  for (const auto& waiver : waivers) {
    if (waiver.expired)
      sentences.push_back(std::format("The waiver of {} ({}) expired after {}.", waiver.code,
                                      waiver.reason, waiver.until));
  }
  return sentences;
}

}  // namespace host
