// How far a report's date can be trusted.
#pragma once

#include <ctime>
#include <optional>

#include "base/units.hpp"

namespace host {

/// Empty for a date that cannot be read.
using Date = std::optional<std::time_t>;

struct FleetClock {
  /// How far a node's clock may be ahead, in seconds, before its dates count as wrong.
  static constexpr std::time_t most_skew = 300;

  std::time_t now = std::time(nullptr);
  Millis max_age = never;

  [[nodiscard]] bool is_past(Date date) const { return date && *date <= now; }
  [[nodiscard]] bool is_wrong(Date date) const { return !date || *date > now + most_skew; }
  [[nodiscard]] bool is_current(Date date) const {
    return !is_wrong(date) && (now - *date) * 1000 <= max_age;
  }
};

}  // namespace host
