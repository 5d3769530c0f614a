#include "identity.hpp"

#include <nvml.h>

#include <array>
#include <probehost/draft/time_limits.hpp>

namespace probehost::lab {

void publish_identities(const Probe& probe, const gpu::Inventory& inventory) {
  if (!inventory.driver.empty()) probe.set_fact("driver.version", inventory.driver);
  if (inventory.gpus.empty()) return;
  probe.step({.name = "read the serial numbers", .limit = gpu::start_limit(probe)});
  const gpu::Api nvml = gpu::open_nvml();
  for (const auto& gpu : inventory.gpus) {
    nvmlDevice_t device = nullptr;
    if (gpu.failure || nvml.status(GPU_FN(nvmlDeviceGetHandleByIndex),
                                   static_cast<unsigned>(gpu.index), &device) != 0)
      continue;
    const auto read = [&](auto function) {
      std::array<char, 256> text{};
      return nvml.status(function, device, text.data(), 255U) == 0 ? trim(text.data()) : "";
    };
    Labels labels{{"serial", read(GPU_FN(nvmlDeviceGetSerial))},
                  {"part_number", read(GPU_FN(nvmlDeviceGetBoardPartNumber))},
                  {"inforom", read(GPU_FN(nvmlDeviceGetInforomImageVersion))},
                  {"vbios", gpu.vbios}};
    std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
    probe.subject(gpu.subject(), labels);
  }
  probe.step("judge");
}

}  // namespace probehost::lab
