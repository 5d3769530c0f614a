// What do the driver and the kernel already know to be wrong? It makes no context, so it also
// judges GPUs that run a job.
#include <lab/identity.hpp>
#include <probehost/draft/coverage.hpp>
#include <probehost/draft/links.hpp>
#include <probehost/draft/ranges.hpp>
#include <probehost/draft/time_limits.hpp>
#include <probehost/gpu/select.hpp>
#include <thread>

#include "leftovers.hpp"
#include "rules.hpp"

namespace probehost {
namespace health {
namespace {

Findings judge_gpus(const Probe& probe, const Inventory& inventory, const std::vector<Health>& all,
                    double up) {
  Board board = read_board();
  board.links = static_cast<unsigned>(probe.param("expect_nvlinks").count());
  Findings findings;
  for (const bool masked : {false, true}) {
    std::vector<Health> some = all;
    std::erase_if(some, [&](const Health& health) { return is_masked(health.gpu) != masked; });
    std::vector<Gpu> linked;
    for (const auto& health : some) {
      if (health.links_counted) linked.push_back(health.gpu);
    }
    Findings found = judge_nvlinks_on(board, linked, inventory);
    extend(found, judge_counters(some, up));
    for (auto& finding : found) {
      // The job cannot meet that GPU, and may have been kept off it for this very fault.
      if (masked) finding.severity = std::min(finding.severity, Severity::warn);
    }
    extend(findings, found);
  }
  return findings;
}

void publish(const Probe& probe, const Health& health) {
  const auto metric = [&](const char* name, Count count, const char* unit = "") {
    if (count)
      probe.metric(name, static_cast<double>(*count), unit, {{"gpu", health.gpu.number()}});
  };
  metric("temperature", health.temperature, "C");
  metric("ecc_corrected", health.memory.corrected);
  metric("ecc_uncorrected", health.memory.uncorrected);
  metric("sram_uncorrected", health.memory.sram_uncorrected);
  metric("rows_remapped", health.memory.rows_remapped);
  metric("pages_retired", health.memory.pages_retired);
  metric("pcie_replays", health.pcie_replays);
  const LinkErrors& links = health.nvlink;
  if (links.retries) metric("nvlink_retries", *links.retries + links.replays.value_or(0));
  metric("nvlink_replays", links.replays);
  metric("nvlink_uncorrected", links.uncorrected);
  metric("nvlink_recoveries", links.recoveries);
}

void check_variables_and_bus(const Probe& probe, const PciBus& bus) {
  Labels variables;
  for (const auto& name : debug_variable_names()) variables[name] = variable(name).value_or("");
  report(probe, judge_variables(variables));
  if (!probe.param("gpus").list().empty()) return;
  for (const auto& device : bus.gpus) {
    if (device.driver == "nouveau")
      probe.subject(Gpu{.pci = device.address}.subject(),
                    {{"kind", "GPU"}, {"pci", device.address}});
  }
  const Findings taken = judge_nouveau(bus);
  report(probe, taken);
  if (!taken.empty()) leave_untested(probe, "the GPUs that nouveau holds");
}

bool lacks_a_named_gpu(const Probe& probe, const Inventory& inventory) {
  return std::ranges::any_of(probe.param("gpus").list(), [&](const std::string& name) {
    return std::ranges::none_of(inventory.gpus,
                                [&](const Gpu& gpu) { return names_gpu(name, gpu); });
  });
}

/// Processes take a moment to die, and the driver to free their memory.
void check_leftovers(const Probe& probe, std::vector<Gpu> gpus, const std::string& job) {
  const Millis patience = fit_limit(probe, probe.param("exit_timeout").integer(), 0, 5'000);
  const Millis deadline = now() + patience;
  Findings findings;
  while (!(findings = judge_leftovers(read_holders(gpus), job)).empty() && now() < deadline &&
         std::ranges::contains(findings, Severity::fail, &Finding::severity)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    const Inventory again = survey(probe, "driver-stalled");
    for (auto& gpu : gpus) gpu = again.at(gpu.pci) != nullptr ? *again.at(gpu.pci) : Gpu{};
  }
  if (patience < probe.param("exit_timeout").integer() && !findings.empty())
    throw std::runtime_error("the GPUs are still in use, and no time was left to wait for them");
  report(probe, findings);
}

/// Returns what it has reported.
Findings check_log(const Probe& probe, const KernelRecord& record) {
  if (!record.readable) {
    // A container is not meant to read it.
    const std::string what = "Xids: this process may not read the kernel's log";
    in_container() ? probe.not_covered(what) : leave_untested(probe, what);
  }
  if (record.readable) probe.set_fact("kernel.log", record.lines);
  const Findings findings = judge_log(record);
  for (const auto& [gpu, presence, path] : record.gpus) {
    if (gpu.index < 0) probe.subject(gpu.subject(), {{"kind", "GPU"}, {"pci", gpu.pci}});
  }
  report(probe, findings);
  return findings;
}

void note_untested_gpus(const Probe& probe, const Inventory& inventory,
                        const std::vector<Gpu>& named, const KernelRecord& record) {
  std::vector<Gpu> unseen;
  for (const auto& [gpu, presence, path] : record.gpus) {
    if (presence != Presence::gone && (gpu.index < 0 || gpu.failure)) unseen.push_back(gpu);
  }
  if (!unseen.empty())
    leave_untested(probe, ranges_of(unseen) + ", which NVML does not open for this process");
  std::vector<Gpu> others = inventory.gpus;
  std::erase_if(others,
                [&](auto& gpu) { return std::ranges::contains(named, gpu.index, &Gpu::index); });
  if (!others.empty()) leave_untested(probe, ranges_of(others) + ", which params.gpus leaves out");
}

/// A warning about a masked GPU may stand for a failure, so it must not clear an earlier one.
void note_masked_faults(const Probe& probe, const std::vector<Gpu>& gpus,
                        const Findings& findings) {
  for (const auto& gpu : gpus) {
    const auto warns = [&](const Finding& one) {
      return one.severity == Severity::warn && has(one.subjects, gpu.subject());
    };
    if (is_masked(gpu) && std::ranges::any_of(findings, warns))
      leave_untested(probe,
                     gpu.label() + ", whose faults only warn while CUDA_VISIBLE_DEVICES hides it");
  }
}

void note_missing_counters(const Probe& probe, const std::vector<Health>& all) {
  std::vector<Gpu> without_ecc;
  std::vector<Gpu> without_link_errors;
  for (const auto& health : all) {
    for (const auto& failure : health.failures)
      leave_untested(probe, cat("a counter of ", health.gpu.label(), ": ", failure.text()));
    if (!health.failures.empty()) continue;
    if (!health.memory.uncorrected) without_ecc.push_back(health.gpu);
    if (health.gpu.nvlinks.active > 0 && !health.nvlink.retries && !health.nvlink.uncorrected)
      without_link_errors.push_back(health.gpu);
    if (health.gpu.mig && !health.memory.rows_remapped)
      probe.not_covered(cat("remapped rows on ", health.gpu.label(), ": MIG hides them"));
  }
  if (!without_ecc.empty())
    probe.not_covered(cat("ECC errors on ", ranges_of(without_ecc), ": there is no count"));
  if (!without_link_errors.empty())
    probe.not_covered(
        cat("NVLink errors on ", ranges_of(without_link_errors), ": there is no count"));
  if (!probe.param("inforom").flag()) probe.not_covered("the InfoROM: params.inforom is off");
}

/// The GPUs that NVML could open, and that a later query found out of order.
std::vector<Gpu> failed_during_queries(const std::vector<Health>& all) {
  std::vector<Gpu> gpus;
  for (const auto& health : all) {
    const auto failure = std::ranges::find_if(health.failures, is_out_of_order);
    if (failure != health.failures.end()) gpus.emplace_back(health.gpu).failure = *failure;
  }
  return gpus;
}

void throw_if_a_query_failed(const std::vector<Health>& all) {
  for (const auto& health : all) {
    if (health.failures.empty() || std::ranges::any_of(health.failures, is_out_of_order)) continue;
    throw std::runtime_error(cat("the health of ", health.gpu.label(),
                                 " is not known: ", health.failures.front().text()));
  }
}

void run(const Probe& probe) {
  const PciBus bus = scan_pci();
  check_variables_and_bus(probe, bus);
  skip_if_attach_harms(probe);
  const Inventory inventory = survey(probe, "driver-stalled");
  const std::string ended_job = probe.param("ended_job").text();
  // Once a GPU is lost, the job's numbers no longer say which GPUs it had.
  const bool has_lost_one = !ended_job.empty() && lacks_a_named_gpu(probe, inventory);
  const std::vector<Gpu> gpus = inventory.gpus.empty() || has_lost_one
                                    ? inventory.gpus
                                    : named_gpus(probe, inventory.gpus, "NVML lists");
  probe.set_default_timeout((3 * init_timeout(probe)) + (2'000 * std::ssize(gpus)) +
                            probe.param("exit_timeout").integer());
  report(probe, judge_unreachable(gpus));

  // The log may be all that is left of a GPU, so it is read even if NVML lists none.
  const KernelRecord record = read_kernel_record(probe, bus, inventory, gpus);
  const Findings logged = record.readable || !gpus.empty() ? check_log(probe, record) : Findings{};
  note_untested_gpus(probe, inventory, gpus, record);
  if (gpus.empty()) throw Skip(inventory.failure ? "NVML does not start" : "NVML lists no GPU");

  std::vector<Gpu> usable = gpus;
  std::erase_if(usable, is_masked);
  if (ended_job.empty()) report(probe, judge_holders(usable, owner_of));

  const std::vector<Health> all = read_health(probe, gpus);
  for (const auto& health : all) publish(probe, health);
  report(probe, judge_unreachable(failed_during_queries(all)));
  Findings counted = judge_gpus(probe, inventory, all, record.uptime);
  extend(counted, judge_pcie(record));
  link_to_log(counted, logged);
  report(probe, counted);
  note_masked_faults(probe, gpus, logged);
  note_masked_faults(probe, gpus, counted);
  note_missing_counters(probe, all);
  lab::publish_identities(probe, inventory);
  if (has_lost_one)
    throw std::runtime_error(
        "the job had a GPU that NVML does not list, so what it left was not checked");
  if (!ended_job.empty()) check_leftovers(probe, usable, ended_job);
  throw_if_a_query_failed(all);
  if (all.empty()) throw Skip("no GPU answers this process");
  if (std::ranges::all_of(all, [](const Health& health) { return health.failures.empty(); }))
    probe.summary(cat("no fault on record for ", count_of(all.size(), "GPU")));
}

}  // namespace
}  // namespace health

Plugin describe_plugin() {
  return {
      .name = "gpu-health",
      .version = PLUGIN_VERSION,
      .description = "Reads each GPU's errors, repairs, slowdowns and Xids, without a context",

      // Its queries hold the driver up, which would disturb another probe's measurements.
      .locks = {gpu::gpu_lock},
      .params = gpu::with_driver_params(
          {gpu::gpus_param("Empty is all that NVML lists."),
           {.name = "xid_window",
            .type = Type::duration,
            .default_value = "1h",
            .help = "How long an error in the kernel's log counts as recent."},
           {.name = "expect_nvlinks",
            .type = Type::integer,
            .default_value = "0",
            .help =
                "How many active NVLinks each GPU should have. Zero goes by its model and board.",
            .minimum = "0",
            .maximum = "36"},
           {.name = "ended_job",
            .type = Type::text,
            .help = "The id of a Slurm job that has just ended on these GPUs. What it has left on "
                    "them fails the node."},
           {.name = "exit_timeout",
            .type = Type::duration,
            .default_value = "20s",
            .help = "For ended_job: how long its processes may take to exit, and to give their "
                    "memory back."},
           {.name = "inforom",
            .type = Type::flag,
            .default_value = "true",
            .help = "Verify each InfoROM, which is most of this probe's time."}}),
      .catalogue = health::catalogue(),
      .reportable_env = health::debug_variable_names(),
      .run = health::run,
      .welcomes_stayers = true};
}

}  // namespace probehost
