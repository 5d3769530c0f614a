// Why peer access fails over encrypted NVLink.
#include <probehost/gpu/node.hpp>

#include "rules.hpp"

namespace probehost::p2p {

bool has_old_firmware(const Observed& seen) {
  return std::ranges::any_of(seen.gpus, [](const Gpu& gpu) {
    return !gpu.vbios.empty() && compare_versions(gpu.vbios, "97.00.D9", 16) < 0;
  });
}

std::string encrypted_nvlink_fix(bool old_firmware) {
  return cat(
      "Try the candidates in order. Keys: attest, and wait until nvidia-smi shows the fabric as "
      "Completed and Success on every GPU. Then run this, even if it shows as ready, and never set "
      "0:\n  sudo nvidia-smi conf-compute -srs 1\nPartition: ask the host's operator to activate "
      "this guest's partition anew.",
      old_firmware ? "\nFirmware: ask the host's operator for HGX firmware 1.3.0 or later." : "");
}

// In the open kernel module 590, only the call that sets the ready state makes NVLink's keys, and
// it does nothing while a GPU still waits for the fabric. Devtools mode starts as ready without it.
Strings encrypted_nvlink_candidates(const Observed& seen) {
  const Inventory& node = seen.inventory;
  const Strings locked = log_evidence(seen.log, {"Successfully locked remap table"}, 1);
  const Strings refused = log_evidence(seen.log, {"Remap table validation failed"}, 1);
  const auto unsettled = [](const Gpu& gpu) {
    return gpu.fabric.state != FabricState::completed || gpu.fabric.status != 0;
  };
  const bool old_firmware = has_old_firmware(seen);
  const bool odd_fabric = !refused.empty() || std::ranges::any_of(seen.gpus, unsettled);

  std::string keys =
      "NVLink's keys were never made: the ready state was set before the fabric had completed";
  if (node.cc.devtools)
    keys = "NVLink's keys were never made: devtools mode starts as ready without making them";
  const int keys_weight = node.cc.devtools ? 5 : 2;
  std::vector<std::pair<int, std::string>> candidates{
      {locked.empty() ? keys_weight : 0,
       keys + (locked.empty() ? "" : " (but the kernel logged making them)")},
      {old_firmware ? 4 : -1,
       cat("HGX firmware below 1.3.0 (the VBIOS is ", seen.gpus.front().vbios,
           old_firmware ? ", below" : ", not below", " 97.00.D9)")},
      {odd_fabric ? 3 : 1, cat("a stale or wrong Fabric Manager partition on the host (the fabric ",
                               odd_fabric ? "shows a problem)" : "looks complete)")}};
  std::ranges::stable_sort(candidates, std::greater{}, [](auto& one) { return one.first; });
  Strings lines;
  for (const auto& [weight, text] : candidates)
    lines.push_back(cat("candidate ", lines.size() + 1, ", unconfirmed: ", text));
  extend(lines, locked);
  extend(lines, refused);
  return lines;
}

}  // namespace probehost::p2p
