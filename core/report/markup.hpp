#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"

namespace host {

/// Escapes text for Markdown, and joins its lines so that it also fits a table cell.
std::string markdown_text(std::string_view text);

/// An item of a list, with a label and its lines. Commands are set as code.
std::string markdown_item(std::string_view label, const Strings& lines);

/// Escapes text for XML and HTML, also for an attribute. Line breaks are kept.
std::string xml_text(std::string_view text);

}  // namespace host
