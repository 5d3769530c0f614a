// Observations written by hand, for calling a probe's rules without a node.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <lab/result.hpp>
#include <probehost/gpu/inventory.hpp>

namespace probehost::test_rules {

inline constexpr double one_day = 86'400;

/// Healthy, idle H100s, whose subjects are "GPU-0", "GPU-1" and so on.
inline std::vector<gpu::Gpu> h100s(int count) {
  std::vector<gpu::Gpu> gpus;
  for (int index = 0; index < count; ++index) {
    gpus.push_back({.index = index,
                    .uuid = cat("GPU-", index),
                    .name = "NVIDIA H100 80GB HBM3",
                    .pci = cat("0000:1", index, ":00.0"),
                    .architecture = 90,
                    .total_memory = std::uint64_t{80} << 30U,
                    .free_memory = std::uint64_t{80} << 30U});
  }
  return gpus;
}

inline lab::Result error(const char* call, int code) {
  return lab::result_of({.call = call, .code = code});
}
inline lab::Result hang() { return {.kind = lab::Kind::hung, .detail = "it hung"}; }
inline lab::Result crash(const char* call) {
  return {.kind = lab::Kind::crashed, .detail = "it crashed", .crashed_in = call, .os_code = 11};
}

/// "warn ecc-errors GPU-3; fail too-hot GPU-0 GPU-1".
inline std::string brief(const std::vector<Finding>& findings) {
  Strings parts;
  for (const auto& finding : findings) {
    Strings words{finding.severity == Severity::fail ? "fail" : "warn", finding.code};
    if (finding.severity == Severity::info) words.front() = "info";
    extend(words, finding.subjects);
    parts.push_back(join(words, " "));
  }
  return join(parts, "; ");
}

inline std::string brief(const std::optional<Finding>& finding) {
  return finding ? brief(std::vector{*finding}) : "";
}

}  // namespace probehost::test_rules
