// Compares each rate between the nodes that have the same hardware and profile.
#pragma once

#include "host_state.hpp"

namespace host {

/// A node with rates below the bound.
struct Outlier {
  struct Slow {
    std::string metric;
    std::string unit;
    double value;
    double median;
  };

  std::string host;
  std::vector<Slow> rates;  // the worst first, and at most a few
  std::size_t count = 0;
};

/// One rate over all parts of all nodes of a kind.
struct Spread {
  std::string name;
  std::string unit;
  std::string node_kind;
  std::vector<float> values;  // sorted
  std::string slowest_host;

  [[nodiscard]] double median() const { return values[values.size() / 2]; }
};

/// Rates far below their metric's peak are those of small messages, which are mostly noise.
inline bool is_small_message(const Series& series, double rate, double peak) {
  return series.has_size && rate < peak / 2;
}

/// `bound` is a share of the median. The slowest comes first.
std::vector<Outlier> outliers_of(const Nodes& nodes, const std::vector<Series>& series,
                                 double bound);
std::vector<Spread> spreads_of(const Nodes& nodes, const std::vector<Series>& series);

}  // namespace host
