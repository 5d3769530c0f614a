#include "sections.hpp"

#include <format>

#include "report/markup.hpp"

namespace host {

std::string as_text(const Document& document, Terminal terminal) {
  Page page(terminal);
  page.rest(document.heading, Style::bold);
  if (!document.lead.empty()) page.rest(join(document.lead, " "));
  for (const auto& section : document.sections) {
    page.blank().rest(section.title, section.style);
    std::size_t width = 12;
    for (const auto& row : section.rows) {
      if (row.first.size() <= 22) width = std::max(width, row.first.size() + 2);
    }
    for (const auto& [name, text] : section.rows)
      page.cell("  ").cell(name + "  ", Style::dim, width).rest(text);
  }
  // The answer must be on a terminal's last screen too.
  if (terminal.rows > 0 && page.rows() >= terminal.rows) {
    page.blank().rest(document.heading, Style::bold);
    if (!document.lead.empty()) page.rest(join(document.lead, " "));
    if (!document.last_line.empty()) page.rest(document.last_line);
  }
  return page.text();
}

std::string as_markdown(const Document& document) {
  std::string text = std::format("## {}\n", markdown_text(document.heading));
  if (!document.lead.empty())
    text += std::format("\n{}\n", markdown_text(join(document.lead, " ")));
  for (const auto& section : document.sections) {
    text += std::format("\n### {}\n\n", markdown_text(section.title));
    for (const auto& [name, lines] : section.rows)
      text += markdown_item(markdown_text(name), lines_of(lines));
  }
  return text;
}

}  // namespace host
