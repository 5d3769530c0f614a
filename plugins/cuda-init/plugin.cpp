// Does CUDA start, and does every GPU compute?
#include <lab/boot.hpp>
#include <lab/bus.hpp>
#include <lab/environment.hpp>
#include <lab/identity.hpp>
#include <probehost/draft/coverage.hpp>
#include <probehost/draft/ranges.hpp>
#include <probehost/draft/time_limits.hpp>

#include "rules.hpp"

namespace probehost {
namespace cuda_init {
namespace {

Expected expected_by(const Probe& probe) {
  const Expected expected{.gpus = probe.param("expect_gpus").count(),
                          .ranks = probe.param("ranks").count(),
                          .runtime = probe.param("runtime").text(),
                          .module = probe.param("module").text()};
  if (!expected.module.empty() && !exists(expected.module)) {
    throw std::runtime_error("params.module names no file: " + expected.module);
  }
  if (expected.runtime.find_first_not_of("0123456789.") != std::string::npos) {
    throw std::runtime_error("params.runtime is not a version such as 12.8: " + expected.runtime);
  }
  return expected;
}

void publish(const Probe& probe, const Observed& seen) {
  const Start& start = seen.start;
  probe.set_fact("gpu.count", seen.visible.size());
  probe.set_fact("gpu.count_on_pci", seen.bus.gpus.size());
  probe.set_fact("gpu.count_in_nvml", seen.nvml.gpus.size());
  const auto set = [&](const char* name, const std::string& value) {
    if (!value.empty()) probe.set_fact(name, value);
  };
  set("driver.version", seen.module.empty() ? seen.nvml.driver : seen.module);
  set("cuda.library", start.library);
  set("nvml.library", seen.nvml.library);
  if (!seen.start.result.passed()) return;
  set("cuda.version", cuda_version_text(start.cuda_version));
  publish_visible(probe, seen.visible);
  probe.metric("init_time", static_cast<double>(start.duration), "ms");
}

void note_hidden_gpus(const Probe& probe, const Observed& seen) {
  std::vector<Gpu> hidden = seen.nvml.gpus;
  for (const auto& device : seen.bus.gpus) {
    if (lab::driver_holds_its_model(seen.bus, device) && seen.nvml.at(device.address) == nullptr)
      hidden.push_back({.pci = device.address});
  }
  std::erase_if(hidden, [&](const Gpu& gpu) {
    return std::ranges::contains(seen.visible, gpu.pci, &Gpu::pci);
  });
  if (!hidden.empty())
    leave_untested(probe, ranges_of(hidden) + ", which CUDA does not show to this process");
}

/// A failure may poison its process, so the GPUs after it get a fresh one. Returns why some GPUs
/// were left untested, if they were.
std::string test_gpus(const Probe& probe, std::optional<Attempt>& attempt, Observed& seen,
                      const std::vector<Gpu>& gpus) {
  constexpr int most_hangs = 2;
  probe.step("make a context and run a kernel on " + ranges_of(gpus));
  std::string untested;
  std::string obstacle;
  for (int hangs = 0; const auto& gpu : gpus) {
    if (!attempt && obstacle.empty()) {
      const Millis limit = slowest_start(probe);
      // Another hang must not use up the time to rerun and report the first.
      if (hangs > 0 && probe.time_left() < limit + time_to_rerun_hang(probe) + 3'000) {
        obstacle = "no time was left";
      } else if (hangs == most_hangs ||
                 !attempt.emplace(probe, lab::Change{}, limit).await_start().result.passed()) {
        obstacle = "the driver had stopped answering";
      }
    }
    const GpuTest test =
        obstacle.empty() ? attempt->test(gpu.pci)
                         : GpuTest{.result = {.kind = lab::Kind::cut_short, .detail = obstacle}};
    if (test.passed()) {
      probe.metric("context_time", static_cast<double>(test.context_time), "ms",
                   {{"gpu", gpu.number()}});
    } else {
      attempt.reset();
    }
    if (test.result.untested()) {
      untested = cat(gpu.label(), " was not tested: ", test.result.detail);
      leave_untested(probe, untested);
    } else {
      hangs += test.result.kind == lab::Kind::hung ? 1 : 0;
      seen.tests.push_back(test);
    }
  }
  return untested;
}

void find_why_start_fails(const Probe& probe, Observed& seen) {
  observe_more(probe, seen);
  if (!blame_kernel_module(seen)) seen.start_cure = find_cure(probe, seen, seen.start.result);
  // Last, and only after these harmless errors, since a crash here would lose the diagnosis.
  const int error = seen.start.result.failure.code;
  if (seen.start_cure.state == lab::Cure::State::none &&
      (error == CUDA_ERROR_NOT_INITIALIZED || error == CUDA_ERROR_OPERATING_SYSTEM)) {
    probe.step({.name = "start CUDA in the probe's own process",
                .stall_code = "driver-stalled",
                .limit = start_limit(probe)});
    seen.parent_starts = open_cuda().status(GPU_FN(cuInit), 0U) == CUDA_SUCCESS;
  }
  probe.step("judge");
}

void find_why_tests_fail(const Probe& probe, Observed& seen) {
  const lab::Change* known_cure = nullptr;
  for (const auto& test : seen.tests) {
    if (test.passed()) continue;
    const auto& cure = seen.test_cures[test.pci] = find_cure(probe, seen, test.result, test.pci);
    if (cure.confirmed()) known_cure = &*cure.change;
  }
  // A GPU that still fails with the other GPUs' cure has a fault of its own behind theirs.
  for (auto& test : seen.tests) {
    if (test.passed() || known_cure == nullptr ||
        seen.test_cures[test.pci].state != lab::Cure::State::none)
      continue;
    if (const auto own = rerun_of(probe, test.pci)(*known_cure); own.failed()) test.result = own;
  }
  const auto ran_kernel = [&](const GpuTest& test) {
    return test.passed() || seen.test_cures[test.pci].change ||
           seen.test_cures[test.pci].transient();
  };
  if (std::ranges::none_of(seen.tests, ran_kernel))
    leave_untested(probe, "kernels: none could be verified");
}

/// A start that failed with nothing wrong must not pass.
void report_causes(const Probe& probe, const Observed& seen, Findings findings) {
  const std::string booting = lab::excuse_booting(probe, findings, [&](const Finding& finding) {
    return finding.code == "driver-stalled" && may_be_attaching(probe)
               ? "its GPUs to be attached"
               : awaited_at_boot(seen, finding);
  });
  report(probe, findings);
  if (!booting.empty()) throw std::runtime_error(booting);
  if (std::ranges::contains(findings, "fabric-awaits-partition", &Finding::code)) {
    throw std::runtime_error("CUDA cannot be tested until a fabric partition is activated");
  }
}

/// The first process to start CUDA, and the last to end, take many times longer than the others.
/// One that stays, without a context, spares each later probe that cost.
void keep_cuda_open(const Probe& probe, const Observed& seen) {
  // It must not use up something that a later probe could run short of.
  constexpr std::uint64_t ample_tasks = 4096;
  const bool scarce = seen.nvml.cc.on() || std::ranges::any_of(seen.visible, under_mps) ||
                      std::min(task_limit().most, limit_on(Resource::processes).soft) < ample_tasks;
  if (scarce || !probe.param("keep_open").flag() || !probe.stay()) return;
  probe.step({.name = "keep CUDA open for later probes", .limit = init_timeout(probe)});
  (void)open_cuda().status(GPU_FN(cuInit), 0U);
}

void skip_without_gpus(const Probe& probe, const Expected& expected) {
  if (!probe.param("gpus_optional").flag() || expected.gpus > 0 || !module_version().empty() ||
      !never_had_gpus(observe_traces(probe))) {
    return;
  }
  probe.set_fact("gpu.none", true);
  throw Skip("this node has no NVIDIA GPU, and no sign that it ever had one");
}

void run(const Probe& probe) {
  const Expected expected = expected_by(probe);
  skip_without_gpus(probe, expected);
  guard_attach(probe);
  probe.set_default_timeout(60'000 + (3 * init_timeout(probe)));
  probe.set_fact("fabric_manager.version", fabric_manager_version(probe));
  // Working that time out means listing the libraries, which a run with ample time is spared.
  const Millis reserve =
      probe.time_left() < 3 * init_timeout(probe) ? time_to_rerun_hang(probe) : 0;
  std::optional<Attempt> attempt(std::in_place, probe, lab::Change{}, start_limit(probe, reserve));
  Observed seen = observe(probe);
  lab::publish_identities(probe, seen.nvml);
  probe.set_fact("nccl.version", nccl_version());
  probe.step("start CUDA");
  seen.start = attempt->await_start();
  lab::throw_if_untested(seen.start.result);
  seen.visible = match_gpus(seen.nvml, seen.start.gpus);
  publish(probe, seen);

  if (!seen.start.result.passed()) {
    attempt.reset();
    find_why_start_fails(probe, seen);
    Findings findings = judge_gpus(seen);
    extend(findings, judge_fabric_health(seen));
    for (auto& finding : findings) finding.evidence.push_back(seen.start.result.text());
    extend(findings, diagnose_start(seen, findings));
    extend(findings, judge_count_on_bus(seen, expected));
    report_causes(probe, seen, findings);
    if (seen.start_cure.transient())
      throw std::runtime_error("CUDA failed to start, and then started; run again");
    seen.start_cure.throw_if_unchecked(seen.start.result);
    return leave_untested(probe, "every GPU: CUDA does not start");
  }
  Findings of_node;
  for (const auto& findings :
       {judge_gpus(seen), judge_fabric_health(seen), judge_nvml(seen), judge_count(seen, expected)})
    extend(of_node, findings);
  report_causes(probe, seen, of_node);
  report(probe, judge_job(seen, expected));
  const auto gpus = choose_gpus(probe, seen.visible);
  note_hidden_gpus(probe, seen);
  if (seen.nvml.failure)
    leave_untested(probe, "the state of the GPUs and the fabric: NVML does not start");
  probe.set_fact("cuda.tested", subjects_of(gpus));
  const std::string untested = test_gpus(probe, attempt, seen, gpus);
  const bool good = untested.empty() && std::ranges::all_of(seen.tests, &GpuTest::passed);
  if (good) keep_cuda_open(probe, seen);
  // A fault of the job's own packages or ranks does not keep other probes from testing the node.
  if (good && !std::ranges::contains(of_node, Severity::fail, &Finding::severity))
    unblock_dependents(probe);
  probe.step("end the contexts");
  attempt.reset();
  if (!good) observe_more(probe, seen);
  find_why_tests_fail(probe, seen);
  probe.step("judge");
  report_causes(probe, seen, diagnose_tests(seen, expected));
  if (!untested.empty()) throw std::runtime_error(untested);
  for (const auto& test : seen.tests) {
    if (!test.passed()) seen.test_cures.at(test.pci).throw_if_unchecked(test.result);
    if (!is_only_occupied(seen, test)) continue;
    throw std::runtime_error(cat(seen.gpu_at(test.pci).label(), " is busy: ", test.result.text()));
  }
  probe.summary(cat(gpus.size(), " x ", gpus.front().name, ", driver ",
                    seen.module.empty() ? "unknown" : seen.module, ", CUDA ",
                    cuda_version_text(seen.start.cuda_version), "; kernels verified"));
}

}  // namespace
}  // namespace cuda_init

Plugin describe_plugin() {
  return {
      .name = "cuda-init",
      .version = PLUGIN_VERSION,
      .description = "Starts CUDA, runs a verified kernel on every GPU, and finds out why not",
      .after = {"confidential-compute"},
      .locks = {gpu::gpu_lock},
      .params = gpu::with_gpu_params(
          {{.name = "expect_gpus",
            .type = Type::integer,
            .default_value = "0",
            .help = "How many GPUs the node should have. Zero is any.",
            .minimum = "0",
            .maximum = "1024"},
           {.name = "gpus_optional",
            .type = Type::flag,
            .default_value = "false",
            .help =
                "Skip on a node that has no NVIDIA GPU and no sign that it ever had one, unless "
                "expect_gpus is set."},
           lab::boot_grace_param(),
           {.name = "ranks",
            .type = Type::integer,
            .default_value = "0",
            .help = "How many ranks the job starts on this node, each on a GPU of its own. Zero "
                    "reads LOCAL_WORLD_SIZE.",
            .minimum = "0",
            .maximum = "65536"},
           {.name = "runtime",
            .type = Type::text,
            .help = "The job's CUDA runtime version, such as 13.0. Empty reads the active Python "
                    "environment."},
           {.name = "module",
            .type = Type::text,
            .help = "A cubin, fatbin or PTX file of the job's, to try loading."},
           {.name = "keep_open",
            .type = Type::flag,
            .default_value = "true",
            .help = "Keep CUDA started, without a context, so that later probes start sooner."}}),
      .catalogue = with_signatures(lab::with_environment_entries(cuda_init::catalogue()),
                                   cuda_init::signatures()),
      .reportable_env = {"CUDA_*", "NVIDIA_*", "LD_LIBRARY_PATH"},
      .run = cuda_init::run,
      .roles = {{"start", cuda_init::start_role}, {"program", cuda_init::program_role}}};
}

}  // namespace probehost
