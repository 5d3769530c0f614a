#include <array>
#include <cstdio>
#include <cstdlib>
#include <probehost/system.hpp>

namespace probehost::sys {
namespace {

bool has_cpu_flag(const std::string& flag) {
  // Reading the whole file makes the kernel ask every CPU for its frequency.
  return has(split(text_after(read_file(on_node("/proc/cpuinfo"), 4096), "\nflags"), " \t"), flag);
}

}  // namespace

bool in_container() {
  if (exists(on_node("/.dockerenv")) || exists(on_node("/run/.containerenv"))) return true;
  if (!on_node("").empty()) return false;
  const Strings markers{"container", "KUBERNETES_SERVICE_HOST", "APPTAINER_CONTAINER",
                        "SINGULARITY_CONTAINER", "ENROOT_PID"};
  return std::any_of(markers.begin(), markers.end(), variable) ||
         contains(read_file("/proc/self/mounts"), "overlay / overlay");
}

bool in_virtual_machine() {
  if (has_cpu_flag("hypervisor")) return true;
  // An Arm CPU has no such flag, but the firmware names the hypervisor.
  const std::string maker =
      node_text("/sys/class/dmi/id/sys_vendor") + " " + node_text("/sys/class/dmi/id/product_name");
  return contains(maker, "QEMU") || contains(maker, "KVM") || contains(maker, "Virtual");
}

std::string confidential_guest() {
  if (has_cpu_flag("tdx_guest") || exists(on_node("/dev/tdx_guest"))) return "tdx";
  // The sev_snp flag is also set on hosts. The platform device is there without its driver.
  const bool snp =
      exists(on_node("/dev/sev-guest")) || exists(on_node("/sys/bus/platform/devices/sev-guest"));
  return snp ? "sev-snp" : "";
}

bool process_runs(std::string_view name) {
  const Strings entries = list_folder(on_node("/proc"));
  return std::any_of(entries.begin(), entries.end(), [&](const std::string& pid) {
    return to_integer(pid) && node_text(cat("/proc/", pid, "/comm")) == name.substr(0, 15);
  });
}

bool module_loaded(const std::string& name) {
  return exists(on_node("/sys/module/" + name)) ||
         contains("\n" + node_text("/proc/modules"), cat("\n", name, " "));
}

std::vector<LogRecord> kernel_records() {
  std::vector<LogRecord> records;
  for (const auto& line : split(read_file(on_node("/dev/kmsg"), std::size_t{64} << 20U), "\n")) {
    const auto start = line.find(';');
    if (start == std::string::npos) continue;
    const Strings fields = split(line.substr(0, start), ",");  // priority, number, microseconds
    const auto microseconds = fields.size() > 2 ? to_integer(fields[2]).value_or(0) : 0;
    records.push_back({static_cast<double>(microseconds) / 1e6, line.substr(start + 1)});
  }
  return records;
}

Strings kernel_log() {
  Strings messages;
  for (auto& record : kernel_records()) messages.push_back(std::move(record.text));
  return messages;
}

std::optional<double> uptime() {
  const Strings fields = split(node_text("/proc/uptime"), ". ");
  const auto seconds = fields.empty() ? std::nullopt : to_integer(fields.front());
  return seconds ? std::optional(static_cast<double>(*seconds)) : std::nullopt;
}

Strings log_evidence(const Strings& log, const Strings& parts, std::size_t count) {
  Strings lines;
  for (auto line = log.rbegin(); line != log.rend() && lines.size() < count; ++line) {
    const auto holds = [&](const std::string& part) { return contains(*line, part); };
    if (std::any_of(parts.begin(), parts.end(), holds)) {
      lines.insert(lines.begin(), "kernel: " + *line);
    }
  }
  return lines;
}

std::string pci_address(std::string_view text) {
  Strings parts = split(text, ":.");
  if (parts.size() == 3) parts.insert(parts.begin(), "0");
  if (parts.size() != 4 || !contains(text, ":")) return {};
  std::array<unsigned, 4> numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const auto number = to_integer("0x" + parts[i]);
    if (!number) return {};
    numbers.at(i) = static_cast<unsigned>(*number);
  }
  std::array<char, 40> address{};
  (void)std::snprintf(address.data(), address.size(), "%04x:%02x:%02x.%x", numbers[0], numbers[1],
                      numbers[2], numbers[3]);
  return address.data();
}

int compare_versions(std::string_view one, std::string_view other, int base) {
  const Strings left = split(one, ".");
  const Strings right = split(other, ".");
  const auto field = [&](const Strings& fields, std::size_t i) {
    return i < fields.size() ? std::strtol(fields[i].c_str(), nullptr, base) : 0;
  };
  for (std::size_t i = 0; i < std::max(left.size(), right.size()); ++i) {
    if (field(left, i) != field(right, i)) return field(left, i) < field(right, i) ? -1 : 1;
  }
  return 0;
}

}  // namespace probehost::sys
