#include "conventions.hpp"

#include <charconv>
#include <cmath>
#include <stdexcept>

namespace probehost::command {
namespace {

constexpr std::size_t most_measurements = 1000;

/// "12.5ms". Some checks write the comma of their locale, and "U" for a value that they lack.
std::optional<Measurement> measurement_of(const std::string& name, std::string value) {
  std::ranges::replace(value, ',', '.');
  Measurement one{.name = name};
  const auto [unit, error] = std::from_chars(value.data(), value.data() + value.size(), one.value);
  if (name.empty() || error != std::errc() || !std::isfinite(one.value)) return {};
  one.unit = unit;
  if (one.unit == "c") one.unit.clear();  // a counter
  // The checks of Nagios and the Monitoring Plugins count these in powers of two.
  const Strings sizes{"B", "KB", "MB", "GB", "TB"};
  if (const auto size = std::ranges::find(sizes, one.unit); size != sizes.end()) {
    one.value = std::ldexp(one.value, static_cast<int>(10 * (size - sizes.begin())));
    one.unit = "B";
  }
  return one;
}

/// Takes a label off `text`. In a quoted one, two quotes stand for one.
std::string take_label(std::string_view& text) {
  std::string label;
  bool quoted = false;
  for (; !text.empty() && (quoted || !std::string_view("= \t\r\n").contains(text.front()));
       text.remove_prefix(1)) {
    if (quoted && text.starts_with("''")) {
      label += text.front();
      text.remove_prefix(1);
    } else if (text.front() == '\'') {
      quoted = !quoted;
    } else {
      label += text.front();
    }
  }
  return label;
}

void read_performance_data(std::string_view text, std::vector<Measurement>& all) {
  while (!text.empty() && all.size() < most_measurements) {
    const std::string label = take_label(text);
    const std::string_view rest = text.substr(0, text.find_first_of(" \t\r\n"));
    text.remove_prefix(std::min(rest.size() + 1, text.size()));
    if (!rest.starts_with('=')) continue;
    if (const auto one = measurement_of(label, std::string(rest.substr(1, rest.find(';') - 1))))
      all.push_back(*one);
  }
}

}  // namespace

Outcomes::Outcomes(bool nagios, const Strings& rules)
    // A shell exits with the last two if it cannot start a program.
    : m_outcomes{{0, "pass"}, {126, "error"}, {127, "error"}}, m_other(nagios ? "error" : "fail") {
  if (nagios) m_outcomes.insert({{1, "warn"}, {2, "fail"}, {3, "error"}});
  for (const auto& rule : rules) {
    const Strings sides = split(lower(rule), "=:");
    const bool has_outcome =
        sides.size() == 2 && has(Strings{"pass", "warn", "fail", "error", "skip"}, sides[1]);
    if (has_outcome && (sides[0] == "other" || sides[0] == "*")) {
      m_other = sides[1];
      continue;
    }
    const std::string statuses = has_outcome ? sides[0] : "";
    const auto first = to_integer(statuses.substr(0, statuses.find('-'))).value_or(-1);
    const auto last = to_integer(statuses.substr(statuses.find('-') + 1)).value_or(-1);
    if (first < 0 || last < first || last > 255) {
      throw std::runtime_error(cat("params.outcomes has '", rule,
                                   "'; write an exit status from 0 to 255, '=', and "
                                   "pass, warn, fail, error or skip"));
    }
    for (auto status = first; status <= last; ++status)
      m_outcomes[static_cast<int>(status)] = sides[1];
  }
}

std::string Outcomes::of(int status) const {
  return m_outcomes.contains(status) ? m_outcomes.at(status) : m_other;
}

NagiosOutput read_nagios(const std::string& output) {
  const std::string text = trim(output);
  const std::string first = text.substr(0, text.find('\n'));
  NagiosOutput read{.message = trim(first.substr(0, first.find('|')))};
  if (contains(first, "|"))
    read_performance_data(first.substr(first.find('|') + 1), read.measurements);
  if (const auto more = text.find('|', first.size()); more != std::string::npos)
    read_performance_data(text.substr(more + 1), read.measurements);
  return read;
}

}  // namespace probehost::command
