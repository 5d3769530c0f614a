#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace host {

struct Terminal {
  bool colour = false;
  std::size_t columns = 0;  // zero when lines should stay whole, as in a file or a pipe
  std::size_t rows = 0;
};

/// What stdout or stderr is, honouring NO_COLOR and TERM=dumb.
Terminal terminal_at(int fd);

enum class Style : std::uint8_t { plain, bold, dim, green, yellow, red };

/// Text for people. Control characters are escaped and further lines are indented, so that a
/// plugin's text can neither control the terminal nor pass for a line of the report.
class Page {
 public:
  explicit Page(Terminal terminal) : m_terminal(terminal) {}

  /// Adds to the current line, padded to `width`.
  Page& cell(std::string_view text, Style style = Style::plain, std::size_t width = 0);
  /// Ends the current line with `text`. Its further lines, and wrapped ones, start below its first.
  /// A command is never wrapped, and moves left if it would not fit.
  Page& rest(std::string_view text, Style style = Style::plain);
  Page& blank() { return rest(""); }

  /// How many rows of the terminal it takes.
  [[nodiscard]] std::size_t rows() const { return m_rows; }
  [[nodiscard]] const std::string& text() const { return m_text; }

 private:
  void paint(std::string_view safe, Style style);

  Terminal m_terminal;
  std::string m_text;
  std::size_t m_column = 0;
  std::size_t m_rows = 0;
};

}  // namespace host
