// All that a run has seen of each GPU. It stays the same size however long the run is.
#pragma once

#include <deque>
#include <lab/log_events.hpp>

#include "sensors.hpp"

namespace probehost::compute {

/// The load is stopped this many degrees below the temperature at which a GPU shuts down.
inline constexpr double least_shutdown_margin = 3;

/// Counts of whole values.
class Histogram {
 public:
  void add(std::optional<double> value);
  [[nodiscard]] std::optional<double> median() const;
  [[nodiscard]] std::optional<double> highest() const;

 private:
  std::map<long, std::uint64_t> m_counts;
  std::uint64_t m_total = 0;
};

/// How far a counter has gone up since it was first read.
class Growth {
 public:
  void add(std::optional<std::uint64_t> value);
  [[nodiscard]] bool known() const { return m_last.has_value(); }
  [[nodiscard]] std::uint64_t total() const { return m_total; }

 private:
  std::optional<std::uint64_t> m_last;
  std::uint64_t m_total = 0;
};

/// What the sensors of one GPU have shown during a burn.
struct Conditions {
  Reading latest{};
  std::optional<double> watts_allowed{};
  Histogram watts{};
  Histogram celsius{};
  Histogram megahertz{};
  /// Of the readings in which the driver slowed it for heat.
  Histogram megahertz_when_hot{};
  /// The least margin to the shutdown. The sensor that decides it can be far hotter than `celsius`.
  std::optional<double> shutdown_margin{};
  /// How many readings gave the reasons for clock events, and how many had each of these.
  std::uint64_t readings = 0;
  std::uint64_t too_hot = 0;
  std::uint64_t braked = 0;
  std::uint64_t slowed_without_reason = 0;
  std::uint64_t slowed_by_driver_for_heat = 0;
  Growth too_hot_ns{};
  Growth braked_ns{};
  Growth corrected{};
  Growth uncorrected{};

  /// Before and after the load, only the counters are of interest.
  void add(const Reading& reading, bool loaded);
};

/// GPUs of one model at about one power limit differ by several percent.
inline constexpr double warning_share = 0.9;
inline constexpr double failing_share = 0.75;

/// A GPU's rate beside that of like GPUs at the same moment.
struct Comparison {
  double rate = 0;
  double of_others = 0;
  /// How many GPUs `of_others` is the median of.
  std::size_t others = 0;
  /// They have higher power limits, and `of_others` is lowered in that proportion.
  bool is_scaled = false;

  [[nodiscard]] double share() const { return rate / of_others; }
};

/// Keeps a GPU's worst stretch of 10 s, so that a moment's dip is no alarm.
class Speed {
 public:
  void add(const Comparison& comparison);
  /// For a shorter run, all of it counts as one stretch.
  [[nodiscard]] std::optional<Comparison> worst() const;

 private:
  [[nodiscard]] Comparison recent_median() const;

  std::deque<Comparison> m_recent;
  std::optional<Comparison> m_worst;
};

struct Tested {
  Gpu gpu{};
  Load load{};
  bool running = false;
  Conditions conditions{};
  Speed speed{};
  /// The reading at which the probe stopped its load.
  std::optional<Reading> overheated{};
  /// The first few that it has logged since the load began.
  std::vector<lab::LogEvent> xids{};

  [[nodiscard]] bool has_rate() const { return running && load.recent_rate > 0; }
};

/// Of one model, and neither shared nor split.
bool are_alike(const Tested& one, const Tested& other);
/// Adds each running GPU's recent rate to its Speed.
void compare_speeds(std::vector<Tested>& all);

}  // namespace probehost::compute
