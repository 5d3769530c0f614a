// What the libFuzzer targets share. Each defines fuzz().
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "base/files.hpp"

void fuzz(std::string_view input);

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one source file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}

inline void require(bool holds, const char* what) {
  if (holds) return;
  (void)std::fprintf(stderr, "it does not hold that %s\n", what);
  std::abort();
}

/// No byte of it could be taken as a command by a terminal.
inline bool is_harmless(std::string_view text) {
  return text.find_first_of(std::string_view("\x1b\r\b\a\0", 5)) == std::string_view::npos;
}

/// The path of a file that holds `bytes` until the next call.
inline std::string as_file(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0 && host::write_all(file, bytes),
          "the input can be written");
  return "/proc/self/fd/" + std::to_string(file);
}
