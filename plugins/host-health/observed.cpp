#include "observed.hpp"

#include <sys/timex.h>

#include <lab/boot.hpp>
#include <probehost/draft/system.hpp>

namespace probehost::host_health {
namespace {

std::int64_t number_in(const std::string& path) { return to_integer(node_text(path)).value_or(0); }

/// From a file with a name and a number on each line.
std::optional<std::int64_t> field_in(const std::string& path, const std::string& name) {
  return to_integer(text_after("\n" + node_text(path), cat("\n", name, " ")));
}

/// A group's count includes the groups below it, so those that other jobs share are left out.
/// Slurm gives each step a group inside its job's.
std::int64_t own_kills() {
  std::int64_t kills = 0;
  bool is_own = true;
  for (const auto& folder : sys::control_groups("memory")) {
    if (!exists(on_node(folder))) continue;
    if (!is_own && !contains(folder, "/job_")) break;
    is_own = false;
    for (const auto* file : {"/memory.events", "/memory.oom_control"})
      kills = std::max(kills, field_in(folder + file, "oom_kill").value_or(0));
  }
  return kills;
}

CpuQuota read_quota() {
  CpuQuota tightest;
  for (const auto& folder : sys::control_groups("cpu")) {
    Strings limit = split(node_text(folder + "/cpu.max"), " ");
    if (limit.size() != 2)
      limit = {node_text(folder + "/cpu.cfs_quota_us"), node_text(folder + "/cpu.cfs_period_us")};
    const auto quota = to_integer(limit[0]).value_or(0);
    const auto period = to_integer(limit[1]).value_or(0);
    if (quota <= 0 || period <= 0) continue;
    const double cpus = static_cast<double>(quota) / static_cast<double>(period);
    if (tightest.cpus > 0 && cpus >= tightest.cpus) continue;
    tightest = {.cpus = cpus,
                .periods = field_in(folder + "/cpu.stat", "nr_periods").value_or(0),
                .throttled_periods = field_in(folder + "/cpu.stat", "nr_throttled").value_or(0)};
  }
  return tightest;
}

std::vector<MemoryController> read_controllers() {
  const std::string edac = "/sys/devices/system/edac/mc/";
  std::vector<MemoryController> controllers;
  for (const auto& name : list_folder(on_node(edac))) {
    if (!name.starts_with("mc")) continue;
    MemoryController controller{
        .name = name,
        .uncorrected = number_in(edac + name + "/ue_count"),
        .corrected = number_in(edac + name + "/ce_count"),
        .seconds = static_cast<double>(number_in(edac + name + "/seconds_since_reset"))};
    const bool has_errors = controller.uncorrected + controller.corrected > 0;
    for (const auto& part : has_errors ? list_folder(on_node(edac + name)) : Strings{}) {
      const std::string module = cat(edac, name, "/", part, "/dimm_");
      const std::string label = node_text(module + "label");
      if (number_in(module + "ue_count") > 0) controller.with_uncorrected.push_back(label);
      if (number_in(module + "ce_count") > 0) controller.with_corrected.push_back(label);
    }
    controllers.push_back(controller);
  }
  return controllers;
}

/// chrony leaves the flag set unless it has `rtcsync`, but it does keep the error estimate low.
std::optional<bool> read_clock() {
  constexpr long no_estimate = 16'000'000;  // microseconds
  timex clock{};
  if (adjtimex(&clock) < 0) return {};
  return (clock.status & STA_UNSYNC) == 0 || clock.maxerror < no_estimate;
}

}  // namespace

Observed observe() {
  const auto is_gpu = [](const std::string& name) {
    return name.starts_with("nvidia") && to_integer(name.substr(6)).has_value();
  };
  const bool container = sys::in_container();
  return {
      .container = container,
      .bare_metal = !container && !node_text("/sys/class/dmi/id/sys_vendor").empty() &&
                    !sys::in_virtual_machine(),
      .uptime = lab::kernel_uptime().value_or(0),
      .gpus = static_cast<std::size_t>(std::ranges::count_if(list_folder(on_node("/dev")), is_gpu)),
      .log = sys::kernel_records(),
      .kills_on_node = field_in("/proc/vmstat", "oom_kill"),
      .own_kills = own_kills(),
      .controllers = read_controllers(),
      .quota = read_quota(),
      .clock_is_synchronised = read_clock()};
}

}  // namespace probehost::host_health
