#include "drift.hpp"

#include <algorithm>
#include <format>
#include <ranges>

namespace host {
namespace {

/// The values that one node has under one name, each with its parts.
using Found = std::map<std::string, std::vector<const Part*>>;

class Tally {
 public:
  void add(const std::string& name, const std::string& host, const Found& found) {
    for (const auto& [value, parts] : found) {
      if (value.empty() || value == unknown_value) {
        Strings& hosts = m_unknown[name];
        if (hosts.empty() || hosts.back() != host) hosts.push_back(host);
        continue;
      }
      Drift::Variant& variant = m_variants[name][value];
      variant.hosts.push_back(host);
      variant.count += std::max<std::size_t>(parts.size(), 1);
      if (found.size() == 1) continue;
      std::vector<Part> own;
      for (const auto* part : parts) own.push_back(*part);
      variant.parts[host] = titles_of(own);
    }
  }
  void add(const std::string& name, const std::string& host, const std::string& value) {
    add(name, host, Found{{value, {}}});
  }

  std::pair<std::vector<Drift>, std::map<std::string, Strings>> take() {
    std::vector<Drift> all;
    for (auto& [name, variants] : m_variants) {
      if (variants.size() < 2) continue;
      Drift drift{.name = name};
      for (auto& [value, variant] : variants) {
        variant.value = value;
        drift.variants.push_back(std::move(variant));
      }
      std::ranges::stable_sort(drift.variants, {}, &Drift::Variant::count);
      // Some hypervisors give each guest addresses of its own.
      if (!name.ends_with(" places") || drift.variants.back().count > 1)
        all.push_back(std::move(drift));
    }
    std::erase_if(m_unknown, [&](const auto& one) { return !m_variants.contains(one.first); });
    return {std::move(all), std::move(m_unknown)};
  }

 private:
  std::map<std::string, std::map<std::string, Drift::Variant>> m_variants;
  std::map<std::string, Strings> m_unknown;
};

/// What the nodes' parts of one kind have between them.
struct Kind {
  /// By model, the names of its versions.
  std::map<std::string, std::set<std::string>> models;
  [[nodiscard]] bool is_mixed() const { return models.size() - models.count("") > 1; }
};

void add_parts(Tally& tally, const std::string& host, const HostState& state,
               const std::string& name, const Kind& kind) {
  std::map<std::string, Found> found;
  std::map<std::string, std::size_t> counts;
  Strings places;
  for (const auto* own : state.parts) {
    const Part& part = *own->common;
    if (part.kind != name) continue;
    ++counts[part.model];
    places.push_back(part.place);
    // Each model has firmware of its own.
    const std::string model = kind.is_mixed() ? std::format(" ({})", part.model) : "";
    found[std::format("{} part number{}", name, model)][part.part_number].push_back(&part);
    for (const auto& label : kind.models.at(part.model)) {
      const auto version = part.versions.find(label);
      found[std::format("{} {}{}", name, label, model)]
           [version == part.versions.end() ? "" : version->second]
               .push_back(&part);
    }
  }
  for (const auto& [what, values] : found) tally.add(what, host, values);
  // A node may well hold several models, so it is the whole set that is compared.
  Strings models;
  for (const auto& [model, count] : counts)
    models.push_back(std::format("{} x {}", count, model.empty() ? unknown_value : model));
  tally.add(name + " models", host, join(models, ", "));
  if (!places.empty())
    tally.add(std::format("{} x {} places", places.size(), name), host, join(places, ", "));
}

}  // namespace

std::pair<std::vector<Drift>, std::map<std::string, Strings>> drift_of(const Nodes& nodes) {
  std::set<std::string> versions;
  std::set<const Part*> parts;
  for (const auto& state : std::views::values(nodes)) {
    for (const auto& name : std::views::keys(state.versions)) versions.insert(name);
    for (const auto* part : state.parts) parts.insert(part->common);
  }
  std::map<std::string, Kind> kinds;
  for (const auto* part : parts) {
    auto& labels = kinds[part->kind].models[part->model];
    for (const auto& label : std::views::keys(part->versions)) labels.insert(label);
  }
  Tally tally;
  for (const auto& [host, state] : nodes) {
    tally.add("profile", host, state.newest->report.profile);
    for (const auto& name : versions)
      tally.add(name, host, state.versions.contains(name) ? state.versions.at(name) : "");
    for (const auto& [name, kind] : kinds) add_parts(tally, host, state, name, kind);
  }
  return tally.take();
}

}  // namespace host
