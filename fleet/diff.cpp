#include "diff.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "rates.hpp"
#include "report/documents.hpp"

namespace host {
namespace {

struct Side {
  const HostState& state;
  const std::vector<Series>& series;

  [[nodiscard]] const ProbeResult* probe(const std::string& id) const {
    const auto found = std::ranges::find(state.report.probes, id, &ProbeResult::id);
    return found == state.report.probes.end() ? nullptr : &*found;
  }
};

template <class Item>
std::set<std::string> keys_of(const std::map<std::string, Item>& one,
                              const std::map<std::string, Item>& other) {
  std::set<std::string> keys;
  for (const auto* table : {&one, &other}) {
    for (const auto& key : std::views::keys(*table)) keys.insert(key);
  }
  return keys;
}

/// A report of a later release, or one that is not redacted, knows more.
bool is_known(const std::string& value) {
  return !value.empty() && value != unknown_value && !value.contains('<');
}

/// A part keeps its place when it is swapped, and when another one is lost and the rest are
/// numbered anew. The ports of one card share a place.
std::map<std::string, const PartDigest*> parts_by_place(const HostState& state) {
  std::map<std::string, const PartDigest*> parts;
  for (const auto* part : state.parts) {
    const Part& common = *part->common;
    std::string key = common.place.empty() ? common.title() : common.place;
    while (!parts.try_emplace(key, part).second) key += '+';
  }
  return parts;
}

struct Seen {
  std::string name;
  const ProbeResult* probe;
  const Finding* finding;
};

/// By code and places.
std::map<std::string, Seen> findings_of(const HostState& state) {
  std::map<std::string, Seen> findings;
  for (const auto& probe : state.report.probes) {
    for (const auto& finding : probe.findings) {
      std::set<std::string> places;
      std::vector<Part> parts;
      for (const auto& id : finding.subjects) {
        const auto part = std::ranges::find(state.parts, id, &PartDigest::id);
        if (part != state.parts.end()) parts.push_back(*(*part)->common);
        places.insert(part == state.parts.end() || parts.back().place.empty() ? id
                                                                              : parts.back().place);
      }
      const Seen seen{.name = finding.code + (parts.empty() ? "" : " on " + titles_of(parts)),
                      .probe = &probe,
                      .finding = &finding};
      findings.emplace(std::format("{} {} {}", finding.code, probe.id,
                                   join({places.begin(), places.end()}, " ")),
                       seen);
    }
  }
  return findings;
}

class NodeDiff {
 public:
  NodeDiff(std::string host, Side before, Side after, Diff& diff)
      : m_host(std::move(host)), m_before(before), m_after(after), m_diff(diff) {}

  void compare(double noise) {
    value("verdict", "verdict", std::string(name_of(m_before.state.report.verdict)),
          std::string(name_of(m_after.state.report.verdict)));
    findings();
    probes();
    parts();
    value("version", "profile", m_before.state.newest->report.profile,
          m_after.state.newest->report.profile);
    labels("version", "", m_before.state.versions, m_after.state.versions);
    rates(noise);
  }

 private:
  void add(const char* kind, const std::string& name, std::string_view before,
           std::string_view after, const std::string& detail = {}) {
    m_diff.changes.push_back({.host = m_host,
                              .kind = kind,
                              .name = name,
                              .before = std::string(before),
                              .after = std::string(after),
                              .detail = detail});
  }

  void value(const char* kind, const std::string& name, const std::string& before,
             const std::string& after) {
    if (before == after && !before.starts_with('<')) return;
    if (is_known(before) && is_known(after)) return add(kind, name, before, after);
    const std::string unknown(unknown_value);
    m_diff.unknown.push_back({.host = m_host,
                              .kind = kind,
                              .name = name,
                              .before = is_known(before) ? before : unknown,
                              .after = is_known(after) ? after : unknown});
  }

  void labels(const char* kind, const std::string& prefix, Labels before, Labels after) {
    for (const auto& name : keys_of(before, after))
      value(kind, prefix + name, before[name], after[name]);
  }

  /// A finding has not gone, nor come, if the other run did not look.
  static std::string_view absence(const Side& side, const Seen& seen) {
    const ProbeResult* probe = side.probe(seen.probe->id);
    const bool looked = probe != nullptr && !probe->incomplete &&
                        (probe->status == Status::pass || probe->status == Status::warn ||
                         probe->status == Status::fail);
    return looked ? "" : "not tested";
  }

  void findings() {
    const auto before = findings_of(m_before.state);
    const auto after = findings_of(m_after.state);
    for (const auto& key : keys_of(before, after)) {
      const Seen& seen = after.contains(key) ? after.at(key) : before.at(key);
      const auto was =
          before.contains(key) ? standing_of(*before.at(key).finding) : absence(m_before, seen);
      const auto is = after.contains(key) ? standing_of(*seen.finding) : absence(m_after, seen);
      if (was != is) add("finding", seen.name, was, is, seen.finding->summary);
    }
  }

  static Labels statuses_of(const Side& side) {
    Labels statuses;
    for (const auto& probe : side.state.report.probes) {
      const bool in_part = !probe.left_out.empty() && probe.status != Status::fail;
      statuses[probe.id] = std::string(name_of(probe.status)) + (in_part ? " in part" : "");
    }
    return statuses;
  }

  void probes() { labels("probe", "", statuses_of(m_before), statuses_of(m_after)); }

  static std::string identity_of(const PartDigest& part) {
    Strings words{part.common->model, part.serial.empty() ? "" : "serial " + part.serial, part.id};
    std::erase(words, "");
    return join(words, ", ");
  }

  static Labels labels_of(const PartDigest& part) {
    Labels all = part.common->versions;
    all.insert({{"model", part.common->model},
                {"serial", part.serial},
                {"part number", part.common->part_number}});
    return all;
  }

  static bool is_swapped(const PartDigest& before, const PartDigest& after) {
    if (is_known(before.serial) && is_known(after.serial) && before.serial != after.serial)
      return true;
    // The id of a part that does not answer, or that has no id of its own, is made of its place or
    // name.
    const auto has_own_id = [](const PartDigest& part) {
      const std::string rest = part.id.substr(part.id.find('-') + 1);
      return is_known(part.id) && rest != part.common->place && rest != part.common->name;
    };
    return has_own_id(before) && has_own_id(after) && before.id != after.id;
  }

  void parts() {
    const auto before = parts_by_place(m_before.state);
    const auto after = parts_by_place(m_after.state);
    for (const auto& place : keys_of(before, after)) {
      const PartDigest* old_part = before.contains(place) ? before.at(place) : nullptr;
      const PartDigest* new_part = after.contains(place) ? after.at(place) : nullptr;
      const PartDigest& part = after.contains(place) ? *after.at(place) : *before.at(place);
      const std::string title = part.common->title();
      if (old_part != nullptr && new_part != nullptr) {
        changed_part(*old_part, *new_part);
      } else if (const Side& other = new_part == nullptr ? m_after : m_before;
                 lacks_kind(other, part.common->kind)) {
        value("part", title, old_part != nullptr ? identity_of(part) : "",
              new_part != nullptr ? identity_of(part) : "");
      } else {
        add("part", title, old_part != nullptr ? identity_of(part) : "",
            new_part != nullptr ? identity_of(part) : "", "at " + part.common->place);
      }
    }
  }

  /// Whether the run may not have looked for such parts: it lists none, and left probes out or is
  /// of a release that listed fewer kinds.
  static bool lacks_kind(const Side& side, const std::string& kind) {
    const Report& report = side.state.report;
    return std::ranges::none_of(
               side.state.parts,
               [&](const PartDigest* part) { return part->common->kind == kind; }) &&
           (!report.untested ||
            std::ranges::contains(report.probes, Status::disabled, &ProbeResult::status));
  }

  void changed_part(const PartDigest& before, const PartDigest& after) {
    Labels old_labels = labels_of(before);
    Labels new_labels = labels_of(after);
    if (is_swapped(before, after)) {
      add("part", after.common->title(), identity_of(before), identity_of(after), "swapped");
      for (const auto* told : {"serial", "model"}) old_labels[told] = new_labels[told];
    }
    labels("version", after.common->title() + " ", old_labels, new_labels);
  }

  static std::map<std::string, double> peaks_of(const Side& side) {
    std::map<std::string, double> peaks;
    for (const auto& [index, rate] : side.state.rates) {
      double& peak = peaks[side.series[index].family];
      peak = std::max<double>(peak, rate);
    }
    return peaks;
  }

  void rates(double noise) {
    std::map<std::string, double> before;
    auto peaks = peaks_of(m_before);
    auto new_peaks = peaks_of(m_after);
    for (const auto& [index, rate] : m_before.state.rates) {
      const Series& series = m_before.series[index];
      if (!is_small_message(series, rate, peaks[series.family]))
        before[series.name + series.unit] = rate;
    }
    for (const auto& [index, rate] : m_after.state.rates) {
      const Series& series = m_after.series[index];
      const auto old_rate = before.find(series.name + series.unit);
      if (old_rate == before.end() || is_small_message(series, rate, new_peaks[series.family]) ||
          std::abs((rate / old_rate->second) - 1) <= std::max(noise, series.noise))
        continue;
      add("rate", series.name, std::format("{:.4g} {}", old_rate->second, series.unit),
          std::format("{:.4g} {}", rate, series.unit),
          std::format("{:+.0f}%", 100 * ((rate / old_rate->second) - 1)));
    }
  }

  std::string m_host;
  Side m_before;
  Side m_after;
  Diff& m_diff;
};

/// A node without a name is called after its file, whose folder differs between the sides.
Nodes nodes_by_name(const Digests& digests) {
  Nodes nodes;
  for (auto& [host, state] : nodes_of(digests, {}))
    nodes.emplace(host == state.newest->file ? host.substr(host.rfind('/') + 1) : host,
                  std::move(state));
  return nodes;
}

}  // namespace

Diff compare(const Digests& before, const Digests& after, double noise, bool as_one_node) {
  Diff diff;
  Nodes old_nodes = nodes_by_name(before);
  const Nodes new_nodes = nodes_by_name(after);
  if (as_one_node && old_nodes.size() == 1 && new_nodes.size() == 1) {
    const auto [old_name, state] = *old_nodes.begin();
    if (old_name != new_nodes.begin()->first) diff.old_host = old_name;
    old_nodes = Nodes{{new_nodes.begin()->first, state}};
  }
  for (const auto& host : keys_of(old_nodes, new_nodes)) {
    ++diff.nodes;
    if (old_nodes.contains(host) && new_nodes.contains(host)) {
      NodeDiff(host, {.state = old_nodes.at(host), .series = before.series},
               {.state = new_nodes.at(host), .series = after.series}, diff)
          .compare(noise);
      continue;
    }
    const auto verdict_in = [&](const Nodes& nodes) {
      return std::string(nodes.contains(host) ? name_of(nodes.at(host).report.verdict) : "");
    };
    diff.changes.push_back({.host = host,
                            .kind = "node",
                            .name = "its report",
                            .before = verdict_in(old_nodes),
                            .after = verdict_in(new_nodes)});
  }
  return diff;
}

}  // namespace host
