#ifndef PROBEHOST_USE_DRAFTS
#define PROBEHOST_USE_DRAFTS
#endif

#include <nvml.h>

#include <array>
#include <probehost/draft/ranges.hpp>
#include <probehost/draft/time_limits.hpp>
#include <probehost/gpu/inventory.hpp>
#include <probehost/gpu/node.hpp>

namespace probehost::gpu {
namespace {

// From the NVML 13 header, which is newer than the one built against.
constexpr unsigned multi_gpu_nvle = 2;
constexpr unsigned most_nvlinks = 36;
struct FabricInfoV3 {
  nvmlGpuFabricInfo_v2_t common;
  unsigned char health_summary;
};
constexpr unsigned fabric_info_v3 = sizeof(FabricInfoV3) | (3U << 24U);

template <class Signature, class... Arguments>
std::string text_from(const Api& nvml, Function<Signature> function, Arguments... arguments) {
  std::array<char, 256> text{};
  return nvml.status(function, arguments..., text.data(), 255U) == 0 ? text.data() : "";
}

CcState read_cc(const Api& nvml) {
  CcState cc;
  nvmlSystemConfComputeSettings_t settings{};
  settings.version = nvmlSystemConfComputeSettings_v1;
  nvmlConfComputeSystemState_t state{};
  int status = nvml.status(GPU_FN(nvmlSystemGetConfComputeSettings), &settings);
  if (status != 0) {
    // Drivers without the newer call have no multi-GPU mode for the older one to miss.
    status = nvml.status(GPU_FN(nvmlSystemGetConfComputeState), &state);
    settings = {0, state.environment, state.ccFeature, state.devToolsMode, 0};
  }
  cc.known = (status == 0 || status == Api::missing || status == NVML_ERROR_NOT_SUPPORTED) &&
             settings.multiGpuMode <= multi_gpu_nvle;
  if (status != 0) return cc;
  if (settings.multiGpuMode == NVML_CC_SYSTEM_MULTIGPU_PROTECTED_PCIE) {
    cc.mode = CcMode::ppcie;  // with ccFeature 0
  } else if (settings.multiGpuMode >= multi_gpu_nvle) {
    cc.mode = CcMode::nvle;
  } else if (settings.ccFeature != 0) {
    cc.mode = CcMode::single_gpu;
  }
  cc.devtools = settings.devToolsMode != 0;
  unsigned ready = 0;
  cc.ready = nvml.status(GPU_FN(nvmlSystemGetConfComputeGpusReadyState), &ready) != 0 || ready != 0;
  nvmlConfComputeSystemCaps_t caps{};
  if (nvml.status(GPU_FN(nvmlSystemGetConfComputeCapabilities), &caps) == 0) cc.cpu = caps.cpuCaps;
  return cc;
}

Fabric read_fabric(const Api& nvml, nvmlDevice_t device) {
  for (const unsigned version : {fabric_info_v3, nvmlGpuFabricInfo_v2}) {
    FabricInfoV3 info{};
    info.common.version = version;
    if (nvml.status(GPU_FN(nvmlDeviceGetGpuFabricInfoV), device,
                    reinterpret_cast<nvmlGpuFabricInfoV_t*>(&info)) == 0) {
      return {static_cast<FabricState>(info.common.state), info.common.status,
              info.common.healthMask, info.health_summary};
    }
  }
  nvmlGpuFabricInfo_t info{};
  if (nvml.status(GPU_FN(nvmlDeviceGetGpuFabricInfo), device, &info) != 0) return {};
  return {static_cast<FabricState>(info.state), info.status};
}

NvLinks read_nvlinks(const Api& nvml, nvmlDevice_t device) {
  NvLinks links;
  for (unsigned link = 0; link < most_nvlinks; ++link) {
    nvmlEnableState_t state = NVML_FEATURE_DISABLED;
    const int status = nvml.status(GPU_FN(nvmlDeviceGetNvLinkState), device, link, &state);
    if (status == NVML_ERROR_INVALID_ARGUMENT) break;
    if (status != 0 || state != NVML_FEATURE_ENABLED) continue;
    ++links.active;
    nvmlIntNvLinkDeviceType_t kind = NVML_NVLINK_DEVICE_TYPE_UNKNOWN;
    (void)nvml.status(GPU_FN(nvmlDeviceGetNvLinkRemoteDeviceType), device, link, &kind);
    nvmlPciInfo_t remote{};
    if (kind == NVML_NVLINK_DEVICE_TYPE_SWITCH) {
      ++links.to_switches;
    } else if (nvml.status(GPU_FN(nvmlDeviceGetNvLinkRemotePciInfo), device, link, &remote) == 0) {
      links.peers.push_back(pci_address(remote.busId));
    }
  }
  return links;
}

template <class Signature>
void add_processes(const Api& nvml, Function<Signature> list, nvmlDevice_t device, Gpu& gpu) {
  std::vector<nvmlProcessInfo_t> found(1024);
  auto count = static_cast<unsigned>(found.size());
  if (nvml.status(list, device, &count, found.data()) != 0) return;
  found.resize(count);
  for (const auto& process : found) {
    if (contains(text_from(nvml, GPU_FN(nvmlSystemGetProcessName), process.pid), "mps-server")) {
      gpu.mps_server = true;
    } else {
      gpu.processes.push_back({process.pid, process.usedGpuMemory > gpu.total_memory
                                                ? 0  // "not available"
                                                : process.usedGpuMemory});
    }
  }
}

void read_memory(const Api& nvml, nvmlDevice_t device, Gpu& gpu) {
  // The older call counts the driver's own reserve as used.
  nvmlMemory_v2_t memory{};
  memory.version = nvmlMemory_v2;
  nvmlMemory_t older{};
  if (nvml.status(GPU_FN(nvmlDeviceGetMemoryInfo_v2), device, &memory) != 0) {
    const Failure failure = nvml.try_call(GPU_FN(nvmlDeviceGetMemoryInfo), device, &older);
    if (failure.code == NVML_ERROR_GPU_IS_LOST || failure.code == NVML_ERROR_RESET_REQUIRED) {
      gpu.failure = failure;
    }
    memory = {0, older.total, 0, older.free, older.used};
  }
  gpu.total_memory = memory.total;
  gpu.used_memory = memory.used;
  gpu.free_memory = memory.free;
}

void read_modes(const Api& nvml, nvmlDevice_t device, Gpu& gpu) {
  nvmlComputeMode_t mode = NVML_COMPUTEMODE_DEFAULT;
  (void)nvml.status(GPU_FN(nvmlDeviceGetComputeMode), device, &mode);
  gpu.compute_mode = static_cast<ComputeMode>(mode);
  nvmlEnableState_t persistence = NVML_FEATURE_DISABLED;
  (void)nvml.status(GPU_FN(nvmlDeviceGetPersistenceMode), device, &persistence);
  gpu.persistent = persistence == NVML_FEATURE_ENABLED;

  unsigned current = 0;
  unsigned pending = 0;
  gpu.mig = nvml.status(GPU_FN(nvmlDeviceGetMigMode), device, &current, &pending) == 0 &&
            current == NVML_DEVICE_MIG_ENABLE;
}

std::vector<nvmlDevice_t> mig_instances(const Api& nvml, nvmlDevice_t device) {
  unsigned slots = 0;
  (void)nvml.status(GPU_FN(nvmlDeviceGetMaxMigDeviceCount), device, &slots);
  std::vector<nvmlDevice_t> instances;
  for (unsigned slot = 0; slot < slots; ++slot) {
    nvmlDevice_t instance = nullptr;
    if (nvml.status(GPU_FN(nvmlDeviceGetMigDeviceHandleByIndex), device, slot, &instance) == 0) {
      instances.push_back(instance);
    }
  }
  return instances;
}

/// By the start of its UUID, or in the older form MIG-GPU-UUID/GPU-INSTANCE/COMPUTE-INSTANCE.
bool names_instance(const Api& nvml, const std::string& name, const Gpu& gpu,
                    nvmlDevice_t instance) {
  if (!starts_with(name, "MIG-")) return false;
  if (!contains(name, "/"))
    return starts_with(text_from(nvml, GPU_FN(nvmlDeviceGetUUID), instance), name);
  unsigned outer = 0;
  unsigned inner = 0;
  return nvml.status(GPU_FN(nvmlDeviceGetGpuInstanceId), instance, &outer) == 0 &&
         nvml.status(GPU_FN(nvmlDeviceGetComputeInstanceId), instance, &inner) == 0 &&
         name == cat("MIG-", gpu.uuid, "/", outer, "/", inner);
}

/// The one that CUDA would give this process: the first that is named, or else the first.
nvmlDevice_t instance_in_use(const Api& nvml, const Gpu& gpu,
                             const std::vector<nvmlDevice_t>& instances) {
  for (const auto& name : split(variable("CUDA_VISIBLE_DEVICES").value_or(""), ",")) {
    for (auto* const instance : instances) {
      if (names_instance(nvml, name, gpu, instance)) return instance;
    }
  }
  return instances.front();
}

/// Under MIG the GPU itself answers only a privileged caller, and then for all instances together.
void read_usage(const Api& nvml, nvmlDevice_t device, Gpu& gpu) {
  if (gpu.mig) {
    const auto instances = mig_instances(nvml, device);
    gpu.mig_instances = static_cast<unsigned>(instances.size());
    if (!instances.empty()) device = instance_in_use(nvml, gpu, instances);
  }
  read_memory(nvml, device, gpu);
  add_processes(nvml, GPU_FN(nvmlDeviceGetComputeRunningProcesses), device, gpu);
  if (gpu.mps_server) {
    add_processes(nvml, GPU_FN(nvmlDeviceGetMPSComputeRunningProcesses), device, gpu);
  }
  // The kernel gives up the pages that it keeps there when a process asks for memory.
  if (gpu.numa_node && gpu.processes.empty()) gpu.free_memory += gpu.used_memory;
}

Gpu read_gpu(const Api& nvml, unsigned index) {
  Gpu gpu;
  gpu.index = static_cast<int>(index);
  nvmlDevice_t device = nullptr;
  nvmlPciInfo_t pci{};
  gpu.failure = attempt([&] {
    nvml.call(GPU_FN(nvmlDeviceGetHandleByIndex), index, &device);
    nvml.call(GPU_FN(nvmlDeviceGetPciInfo), device, &pci);
  });
  if (gpu.failure) return gpu;
  gpu.pci = pci_address(pci.busId);
  gpu.uuid = text_from(nvml, GPU_FN(nvmlDeviceGetUUID), device);
  gpu.name = text_from(nvml, GPU_FN(nvmlDeviceGetName), device);
  gpu.vbios = text_from(nvml, GPU_FN(nvmlDeviceGetVbiosVersion), device);
  gpu.geforce = contains(gpu.name, "GeForce");
  if (unsigned number = 0; nvml.status(GPU_FN(nvmlDeviceGetMinorNumber), device, &number) == 0) {
    gpu.minor_number = static_cast<int>(number);
  }
  int major = 0;
  int minor = 0;
  (void)nvml.status(GPU_FN(nvmlDeviceGetCudaComputeCapability), device, &major, &minor);
  gpu.architecture = (major * 10) + minor;
  unsigned numa_node = 0;
  gpu.numa_node = nvml.status(GPU_FN(nvmlDeviceGetNumaNodeId), device, &numa_node) == 0;
  read_modes(nvml, device, gpu);
  read_usage(nvml, device, gpu);
  gpu.fabric = read_fabric(nvml, device);
  gpu.nvlinks = read_nvlinks(nvml, device);
  return gpu;
}

/// NVML gives no address for a GPU that it cannot open, but it numbers GPUs in the order of the
/// addresses under which the kernel module lists them.
void locate_failed_gpus(std::vector<Gpu>& gpus) {
  const Strings addresses = list_folder(on_node("/proc/driver/nvidia/gpus"));
  if (addresses.size() != gpus.size()) return;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    if (!gpus[i].pci.empty() && gpus[i].pci != addresses[i]) return;
  }
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    if (!gpus[i].pci.empty()) continue;
    const std::string known =
        node_text("/proc/driver/nvidia/gpus/" + addresses[i] + "/information");
    gpus[i].pci = addresses[i];
    gpus[i].name = text_after(known, "Model:");
    if (!contains(text_after(known, "GPU UUID:"), "?"))
      gpus[i].uuid = text_after(known, "GPU UUID:");
  }
}

}  // namespace

bool Gpu::desktop() const {
  const Strings words = split(lower(name), " -");
  const auto names_one_of = [&](const Strings& wanted) {
    return std::find_first_of(words.begin(), words.end(), wanted.begin(), wanted.end()) !=
           words.end();
  };
  // Server cards share the RTX brand: "RTX PRO 6000 Blackwell Server Edition", and as a virtual GPU
  // "RTX Pro 6000 Blackwell DC-48Q".
  return geforce ||
         (names_one_of({"rtx", "quadro", "titan"}) && !names_one_of({"server", "dc", "grid"}));
}

std::string Gpu::busy() const {
  if (!processes.empty()) {
    return cat(count_of(processes.size(), "process", "processes"), " with ",
               size_text(used_memory));
  }
  // MIG is there to share a GPU, so an instance of which nothing is known may well be in use.
  if (mig_instances > 0 && total_memory == 0) return "NVML does not say what uses its MIG instance";
  // A container may not be shown other people's processes. A desktop holds less than this.
  const bool held =
      !numa_node && used_memory > (std::uint64_t{2} << 30U) && used_memory > total_memory / 10;
  return held ? size_text(used_memory) + " in use" : "";
}

const Gpu* Inventory::at(const std::string& pci) const {
  const auto found =
      std::find_if(gpus.begin(), gpus.end(), [&](const Gpu& gpu) { return gpu.pci == pci; });
  return found == gpus.end() ? nullptr : &*found;
}

std::string attach_hazard() {
  const std::string guest = confidential_guest();
  if (guest.empty() || scan_pci().gpus.empty()) return {};
  // Even a stopped daemon leaves its socket, so the module's own count goes first.
  const auto users = module_users();
  // The driver's libraries load an absent module through nvidia-modprobe.
  const bool out_of_reach =
      module_version().empty() && !exists(on_node("/usr/bin/nvidia-modprobe"));
  if (users ? *users > 0 : out_of_reach || has_persistence_daemon()) {
    return {};
  }
  return cat("this is a confidential guest (", guest, ") and nothing keeps the GPUs attached");
}

void guard_attach(const Probe& probe) {
  if (const Value allowed = probe.param("allow_detach"); allowed.exists() && allowed.flag()) return;
  if (const std::string hazard = attach_hazard(); !hazard.empty()) {
    throw std::runtime_error(
        hazard +
        ", so using them once could leave them needing a reset. Start nvidia-persistenced "
        "--uvm-persistence-mode, or set params.allow_detach");
  }
}

void skip_if_attach_harms(const Probe& probe) {
  try {
    guard_attach(probe);
  } catch (const std::runtime_error& hazard) {
    throw Skip(hazard.what());
  }
}

Millis init_timeout(const Probe& probe) {
  if (const Value given = probe.param("init_timeout"); given.exists() && given.integer() > 0) {
    return given.integer();
  }
  // One wait has shown that the driver hangs; the user need not sit through another.
  for (const auto& finding : probe.earlier_findings()) {
    if (contains(finding.code, ".driver-stalled")) return 3'000;
  }
  // Without persistence, attaching takes up to 4 s for each GPU. A scan takes milliseconds.
  static const auto gpus = static_cast<Millis>(scan_pci().gpus.size());
  return 20'000 + (5'000 * gpus);
}

Inventory survey(const Probe& probe, const std::string& stall_code) {
  guard_attach(probe);
  const bool stall_is_fault = !stall_code.empty() && !may_be_attaching(probe);
  probe.step({"ask NVML about the GPUs",
              stall_is_fault ? stall_code : "",
              {},
              start_limit(probe),
              slowest_start(probe)});
  const Api nvml = open_nvml();
  Inventory inventory{nvml.path(), nvml.load_error(), nvml.try_call(GPU_FN(nvmlInit))};
  unsigned count = 0;
  if (!inventory.failure) inventory.failure = nvml.try_call(GPU_FN(nvmlDeviceGetCount), &count);
  if (!inventory.failure) {
    inventory.driver = text_from(nvml, GPU_FN(nvmlSystemGetDriverVersion));
    (void)nvml.status(GPU_FN(nvmlSystemGetCudaDriverVersion), &inventory.cuda_version);
    inventory.cc = read_cc(nvml);
  }
  for (unsigned index = 0; index < count; ++index) inventory.gpus.push_back(read_gpu(nvml, index));
  locate_failed_gpus(inventory.gpus);
  for (const auto& gpu : inventory.gpus) {
    if (gpu.pci.empty()) continue;
    probe.subject(
        gpu.subject(),
        {{"kind", "GPU"}, {"index", cat(gpu.index)}, {"name", gpu.name}, {"pci", gpu.pci}});
  }
  probe.step("judge");
  return inventory;
}

bool under_mps(const Gpu& gpu) {
  return gpu.mps_server ||
         exists(variable("CUDA_MPS_PIPE_DIRECTORY").value_or(on_node("/tmp/nvidia-mps")) +
                "/control");
}

Strings subjects_of(const std::vector<Gpu>& gpus) {
  Strings subjects;
  for (const auto& gpu : gpus) {
    if (!gpu.pci.empty()) subjects.push_back(gpu.subject());
  }
  return subjects;
}

std::string label_of(const std::vector<Gpu>& gpus) {
  Strings names;
  for (const auto& gpu : gpus) names.push_back(gpu.number());
  return (gpus.size() == 1 ? "GPU " : "GPUs ") + join(names);
}

std::string ranges_of(const std::vector<Gpu>& gpus) {
  Strings names;
  for (std::size_t first = 0, last = 0; first < gpus.size(); first = ++last) {
    while (last + 1 < gpus.size() && gpus[last].index >= 0 &&
           gpus[last + 1].index == gpus[last].index + 1)
      ++last;
    if (last == first + 1) last = first;
    names.push_back(gpus[first].number() + (last > first ? "-" + gpus[last].number() : ""));
  }
  return (gpus.size() == 1 ? "GPU " : "GPUs ") + join(names);
}

}  // namespace probehost::gpu
