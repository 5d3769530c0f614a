// Labelled lines under titles: what the views of a fleet and of a diff are made of.
#pragma once

#include "base/text.hpp"
#include "report/page.hpp"

namespace host {

struct Section {
  std::string title;
  Style style = Style::bold;
  std::vector<std::pair<std::string, std::string>> rows{};
};

struct Document {
  std::string heading;
  Strings lead{};  // sentences
  std::vector<Section> sections{};
  /// For the end of a text that does not fit on the terminal.
  std::string last_line{};
};

std::string as_text(const Document& document, Terminal terminal);
std::string as_markdown(const Document& document);

}  // namespace host
