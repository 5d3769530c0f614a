#include "report/markup.hpp"

#include <cctype>
#include <format>
#include <ranges>

#include "base/text.hpp"

namespace host {

std::string markdown_text(std::string_view text) {
  const std::string safe = printable(join(split(text, '\n'), " "));
  const auto is_word = [&](std::size_t i) {
    return i < safe.size() && std::isalnum(static_cast<unsigned char>(safe[i])) != 0;
  };
  std::string result;
  for (std::size_t i = 0; i < safe.size(); ++i) {
    // An underscore inside a word is not emphasis, and names read better without the backslash.
    const bool inside_word = safe[i] == '_' && is_word(i - 1) && is_word(i + 1);
    if (std::string_view("\\`*_[]<>|&~#$@").contains(safe[i]) && !inside_word) result += '\\';
    result += safe[i];
  }
  return result;
}

std::string markdown_item(std::string_view label, const Strings& lines) {
  std::string text = std::format("- **{}:**", label);
  // The label keeps a line from being read as a heading or a list of its own.
  for (const auto& line : lines) {
    text += &line == &lines.front() ? " " : "<br>";
    text += is_command(line) && !line.contains('`') ? std::format("`{}`", printable(trim(line)))
                                                    : markdown_text(line);
  }
  return text + '\n';
}

std::string xml_text(std::string_view text) {
  std::string result;
  for (const auto& line : std::views::split(text, '\n')) {
    if (line.begin() != text.begin()) result += "&#10;";
    for (const char letter : printable(std::string_view(line))) {
      result += std::string_view("<>&\"'").contains(letter) ? std::format("&#{};", int{letter})
                                                            : std::string(1, letter);
    }
  }
  // XML has no place for these two characters.
  for (const auto* banned : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (auto at = result.find(banned); at != std::string::npos; at = result.find(banned, at))
      result.replace(at, 3, "?");
  }
  return result;
}

}  // namespace host
