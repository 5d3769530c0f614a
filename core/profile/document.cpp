#include "profile/document.hpp"

#include <common/toml.hpp>
#include <format>

namespace host {
namespace {

constexpr std::size_t most_key_parts = 32;
constexpr int deepest_table = 4;  // probes.ID.params.NAME

std::optional<Value> scalar_of(const toml::node& node) {
  if (const auto* flag = node.as_boolean()) return flag->get();
  if (const auto* integer = node.as_integer()) return integer->get();
  if (const auto* real = node.as_floating_point()) return real->get();
  if (const auto* text = node.as_string()) return text->get();
  return {};
}

std::string date_of(const toml::node& node) {
  if (!node.is_date() && !node.is_date_time()) return {};
  const toml::date date = node.is_date() ? node.as_date()->get() : node.as_date_time()->get().date;
  return std::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
}

std::optional<Value> pairs_of(const toml::table& table) {
  Strings pairs;
  for (const auto& [key, child] : table) {
    const auto item = scalar_of(child);
    if (!item) return {};
    pairs.push_back(std::format("{}={}", key.str(), to_text(*item)));
  }
  return pairs;
}

std::optional<Value> value_of(const toml::node& node) {
  const auto* array = node.as_array();
  if (array == nullptr) return scalar_of(node);
  Strings items;
  for (const auto& element : *array) {
    const auto item = scalar_of(element);
    if (!item) return {};
    items.push_back(to_text(*item));
  }
  return items;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by deepest_table.
void convert(const toml::node& from, Node& to, int depth) {
  const auto* table = from.as_table();
  to.is_table = table != nullptr;
  if (table == nullptr) to.value = value_of(from);
  to.date = date_of(from);
  if (table != nullptr && depth == deepest_table) to.value = pairs_of(*table);
  if (depth == deepest_table) return;
  if (from.is_array_of_tables()) {
    for (const auto& item : *from.as_array()) {
      const Origin origin{.source = to.origin.source,
                          .line = static_cast<int>(item.source().begin.line)};
      convert(item, to.children.emplace_back(Node{.key = to.key, .origin = origin}), depth + 1);
    }
  }
  if (table == nullptr) return;
  for (const auto& [key, child] : *table) {
    const Origin origin{.source = to.origin.source,
                        .line = static_cast<int>(key.source().begin.line)};
    convert(child, to.children.emplace_back(Node{.key = std::string(key.str()), .origin = origin}),
            depth + 1);
  }
  std::ranges::stable_sort(to.children, {}, &Node::origin);
}

std::string_view line_of(std::string_view text, std::size_t number) {
  for (; number > 1 && text.contains('\n'); --number) text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, text.find('\n'));
}

std::string hint_for(std::string_view line) {
  for (const auto* quote : {"\u201c", "\u201d", "\u2018", "\u2019"}) {
    if (line.contains(quote)) return "; this line has curly quotes, and TOML needs straight ones";
  }
  if (line.starts_with("```")) return "; this line is a Markdown fence, and no part of the profile";
  if (trim(line).contains('\r')) return "; the lines end in CR alone, and TOML needs LF or CRLF";
  if (line.contains("\u00a0")) return "; this line has a non-breaking space";
  line = line.substr(0, line.find('#'));
  if (!line.contains('=')) return {};
  const auto value = trim(line.substr(line.find('=') + 1));
  for (const auto& word : {"true", "false"}) {
    const auto at = lower(value).find(word);
    const bool quoted = value.substr(0, at).ends_with('"') || value.substr(0, at).ends_with('\'');
    if (at == std::string::npos || quoted) continue;
    if (!value.substr(at).starts_with(word)) return std::format("; write {} in lower case", word);
    if (value == word) return {};
  }
  if (trim(line).starts_with("until")) return "; write the date as 2027-02-01";
  if (is_identifier(value) && value.find_first_not_of("0123456789") != std::string_view::npos)
    return std::format("; text needs quotes: \"{}\"", value);
  return {};
}

/// TOML++ recurses once for each part of a dotted key, without a limit of its own.
std::optional<int> line_with_overlong_key(std::string_view text) {
  int line = 1;
  std::size_t parts = 0;
  char quote = 0;
  bool comment = false;
  for (const char letter : text) {
    if (letter == '\n') {
      ++line;
      parts = 0;
      quote = 0;
      comment = false;
    } else if (quote != 0) {
      if (letter == quote) quote = 0;
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
    } else if (letter == '#') {
      comment = true;
    } else if (letter == ',' || letter == '=') {
      parts = 0;
    } else if (letter == '.' && !comment && ++parts > most_key_parts) {
      return line;
    }
  }
  return {};
}

std::string quoted(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    if (static_cast<unsigned char>(letter) < 0x20 || letter == 0x7F) {
      result += std::format("\\u{:04X}", static_cast<int>(letter));
      continue;
    }
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter;
  }
  return result + '"';
}

}  // namespace

std::optional<Node> parse_document(std::string_view bytes, const std::string& source,
                                   Problems& problems) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") || bytes.contains('\0')) {
    problems.add({source, 1}, "this file is UTF-16 or binary; save it as UTF-8");
    return {};
  }
  if (const auto line = line_with_overlong_key(bytes)) {
    problems.add({source, *line}, std::format("a key has more than {} parts", most_key_parts));
    return {};
  }
  try {
    Node root{.origin = {source, 1}};
    convert(toml::parse(bytes), root, 0);
    return root;
  } catch (const toml::parse_error& error) {
    const auto line = error.source().begin.line;
    problems.add({source, static_cast<int>(line)},
                 std::string(error.description()) + hint_for(line_of(bytes, line)));
    return {};
  }
}

Value parse_argument(const std::string& text) {
  if (!text.starts_with('[') && !text.starts_with('"')) return text;
  Problems ignored;
  const auto document = parse_document("value = " + text, "", ignored);
  if (!document || document->children.size() != 1) return text;
  return document->children.front().value.value_or(text);
}

std::string to_toml(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return quoted(*text);
  const auto* list = std::get_if<Strings>(&value);
  if (list == nullptr) return to_text(value);
  Strings items;
  for (const auto& item : *list) items.push_back(quoted(item));
  return "[" + join(items, ", ") + "]";
}

}  // namespace host
