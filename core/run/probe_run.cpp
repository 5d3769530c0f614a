#include "run/probe_run.hpp"

#include <format>
#include <ranges>

#include "base/log.hpp"
#include "judge/waivers.hpp"

namespace host {
namespace {

constexpr std::size_t most_findings = 1'000;
constexpr std::size_t most_metrics = 20'000;
constexpr std::size_t most_series = 256;
constexpr std::size_t most_notes = 1'000;  // of facts, of subjects and of gaps in coverage
constexpr std::size_t most_steps_kept = 1'000;

Launch launch_for(const PlannedProbe& probe, Millis deadline) {
  Launch launch{.deadline = deadline};
  for (const auto& [name, value] : probe.settings.env) {
    launch.env.push_back(std::format("{}={}", name, value));
  }
  return launch;
}

message::Start with_deadline(message::Start start, const PlannedProbe& probe, Millis started) {
  start.started = started;
  start.deadline = started + probe.settings.timeout_ms;
  start.deadline_fixed = probe.timeout_fixed;
  return start;
}

const Finding* first_with(const std::vector<Finding>& findings, Severity severity) {
  const auto found = std::ranges::find(findings, severity, &Finding::severity);
  return found == findings.end() ? nullptr : &*found;
}

}  // namespace

ProbeRun::ProbeRun(const PlannedProbe& probe, message::Start start, Millis run_started,
                   Report& report, std::size_t index)
    : m_probe(probe),
      m_report(report),
      m_index(index),
      m_result(report.probes[index]),
      m_ownership(start.strict_ownership ? Ownership::strict : Ownership::warn),
      m_run_started(run_started),
      m_deadline(m_started + probe.settings.timeout_ms),
      m_child(launch_for(probe, m_deadline), with_deadline(std::move(start), probe, m_started)) {}

bool ProbeRun::pump() {
  for (auto& message : m_child.pump()) {
    // What a probe concludes from a library that it did not get says nothing of the node.
    if (m_finished || m_refused_library) break;
    std::visit([this](auto& held) { this->take(std::move(held)); }, message);
  }
  m_result.unkillable_pids = m_child.unkillable();
  const auto& ending = m_child.reason();
  if (!ending || !(gone() || m_child.stays()) || std::exchange(m_finished, true)) return false;
  keep_last_results();
  if (stalled_on_node(*ending)) report_stall();
  m_result.duration_ms = now() - m_started;
  m_result.output = m_child.output();
  apply_waivers(m_report, m_result);
  set_status(*ending);
  return true;
}

void ProbeRun::confirm_dismissal() {
  if (std::exchange(m_awaits_dismissal, false)) m_child.send(message::Dismiss{});
}

void ProbeRun::end_overlap() {
  m_awaits_other = false;
  m_child.send(message::Overlap{});
}

void ProbeRun::take(message::Overlap overlap) {
  m_awaits_other = overlap.note.empty();
  m_overlap_note = std::move(overlap.note);
}

void ProbeRun::take(Finding finding) {
  auto& findings = m_next_results ? m_next_results->findings : m_result.findings;
  if (!has_room(findings.size(), most_findings, "findings")) return;
  if (const auto* entry = m_probe.plugin->descriptor.entry(finding.code)) {
    finding.scope = finding.scope.value_or(entry->scope);
    if (finding.summary.empty()) finding.summary = entry->title;
    if (finding.fix.empty()) finding.fix = entry->fix;
  } else {
    // The finding is still shown, but only as a warning: a vendor's bug must not drain a node.
    m_plugin_error = std::format("reported '{}', which is not in its catalogue", finding.code);
    finding.severity = std::min(finding.severity, Severity::warn);
    finding.scope = finding.scope.value_or(Scope::environment);
  }
  if (!m_next_results || !std::ranges::contains(m_results.findings, finding.code, &Finding::code))
    log_detail(std::format("{}: {} {}", m_probe.id, name_of(finding.severity), finding.code));
  findings.push_back(std::move(finding));
}

void ProbeRun::take(Metric metric) {
  auto& metrics = m_next_results ? m_next_results->metrics : m_result.metrics;
  if (has_room(metrics.size(), most_metrics, "metrics")) metrics.push_back(std::move(metric));
}

void ProbeRun::take(const message::Sample& sample) {
  const Metric& metric = sample.metric;
  const auto found = std::ranges::find_if(m_result.series, [&](const TimeSeries& series) {
    return series.name == metric.name && series.labels == metric.labels &&
           series.unit == metric.unit;
  });
  const auto index = static_cast<std::size_t>(found - m_result.series.begin());
  if (index == m_recorders.size()) {
    if (!has_room(index, most_series, "series")) return;
    m_result.series.push_back({.name = metric.name, .unit = metric.unit, .labels = metric.labels});
    m_recorders.emplace_back();
  }
  m_recorders[index].add(now() - m_run_started, metric.value);
}

void ProbeRun::take(message::EndResults /*end*/) {
  if (m_next_results) m_results = std::move(*m_next_results);
  m_next_results.reset();
}

void ProbeRun::keep_last_results() {
  m_next_results.reset();
  std::ranges::move(m_results.findings, std::back_inserter(m_result.findings));
  std::ranges::move(m_results.metrics, std::back_inserter(m_result.metrics));
  for (std::size_t i = 0; i < m_recorders.size(); ++i) m_recorders[i].write_to(m_result.series[i]);
}

void ProbeRun::take(const message::Step& step) {
  log_detail(std::format("{}: {}", m_probe.id, step.name));
  if (m_result.steps.size() < most_steps_kept) {
    m_result.steps.push_back({.name = step.name, .start_ms = step.started - m_run_started});
  }
}

void ProbeRun::take(message::Fact fact) {
  if (has_room(m_result.facts.size(), most_notes, "facts")) {
    m_result.facts[fact.name] = std::move(fact.value);
  }
}

void ProbeRun::take(const message::Subject& subject) {
  if (m_report.subjects.contains(subject.id) ||
      has_room(m_report.subjects.size(), most_notes, "subjects")) {
    m_report.subjects[subject.id].insert(subject.labels.begin(), subject.labels.end());
  }
}

void ProbeRun::take(message::NotCovered gap) {
  if (!contains(m_result.not_covered, gap.text) &&
      has_room(m_result.not_covered.size(), most_notes, "gaps in coverage")) {
    if (gap.untested) m_result.left_out.push_back(gap.text);
    m_result.not_covered.push_back(std::move(gap.text));
  }
}

void ProbeRun::take(const message::Untrusted& library) {
  const auto refusal = refuse_or_warn(library.reason, m_ownership);
  if (!refusal) return;
  log_notice(std::format("{}: {}", m_probe.id, *refusal));
  m_refused_library = true;
  m_plugin_error = *refusal;
  m_child.stop({.kind = End::error, .description = m_plugin_error});
}

void ProbeRun::take(const message::Log& log) const {
  log_detail(std::format("{}: {}", m_probe.id, log.text));
}

void ProbeRun::take(const message::Deadline& deadline) {
  m_deadline = deadline.at;
  m_child.set_deadline(deadline.at);
}

bool ProbeRun::has_room(std::size_t count, std::size_t limit, std::string_view what) {
  if (count < limit) return true;
  m_plugin_error = std::format("reported more than {} {}", limit, what);
  m_child.stop({.kind = End::error, .description = m_plugin_error});
  return false;
}

/// A deadline that happens to fall just after a step began says nothing about the node.
bool ProbeRun::stalled_on_node(const Ending& ending) const {
  const auto& step = m_child.step();
  if (step.stall_code.empty() || m_refused_library) return false;
  const Millis waited = m_deadline - step.started;
  return ending.kind == End::stalled || (ending.kind == End::timed_out && waited >= step.usual &&
                                         2 * waited >= m_deadline - m_started);
}

void ProbeRun::report_stall() {
  const auto& step = m_child.step();
  const Millis limit = step.limit > 0 ? step.limit : never;
  const std::string waited = format_elapsed(std::min(limit, m_deadline - step.started));
  take(Finding{
      .code = step.stall_code,
      .confidence = Confidence::likely,
      .summary = std::format("The step '{}' stalled: no answer in {}.", step.name, waited),
      .evidence = {std::format("the worker was killed after waiting {} in this step", waited)},
      .subjects = step.subjects});
}

void ProbeRun::set_status(const Ending& ending) {
  const auto& conclusion = m_child.conclusion();
  std::string error = m_plugin_error;
  if (ending.kind == End::error) {
    error = ending.description.empty() ? "it gave no reason" : ending.description;
  } else if (ending.kind != End::finished) {
    error = ending.description;
    if (!step().empty()) error += std::format(" in step '{}'", step());
  }

  m_unblocks = m_unblocks && ending.kind == End::finished && m_plugin_error.empty();
  m_result.incomplete = !m_result.left_out.empty() || ending.kind != End::finished;

  const auto set = [&](Status status, const std::string& reason) {
    m_result.status = status;
    m_result.reason = reason;
  };
  if (const auto* failure = first_with(m_result.findings, Severity::fail)) {
    const bool add_error = !error.empty() && !stalled_on_node(ending);
    set(Status::fail, failure->summary + (add_error ? " Then: " + error : ""));
  } else if (!error.empty()) {
    set(Status::error, error);
  } else if (const auto* warning = first_with(m_result.findings, Severity::warn)) {
    set(Status::warn, warning->summary);
  } else if (conclusion.outcome == Outcome::skip) {
    set(Status::skip, conclusion.text.empty() ? "does not apply here" : conclusion.text);
  } else {
    set(Status::pass, "");
  }
  if (conclusion.outcome == Outcome::judged) m_result.summary = conclusion.text;
  for (const auto& finding : std::views::reverse(m_result.findings)) {
    if (!finding.waived) continue;
    // The probe's own summary is written for a node without that fault.
    m_result.summary = waiver_line(finding.code, *finding.waived);
    // A probe may give up after a failure, and that must not block others either.
    if (m_result.status == Status::error) m_unblocks = true;
  }
}

void apply_policy(const ProbeSettings& settings, ProbeResult& result) {
  if (result.status == Status::skip && settings.required) {
    result.status = Status::fail;
    result.reason = "required by the profile, but skipped: " + result.reason;
  }
  if (result.status == Status::fail && settings.on_fail == "warn") {
    result.status = Status::warn;
    for (auto& finding : result.findings) {
      finding.severity = std::min(finding.severity, Severity::warn);
    }
  }
}

}  // namespace host
