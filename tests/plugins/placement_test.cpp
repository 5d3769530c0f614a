// Draws a node, a fault and its place. The report must blame that place and no other.
#include <random>

#include "support/named_test.hpp"
#include "support/report.hpp"

namespace test {
namespace {

struct Shape {
  const char* node;
  unsigned gpus;
  bool switched;
};

struct Draw {
  std::string fault;  // TOML
  std::string place;
};

template <class Item>
Item pick(std::mt19937& random, std::initializer_list<Item> items) {
  return *std::next(items.begin(), static_cast<long>(random() % items.size()));
}

Draw draw_fault(std::mt19937& random, const Shape& shape) {
  const auto one = random() % shape.gpus;
  const auto other = (one + 1 + (random() % (shape.gpus - 1))) % shape.gpus;
  const std::string gpu = cat(one);
  const std::string pair = cat(std::min(one, other), " ", std::max(one, other));
  const std::string on_gpu = cat("gpus = [", one, "]\n");
  const std::string on_pair = cat("gpus = [", one, ", ", other, "]\n");
  const std::string harm =
      cat("does = '", pick(random, {"zeros", "drops", "flips", "error", "hangs"}), "'\n");
  const std::string spoil =
      cat("does = '", pick(random, {"zeros", "drops", "flips", "error"}), "'\n");
  const std::string link =
      cat("[[link_faults]]\none_way = ", pick(random, {"true", "false"}), "\n");
  const std::string slow = cat("does = 'slow'\nspeed = 0.", 1 + (random() % 3), "\n");
  switch (random() % 15) {
    case 0:
    case 1: return {link + on_gpu + harm, gpu};
    case 2:
    case 3: return {link + on_pair + harm, pair};
    case 4: return {link + on_gpu + slow, gpu};
    case 5: return {link + on_pair + slow, pair};
    case 6:
      return {
          cat(link, on_gpu, spoil, "with = '", pick(random, {"host", "itself", "kernels"}), "'"),
          gpu};
    case 7: return {cat("gpus.", one, ".state = 'lost'"), gpu};
    case 8: return {cat("[[call_faults]]\nname = 'cuDevicePrimaryCtxRetain'\n", on_gpu), gpu};
    case 9:
      return {
          cat("[[nccl_faults]]\n", on_gpu, "does = 'flips'\nfrom_bytes = ", 1U << (random() % 24)),
          gpu};
    case 10: return {cat("[[nccl_faults]]\n", on_pair), pair};
    case 11:
      return {cat("[[memory_faults]]\n", on_gpu, "at_mib = ", 5000 + (random() % 40'000),
                  "\nbit = ", random() % 32, "\ndoes = '",
                  pick(random, {"stuck-high", "stuck-low", "error"}), "'"),
              gpu};
    case 12:
      return {cat("gpus.", one, ".health.",
                  pick(random, {"uncorrected = 3", "remap_failed = true", "recovery = 2",
                                "slowdown = 0x48", "sram_over_threshold = true"})),
              gpu};
    case 13: return {cat("gpus.", one, ".memory_bandwidth = 400"), gpu};
    default:
      return {
          shape.switched ? cat("gpus.", one, ".nvlinks = ", random() % 12) : link + on_gpu + harm,
          gpu};
  }
}

void check_placement(unsigned seed) {
  std::mt19937 random(seed);
  const auto shape =
      pick<Shape>(random, {{"hgx-h100", 8, true},
                           {"hgx-a100", 8, true},
                           {"hgx-h100-ppcie", 8, true},
                           {"hgx-b200-tdx", 8, true},
                           {"workstation", 4, false},
                           {"workstation --set node.gpus=5 --set node.iommu=DMA", 5, false}});
  const Draw draw = draw_fault(random, shape);
  INFO(shape.node << "\n" << draw.fault);
  const Scratch scratch;
  const Report report =
      simulate(cat(shape.node, " --fault ", scratch.write("f.toml", draw.fault)),
               "--disable multi-process-sharing --set p2p-memcpy.params.copy_timeout=20ms --set "
               "p2p-memcpy.params.host_size=8MiB "
               "--set nccl-allreduce.params.collective_timeout=2s");
  REQUIRE(report.alarms().size() == 1);
  CHECK(report.finding(report.alarms().front()).scope == "node");
  for (const auto& probe : report.probes) {
    for (const auto& finding : probe.findings) {
      INFO(finding.code);
      CHECK(finding.place == draw.place);
    }
  }
}

const bool placements_added = [] {
  for (unsigned seed = 1; seed <= 60; ++seed)
    add_test(
        cat("a drawn fault is blamed on its place: seed ", seed), [seed] { check_placement(seed); },
        seed <= 15 ? "" : "[slow]");
  return true;
}();

}  // namespace
}  // namespace test
