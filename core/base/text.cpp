#include "base/text.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <boost/nowide/utf/utf.hpp>
#include <cctype>
#include <format>
#include <numeric>
#include <ranges>

namespace host {
namespace {

namespace utf = boost::nowide::utf;

bool is_continuation(char byte) { return utf::utf_traits<char>::is_trail(byte); }

struct Character {
  char32_t code = 0;
  std::size_t length = 0;  // zero when the bytes are not UTF-8
};

Character first_character(std::string_view text) {
  const auto* end = text.begin();
  const auto code = utf::utf_traits<char>::decode(end, text.end());
  if (code == utf::illegal || code == utf::incomplete) return {};
  return {.code = code, .length = static_cast<std::size_t>(end - text.begin())};
}

bool is_terminal_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string join(const Strings& parts, std::string_view separator) {
  std::string text;
  for (const auto& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  while (!text.empty()) {
    const auto end = std::min(text.find(separator), text.size());
    if (const auto part = trim(text.substr(0, end)); !part.empty()) parts.emplace_back(part);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::string_view trim(std::string_view text) {
  const auto first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

Strings lines_of(std::string_view text) {
  Strings lines;
  for (const auto piece : std::views::split(text, '\n')) {
    const std::string_view line(piece);
    if (!trim(line).empty())
      lines.push_back(std::string(is_command(line) ? "  " : "").append(trim(line)));
  }
  return lines;
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return result;
}

bool contains(const Strings& list, std::string_view item) {
  return std::ranges::find(list, item) != list.end();
}

bool glob_matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool any_glob_matches(const Strings& patterns, const std::string& text) {
  return std::ranges::any_of(patterns, [&](const auto& glob) { return glob_matches(glob, text); });
}

std::string count_of(std::size_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

bool is_identifier(std::string_view text) {
  const auto plain = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; };
  return !text.empty() && plain(text.front()) &&
         std::ranges::all_of(text, [&](char c) { return plain(c) || c == '-' || c == '_'; });
}

std::string suggest(std::string_view wrong, const Strings& valid) {
  constexpr std::size_t longest_compared = 100;
  constexpr std::size_t most_listed = 12;
  const std::string typed = lower(wrong.substr(0, longest_compared));
  std::vector<std::pair<std::size_t, std::string>> ranked;
  for (const auto& name : valid) {
    const std::string candidate = lower(name.substr(0, longest_compared));
    const bool shortened = typed.size() >= 3 && candidate.contains(typed);
    const std::size_t distance = edit_distance(typed, candidate);
    ranked.emplace_back(shortened ? std::min<std::size_t>(distance, 2) : distance, name);
  }
  if (ranked.empty()) return {};
  std::ranges::sort(ranked);
  if (ranked.front().first <= std::max<std::size_t>(2, typed.size() / 3)) {
    return std::format("; did you mean '{}'?", ranked.front().second);
  }
  Strings names;
  for (const auto& [distance, name] : ranked) {
    if (names.size() < most_listed) names.push_back(name);
  }
  return std::format("; valid names, nearest first: {}", join(names, ", "));
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    if (code == '\t') {
      result += ' ';
    } else if (length > 0 && !is_terminal_control(code)) {
      result += text.substr(0, length);
    } else if (length > 1) {
      result += std::format("\\u{:04x}", static_cast<unsigned>(code));
    } else {
      result += std::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string_view clip(std::string_view text, std::size_t columns) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!is_continuation(text[i]) && columns-- == 0) return text.substr(0, i);
  }
  return text;
}

std::size_t columns_of(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_continuation));
}

}  // namespace host
