#include "judge/fixes.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "model/inventory.hpp"

namespace host {
namespace {

/// A label comes from a plugin or a device, and must not become shell syntax.
bool is_plain_word(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](char letter) {
    return is_identifier(std::string{'a', letter}) || letter == '.' || letter == ':';
  });
}

/// The command once for each value of its placeholder. Indices are given as one list.
Strings commands_for(const Report& report, const Finding& finding, const std::string& command) {
  for (const auto& word : split(command, ' ')) {
    if (word == lower(word) || !is_identifier(word)) continue;
    Strings values;
    for (const auto& id : finding.subjects) {
      const auto subject = report.subjects.find(id);
      if (subject == report.subjects.end()) continue;
      const auto label = subject->second.find(lower(word));
      if (label != subject->second.end() && is_plain_word(label->second))
        values.push_back(label->second);
    }
    if (values.empty()) continue;
    if (word == "INDEX") values = {join(values, ",")};
    const std::size_t start = command.find(" " + word) + 1;
    for (auto& value : values) {
      std::string filled = command;
      filled.replace(start, word.size(), value);
      value = std::move(filled);
    }
    return values;
  }
  return {command};
}

}  // namespace

void complete_fix(const Report& report, Finding& finding) {
  Strings lines;
  for (const auto& line : lines_of(finding.fix)) {
    std::ranges::move(is_command(line) ? commands_for(report, finding, line) : Strings{line},
                      std::back_inserter(lines));
  }
  const bool replaces = lower(finding.fix).contains("replac");
  for (const auto& id : replaces ? finding.subjects : Strings{}) {
    if (const auto part = part_of(report, id); part && !part->serial.empty())
      lines.push_back(std::format("The serial number of {} is {}.", part->title(), part->serial));
  }
  finding.fix = join(lines, "\n");
}

}  // namespace host
