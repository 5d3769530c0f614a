#include "report/page.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/files.hpp"

namespace host {
namespace {

constexpr std::size_t narrowest_wrap = 24;

/// Breaks at spaces only, so that a path or a flag can be copied whole.
Strings wrap(std::string_view line, std::size_t columns) {
  Strings lines;
  while (columns_of(line) > columns) {
    auto space = line.rfind(' ', clip(line, columns).size());
    if (space == std::string_view::npos || space == 0) space = line.find(' ', 1);
    if (space == std::string_view::npos) break;
    lines.emplace_back(line.substr(0, space));
    line.remove_prefix(space + 1);
  }
  lines.emplace_back(line);
  return lines;
}

}  // namespace

Terminal terminal_at(int fd) {
  if (isatty(fd) == 0 || environment("TERM") == "dumb") return {};
  winsize size{};
  ioctl(fd, TIOCGWINSZ, &size);
  return {.colour = environment("NO_COLOR").empty(),
          .columns = size.ws_col > 0 ? size.ws_col : 100U,
          .rows = size.ws_row > 0 ? size.ws_row : 24U};
}

Page& Page::cell(std::string_view text, Style style, std::size_t width) {
  const std::string safe = printable(text);
  paint(safe, style);
  const auto used = columns_of(safe);
  if (width > used) m_text.append(width - used, ' ');
  m_column += std::max(width, used);
  return *this;
}

Page& Page::rest(std::string_view text, Style style) {
  const auto indent = std::exchange(m_column, 0);
  const bool wraps = m_terminal.columns >= indent + narrowest_wrap;
  const std::size_t room = wraps ? m_terminal.columns - indent : std::string::npos;
  bool first = true;
  while (!text.empty()) {
    const auto end = std::min(text.find('\n'), text.size());
    auto line = text.substr(0, end);
    if (line.ends_with('\r')) line.remove_suffix(1);
    const std::string safe = printable(line);
    const bool is_whole = is_command(safe);
    for (const auto& piece : is_whole ? Strings{safe.substr(first ? 2 : 0)} : wrap(safe, room)) {
      const std::size_t width = columns_of(piece);
      std::size_t margin = std::max<std::size_t>(indent, 2);
      const bool overflows = is_whole && width > room;
      if (overflows) margin = m_terminal.columns - std::min(width, m_terminal.columns);
      if (!std::exchange(first, false) || overflows) {
        m_text += '\n' + std::string(piece.empty() ? 0 : margin, ' ');
        ++m_rows;
      }
      if (wraps && width > 0) m_rows += (margin + width - 1) / m_terminal.columns;
      paint(piece, style);
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  while (m_text.ends_with(' ')) m_text.pop_back();
  m_text += '\n';
  ++m_rows;
  return *this;
}

void Page::paint(std::string_view safe, Style style) {
  constexpr std::array codes{"", "1", "2", "1;32", "1;33", "1;31"};
  const bool painted = m_terminal.colour && style != Style::plain && !safe.empty();
  if (painted) m_text.append("\x1b[").append(codes.at(static_cast<std::size_t>(style))).append("m");
  m_text += safe;
  if (painted) m_text += "\x1b[0m";
}

}  // namespace host
