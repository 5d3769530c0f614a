// What the records of a simulated node are made of. Each record's keys() names its fields as they
// are written in TOML; docs/simulator.md gives their meaning.
#pragma once

#include <map>
#include <probehost/text.hpp>

namespace probehost::sim {

using Number = std::int64_t;
using Numbers = std::vector<Number>;
using Table = std::map<std::string, std::string>;
using Choices = std::initializer_list<std::string_view>;

// Inside keys(), these hand a field and its name to `visit`.
#define SIM_KEY(field) visit(#field, field, Choices{})
#define SIM_CHOICE(field, ...) visit(#field, field, Choices{__VA_ARGS__})

}  // namespace probehost::sim
