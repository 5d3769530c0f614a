#include "fleet.hpp"

#include <algorithm>
#include <chrono>
#include <format>
#include <ranges>
#include <set>

#include "host_state.hpp"
#include "judge/verdict.hpp"
#include "judge/waivers.hpp"

namespace host {
namespace {

/// A group shows one finding, and must not hide that a second part has the same fault.
std::string summary_with_others(const Report& report, const Finding& shown) {
  std::set<Strings> others;
  for (const auto& probe : report.probes) {
    for (const auto& finding : probe.findings) {
      if (finding.code == shown.code && finding.severity == shown.severity && !finding.caused_by)
        others.insert(finding.subjects);
    }
  }
  others.erase(shown.subjects);
  if (others.empty()) return shown.summary;
  return std::format("{} That node's report has {} of this kind.", shown.summary,
                     count_of(others.size(), "more finding"));
}

std::vector<Fleet::Cause> causes_of(const Report& report) {
  std::vector<Fleet::Cause> causes;
  for (const auto* finding : deciding_findings(report)) {
    causes.push_back({.code = finding->code,
                      .scope = std::string(finding->scope ? name_of(*finding->scope) : ""),
                      .summary = summary_with_others(report, *finding),
                      .fix = finding->fix});
  }
  if (causes.empty())
    causes.push_back({.summary = report.verdict == Verdict::pass ? "" : report.summary});
  return causes;
}

std::vector<Fleet::Group> groups_of(const Nodes& nodes) {
  std::map<std::tuple<Verdict, std::string, std::string>, Fleet::Group> by_cause;
  for (const auto& [host, state] : nodes) {
    const Verdict verdict = state.report.verdict;
    for (const auto& cause : causes_of(state.report)) {
      const std::tuple key(verdict, cause.code.empty() ? cause.summary : cause.code, cause.scope);
      by_cause.try_emplace(key, Fleet::Group{.verdict = verdict, .cause = cause})
          .first->second.hosts.push_back(host);
    }
  }
  std::vector<Fleet::Group> groups;
  for (auto& group : std::views::values(by_cause)) groups.push_back(std::move(group));
  std::ranges::stable_sort(groups, std::greater{}, [](const Fleet::Group& group) {
    return std::tuple(verdict_rank(group.verdict), group.cause.scope == "node", group.hosts.size());
  });
  return groups;
}

/// The hosts that other reports name in a failure. One that has died cannot report itself, so it
/// may have no report, or only a pass from an earlier run. Such a pass no longer counts.
std::set<std::string> take_accused(Nodes& nodes, const Digests& digests) {
  Labels hosts;
  std::map<std::string, Date> last_named;
  std::map<std::string, Date> last_heard;
  for (const auto& digest : digests.reports) {
    Date& heard = last_heard[digest.report.host.name];
    if (!digest.report.probes.empty()) heard = std::max(heard, digest.started);
    hosts.insert(digest.hosts.begin(), digest.hosts.end());
    for (const auto& id : std::views::keys(digest.hosts))
      last_named[id] = std::max(last_named[id], digest.started);
  }
  std::set<std::string> accused;
  for (const auto& state : std::views::values(nodes)) {
    if (state.report.verdict != Verdict::fail) continue;
    for (const auto* finding : deciding_findings(state.report)) {
      for (const auto& id : finding->subjects) {
        if (!hosts.contains(id)) continue;
        const auto own = nodes.find(hosts.at(id));
        const bool passes = own != nodes.end() &&
                            verdict_rank(own->second.report.verdict) <= verdict_rank(Verdict::warn);
        if (passes && last_heard[own->first] > last_named[id]) continue;
        accused.insert(hosts.at(id));
        if (!passes) continue;
        own->second.report.verdict = Verdict::inconclusive;
        own->second.report.summary = "Other nodes have named it in a failure since it last passed.";
      }
    }
  }
  return accused;
}

Strings missing_from(const Nodes& nodes, const Strings& expected) {
  Strings missing;
  std::set<std::string_view> seen;
  for (const auto& host : expected) {
    if (nodes.contains(host) || !seen.insert(host).second) continue;
    // A report may carry the name with its domain.
    const auto longer = nodes.lower_bound(host + ".");
    if (longer == nodes.end() || !longer->first.starts_with(host + ".")) missing.push_back(host);
  }
  return missing;
}

Strings untested_on(const Report& report) {
  Strings untested;
  std::map<std::string_view, Strings> not_run;
  for (const auto& probe : report.probes) {
    for (const auto& part : probe.left_out) {
      if (!contains(untested, part)) untested.push_back(part);
    }
    if (probe.status == Status::disabled) {
      not_run["switched off"].push_back(probe.id);
    } else if (probe.status == Status::blocked || probe.status == Status::error ||
               (probe.incomplete && probe.left_out.empty())) {
      not_run["did not run in full"].push_back(probe.id);
    }
  }
  for (const auto& [why, ids] : not_run)
    untested.push_back(std::format("{}: {}", why, join(ids, ", ")));
  if (!report.untested)
    untested.emplace_back("unknown: its release did not record the parts that it left out");
  return untested;
}

/// A waiver may have expired since the run that used it.
void end_expired_waivers(Report& report, const FleetClock& clock) {
  const std::string today =
      std::format("{:%F}", std::chrono::sys_seconds(std::chrono::seconds(clock.now)));
  for (auto& waiver : report.waivers) waiver.expired = waiver.expired || waiver.until < today;
  bool any = false;
  for (auto& probe : report.probes) {
    for (auto& finding : probe.findings) {
      if (!finding.waived || finding.waived->until >= today) continue;
      any = true;
      finding.severity = finding.waived->severity;
      finding.waived.reset();
      if (probe.status == Status::fail ||
          (finding.severity == Severity::warn && probe.status == Status::error))
        continue;
      probe.status = finding.severity == Severity::fail ? Status::fail : Status::warn;
      probe.reason = finding.summary;
    }
  }
  if (!any) return;
  const Verdict verdict = report.verdict;
  const std::string summary = report.summary;
  unlink_causes(report);
  conclude(report, {});
  if (verdict_rank(report.verdict) >= verdict_rank(verdict)) return;
  report.verdict = verdict;
  report.summary = summary;
}

void add_rows(const Nodes& nodes, Fleet& fleet) {
  std::map<std::string, std::size_t> columns;
  for (const auto& [host, state] : nodes) {
    const Report& report = state.report;
    Fleet::Node row{.host = host,
                    .verdict = report.verdict,
                    .drain = node_fault(report) != nullptr,
                    .stale = state.stale_since.has_value(),
                    .started_at = state.stale_since.value_or(state.newest->report.started_at),
                    .profile = state.newest->report.profile,
                    .summary = report.summary,
                    .untested = untested_on(report),
                    .waived = expired_waivers(report.waivers)};
    for (const auto* finding : deciding_findings(report)) row.codes.push_back(finding->code);
    for (const auto& probe : report.probes) {
      const auto [column, is_new] = columns.try_emplace(probe.id, columns.size());
      if (is_new) fleet.probes.push_back(probe.id);
      row.statuses.resize(columns.size());
      row.statuses[column->second] = probe.status;
      for (const auto& finding : probe.findings) {
        if (finding.waived) row.waived.push_back(waiver_line(finding.code, *finding.waived));
      }
    }
    fleet.rows.push_back(std::move(row));
  }
  for (auto& row : fleet.rows) row.statuses.resize(columns.size());
  std::ranges::stable_sort(fleet.rows, std::greater{}, [](const Fleet::Node& row) {
    return std::pair(verdict_rank(row.verdict), row.drain);
  });
}

}  // namespace

Fleet summarise(const Digests& digests, const Strings& expected, const FleetClock& clock,
                double slow_below) {
  Fleet fleet{.slow_below = slow_below};
  for (const auto& digest : digests.reports) {
    if (!digest.error.empty()) {
      fleet.unreadable[digest.file] = digest.error;
    } else if (clock.is_wrong(digest.started)) {
      fleet.misdated[digest.file] = digest.report.started_at;
    }
  }
  Nodes nodes = nodes_of(digests, clock);
  for (auto& state : std::views::values(nodes)) end_expired_waivers(state.report, clock);
  std::set<std::string> excluded = take_accused(nodes, digests);
  fleet.nodes = nodes.size();
  fleet.groups = groups_of(nodes);
  fleet.outliers = outliers_of(nodes, digests.series, slow_below);
  fleet.spreads = spreads_of(nodes, digests.series);
  std::tie(fleet.drift, fleet.unknown) = drift_of(nodes);
  add_rows(nodes, fleet);
  for (const auto& [host, state] : nodes) {
    fleet.superseded.insert(fleet.superseded.end(), state.superseded.begin(),
                            state.superseded.end());
    if (state.stale_since) fleet.stale[host] = *state.stale_since;
    if (node_fault(state.report) != nullptr) fleet.node_faults.push_back(host);
    if (state.report.verdict != Verdict::fail) continue;
    for (const auto& probe : untested_probes(state.report)) fleet.untested[probe].push_back(host);
  }
  excluded.insert(fleet.node_faults.begin(), fleet.node_faults.end());
  // The list is pasted into commands, and a node without a name is called after its file.
  std::erase_if(excluded, [](std::string name) {
    std::ranges::replace(name, '.', '-');
    return !is_identifier(name);
  });
  fleet.exclude.assign(excluded.begin(), excluded.end());
  std::ranges::sort(fleet.superseded);
  fleet.missing = missing_from(nodes, expected);
  const bool gaps = nodes.empty() || !fleet.missing.empty() || !fleet.unreadable.empty();
  fleet.verdict = gaps ? Verdict::inconclusive : Verdict::pass;
  if (!fleet.groups.empty())
    fleet.verdict = std::ranges::max(fleet.verdict, fleet.groups.front().verdict, {}, verdict_rank);
  return fleet;
}

}  // namespace host
