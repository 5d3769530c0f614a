#include "diagnose.hpp"

#include <lab/cure.hpp>
#include <probehost/draft/ranges.hpp>

namespace probehost::nccl {
namespace {

/// NCCL keeps about 33 MiB there for each host, so Docker's 64 MiB just fails with two.
constexpr std::uint64_t shm_for_one_host = std::uint64_t{48} << 20U;

void throw_if_no_fault(const JobResult& failed, const Observed& seen) {
  if (failed.job.layout == Layout::loopback && seen.shm_size >= shm_for_one_host &&
      blame_shared_memory(failed, seen)) {
    throw Skip(cat("two ranks that pose as two hosts need more than the ", size_text(seen.shm_size),
                   " of /dev/shm; a job on one GPU does not"));
  }
  if (ran_out_of_memory(failed) && seen.address_space.soft == Limit::none) {
    throw std::runtime_error("the GPUs are busy: too little of their memory is free for NCCL");
  }
  if (failed.result().failure.call == "cuInit") {
    throw std::runtime_error(cat("CUDA does not start: ", failed.result().detail,
                                 ". The cuda-init probe finds out why"));
  }
}

lab::Rerun rerun_of(const Probe& probe, const Job& job, Millis last_start) {
  return lab::within_time(probe, [&probe, job, last_start](const lab::Change& change) {
    if (now() >= last_start) {
      return lab::Result{.kind = lab::Kind::cut_short,
                         .detail = "the time for reruns ran out; params.rerun_budget gives more"};
    }
    Job changed = job;
    changed.change = lab::on_top_of(job.change, change);
    return run_job(probe, changed).result();
  });
}

/// The size that failed is enough, after the last that passed.
Job shortened(const JobResult& failed) {
  Job job = failed.job;
  std::erase_if(job.sizes, [&](std::size_t size) { return size > failed.last_size(); });
  if (job.sizes.size() > 2) job.sizes.erase(job.sizes.begin(), job.sizes.end() - 2);
  return job;
}

/// Adds the smallest size that fails, to a factor of two, and the smallest set of GPUs. Returns
/// false if the time ran out.
bool narrow(const Probe& probe, const Job& job, Millis last_start, Finding& finding) {
  const auto fails = [&](const Job& smaller, const std::string& description) {
    const lab::Result result = rerun_of(probe, smaller, last_start)({.description = description});
    return result.untested() ? std::nullopt : std::optional(result.failed());
  };
  if (job.sizes.size() > 1) {
    Job between = job;
    between.sizes = {2 * job.sizes.front()};
    const std::size_t size = between.sizes.front();
    const bool sooner =
        size < job.sizes.back() && fails(between, "with " + size_text(size)).value_or(false);
    finding.evidence.push_back(
        cat("it fails at ", size_text(sooner ? size : job.sizes.back()), "; smaller sizes pass"));
  }
  if (job.layout == Layout::loopback || job.gpus.size() < 3) return true;
  const auto narrowed = lab::narrow(job.gpus.size(), 2, [&](const lab::Members& members) {
    Job fewer = job;
    fewer.gpus = lab::pick(job.gpus, members);
    return fails(fewer, "on " + ranges_of(fewer.gpus));
  });
  add_narrowing(finding, job.gpus, narrowed);
  return !narrowed.out_of_time;
}

}  // namespace

// The cheap and certain come first: earlier probes, the log, and only then reruns.
std::optional<lab::Change> diagnose(const Probe& probe, const JobResult& failed,
                                    const Observed& seen, Millis last_start) {
  throw_if_no_fault(failed, seen);
  lab::Cure cure;
  const auto conclude = [&](Finding finding) {
    Strings evidence = failure_evidence(failed);
    extend(evidence, cure.notes);
    extend(evidence, finding.evidence);
    finding.evidence = evidence;
    report(probe, {finding});
    return cure.transient() ? lab::Change{} : cure.change;
  };
  if (const Finding* earlier = earlier_cause(failed, seen)) {
    Finding finding = symptom(failed);
    finding.caused_by = earlier->code;
    finding.subjects = earlier->subjects;
    finding.scope = earlier->scope;
    return conclude(finding);
  }
  if (const Cause logged = blame_log(failed, seen)) return conclude(*logged);

  const Job job = shortened(failed);
  const Cause full = blame_shared_memory(failed, seen);
  lab::Changes changes = setting_changes(failed, seen);
  if (!full) extend(changes, feature_changes(failed, seen));
  cure = lab::find_cure(failed.result(), changes, rerun_of(probe, job, last_start));
  if (full && !cure.change) return conclude(*full);
  if (cure.transient()) {
    const bool wrong_sums = failed.result().kind == lab::Kind::wrong_data;
    return conclude({.code = "intermittent",
                     .confidence = Confidence::possible,
                     .severity = wrong_sums ? Severity::fail : Severity::warn,
                     // That probe's processes were on the GPU too.
                     .caused_by = wrong_sums && job.layout == Layout::loopback
                                      ? "multi-process-sharing.data-lost"
                                      : ""});
  }
  Finding finding = cure.change ? cure.change->finding : symptom(failed);
  const bool users_own = has(Strings{"setting", "environment-variable"}, finding.code);
  // Narrowing needs a failure that is known to come every time. It decides the scope of these two.
  if (!users_own && cure.state != lab::Cure::State::unchecked &&
      !narrow(probe, job, last_start, finding) && has(Strings{"failed", "hung"}, finding.code)) {
    cure.state = lab::Cure::State::unchecked;
    cure.notes.emplace_back("the time for reruns ran out before it was known which GPUs fail");
  }
  finding = cure.qualify(finding);
  // The budget is part of the test, and the same with any time limit. The job has failed all the
  // same.
  if (now() >= last_start) {
    finding.severity = Severity::fail;
    return conclude(finding);
  }
  auto way_past = conclude(finding);
  cure.throw_if_unchecked(failed.result());
  return way_past;
}

}  // namespace probehost::nccl
