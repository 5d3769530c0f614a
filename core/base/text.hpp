#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace host {

using Strings = std::vector<std::string>;

std::string join(const Strings& parts, std::string_view separator);
/// Trims each part and drops the empty ones.
Strings split(std::string_view text, char separator);
/// As split at line breaks, but a command keeps its two leading spaces.
Strings lines_of(std::string_view text);
/// In a fix, a line that starts with two spaces is a command to copy.
inline bool is_command(std::string_view line) { return line.starts_with("  "); }
std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
bool contains(const Strings& list, std::string_view item);
bool glob_matches(const std::string& pattern, const std::string& text);
bool any_glob_matches(const Strings& patterns, const std::string& text);
/// "1 probe", "2 probes".
std::string count_of(std::size_t count, std::string_view noun);

/// Letters, digits, '-' and '_', starting with a letter or digit.
bool is_identifier(std::string_view text);

/// "; did you mean 'x'?" for a near miss, otherwise the nearest valid names. Empty without any.
std::string suggest(std::string_view wrong, const Strings& valid);

/// One line that is safe on a terminal: control characters, direction overrides and bytes that are
/// not UTF-8 are spelled out as escapes.
std::string printable(std::string_view text);
/// The first `columns` characters of printable text.
std::string_view clip(std::string_view text, std::size_t columns);
std::size_t columns_of(std::string_view text);

}  // namespace host
