#ifndef PROBEHOST_USE_DRAFTS
#define PROBEHOST_USE_DRAFTS
#endif

#include <cuda.h>

#include <array>
#include <probehost/draft/coverage.hpp>
#include <probehost/draft/ranges.hpp>
#include <probehost/gpu/image.hpp>
#include <probehost/gpu/node.hpp>
#include <probehost/gpu/select.hpp>

namespace probehost::gpu {
namespace {

/// What decides which GPUs CUDA shows.
std::string visibility() {
  return cat(variable("CUDA_VISIBLE_DEVICES").value_or("all"), " ",
             variable("CUDA_DEVICE_ORDER").value_or("FASTEST_FIRST"));
}

std::string uuid_text(const CUuuid& uuid) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = "GPU";
  std::size_t position = 0;
  for (const char letter : uuid.bytes) {
    if (has(std::array<std::size_t, 5>{0, 4, 6, 8, 10}, position++)) text += '-';
    const auto byte = static_cast<unsigned char>(letter);
    text += {digits[byte >> 4U], digits[byte & 15U]};
  }
  return text;
}

std::vector<Gpu> visible_gpus(const Probe& probe, const Inventory& inventory) {
  if (probe.fact("gpu.none").exists()) throw Skip("this node has no NVIDIA GPU");
  const Value shown_with = probe.fact("cuda.visibility");
  if (!inventory.failure && shown_with.exists() && shown_with.text() == visibility()) {
    std::vector<CudaGpu> known;
    for (const auto& pci : probe.fact("cuda.gpus").list()) known.push_back({pci});
    return match_gpus(inventory, known);
  }
  probe.step({"ask CUDA about the GPUs", {}, {}, init_timeout(probe)});
  const Api cuda = open_cuda();
  if (const Failure failure = cuda.try_call(GPU_FN(cuInit), 0U)) {
    throw std::runtime_error(cat("CUDA does not start: ", cuda ? failure.text() : cuda.load_error(),
                                 ". The cuda-init probe finds out why"));
  }
  const auto listed = list_cuda_gpus(cuda);
  probe.step("judge");
  return match_gpus(inventory, listed);
}

std::vector<Gpu> without(const std::vector<Gpu>& gpus, const std::vector<Gpu>& others) {
  std::vector<Gpu> rest;
  std::copy_if(gpus.begin(), gpus.end(), std::back_inserter(rest), [&](const Gpu& gpu) {
    return std::none_of(others.begin(), others.end(),
                        [&](const Gpu& other) { return other.pci == gpu.pci; });
  });
  return rest;
}

std::string why_unusable(const Gpu& gpu, bool use_busy) {
  if (gpu.failure) return "does not answer: " + gpu.failure.text();
  if (gpu.compute_mode == ComputeMode::prohibited) return "is in compute mode Prohibited";
  if (gpu.architecture < oldest_architecture) return "is older than Volta, which the kernels need";
  const std::string job = gpu.busy();
  if (job.empty()) return {};
  if (!use_busy) return cat("is busy (", job, "); params.use_busy tests it anyway");
  if (gpu.compute_mode == ComputeMode::exclusive && !gpu.mps_server) {
    return cat("is busy (", job, ") and admits one process");
  }
  // The job may be about to ask for more.
  const bool crowded = gpu.free_memory < (std::uint64_t{4} << 30U);
  return crowded ? cat("is busy (", job, ") and has only ", size_text(gpu.free_memory), " free")
                 : "";
}

}  // namespace

Param gpus_param(const std::string& help) {
  Param gpus{"gpus", Type::list, "",
             "The GPUs to test, by nvidia-smi index, UUID or PCI address. " + help};
  gpus.comma_separated = true;
  return gpus;
}

std::vector<Param> with_driver_params(std::vector<Param> own) {
  own.push_back({"allow_detach", Type::flag, "false",
                 "Go on in a confidential guest without persistence, where the GPUs may need a "
                 "reset afterwards."});
  own.push_back(
      {"init_timeout", Type::duration, "0s",
       "How long the driver may take to start. Zero is 20 s, and 5 s more for each GPU."});
  return own;
}

std::vector<Param> with_gpu_params(std::vector<Param> own) {
  own.push_back(gpus_param("Empty is all that CUDA shows."));
  own.push_back({"use_busy", Type::flag, "false", "Also test GPUs that run someone's job."});
  return with_driver_params(std::move(own));
}

std::vector<CudaGpu> list_cuda_gpus(const Api& cuda) {
  int count = 0;
  cuda.call(GPU_FN(cuDeviceGetCount), &count);
  std::vector<CudaGpu> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice device = 0;
    std::array<char, 256> pci{};
    std::array<char, 256> name{};
    CUuuid uuid{};
    int major = 0;
    int minor = 0;
    cuda.call(GPU_FN(cuDeviceGet), &device, ordinal);
    cuda.call(GPU_FN(cuDeviceGetPCIBusId), pci.data(), 255, device);
    cuda.call(GPU_FN(cuDeviceGetName), name.data(), 255, device);
    cuda.call(GPU_FN(cuDeviceGetUuid), &uuid, device);
    cuda.call(GPU_FN(cuDeviceGetAttribute), &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
              device);
    cuda.call(GPU_FN(cuDeviceGetAttribute), &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
              device);
    gpus.push_back({pci_address(pci.data()), uuid_text(uuid), name.data(), (major * 10) + minor});
  }
  return gpus;
}

std::vector<Gpu> match_gpus(const Inventory& inventory, const std::vector<CudaGpu>& visible) {
  std::vector<Gpu> gpus;
  Strings seen;  // MIG instances share their GPU's address
  for (const auto& shown : visible) {
    if (has(seen, shown.pci)) continue;
    seen.push_back(shown.pci);
    Gpu bare{-1, shown.uuid, shown.name, shown.pci};
    bare.architecture = shown.architecture;
    const Gpu* known = inventory.at(shown.pci);
    gpus.push_back(known != nullptr ? *known : bare);
  }
  return gpus;
}

void publish_visible(const Probe& probe, const std::vector<Gpu>& visible) {
  Strings addresses;
  for (const auto& gpu : visible) addresses.push_back(gpu.pci);
  probe.set_fact("cuda.gpus", addresses);
  probe.set_fact("cuda.visibility", visibility());
}

bool names_gpu(const std::string& name, const Gpu& gpu) {
  if (const auto index = to_integer(name)) return gpu.index >= 0 && *index == gpu.index;
  if (const std::string pci = pci_address(name); !pci.empty()) return pci == gpu.pci;
  return name.size() > 4 && starts_with(lower(gpu.uuid), lower(name));
}

std::vector<Gpu> named_gpus(const Probe& probe, const std::vector<Gpu>& gpus,
                            const std::string& source) {
  const Strings names = probe.param("gpus").list();
  for (const auto& name : names) {
    const auto named = [&](const Gpu& gpu) { return names_gpu(name, gpu); };
    if (std::none_of(gpus.begin(), gpus.end(), named)) {
      throw std::runtime_error(cat("no GPU '", name, "': ", source, " ", ranges_of(gpus)));
    }
  }
  std::vector<Gpu> wanted;
  for (const auto& gpu : gpus) {
    const auto named = [&](const std::string& name) { return names_gpu(name, gpu); };
    if (names.empty() || std::any_of(names.begin(), names.end(), named)) wanted.push_back(gpu);
  }
  return wanted;
}

std::vector<Gpu> choose_gpus(const Probe& probe, const std::vector<Gpu>& visible) {
  std::vector<Gpu> chosen;
  Strings reasons;
  bool only_jobs = true;
  const std::vector<Gpu> named = named_gpus(probe, visible, "CUDA shows");
  for (const auto& gpu : named) {
    if (const auto why = why_unusable(gpu, probe.param("use_busy").flag()); !why.empty()) {
      reasons.push_back(cat(gpu.label(), " ", why));
      only_jobs = only_jobs && !gpu.busy().empty();
    } else {
      chosen.push_back(gpu);
      probe.subject(gpu.subject(), {{"kind", "GPU"}, {"name", gpu.name}, {"pci", gpu.pci}});
    }
  }
  if (chosen.empty() || (!probe.param("gpus").list().empty() && !reasons.empty())) {
    if (reasons.empty()) throw std::runtime_error("CUDA shows no GPU");
    const auto others = reasons.size() - 1;
    const std::string why =
        reasons.front() + (others > 0 ? cat(". Nor can ", others, " more be used") : "");
    if (only_jobs) throw Busy(why);
    throw std::runtime_error(why);
  }
  for (const auto& why : reasons) leave_untested(probe, why);
  for (const auto& gpu : chosen) {
    if (gpu.mig_instances < 2) continue;
    leave_untested(probe,
                   cat(gpu.mig_instances - 1, " of the ", gpu.mig_instances, " MIG instances of ",
                       gpu.label(), "; CUDA_VISIBLE_DEVICES chooses the one to test"));
  }
  if (named.size() < visible.size())
    leave_untested(probe, ranges_of(without(visible, named)) + ", which params.gpus leaves out");
  return chosen;
}

std::vector<Gpu> choose_gpus(const Probe& probe, const Inventory& inventory) {
  const std::vector<Gpu> visible = visible_gpus(probe, inventory);
  if (const auto hidden = without(inventory.gpus, visible); !hidden.empty())
    leave_untested(probe, ranges_of(hidden) + ", which CUDA does not show to this process");
  return choose_gpus(probe, visible);
}

Strings showing_only(const std::vector<Gpu>& gpus) {
  Strings uuids;
  for (const auto& gpu : gpus) {
    // A GPU's UUID would not name the MIG instance that the user chose.
    if (gpu.mig || gpu.index < 0) return {};
    uuids.push_back(gpu.uuid);
  }
  return {"CUDA_VISIBLE_DEVICES=" + join(uuids, ",")};
}

Strings with_one_queue(Strings env) {
  env.emplace_back("CUDA_DEVICE_MAX_CONNECTIONS=1");
  return env;
}

}  // namespace probehost::gpu
