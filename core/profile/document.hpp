#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/problems.hpp"
#include "model/value.hpp"

namespace host {

/// A TOML key with its value. This keeps TOML++ behind one source file.
struct Node {
  std::string key;
  Origin origin;
  bool is_table = false;
  /// Of a table or of an array of tables, in the order written.
  std::vector<Node> children;
  /// Empty for dates, tables and arrays of tables or arrays. A parameter's table is a list of
  /// "KEY=VALUE".
  std::optional<Value> value;
  std::string date;  // as 2027-02-01
};

/// Parses a profile's bytes. A syntax error is added to `problems` and gives nothing.
std::optional<Node> parse_document(std::string_view bytes, const std::string& source,
                                   Problems& problems);

/// A TOML array or quoted string as typed after `--set KEY=`. Anything else stays text.
Value parse_argument(const std::string& text);

/// The TOML spelling of a value.
std::string to_toml(const Value& value);

}  // namespace host
