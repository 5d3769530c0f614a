#include "rates.hpp"

#include <algorithm>
#include <ranges>

namespace host {
namespace {

constexpr std::size_t fewest_to_compare = 3;
constexpr std::size_t most_rates_kept = 16;

/// Zero for a series that is not compared.
std::vector<float> medians_of(const Nodes& nodes, const std::vector<Series>& series,
                              std::size_t fewest) {
  std::vector<std::vector<float>> values(series.size());
  for (const auto& state : std::views::values(nodes)) {
    for (const auto rate : state.rates) values[rate.series].push_back(rate.value);
  }
  std::vector<float> medians(series.size());
  std::map<std::string, float> peaks;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (values[i].size() < fewest) continue;
    const auto middle = values[i].begin() + (std::ssize(values[i]) / 2);
    std::ranges::nth_element(values[i], middle);
    medians[i] = *middle;
    peaks[series[i].family] = std::max(peaks[series[i].family], *middle);
  }
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (is_small_message(series[i], medians[i], peaks[series[i].family])) medians[i] = 0;
  }
  return medians;
}

}  // namespace

std::vector<Outlier> outliers_of(const Nodes& nodes, const std::vector<Series>& series,
                                 double bound) {
  const auto medians = medians_of(nodes, series, fewest_to_compare);
  const auto share = [&](Rate rate) {
    return medians[rate.series] > 0 ? rate.value / medians[rate.series] : 1;
  };
  std::vector<Outlier> outliers;
  for (const auto& [host, state] : nodes) {
    std::vector<Rate> slow;
    std::ranges::copy_if(state.rates, std::back_inserter(slow), [&](Rate rate) {
      return share(rate) < std::min(bound, 1 - series[rate.series].noise);
    });
    if (slow.empty()) continue;
    std::ranges::stable_sort(slow, {}, share);
    Outlier& outlier = outliers.emplace_back(Outlier{.host = host, .count = slow.size()});
    for (const auto rate : slow | std::views::take(most_rates_kept)) {
      outlier.rates.push_back({.metric = series[rate.series].name,
                               .unit = series[rate.series].unit,
                               .value = rate.value,
                               .median = medians[rate.series]});
    }
  }
  std::ranges::stable_sort(outliers, {}, [](const Outlier& one) {
    return one.rates.front().value / one.rates.front().median;
  });
  return outliers;
}

std::vector<Spread> spreads_of(const Nodes& nodes, const std::vector<Series>& series) {
  const auto medians = medians_of(nodes, series, 1);
  std::map<Strings, Spread> by_name;
  std::vector<Spread*> spread_of(series.size());
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (medians[i] <= 0) continue;
    const Series& one = series[i];
    const std::string kind = one.family.substr(0, one.family.find('\n'));
    spread_of[i] = &by_name
                        .try_emplace({kind, one.group, one.unit},
                                     Spread{.name = one.group, .unit = one.unit, .node_kind = kind})
                        .first->second;
  }
  for (const auto& [host, state] : nodes) {
    for (const auto rate : state.rates) {
      Spread* spread = spread_of[rate.series];
      if (spread == nullptr) continue;
      // The lowest value so far is kept first.
      spread->values.push_back(rate.value);
      if (spread->values.size() > 1 && rate.value >= spread->values.front()) continue;
      std::swap(spread->values.front(), spread->values.back());
      spread->slowest_host = host;
    }
  }
  std::vector<Spread> spreads;
  for (auto& spread : std::views::values(by_name)) {
    std::ranges::sort(spread.values);
    spreads.push_back(std::move(spread));
  }
  return spreads;
}

}  // namespace host
