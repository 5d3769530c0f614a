#include "environment.hpp"

#include <probehost/gpu/select.hpp>

namespace probehost::lab {
namespace {

bool among(const std::vector<Result>& results, const Result& failure) {
  return std::ranges::any_of(results,
                             [&](const Result& one) { return same_failure(one, failure); });
}

/// No variable makes a copy that succeeds deliver wrong data, and a rerun could only miss it.
bool may_be_environment(const Result& result) {
  return result.failed() && result.kind != Kind::wrong_data;
}

}  // namespace

Finding driver_crash(const Result& crash) {
  return {.code = "driver-crash",
          .summary = cat("The driver crashes the process that calls ",
                         crash.crashed_in.empty() ? "it" : crash.crashed_in, "."),
          .confidence = Confidence::likely};
}

std::vector<Entry> with_environment_entries(std::vector<Entry> entries) {
  // Several probes may meet one such fault. The first to report it is then the cause.
  entries.push_back(
      {.code = "driver-crash",
       .scope = Scope::node,
       .title = "The driver crashes the process that calls it.",
       .cause = "The process crashed during a call into the driver's library. Unless the evidence "
                "says otherwise, it crashed again when probehost repeated the test without the "
                "user's CUDA variables and preloaded libraries.",
       .fix = "Read the Xids with:\n  sudo dmesg | grep NVRM\nDrain the node and reboot it. If it "
              "stays, reinstall the driver, and send this report and nvidia-bug-report.sh to the "
              "vendor.",
       .explains = {"*.driver-crash", "gpu-health.recent-xid"}});
  entries.push_back({.code = "environment-variable",
                     .scope = Scope::environment,
                     .title = "An environment variable makes CUDA fail.",
                     .cause = "CUDA fails with the variable, and works without it.",
                     .fix = "Unset the variable.",
                     .explains = {"*.environment-variable", "gpu-health.debug-variables"}});
  return entries;
}

Changes Environment::clean_environment(const Result& failure) const {
  Strings names = suspect_variables();
  std::erase_if(names, [&](const std::string& name) { return has(m_change.env, name); });
  Changes changes = unsetting(names);
  // A call that meets a limit says so in its error. A crash gives no such hint.
  if (failure.kind != Kind::crashed) return changes;
  Strings fixes;
  for (const auto& limit : finite_limits()) {
    if (limit.soft != limit.hard) changes.push_back(lifting(limit, "driver-crash"));
  }
  if (changes.empty()) return {};
  for (const auto& change : changes) fixes.push_back(change.finding.fix);
  return {all_of(changes, "in a clean environment",
                 {.code = "driver-crash",
                  .summary = "The driver crashes, but not in a clean environment.",
                  .fix = join(fixes, "\n"),
                  .scope = Scope::environment})};
}

Environment::Run Environment::settle(const Result& first, const Rerun& test) {
  std::vector<Run> runs{{.result = first}};
  const Rerun rerun = within_time(m_probe, [&](const Change& change) {
    Result result = test(on_top_of(m_change, change));
    runs.push_back({.index = runs.size(), .result = result});
    return result;
  });
  Run judged = runs.front();
  // This test may have run side by side with the one whose cure is known.
  if (among(m_cured, first)) {
    const Result again = rerun({.description = m_change.description});
    judged = {.index = runs.size() - 1, .result = again};
  }
  const Result failure = judged.result;
  if (!may_be_environment(failure) || among(m_ruled_out, failure)) return judged;
  const Changes changes = clean_environment(failure);
  if (changes.empty() && failure.kind != Kind::crashed) return judged;

  const std::size_t clean = runs.size();
  const Cure cure = find_cure(failure, changes, rerun);
  const auto report = [&](Finding finding) {
    finding.evidence = {failure.text()};
    extend(finding.evidence, cure.notes);
    gpu::report(m_probe, {finding});
    return *std::ranges::find(runs.rbegin(), runs.rend(), Kind::passed,
                              [](const Run& run) { return run.result.kind; });
  };
  switch (cure.state) {
    case Cure::State::confirmed:
      m_cured.push_back(failure);
      m_change = on_top_of(m_change, *cure.change);
      return report(cure.change->finding);
    case Cure::State::transient: {
      if (failure.kind != Kind::crashed) return judged;
      Finding once = driver_crash(failure);
      once.summary = "The driver crashed a process once, and then worked.";
      once.confidence = Confidence::possible;
      once.severity = Severity::warn;
      return report(once);
    }
    case Cure::State::unchecked:
      return {
          .index = judged.index,
          .result = {.kind = Kind::cut_short,
                     .detail = cat(failure.text(),
                                   "; the reruns could not tell the node from the environment (",
                                   join(cure.notes, "; "), ")")}};
    case Cure::State::none: break;
  }
  if (clean >= runs.size()) return judged;
  if (same_failure(runs[clean].result, failure)) m_ruled_out.push_back(failure);
  return runs[clean];
}

}  // namespace probehost::lab
