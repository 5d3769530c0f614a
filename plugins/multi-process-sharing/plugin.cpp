// Can several processes use one GPU at once, and if not, how many can, and why?
#include <unistd.h>

#include <array>
#include <lab/environment.hpp>
#include <lab/overlap.hpp>
#include <probehost/draft/ranges.hpp>
#include <utility>

#include "rules.hpp"

namespace probehost {
namespace sharing {
namespace {

/// Beside a job, the clients take at most half of what is free, at this much each.
constexpr std::uint64_t generous_client = std::uint64_t{1} << 30U;

std::string namespace_of(const std::string& pid, const std::string& kind) {
  std::array<char, 64> name{};
  if (readlink(on_node(cat("/proc/", pid, "/ns/", kind)).c_str(), name.data(), name.size() - 1) <
      0) {
    throw std::runtime_error(
        cat("cannot see the namespaces of process ", pid, "; run as root on the host"));
  }
  return name.data();
}

void compare_namespaces(const Probe& probe) {
  Strings pids = probe.param("peer_pids").list();
  if (pids.size() == 1) pids.emplace_back("self");
  Strings evidence;
  for (std::size_t i = 1; i < pids.size(); ++i) {
    for (const auto* kind : {"pid", "ipc"}) {
      const std::string first = namespace_of(pids[0], kind);
      const std::string other = namespace_of(pids[i], kind);
      if (first != other)
        evidence.push_back(
            cat("process ", pids[0], " is in ", first, ", and ", pids[i], " in ", other));
    }
  }
  if (!evidence.empty())
    probe.report(
        {.code = "ipc-namespaces", .evidence = evidence, .confidence = Confidence::likely});
}

/// Returns how many clients can start, one after another.
std::size_t find_limit(const Probe& probe, ProcessLimit limit, const lab::Result& together,
                       const lab::Change& change) {
  probe.step("add processes one at a time");
  probe.dismiss_stayers();  // they would count against the limit
  const auto refusals_before = task_limit().refusals;
  limit.free_memory = limit.gpu.free_memory;
  for (Clients clients(probe, limit.gpu, change); limit.working < limit.wanted; ++limit.working) {
    limit.refused = clients.add(1).front();
    if (!limit.refused.passed()) break;
    limit.free_memory = limit.refused.free_memory;
  }
  probe.set_fact("sharing.processes", limit.working);
  if (limit.refused.passed()) {
    report(probe, {{.code = "start-together",
                    .evidence = {"together: " + together.text()},
                    .confidence = Confidence::possible,
                    .severity = Severity::warn}});
    return limit.working;
  }
  if (limit.working == 0 && limit.refused.result.failure.code == CUDA_ERROR_OUT_OF_MEMORY) {
    throw std::runtime_error(limit.gpu.label() + " is busy: it has no room for a context");
  }
  limit.tasks = task_limit();
  limit.tasks.refusals -= refusals_before;
  limit.processes = limit_on(Resource::processes);
  limit.open_files = limit_on(Resource::open_files);
  // A crash in the probe's own process would lose the diagnosis.
  if (limit.working == 0 && limit.refused.result.kind != lab::Kind::crashed) {
    probe.step({.name = "make a context in the probe's own process",
                .stall_code = "fails-everywhere",
                .limit = init_timeout(probe)});
    limit.parent = start_here(limit.gpu);
  }
  report(probe, {judge_limit(limit)});
  return limit.working;
}

/// What would be free now, had the other probe's processes neither taken nor given back memory.
std::uint64_t free_memory_beside(const Probe& probe, const Gpu& before,
                                 const std::vector<Process>& others) {
  const Inventory now = survey(probe);
  const Gpu* gpu = now.at(before.pci);
  if (gpu == nullptr) return before.free_memory;
  std::uint64_t taken = 0;
  for (const auto& process : gpu->processes) {
    if (!std::ranges::contains(others, process.pid, &Process::pid)) taken += process.memory;
  }
  return before.free_memory - std::min(taken, before.free_memory);
}

Shared share(const Probe& probe, const Gpu& gpu, std::size_t count, bool staggered,
             const lab::SharedSurvey& seen, const lab::Change& change) {
  Shared shared;
  const auto all_pass = [&](const std::vector<Reply>& replies) {
    const auto bad = std::ranges::find_if_not(replies, &Reply::passed);
    shared.failed_client = static_cast<std::size_t>(bad - replies.begin());
    shared.free_memory = replies.back().free_memory;
    if (bad != replies.end()) shared.result = bad->result;
    return shared.result.passed();
  };
  probe.step(cat("start ", count, " processes on ", gpu.label()));
  Clients clients(probe, gpu, change);
  for (std::size_t left = count; left > 0; left = staggered ? left - 1 : 0) {
    if (!all_pass(clients.add(staggered ? 1 : count))) return shared;
  }
  probe.step("verify each process's data");
  shared.stage = Shared::Stage::verify;
  if (!all_pass(clients.verify())) return shared;
  if (!seen.others.empty()) shared.free_memory = free_memory_beside(probe, gpu, seen.others);

  shared.stage = Shared::Stage::ipc;
  const CcMode mode = seen.inventory.cc.mode;
  if (const Support ipc = support(mode, Feature::legacy_ipc); ipc == Support::no) {
    shared.without_ipc = cat("the CC mode ", name_of(mode), " forbids it");
  } else {
    probe.step("share a buffer through CUDA IPC");
    shared.result = clients.pass_buffer().result;
    probe.set_fact("sharing.ipc", shared.result.passed());
    if (ipc == Support::unknown && shared.result.failure.code == CUDA_ERROR_NOT_SUPPORTED)
      shared.without_ipc = std::exchange(shared.result, {}).detail;
  }
  // At a limit, one more process would fail whether it is forked or not.
  if (probe.param("start_method").text() == "fork" && !staggered) {
    probe.step("fork after starting CUDA");
    shared.forked = clients.add(1, Request::Kind::start_forked).front().result;
  }
  return shared;
}

void publish(const Probe& probe, const Shared& shared, const Gpu& gpu, std::size_t count) {
  probe.set_fact("sharing.processes", count);
  std::string summary = cat(count, " processes on ", gpu.label());
  if (const auto cost = context_bytes(gpu, count, shared.free_memory);
      cost > 0 && gpu.busy().empty()) {
    probe.metric("context_memory", static_cast<double>(cost) / (1U << 20U), "MiB",
                 {{"gpu", gpu.number()}});
    summary += cat(", ", cost >> 20U, " MiB a context");
  }
  if (!shared.without_ipc.empty()) probe.not_covered("CUDA IPC: " + shared.without_ipc);
  probe.summary(summary + (shared.without_ipc.empty() && shared.result.passed()
                               ? "; CUDA IPC verified"
                               : ""));
}

void run(const Probe& probe) {
  compare_namespaces(probe);
  std::size_t count = probe.param("processes").count();
  lab::SharedSurvey seen = lab::survey_beside(probe, count);
  std::vector<Gpu> gpus = choose_gpus(probe, seen.inventory);
  Gpu gpu = gpus.front();
  gpus.erase(gpus.begin());
  if (!gpus.empty()) probe.not_covered(ranges_of(gpus) + ": sharing is tested on one GPU");
  probe.set_default_timeout((3 * init_timeout(probe)) + (3'000 * static_cast<Millis>(count)));

  if (gpu.compute_mode == ComputeMode::exclusive && !under_mps(gpu) &&
      !probe.param("must_share").flag()) {
    probe.report(
        {.code = "exclusive-mode", .severity = Severity::info, .subjects = {gpu.subject()}});
    throw Skip(gpu.label() + " is in compute mode Exclusive Process");
  }
  if (const auto room = gpu.free_memory / 2 / generous_client;
      !gpu.busy().empty() && room < count) {
    count = std::max<std::size_t>(room, 2);
    probe.not_covered(cat("more than ", count, " processes: a job needs the GPU's memory"));
  }
  lab::Environment environment(probe);
  bool staggered = false;
  const auto test = [&](const lab::Change& change) {
    return share(probe, gpu, count, staggered, seen, change);
  };
  Shared shared = test({});
  // The other probe's processes would count against a limit.
  if (!shared.result.passed() && !seen.others.empty()) {
    probe.step("wait for the probe before");
    lab::end_overlap(probe);
    seen = {.inventory = survey(probe)};
    gpu = choose_gpus(probe, seen.inventory).front();
  }
  shared = environment.rule_out(shared, test);
  if (shared.stage == Shared::Stage::start) {
    if (shared.result.kind != lab::Kind::not_started) lab::throw_if_untested(shared.result);
    count = find_limit(probe, {.gpu = gpu, .mode = seen.inventory.cc.mode, .wanted = count},
                       shared.result, environment.change());
    // The rest of the test takes as many as can start.
    staggered = true;
    if (count >= 2) shared = test(environment.change());
    if (shared.stage == Shared::Stage::start || starved(shared.result.failure))
      throw std::runtime_error(
          "whether processes keep their data beside each other was not tested");
  }
  lab::throw_if_untested(shared.result);
  report(probe, judge_sharing(shared, gpu, count));
  if (shared.stage == Shared::Stage::ipc) publish(probe, shared, gpu, count);
}

}  // namespace
}  // namespace sharing

Plugin describe_plugin() {
  return {
      .name = "multi-process-sharing",
      .version = PLUGIN_VERSION,
      .description = "Has several processes share one GPU, and finds how many can",
      .needs = {"cuda-init"},
      .locks = {gpu::gpu_lock},
      .params = gpu::with_gpu_params(
          {{.name = "processes",
            .type = Type::integer,
            .default_value = "8",
            .help = "How many processes hold a context at once, on the first of the GPUs.",
            .minimum = "2",
            .maximum = "256"},
           {.name = "must_share",
            .type = Type::flag,
            .default_value = "false",
            .help =
                "Fail in compute mode Exclusive Process, where the probe is otherwise skipped."},
           {.name = "start_method",
            .default_value = "spawn",
            .help = "How the job starts its workers. With fork, that is tried too.",
            .choices = {"spawn", "fork"}},
           {.name = "peer_pids",
            .type = Type::list,
            .help = "Processes that must share GPU memory with each other, or one that must with "
                    "this shell.",
            .comma_separated = true}}),
      .catalogue = with_signatures(lab::with_environment_entries(sharing::catalogue()),
                                   sharing::signatures()),
      .reportable_env = {"CUDA_*", "NVIDIA_*", "LD_LIBRARY_PATH"},
      .run = sharing::run,
      .roles = {{"client", sharing::client_role}},
      .welcomes_stayers = true,
      .extensions = {lab::starts_early()}};
}

}  // namespace probehost
