#include "host_state.hpp"

#include <algorithm>
#include <ranges>

#include "judge/history.hpp"
#include "judge/verdict.hpp"

namespace host {
namespace {

/// A probe's result in one run.
struct Result {
  const Digest* run;
  std::size_t index;

  [[nodiscard]] const ProbeResult& probe() const { return run->report.probes[index]; }
  [[nodiscard]] const Values& params() const { return *run->params[index]; }
};

/// Dates are in seconds, so a run of the same second may well be the earlier one. So may a run
/// whose date has not come yet.
bool is_surely_later(const Digest& later, const Digest& earlier, const FleetClock& clock) {
  return clock.is_past(later.started) && earlier.started && *later.started > *earlier.started;
}

std::optional<double> number_in(const Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return {};
}

/// A lower number may be a lower floor or a smaller test, a flag may switch a test on, and another
/// text or list may choose other devices. An empty list chooses all.
bool may_ask_less(const Value& later, const Value& earlier) {
  if (number_in(later)) return number_in(later) < number_in(earlier);
  return later != earlier && later != Value(true) && later != Value(Strings());
}

/// Whether a fault of the node that `earlier` found may lie outside what `later` tested.
bool may_miss_fault(const Result& later, const Result& earlier) {
  const auto is_weaker = [&](const auto& param) {
    const auto before = earlier.params().find(param.first);
    return before != earlier.params().end() && may_ask_less(param.second, before->second);
  };
  return fails_node(earlier.probe()) && std::ranges::any_of(later.params(), is_weaker);
}

bool has_judged(const ProbeResult& probe) {
  return probe.status == Status::pass || probe.status == Status::warn ||
         probe.status == Status::fail;
}

bool takes_place_of(const Result& later, const Result& earlier, const FleetClock& clock) {
  const bool would_clear =
      earlier.probe().status == Status::fail && later.probe().status != Status::fail;
  if (would_clear && !is_surely_later(*later.run, *earlier.run, clock)) return false;
  return supersedes(later.probe(), earlier.probe()) && !may_miss_fault(later, earlier);
}

/// For each probe's id, the results that count. There are several if a weaker test has found
/// another failure. They and `runs` have the oldest first.
std::map<std::string, std::vector<Result>> current_results(const std::vector<const Digest*>& runs,
                                                           const FleetClock& clock) {
  std::map<std::string, std::vector<Result>> results;
  for (const auto* run : runs) {
    for (std::size_t i = 0; i < run->report.probes.size(); ++i) {
      const Result later{.run = run, .index = i};
      auto& standing = results[later.probe().id];
      std::erase_if(standing,
                    [&](const Result& earlier) { return takes_place_of(later, earlier, clock); });
      if (standing.empty() || (later.probe().status == Status::fail &&
                               supersedes(later.probe(), standing.back().probe())))
        standing.push_back(later);
    }
  }
  return results;
}

std::vector<const PartDigest*> newest_parts(const std::vector<const Digest*>& runs) {
  std::vector<const PartDigest*> parts;
  std::map<std::string, const Digest*> sources;
  for (const auto* run : std::views::reverse(runs)) {
    for (const auto& part : run->parts) {
      if (sources.try_emplace(part.common->kind, run).first->second == run) parts.push_back(&part);
    }
  }
  return parts;
}

/// `runs` are the readable reports of one host, in any order; there is at least one.
HostState state_of(std::vector<const Digest*> runs, const FleetClock& clock) {
  // A report that only read a log tells nothing of the node, so it sorts as the oldest, followed by
  // those with a wrong date. Of two from the same second, the worse sorts as the newer, and else
  // the one that was given first.
  std::ranges::reverse(runs);
  std::ranges::stable_sort(runs, {}, [&](const Digest* run) {
    return std::tuple(!run->report.probes.empty(), !clock.is_wrong(run->started),
                      run->started.value_or(0), verdict_rank(run->report.verdict));
  });
  const auto results = current_results(runs, clock);
  const Report& newest = runs.back()->report;

  HostState state{.report = newest, .parts = newest_parts(runs), .newest = runs.back()};
  Report merged{.cut_short = newest.cut_short, .waivers = newest.waivers};
  bool uses_older_runs = false;
  const Digest* last_judged = nullptr;
  for (const auto* run : std::views::reverse(runs)) {
    Report unlinked = run->report;
    unlink_causes(unlinked);
    const auto probes_before = merged.probes.size();
    for (std::size_t i = 0; i < unlinked.probes.size(); ++i) {
      ProbeResult& probe = unlinked.probes[i];
      const auto& standing = results.at(probe.id);
      if (!std::ranges::contains(standing, run, &Result::run)) continue;
      if (last_judged == nullptr && has_judged(probe)) last_judged = run;
      if (standing.back().run == run)
        state.rates.insert(state.rates.end(), run->rates[i].begin(), run->rates[i].end());
      merged.probes.push_back(std::move(probe));
    }
    if (run == runs.back() || merged.probes.size() > probes_before)
      state.versions.merge(versions_of(run->report));
    if (run == runs.back()) continue;
    if (merged.probes.size() > probes_before) {
      uses_older_runs = true;
    } else {
      state.superseded.push_back(run->file);
    }
  }
  if (uses_older_runs) {
    conclude(merged, {});
    state.report = std::move(merged);
  }
  for (auto& probe : state.report.probes) probe.facts.clear();
  if (last_judged == nullptr) last_judged = runs.back();
  if (!clock.is_current(last_judged->started)) {
    state.stale_since = last_judged->report.started_at;
    // A failure stands at any age.
    if (state.report.verdict != Verdict::fail) {
      state.report.verdict = Verdict::inconclusive;
      state.report.summary = "The last result is stale, so the node is untested.";
    }
  }
  return state;
}

}  // namespace

Nodes nodes_of(const Digests& digests, const FleetClock& clock) {
  std::map<std::string, std::vector<const Digest*>> runs_by_host;
  for (const auto& digest : digests.reports) {
    if (digest.error.empty()) runs_by_host[digest.report.host.name].push_back(&digest);
  }
  Nodes nodes;
  for (const auto& [host, runs] : runs_by_host) nodes.emplace(host, state_of(runs, clock));
  return nodes;
}

}  // namespace host
