#include "kernel.hpp"

#include <probehost/gpu/access.hpp>
#include <probehost/gpu/select.hpp>
#include <ranges>

namespace probehost::health {
namespace {

using namespace gpu;  // NOLINT(google-build-using-namespace)

/// These files have a line "NAME COUNT" for each kind of error, and one for the total.
std::uint64_t count_in(const std::string& counters, std::string_view name) {
  return static_cast<std::uint64_t>(to_integer(text_after(counters, name)).value_or(0));
}

PcieDevice read_device(const std::string& address) {
  const std::string files = cat("/sys/bus/pci/devices/", address, "/aer_dev_");
  const std::string nonfatal = node_text(files + "nonfatal");
  const std::uint64_t lost = count_in(nonfatal, "TOTAL_ERR_NONFATAL");
  return {.address = address,
          .corrected = count_in(node_text(files + "correctable"), "TOTAL_ERR_COR"),
          .uncorrected = count_in(node_text(files + "fatal"), "TOTAL_ERR_FATAL") + lost -
                         std::min(lost, count_in(nonfatal, "UnsupReq"))};
}

std::vector<PcieDevice> read_path(const std::string& address) {
  std::vector<PcieDevice> path;
  for (const auto& part :
       split(folder_of(real_path(on_node("/sys/bus/pci/devices/" + address))), "/")) {
    if (pci_address(part) == part) path.push_back(read_device(part));
  }
  path.push_back(read_device(address));
  return path;
}

/// The GPUs on the bus that NVML does not list, other than those of another driver.
std::vector<PlacedGpu> unlisted_on_bus(const PciBus& bus, const Inventory& inventory,
                                       const std::vector<LogRecord>& log) {
  std::vector<PciDevice> devices = bus.gpus;
  std::erase_if(devices, [&](const PciDevice& device) {
    return inventory.at(device.address) != nullptr ||
           (!device.driver.empty() && device.driver != "nvidia");
  });
  if (devices.empty()) return {};
  Strings lines;
  for (const auto& record : log) lines.push_back(record.text);
  const auto missed = inventory.failure ? std::vector<Gpu>{} : unlisted_gpus(bus, inventory, lines);

  std::vector<PlacedGpu> placed;
  for (const auto& device : devices) {
    PlacedGpu one{.gpu = {.pci = device.address}};
    if (const auto known = std::ranges::find(missed, device.address, &Gpu::pci);
        known != missed.end()) {
      one.gpu = *known;
    } else if (!inventory.failure) {
      if (device.driver.empty()) continue;  // such as a display card that this driver never had
      one.presence = Presence::hidden;
    }
    if (!device.answers) one.presence = Presence::silent;
    placed.push_back(one);
  }
  return placed;
}

/// The GPUs with a lasting fault in the log that neither the bus nor NVML has.
std::vector<PlacedGpu> only_in_log(const PciBus& bus, const Inventory& inventory,
                                   const std::vector<lab::LogEvent>& events) {
  // A sandbox may have no PCI bus to read.
  const bool bus_is_hidden = bus.gpus.empty() && !inventory.gpus.empty();
  std::vector<PlacedGpu> placed;
  for (const auto& event : events) {
    if (event.topic != lab::Topic::gpu || event.pci.empty() || !lab::is_lasting(event.action()) ||
        inventory.at(event.pci) != nullptr ||
        std::ranges::contains(bus.gpus, event.pci, &PciDevice::address) ||
        std::ranges::any_of(placed, [&](auto& one) { return one.gpu.pci == event.pci; }))
      continue;
    placed.push_back(
        {.gpu = {.pci = event.pci}, .presence = bus_is_hidden ? Presence::hidden : Presence::gone});
  }
  return placed;
}

Strings lines_for_ticket(const std::vector<LogRecord>& log,
                         const std::vector<lab::LogEvent>& events) {
  constexpr std::size_t most_lines = 200;
  constexpr std::size_t longest_line = 400;
  Strings lines;
  for (const auto& [seconds, text] : std::views::reverse(log)) {
    const bool is_drivers = text.starts_with("NVRM") || text.starts_with("nvidia");
    if (is_drivers || std::ranges::binary_search(events, seconds, {}, &lab::LogEvent::seconds))
      lines.push_back(cat("[", seconds, "] ", text.substr(0, longest_line)));
    if (lines.size() == most_lines) break;
  }
  std::ranges::reverse(lines);
  return lines;
}

}  // namespace

// Indices are taken as nvidia-smi's, which they are where the GPUs are alike.
bool is_masked(const Gpu& gpu) {
  const auto mask = variable("CUDA_VISIBLE_DEVICES");
  return mask && !contains(*mask, "MIG-") &&
         std::ranges::none_of(split(*mask, ","), [&](auto& name) { return names_gpu(name, gpu); });
}

KernelRecord read_kernel_record(const Probe& probe, const PciBus& bus, const Inventory& inventory,
                                const std::vector<Gpu>& named) {
  const auto log = kernel_records();
  const auto up = uptime();
  KernelRecord record{.readable = !log.empty() && up,
                      .uptime = up.value_or(0),
                      .window = static_cast<double>(probe.param("xid_window").integer()) / 1000};
  if (record.readable) record.events = lab::read_events(log);
  record.lines = lines_for_ticket(log, record.events);
  for (const auto& gpu : named) {
    record.gpus.push_back(
        {.gpu = gpu, .presence = is_masked(gpu) ? Presence::hidden : Presence::present});
  }
  // A GPU that is gone after a job may have been any job's.
  if (probe.param("gpus").list().empty() || !probe.param("ended_job").text().empty()) {
    extend(record.gpus, unlisted_on_bus(bus, inventory, log));
    extend(record.gpus, only_in_log(bus, inventory, record.events));
  }
  for (auto& one : record.gpus) {
    if (!one.gpu.pci.empty()) one.path = read_path(one.gpu.pci);
  }
  return record;
}

}  // namespace probehost::health
