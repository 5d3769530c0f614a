// Faults in the cells and address lines of device memory.

#include "cuda/driver.hpp"

namespace probehost::sim {
namespace {

/// The part of `range` that lies within some words of the GPU's memory.
Range part_of(Range range, Number mib, Number words) {
  if (!range.allocation->place) return {};
  const std::size_t start = *range.allocation->place + range.offset;
  const std::size_t from = std::max(start, static_cast<std::size_t>(mib) << 20U);
  const auto to =
      std::min(start + range.bytes, static_cast<std::size_t>((mib << 20U) + (words * 4)));
  return from < to ? Range{range.allocation, range.offset + from - start, to - from} : Range{};
}

void stick(Range range, const MemoryFault& fault) {
  const std::uint32_t mask = 1U << static_cast<unsigned>(fault.bit);
  std::vector<std::uint32_t> words(range.bytes / 4);
  read(range, words.data());
  for (auto& word : words) word = fault.does == "stuck-high" ? word | mask : word & ~mask;
  write(range, words.data());
}

/// Two addresses lead to the same cells, which hold what was written last.
void alias(const CudaDriver& driver, Range range, const MemoryFault& fault) {
  for (const auto& [address, allocation] : driver.allocations) {
    if (allocation->identity().gpu != range.gpu()) continue;
    const Range other =
        part_of({allocation.get(), 0, allocation->identity().bytes}, fault.onto_mib, fault.words);
    if (other.bytes == range.bytes) copy(range, other);
  }
}

}  // namespace

void suffer_wear(CUstream_st& stream, Range range) {
  const CudaDriver& driver = CudaDriver::get();
  for (const auto& fault : driver.world.node().memory_faults) {
    const Range hit = part_of(range, fault.at_mib, fault.words);
    if (hit.bytes == 0 || !(fault.gpus.empty() || has(fault.gpus, range.gpu()))) continue;
    if (fault.does == "error") {
      stream.context->sticky = static_cast<CUresult>(fault.code);
    } else if (fault.does == "hangs") {
      stream.hung = true;
    } else if (fault.does == "aliases") {
      alias(driver, hit, fault);
    } else {
      stick(hit, fault);
    }
  }
}

}  // namespace probehost::sim
