#include "observed.hpp"

#include <unistd.h>

namespace probehost::cuda_init {
namespace {

constexpr Millis program_timeout = 3'000;

/// The first version number that one of these programs prints.
std::string version_from(const Probe& probe, const Strings& paths, Strings arguments) {
  const auto path = std::ranges::find_if(paths, [](auto& one) { return exists(on_node(one)); });
  if (path == paths.end()) return {};
  arguments.insert(arguments.begin(), on_node(*path));
  const auto asked = ask<int>(probe, {.role = "program", .timeout = program_timeout}, arguments);
  if (!asked.ending.normal()) return {};
  for (const auto& word : split(asked.ending.output, " \n")) {
    if (contains(word, ".") && word.find_first_not_of("0123456789.") == std::string::npos) {
      return word;
    }
  }
  return {};
}

/// NVIDIA's GPU operator keeps the driver's files under /run/nvidia/driver.
std::string driver_root() {
  return exists(on_node("/run/nvidia/driver/usr")) ? "/run/nvidia/driver" : "";
}

FabricManager find_fabric_manager(const Probe& probe) {
  const std::string top = driver_root();
  const std::string program = top + "/usr/bin/nv-fabricmanager";
  const std::string settings = node_text(top + "/usr/share/nvidia/nvswitch/fabricmanager.cfg");
  FabricManager manager{
      .installed = exists(on_node(program)),
      .runs = process_runs("nv-fabricmanager"),
      .version = version_from(probe, {program}, {"--version"}),
      .awaits_partition =
          to_integer(text_after("\n" + settings, "\nFABRIC_MODE=")).value_or(0) > 0};
  for (const auto* name : {"ib_umad", "mlx5_ib"}) {
    if (!module_loaded(name)) manager.missing_parts.push_back(cat("the kernel module ", name));
  }
  if (manager.installed && !exists(on_node(top + "/opt/nvidia/nvlsm/sbin/nvlsm"))) {
    manager.missing_parts.emplace_back("the subnet manager nvlsm");
  }
  for (const auto& line : split(node_text(top + "/var/log/fabricmanager.log"), "\n")) {
    if (contains(line, "[ERROR]")) manager.log = {"fabricmanager.log: " + line};
  }
  return manager;
}

std::string module_on_disk(const Probe& probe) {
  return version_from(probe, {"/usr/sbin/modinfo", "/sbin/modinfo"}, {"-F", "version", "nvidia"});
}

std::vector<Gpu> find_excluded(const PciBus& bus, const Inventory& nvml) {
  std::vector<Gpu> excluded;
  for (const auto& device : bus.gpus) {
    if (nvml.at(device.address) != nullptr) continue;
    const std::string known =
        node_text(cat("/proc/driver/nvidia/gpus/", device.address, "/information"));
    if (text_after(known, "GPU Excluded:") == "Yes")
      excluded.push_back({.name = text_after(known, "Model:"), .pci = device.address});
  }
  return excluded;
}

}  // namespace

std::string nccl_version() {
  const PythonEnvironment python = active_python();
  const std::string library = job_nccl(python);
  for (const auto& package : python.packages) {
    if (library.starts_with(python.site_packages) && package.name.starts_with("nvidia_nccl_cu"))
      return package.version;
  }
  const Strings files =
      contains(library, "/") ? Strings{real_path(library)} : installed_libraries(library);
  const std::string version = files.empty() ? "" : text_after(files.front(), "libnccl.so.");
  return contains(version, ".") ? version : "unknown";
}

std::string fabric_manager_version(const Probe& probe) {
  const std::string program = driver_root() + "/usr/bin/nv-fabricmanager";
  // A container does not see the host's programs.
  if (!exists(on_node(program))) return in_container() ? "unknown" : "none";
  const std::string version = version_from(probe, {program}, {"--version"});
  return version.empty() ? "unknown" : version;
}

const lab::Change* Observed::cure() const {
  return start_cure.confirmed() ? &*start_cure.change : nullptr;
}

Gpu Observed::gpu_at(const std::string& pci) const {
  const auto found = std::ranges::find(visible, pci, &Gpu::pci);
  return found != visible.end() ? *found : Gpu{.pci = pci};
}

Observed observe(const Probe& probe) {
  Observed seen{.container = in_container(),
                .virtual_machine = in_virtual_machine(),
                .confidential = !confidential_guest().empty(),
                .bus = scan_pci(),
                .nvml = survey(probe, "driver-stalled"),
                .module = module_version(),
                .control = device_node("nvidiactl"),
                .nodes = gpu_nodes(),
                .log = kernel_log(),
                .visible_devices = variable("CUDA_VISIBLE_DEVICES"),
                .local_world_size = to_integer(variable("LOCAL_WORLD_SIZE").value_or("")),
                .python = active_python()};
  if (!seen.nvml.failure) seen.unlisted = unlisted_gpus(seen.bus, seen.nvml, seen.log);
  if (!seen.nvml.failure) seen.excluded = find_excluded(seen.bus, seen.nvml);
  for (const auto& gpus : {seen.unlisted, seen.excluded}) {
    for (const auto& gpu : gpus)
      probe.subject(gpu.subject(), {{"kind", "GPU"}, {"name", gpu.name}, {"pci", gpu.pci}});
  }
  return seen;
}

Observed observe_traces(const Probe& probe) {
  return {.bus = scan_pci(),
          .control = device_node("nvidiactl"),
          .nodes = gpu_nodes(),
          .log = kernel_log(),
          .module_on_disk = module_on_disk(probe),
          .setup = read_setup(in_container()),
          .fabric_manager = find_fabric_manager(probe)};
}

void observe_more(const Probe& probe, Observed& seen) {
  probe.step("look for the cause");
  // Only now, since cuInit loads this module and makes its node where it is allowed to.
  seen.uvm_loaded = module_loaded("nvidia_uvm");
  seen.uvm = device_node("nvidia-uvm");
  if (!seen.container) seen.module_on_disk = module_on_disk(probe);
  seen.setup = read_setup(seen.container);
  const auto not_ready = [](const auto& one) {
    return one.result.failure.code == CUDA_ERROR_SYSTEM_NOT_READY;
  };
  if (not_ready(seen.start) || std::ranges::any_of(seen.tests, not_ready))
    seen.fabric_manager = find_fabric_manager(probe);
  seen.limits = lab::finite_limits();
  seen.tasks = task_limit();
  for (const auto& name : variables_from("CUDA_")) {
    seen.variables.push_back(cat(name, "=", variable(name).value_or("")));
  }
}

void program_role(const Probe& probe) {
  auto words = Parent(probe).receive<Strings>();
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(pointers.front(), pointers.data());
  throw std::runtime_error("cannot run " + words.front());
}

}  // namespace probehost::cuda_init
