// What NVML says of one GPU.
#include <utility>

#include "nvml/library.hpp"

using namespace probehost;       // NOLINT(google-build-using-namespace)
using namespace probehost::sim;  // NOLINT(google-build-using-namespace)

namespace {

constexpr unsigned mps_server_pid = 900;
constexpr unsigned link_slots = 18;
constexpr unsigned mig_slots = 7;
constexpr std::uint64_t reserved_memory = std::uint64_t{480} << 20U;

nvmlReturn_t give_address(int gpu, nvmlPciInfo_t* pci) {
  *pci = {};
  return give_text("0000" + address_of(gpu), std::data(pci->busId), sizeof pci->busId);
}

nvmlReturn_t give_processes(const std::vector<nvmlProcessInfo_t>& all, unsigned* count,
                            nvmlProcessInfo_t* to) {
  const bool fits = all.size() <= *count;
  *count = static_cast<unsigned>(all.size());
  if (fits) std::ranges::copy(all, to);
  return fits ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}

/// nvml.h: under MIG, only a privileged caller may ask the GPU itself about memory and processes.
bool needs_privilege(nvmlDevice_t device, const Gpu& gpu) {
  return gpu.mig && device->mig_instance < 0;
}

std::vector<nvmlProcessInfo_t> processes_on(nvmlDevice_t device) {
  const World& world = World::get();
  const int gpu = device->gpu;
  const int instance = std::max(device->mig_instance, 0);
  std::vector<nvmlProcessInfo_t> all;
  for (const auto& job : world.node().jobs) {
    // A job without a pid is in another container.
    if (has(job.gpus, gpu) && job.mig_instance == instance && job.pid > 0)
      all.push_back(
          {static_cast<unsigned>(job.pid), static_cast<std::uint64_t>(job.memory_mib) << 20U});
  }
  if (instance != world.own_instance(gpu)) return all;
  for (const auto* client : world.clients()) {
    const std::uint64_t bytes = client->bytes.at(static_cast<std::size_t>(gpu));
    if (bytes > 0) all.push_back({static_cast<unsigned>(client->pid), bytes});
  }
  return all;
}

nvmlReturn_t on_link(const char* function, nvmlDevice_t device, unsigned link,
                     const std::function<nvmlReturn_t(const Node&, bool)>& body) {
  return on_device(function, device, [&](const Node& node, const Gpu& gpu) {
    if (link >= link_slots) return NVML_ERROR_INVALID_ARGUMENT;
    return node.node.interconnect.starts_with("nv") ? body(node, std::cmp_less(link, gpu.nvlinks))
                                                    : NVML_ERROR_NOT_SUPPORTED;
  });
}

}  // namespace

nvmlReturn_t nvmlDeviceGetPciInfo(nvmlDevice_t device, nvmlPciInfo_t* pci) {
  return on_device(__func__, device, [&](auto&, auto&) { return give_address(device->gpu, pci); });
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned size) {
  return on_device(__func__, device, [&](auto&, auto&) {
    const int instance = device->mig_instance;
    return give_text(instance < 0 ? uuid_of(device->gpu) : uuid_of(device->gpu, instance), uuid,
                     size);
  });
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned size) {
  return on_device(__func__, device, [&](auto&, auto& gpu) {
    return give_text(gpu.name + " (simulated)", name, size);
  });
}

nvmlReturn_t nvmlDeviceGetVbiosVersion(nvmlDevice_t device, char* version, unsigned size) {
  return on_device(__func__, device,
                   [&](auto&, auto& gpu) { return give_text(gpu.vbios, version, size); });
}

nvmlReturn_t nvmlDeviceGetSerial(nvmlDevice_t device, char* serial, unsigned size) {
  return on_device(__func__, device, [&](auto&, auto& gpu) {
    if (gpu.serial == "none") return NVML_ERROR_NOT_SUPPORTED;
    return give_text(gpu.serial.empty() ? cat(1650000000100 + device->gpu) : gpu.serial, serial,
                     size);
  });
}

nvmlReturn_t nvmlDeviceGetBoardPartNumber(nvmlDevice_t device, char* number, unsigned size) {
  return on_device(__func__, device,
                   [&](auto&, auto& gpu) { return give_text(gpu.part_number, number, size); });
}

nvmlReturn_t nvmlDeviceGetInforomImageVersion(nvmlDevice_t device, char* version, unsigned size) {
  return on_device(__func__, device,
                   [&](auto&, auto& gpu) { return give_text(gpu.inforom_version, version, size); });
}

nvmlReturn_t nvmlDeviceGetNumaNodeId(nvmlDevice_t device, unsigned* node) {
  return on_device(__func__, device, [&](auto& all, auto& gpu) {
    return gpu.numa_node ? give(node, all.node.gpus + device->gpu) : NVML_ERROR_NOT_SUPPORTED;
  });
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned* number) {
  return on_device(__func__, device, [&](auto&, auto&) { return give(number, device->gpu); });
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
  return on_device(__func__, device, [&](auto&, auto& gpu) {
    return std::max(give(major, gpu.architecture / 10), give(minor, gpu.architecture % 10));
  });
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  return on_device(__func__, device, [&](auto&, auto& gpu) {
    // Unlike the other versioned calls, on real hardware too.
    if (memory->version != nvmlMemory_v2) return NVML_ERROR_FUNCTION_NOT_FOUND;
    if (needs_privilege(device, gpu)) return NVML_ERROR_NO_PERMISSION;
    const auto usable = World::get().total_memory(device->gpu);
    auto free = World::get().free_memory(device->gpu, std::max(device->mig_instance, 0));
    // The kernel gives its cached pages up to an allocation.
    free -= std::min(free, static_cast<std::uint64_t>(gpu.cached_mib) << 20U);
    *memory = {nvmlMemory_v2, usable + reserved_memory, reserved_memory, free, usable - free};
    return NVML_SUCCESS;
  });
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  nvmlMemory_v2_t newer{.version = nvmlMemory_v2};
  const nvmlReturn_t result = nvmlDeviceGetMemoryInfo_v2(device, &newer);
  *memory = {newer.total, newer.free, newer.used + newer.reserved};
  return result;
}

nvmlReturn_t nvmlDeviceGetComputeMode(nvmlDevice_t device, nvmlComputeMode_t* mode) {
  return on_device(__func__, device, [&](auto&, auto& gpu) {
    if (gpu.compute_mode == "prohibited") return give(mode, NVML_COMPUTEMODE_PROHIBITED);
    return give(mode, gpu.compute_mode == "exclusive" ? NVML_COMPUTEMODE_EXCLUSIVE_PROCESS
                                                      : NVML_COMPUTEMODE_DEFAULT);
  });
}

nvmlReturn_t nvmlDeviceGetPersistenceMode(nvmlDevice_t device, nvmlEnableState_t* mode) {
  return on_device(__func__, device,
                   [&](auto&, auto& gpu) { return give(mode, gpu.persistence ? 1 : 0); });
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* current, unsigned* pending) {
  return on_device(__func__, device, [&](auto&, auto& gpu) {
    return std::max(give(current, gpu.mig), give(pending, gpu.mig));
  });
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned* count) {
  return on_device(__func__, device, [&](auto&, auto&) { return give(count, mig_slots); });
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t* instance) {
  static std::array<std::array<nvmlDevice_st, mig_slots>, most_gpus> handles;
  return on_device(__func__, device, [&](auto&, auto& gpu) {
    if (index >= mig_slots) return NVML_ERROR_INVALID_ARGUMENT;
    if (!gpu.mig || std::cmp_greater_equal(index, gpu.mig_instances)) return NVML_ERROR_NOT_FOUND;
    nvmlDevice_st& handle = handles.at(static_cast<std::size_t>(device->gpu)).at(index);
    handle = {.gpu = device->gpu, .mig_instance = static_cast<int>(index)};
    return give(instance, &handle);
  });
}

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned* id) {
  return on_device(__func__, device, [&](auto&, auto&) {
    return device->mig_instance < 0 ? NVML_ERROR_NOT_SUPPORTED : give(id, device->mig_instance);
  });
}

// Each GPU instance has one compute instance.
nvmlReturn_t nvmlDeviceGetComputeInstanceId(nvmlDevice_t device, unsigned* id) {
  return on_device(__func__, device, [&](auto&, auto&) {
    return device->mig_instance < 0 ? NVML_ERROR_NOT_SUPPORTED : give(id, 0);
  });
}

// Version 3, of NVML 13, adds a byte that sums the health up. Ampere has no fabric state to give.
nvmlReturn_t nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t device, nvmlGpuFabricInfoV_t* info) {
  return on_device(__func__, device, [&](auto& node, auto& gpu) {
    constexpr unsigned version_3 = 0x03000028;
    if (info->version != nvmlGpuFabricInfo_v2 &&
        (info->version != version_3 || node.driver.cuda < 13000)) {
      return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    }
    const Strings states{"none", "not-started", "in-progress", "completed"};
    const auto state =
        gpu.architecture < 90 ? 0 : std::ranges::find(states, node.fabric.state) - states.begin();
    *info = {.version = info->version,
             .status = static_cast<nvmlReturn_t>(gpu.fabric_status),
             .state = static_cast<nvmlGpuFabricState_t>(state),
             .healthMask = static_cast<unsigned>(gpu.fabric_health)};
    return NVML_SUCCESS;
  });
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned link,
                                      nvmlEnableState_t* state) {
  return on_link(__func__, device, link,
                 [&](auto&, bool active) { return give(state, active ? 1 : 0); });
}

nvmlReturn_t nvmlDeviceGetNvLinkRemoteDeviceType(nvmlDevice_t device, unsigned link,
                                                 nvmlIntNvLinkDeviceType_t* kind) {
  return on_link(__func__, device, link, [&](auto& node, bool /*active*/) {
    return give(kind, node.node.interconnect == "nvswitch" ? NVML_NVLINK_DEVICE_TYPE_SWITCH
                                                           : NVML_NVLINK_DEVICE_TYPE_GPU);
  });
}

// Bridges join GPUs 0 and 1, 2 and 3, and so on.
nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo(nvmlDevice_t device, unsigned link,
                                              nvmlPciInfo_t* pci) {
  return on_link(__func__, device, link, [&](auto& node, bool active) {
    return active && node.node.interconnect == "nvlink" ? give_address(device->gpu ^ 1, pci)
                                                        : NVML_ERROR_NOT_SUPPORTED;
  });
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned* count,
                                                  nvmlProcessInfo_t* processes) {
  return on_device(__func__, device, [&](auto& node, auto& gpu) {
    if (needs_privilege(device, gpu)) return NVML_ERROR_NO_PERMISSION;
    const std::vector<nvmlProcessInfo_t> server{{mps_server_pid, std::uint64_t{28} << 20U}};
    return give_processes(node.node.mps == "running" ? server : processes_on(device), count,
                          processes);
  });
}

nvmlReturn_t nvmlDeviceGetMPSComputeRunningProcesses(nvmlDevice_t device, unsigned* count,
                                                     nvmlProcessInfo_t* processes) {
  return on_device(__func__, device, [&](auto& node, auto&) {
    return give_processes(
        node.node.mps == "running" ? processes_on(device) : std::vector<nvmlProcessInfo_t>{}, count,
        processes);
  });
}

nvmlReturn_t nvmlSystemGetProcessName(unsigned pid, char* name, unsigned size) {
  return on_system(__func__, [&](auto& node) {
    return give_text(
        pid == mps_server_pid && node.node.mps == "running" ? "nvidia-cuda-mps-server" : "python3",
        name, size);
  });
}
