#include "base/units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <format>
#include <optional>
#include <span>

#include "base/text.hpp"

namespace host {
namespace {

struct Unit {
  std::string_view spellings;  // the first is the one printed
  std::int64_t factor;
};

constexpr auto size_units = std::to_array<Unit>({{.spellings = "TiB ti t", .factor = 1LL << 40},
                                                 {.spellings = "GiB gi g", .factor = 1LL << 30},
                                                 {.spellings = "MiB mi m", .factor = 1LL << 20},
                                                 {.spellings = "KiB ki k", .factor = 1LL << 10},
                                                 {.spellings = "B byte bytes", .factor = 1},
                                                 {.spellings = "tb", .factor = 1'000'000'000'000},
                                                 {.spellings = "gb", .factor = 1'000'000'000},
                                                 {.spellings = "mb", .factor = 1'000'000},
                                                 {.spellings = "kb", .factor = 1'000}});

constexpr auto duration_units =
    std::to_array<Unit>({{.spellings = "d day days", .factor = 86'400'000},
                         {.spellings = "h hr hour hours", .factor = 3'600'000},
                         {.spellings = "m min mins minute minutes", .factor = 60'000},
                         {.spellings = "s sec secs second seconds", .factor = 1'000},
                         {.spellings = "ms msec millisecond milliseconds", .factor = 1}});

/// Consumes one number with its unit from lower-case text. `bare` is the factor without a unit.
std::optional<double> take_quantity(std::string_view& text, std::span<const Unit> units,
                                    std::int64_t bare) {
  if (text.empty() || text.front() == '-') return {};
  double number = 0;
  const auto* const end = std::to_address(text.end());
  const auto parsed = std::from_chars(&text.front(), end, number, std::chars_format::fixed);
  if (parsed.ec != std::errc{} || !std::isfinite(number)) return {};
  text = trim({parsed.ptr, end});
  const auto name = text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  text = trim(text.substr(name.size()));
  if (name.empty()) {
    if (bare == 0 || !text.empty()) return {};
    return number * static_cast<double>(bare);
  }
  for (const auto& unit : units) {
    if (contains(split(lower(unit.spellings), ' '), name)) {
      return number * static_cast<double>(unit.factor);
    }
  }
  return {};
}

std::string format_exact(std::int64_t value, std::span<const Unit> units) {
  const auto unit = std::ranges::find_if(units, [&](const Unit& candidate) {
    return candidate.factor == 1 || (value != 0 && value % candidate.factor == 0);
  });
  return std::format("{}{}", value / unit->factor, split(unit->spellings, ' ').front());
}

}  // namespace

Millis now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * 1000) + (time.tv_nsec / 1'000'000);
}

std::expected<std::int64_t, std::string> parse_size(std::string_view text) {
  const std::string typed = lower(trim(text));
  std::string_view rest = typed;
  const auto bytes = take_quantity(rest, size_units, 1);
  if (!bytes || !rest.empty()) {
    return std::unexpected(std::format("'{}' is not a size such as 256MiB or 1.5GB", text));
  }
  if (*bytes > 0x1p53) return std::unexpected(std::format("'{}' is too large", text));
  return std::llround(*bytes);
}

std::expected<Millis, std::string> parse_duration(std::string_view text) {
  constexpr double year = 365.0 * 24 * 3'600'000;
  const std::string typed = lower(trim(text));
  std::string_view rest = typed;
  double total = 0;
  bool first = true;
  while (first || !rest.empty()) {
    const auto part = take_quantity(rest, duration_units, first ? 1000 : 0);
    if (!part) {
      return std::unexpected(std::format("'{}' is not a duration such as 500ms, 90s or 2m", text));
    }
    total += *part;
    first = false;
  }
  if (total > year) return std::unexpected(std::format("'{}' is longer than a year", text));
  return std::llround(total);
}

std::string format_size(std::int64_t bytes) { return format_exact(bytes, size_units); }

std::string format_duration(Millis duration) { return format_exact(duration, duration_units); }

std::string format_elapsed(Millis duration) {
  if (duration < 1000) return std::format("{} ms", duration);
  if (duration >= 7'200'000) return std::format("{:.1f} h", static_cast<double>(duration) / 3.6e6);
  if (duration >= 300'000) return std::format("{:.1f} min", static_cast<double>(duration) / 6e4);
  return std::format("{:.1f} s", static_cast<double>(duration) / 1000);
}

}  // namespace host
