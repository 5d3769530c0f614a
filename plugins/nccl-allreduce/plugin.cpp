// Does the job's own NCCL reduce correctly on this node, and if not, what does it take?

#include <lab/environment.hpp>
#include <lab/overlap.hpp>
#include <probehost/draft/coverage.hpp>
#include <probehost/draft/system.hpp>
#include <probehost/gpu/node.hpp>
#include <utility>

#include "across_nodes.hpp"
#include "diagnose.hpp"
#include "pair_tests.hpp"
#include "publish.hpp"

namespace probehost {
namespace nccl {
namespace {

constexpr int most_faults = 3;
constexpr Millis usual_collective_limit = 15'000;
/// NCCL names the device and the peer of a dead InfiniBand path after about 30 s, and of an
/// unreachable socket after about 60 s.
constexpr Millis nccl_retries = 60'000;
/// For a context and NCCL's own buffers.
constexpr std::uint64_t memory_reserve = std::uint64_t{2} << 30U;

std::vector<std::size_t> sizes_for(const Probe& probe, const Job& job) {
  const std::size_t asked = probe.param("max_size").count() / 4 * 4;
  std::size_t largest =
      job.layout == Layout::loopback ? std::min(asked, largest_on_loopback) : asked;
  for (const auto& gpu : job.gpus) {
    const auto room = gpu.free_memory - std::min(gpu.free_memory, memory_reserve);
    while (largest > largest_on_loopback && largest * (results_per_size + 1) > room)
      largest = largest / 8 * 4;
  }
  if (largest < asked && job.layout != Layout::loopback) {
    probe.not_covered(cat("sizes above ", size_text(largest), ": too little free GPU memory"));
  }
  return sizes_up_to(largest);
}

Job plan_job(const Probe& probe, const Observed& seen) {
  Job job{.library = probe.param("library").text(),
          .gpus = choose_gpus(probe, seen.inventory),
          .start_limit = init_timeout(probe),
          .collective_limit = probe.param("collective_timeout").integer()};
  const Millis across_nodes = probe.param("multi_node").flag() ? nccl_retries : 0;
  if (job.collective_limit == 0) job.collective_limit = usual_collective_limit + across_nodes;
  if (probe.param("init_timeout").integer() == 0) job.start_limit += across_nodes;
  if (job.library.empty()) job.library = job_nccl(seen.python);
  const Gpu first = job.gpus.front();
  if (std::ranges::any_of(job.gpus, &Gpu::mig)) throw Skip("NCCL does not support MIG instances");
  const bool peers = support(seen.inventory.cc.mode, Feature::peer_access) != Support::no;
  if (probe.param("multi_node").flag()) {
    // The tasks settle the layout together.
  } else if (const auto ranks = probe.param("ranks").count(); ranks > 1) {
    const auto gpus = std::exchange(job.gpus, {});
    for (std::size_t rank = 0; rank < ranks; ++rank) job.gpus.push_back(gpus[rank % gpus.size()]);
  } else if (job.gpus.size() == 1 || !peers) {
    if (first.compute_mode == ComputeMode::exclusive && !first.mps_server) {
      throw Skip("two ranks cannot share the one GPU: it admits one process");
    }
    job.layout = Layout::loopback;
    job.gpus = {first, first};
  }
  job.sizes = sizes_for(probe, job);
  return job;
}

Observed observe(const Probe& probe) {
  Observed seen{.inventory = survey(probe),
                .python = active_python(),
                .settings = user_settings(),
                .variables = lab::suspect_variables(),
                .interfaces = sys::network_interfaces(),
                .shm_size = sys::shm_size(),
                .infiniband = scan_pci().has_mellanox,
                .open_files = limit_on(Resource::open_files),
                .locked_memory = limit_on(Resource::locked_memory),
                .address_space = limit_on(Resource::address_space),
                .earlier = probe.earlier_findings()};
  seen.other_libraries = installed_libraries(
      "libnccl.so.2",
      {folder_of(job_nccl(seen.python)), seen.python.site_packages + "/nvidia/nccl/lib"});
  std::erase(seen.variables, "LD_PRELOAD");  // it is tried with NCCL's plugins
  return seen;
}

/// NCCL spends most of its start on the CPU, loading its kernels, and the driver is then free for
/// another probe. That would disturb the rates between GPUs, but those on loopback are not judged.
JobResult run_with_overlap(const Probe& probe, Job job) {
  const Gpu gpu = job.gpus.front();
  if (job.layout != Layout::loopback || !gpu.busy().empty() ||
      std::min(job.start_limit, job.collective_limit) < usual_collective_limit)
    return run_job(probe, job);
  job.on_contexts = [&] { lab::allow_overlap(probe, gpu, job.gpus.size()); };
  JobResult result = run_job(probe, job);
  if (!result.passed()) lab::end_overlap(probe);
  return result;
}

/// A start that is only slow is no hang, so one that stalls gets a second try with twice the time.
JobResult run_patiently(const Probe& probe, Job& job) {
  JobResult result = run_with_overlap(probe, job);
  if (result.result().kind != lab::Kind::hung || result.ranks.front().initialised) return result;
  probe.step("start again with more time");
  Job patient = job;
  patient.start_limit *= 2;
  JobResult again = run_job(probe, patient);
  if (!again.ranks.front().initialised) return result;
  job = patient;
  return again;
}

/// Takes a job through all of its sizes, past each failure that passes or has a cure, so that one
/// fault cannot hide another. `job` keeps those cures. Returns the bus bandwidth, if the job ran
/// as the user has it.
std::optional<double> finish(const Probe& probe, Job& job, JobResult result, const Observed& seen) {
  const Millis last_start = now() + probe.param("rerun_budget").integer();
  std::optional<double> bus;
  std::size_t published = 0;
  for (int faults = 1;; ++faults) {
    const bool unchanged = job.change.env.empty() && job.change.library.empty();
    bus = unchanged ? std::optional(publish(probe, result, published)) : std::nullopt;
    published = std::max(published, result.sizes_passed());
    if (result.passed()) return bus;
    const auto cure = diagnose(probe, result, seen, last_start);
    if (!cure || faults == most_faults)
      throw std::runtime_error(
          cat("all-reduce was not verified from ", size_text(result.last_size()), " on"));
    job.change = lab::on_top_of(job.change, *cure);
    probe.step("all-reduce the rest");
    result = run_job(probe, job);
  }
}

void run(const Probe& probe) {
  Observed seen = observe(probe);
  Job job = plan_job(probe, seen);
  probe.set_default_timeout((6 * (job.start_limit + job.collective_limit)) +
                            probe.param("rerun_budget").integer());
  if (probe.param("multi_node").flag()) return run_across_nodes(probe, job, seen);
  probe.step(cat("all-reduce with ", job.gpus.size(), " processes"));
  const JobResult first = run_patiently(probe, job);
  require_library(probe, first);
  publish_library(probe, first, seen);
  if (const auto conflict = judge_packages(first, seen)) probe.report(*conflict);
  if (const Cause fallback = judge_fallback(first)) report(probe, {*fallback});
  if (job.layout == Layout::loopback) {
    for (const auto* fact : {"algbw.noise", "busbw.noise"}) probe.set_fact(fact, 100);
  }
  const auto bus = finish(probe, job, first, seen);
  if (bus) judge_speed(probe, job, *bus);

  const std::string passed =
      cat("NCCL ", nccl_version_text(first.version), ", ", job.gpus.size(), " ranks");
  const std::string range = "8 B to " + size_text(job.sizes.back());
  if (job.layout == Layout::loopback) {
    probe.not_covered("NCCL's P2P, shared-memory and NVLink paths: one GPU");
    if (bus) probe.summary(cat(passed, " on one GPU over loopback; ", range, " verified"));
    return;
  }
  if (bus) probe.summary(cat(passed, "; ", range, " verified; busbw ", *bus, " GB/s"));
  probe.step("all-reduce in one process");
  job.layout = Layout::one_process;
  job.gpus = distinct(job.gpus);
  if (variable("CUDA_LAUNCH_BLOCKING").value_or("0") != "0")
    probe.not_covered(
        "CUDA_LAUNCH_BLOCKING in one process: it is unset there, since it deadlocks NCCL");
  finish(probe, job, run_patiently(probe, job), seen);
  if (avoids_links(job.change))
    leave_untested(probe, "all-reduce over the transport that had to be switched off");
}

}  // namespace
}  // namespace nccl

Plugin describe_plugin() {
  return {
      .name = "nccl-allreduce",
      .version = PLUGIN_VERSION,
      .description = "Runs a verified all-reduce with the job's NCCL, and finds what makes it fail",
      .needs = {"cuda-init"},
      .after = {"p2p-memcpy", "rdma"},
      .locks = {gpu::gpu_lock},
      .params = gpu::with_gpu_params(
          {{.name = "library",
            .type = Type::text,
            .help = "The libnccl to test. Empty is a preloaded one, else the active Python "
                    "environment's, else the "
                    "loader's."},
           {.name = "max_size",
            .type = Type::size,
            .default_value = "256MiB",
            .help = "The largest message. Sizes grow fourfold from 8 B.",
            .minimum = "8B",
            .maximum = "64GiB"},
           {.name = "ranks",
            .type = Type::integer,
            .default_value = "0",
            .help = "Start this many ranks, on the GPUs in turn. Zero is one for each GPU.",
            .minimum = "0",
            .maximum = "256"},
           {.name = "collective_timeout",
            .type = Type::duration,
            .default_value = "0s",
            .help = "An all-reduce that takes longer has hung. The first also connects the ranks. "
                    "Zero is 15 s, or 75 s across nodes."},
           {.name = "rerun_budget",
            .type = Type::duration,
            .default_value = "90s",
            .help = "No rerun starts later than this after a failure."},
           {.name = "multi_node",
            .type = Type::flag,
            .default_value = "false",
            .help = "Reduce across the tasks of a launcher, and then test pairs of nodes."},
           {.name = "meeting_dir",
            .type = Type::text,
            .default_value = ".",
            .help = "For multi_node: a folder that all tasks share."},
           {.name = "join_timeout",
            .type = Type::duration,
            .default_value = "60s",
            .help = "For multi_node: how long to wait for the other tasks.",
            .minimum = "100ms"},
           {.name = "silence_timeout",
            .type = Type::duration,
            .default_value = "10s",
            .help =
                "For multi_node: a task that shows no sign of life for this long has died or hung.",
            .minimum = "1s"},
           {.name = "nodes",
            .type = Type::list,
            .help = "For multi_node: the tasks' hosts in order, to name one that never joins. "
                    "Slurm's are known.",
            .comma_separated = true},
           {.name = "job_id",
            .type = Type::text,
            .help = "For multi_node: a name for this launch, where the launcher gives none."},
           {.name = "min_busbw",
            .type = Type::real,
            .default_value = "0",
            .help = "Warn below this bus bandwidth, in GB/s, at max_size.",
            .minimum = "0"}}),
      .catalogue =
          with_signatures(lab::with_environment_entries(nccl::catalogue()), nccl::signatures()),
      .reportable_env = {"NCCL_*", "CUDA_*", "NVIDIA_*", "LD_LIBRARY_PATH"},
      .run = nccl::run,
      .roles = {{"rank", nccl::rank_role}, {"rdma", nccl::rdma_role}},
      .welcomes_stayers = true};
}

}  // namespace probehost
