// Device memory. It costs host memory only where it holds something other than zeros or a test
// pattern, and other processes can map it.
#pragma once

#include <memory>
#include <optional>
#include <probehost/gpu/pattern.hpp>
#include <span>
#include <vector>

#include "model/bridge.hpp"

namespace probehost::sim {

using gpu::Pattern;
using gpu::Tally;
using gpu::word_at;

/// What one chunk of an allocation holds.
struct Content {
  enum class Kind : std::uint8_t { zeros, pattern, bytes } kind = Kind::zeros;
  Pattern pattern{};
  std::uint64_t first_word = 0;  // the pattern's index at the start of the chunk
};

constexpr std::size_t chunk_bytes = std::size_t{256} << 10U;

class Allocation {
 public:
  /// Each gives null when the process cannot map the memory.
  static std::unique_ptr<Allocation> make(int gpu, std::size_t bytes);
  static std::unique_ptr<Allocation> open(const SharedMemory& shared);

  Allocation(const SharedMemory& identity, char* mapping)
      : m_identity(identity), m_mapping(mapping) {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  [[nodiscard]] const SharedMemory& identity() const { return m_identity; }
  [[nodiscard]] Content& content_at(std::size_t offset) const;
  /// Writes out the chunk at `offset` if need be. The result is good to the end of that chunk.
  [[nodiscard]] char* bytes_at(std::size_t offset) const;

  /// Where it starts in the GPU's memory, which only the process that made it knows.
  std::optional<std::size_t> place;

 private:
  SharedMemory m_identity;
  char* m_mapping;
};

struct Range {
  const Allocation* allocation = nullptr;
  std::size_t offset = 0;
  std::size_t bytes = 0;

  [[nodiscard]] int gpu() const { return allocation->identity().gpu; }
};

void fill(Range range, Pattern pattern);
void set(Range range, unsigned char value);
void copy(Range to, Range from);
void read(Range from, void* to);
void write(Range to, const void* from);
/// Adds to the tally, as the SDK's kernel does.
void verify(Range range, Pattern pattern, Tally& tally);
void sum_floats(Range to, std::span<const Range> inputs);
void flip_a_bit(Range range);

}  // namespace probehost::sim
