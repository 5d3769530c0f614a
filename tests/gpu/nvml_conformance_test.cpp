// What NVML and NCCL do. The same tests run against the simulator, which must agree.
#include <nccl.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <probehost/gpu/node.hpp>
#include <probehost/gpu/select.hpp>
#include <probehost/gpu/software.hpp>

#include "gpu/fresh.hpp"

namespace test {

using namespace probehost::gpu;  // NOLINT(google-build-using-namespace)

TEST_CASE("NVML checks its start, its arguments and the versions of structs", "[conformance]") {
  in_fresh_process([] {
    unsigned count = 0;
    EXPECT(NVML(nvmlDeviceGetCount, &count), NVML_ERROR_UNINITIALIZED);
    nvmlDevice_t device = first_nvml_gpu();
    nvmlDevice_t none = nullptr;
    std::array<char, 4> small{};
    EXPECT(NVML(nvmlDeviceGetHandleByIndex, 99U, &none), NVML_ERROR_INVALID_ARGUMENT);
    EXPECT(NVML(nvmlDeviceGetUUID, device, small.data(), 4U), NVML_ERROR_INSUFFICIENT_SIZE);

    nvmlMemory_v2_t memory{};
    nvmlGpuFabricInfoV_t fabric{};
    nvmlSystemConfComputeSettings_t settings{};
    EXPECT(NVML(nvmlDeviceGetMemoryInfo_v2, device, &memory), NVML_ERROR_FUNCTION_NOT_FOUND);
    EXPECT(NVML(nvmlDeviceGetGpuFabricInfoV, device, &fabric),
           NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
    EXPECT(NVML(nvmlSystemGetConfComputeSettings, &settings), NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
    memory.version = nvmlMemory_v2;
    EXPECT(NVML(nvmlDeviceGetMemoryInfo_v2, device, &memory), NVML_SUCCESS);
    EXPECT((memory.total - memory.reserved - memory.used - memory.free) >> 20U, 0);
    EXPECT(NVML(nvmlShutdown), NVML_SUCCESS);
    EXPECT(NVML(nvmlDeviceGetCount, &count), NVML_ERROR_UNINITIALIZED);
  });
}

TEST_CASE("NVML, CUDA and the node's files describe the same GPU", "[conformance]") {
  in_fresh_process([] {
    nvmlDevice_t device = first_nvml_gpu();
    nvmlPciInfo_t pci{};
    std::array<char, 96> text{};
    EXPECT(NVML(nvmlDeviceGetPciInfo, device, &pci), NVML_SUCCESS);
    EXPECT(NVML(nvmlSystemGetDriverVersion, text.data(), 96U), NVML_SUCCESS);
    EXPECT(module_version() == text.data(), true);
    EXPECT(NVML(nvmlDeviceGetUUID, device, text.data(), 96U), NVML_SUCCESS);
    const std::string address = pci_address(std::data(pci.busId));
    EXPECT(std::ranges::contains(scan_pci().gpus, address, &PciDevice::address), true);
    EXPECT(probehost::contains(
               probehost::node_text("/proc/driver/nvidia/gpus/" + address + "/information"),
               text.data()),
           true);

    EXPECT(CUDA(cuInit, 0U), CUDA_SUCCESS);
    const auto shown = list_cuda_gpus(cuda());
    EXPECT(std::ranges::any_of(
               shown, [&](auto& gpu) { return gpu.pci == address && gpu.uuid == text.data(); }),
           true);
    const Device context(cuda(), address);
    unsigned processes = 0;
    EXPECT(NVML(nvmlDeviceGetComputeRunningProcesses, device, &processes, nullptr),
           NVML_ERROR_INSUFFICIENT_SIZE);
    EXPECT(processes, 1);
  });
}

TEST_CASE("NVML gives a GPU's record of errors, and answers each field by itself",
          "[conformance]") {
  in_fresh_process([] {
    nvmlDevice_t device = first_nvml_gpu();
    unsigned long long count = 0;
    const int ecc = NVML(nvmlDeviceGetTotalEccErrors, device, NVML_MEMORY_ERROR_TYPE_UNCORRECTED,
                         NVML_VOLATILE_ECC, &count);
    EXPECT(ecc == NVML_SUCCESS || ecc == NVML_ERROR_NOT_SUPPORTED, true);
    nvmlEccSramErrorStatus_t sram{};
    EXPECT(NVML(nvmlDeviceGetSramEccErrorStatus, device, &sram),
           NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
    sram.version = nvmlEccSramErrorStatus_v1;
    EXPECT(NVML(nvmlDeviceGetSramEccErrorStatus, device, &sram), ecc);
    unsigned any = 0;
    EXPECT(NVML(nvmlDeviceGetRemappedRows, device, &any, &any, &any, &any), ecc);

    std::array<nvmlFieldValue_t, 2> fields{
        {{NVML_FI_DEV_RETIRED_DBE}, {NVML_FI_DEV_GET_GPU_RECOVERY_ACTION}}};
    EXPECT(NVML(nvmlDeviceGetFieldValues, device, 2, fields.data()), NVML_SUCCESS);
    EXPECT(fields[0].nvmlReturn, NVML_ERROR_NOT_SUPPORTED);  // from Ampere on
    EXPECT(fields[1].nvmlReturn, NVML_SUCCESS);
    EXPECT(fields[1].value.uiVal, NVML_GPU_RECOVERY_ACTION_NONE);
    EXPECT(NVML(nvmlDeviceGetCurrentClocksThrottleReasons, device, &count), NVML_SUCCESS);
    EXPECT(NVML(nvmlDeviceGetPcieReplayCounter, device, &any), NVML_SUCCESS);
    EXPECT(NVML(nvmlDeviceValidateInforom, device), NVML_SUCCESS);

    std::array<unsigned, 2> words{7, 7};
    const Function<int(nvmlDevice_t, unsigned*)> unrepairable{
        "nvmlDeviceGetUnrepairableMemoryFlag_v1"};
    if (compare_versions(module_version(), "580.178") < 0 || ecc != NVML_SUCCESS) return;
    EXPECT(nvml().status(unrepairable, device, words.data()), NVML_SUCCESS);
    EXPECT(words == (std::array{0U, 7U}), true);
  });
}

TEST_CASE("with CC off, the GPUs are not ready and have no certificate", "[conformance]") {
  require_gpus();
  if (cc_mode() != "off") SKIP("CC is on");
  in_fresh_process([] {
    nvmlDevice_t device = first_nvml_gpu();
    unsigned ready = 1;
    nvmlConfComputeGpuCertificate_t certificate{};
    EXPECT(NVML(nvmlSystemGetConfComputeGpusReadyState, &ready), NVML_SUCCESS);
    EXPECT(ready, 0);
    EXPECT(NVML(nvmlDeviceGetConfComputeGpuCertificate, device, &certificate), NVML_ERROR_UNKNOWN);
  });
}

TEST_CASE("NCCL refuses two ranks on one GPU, and an interface that does not exist",
          "[conformance]") {
  const auto start = [](const char* interface) {
    setenv("NCCL_SOCKET_IFNAME", interface, 1);
    return Api(job_nccl(active_python()), nullptr);
  };
  in_fresh_process([&] {
    ncclUniqueId id{};
    EXPECT(start("nosuch0").status(GPU_FN(ncclGetUniqueId), &id), ncclInvalidUsage);
  });
  in_fresh_process([&] {
    const Api nccl = start("lo");
    const Device device = open_gpu(0);
    ncclUniqueId id{};
    std::array<ncclComm_t, 2> ranks{};
    EXPECT(nccl.status(GPU_FN(ncclGetUniqueId), &id), ncclSuccess);
    EXPECT(nccl.status(GPU_FN(ncclCommInitRank), ranks.data(), 2, id, 2), ncclInvalidArgument);
    EXPECT(nccl.status(GPU_FN(ncclGroupStart)), ncclSuccess);
    for (int rank = 0; auto& one : ranks)
      EXPECT(nccl.status(GPU_FN(ncclCommInitRank), &one, 2, id, rank++), ncclSuccess);
    EXPECT(nccl.status(GPU_FN(ncclGroupEnd)), ncclInvalidUsage);
    _exit(0);  // NCCL's threads may still use the context
  });
}

// Hidden, and it makes sure of the simulator first: on hardware this call must never be made.
TEST_CASE("the simulator refuses a setter, and a kernel that it does not know",
          "[.simulated-setter]") {
  REQUIRE(probehost::variable("PROBEHOST_SIM_ROOT"));
  in_fresh_process([] {
    const Device device = open_gpu(0);
    if (!probehost::contains(list_cuda_gpus(cuda()).front().name, "(simulated)")) return;
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    EXPECT(CUDA(cuModuleLoadData, &module, ".version 7.0\n"), CUDA_SUCCESS);
    EXPECT(CUDA(cuModuleGetFunction, &function, module, "application_kernel"),
           CUDA_ERROR_NOT_SUPPORTED);
    first_nvml_gpu();
    if (nvml().path().starts_with(probehost::variable("PROBEHOST_SIM_ROOT").value_or("none"))) {
      EXPECT(NVML(nvmlSystemSetConfComputeGpusReadyState, 1U), NVML_ERROR_NO_PERMISSION);
    }
  });
}

}  // namespace test
