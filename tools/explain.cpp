#include <unistd.h>

#include <common/pattern.hpp>
#include <format>
#include <utility>

#include "cli/json.hpp"
#include "commands.hpp"
#include "report/formats.hpp"
#include "report/markup.hpp"

namespace host {
namespace {

using Entries = std::vector<const CatalogueEntry*>;

std::string plugin_of(const CatalogueEntry& entry) {
  return entry.code.substr(0, entry.code.find('.'));
}

bool matches(const CatalogueEntry& entry, const std::string& query) {
  return glob_matches(query, entry.code) || query == plugin_of(entry) ||
         query.starts_with(entry.code + ".") || entry.code.ends_with("." + query) ||
         std::ranges::any_of(entry.keywords,
                             [&](const auto& word) { return lower(word) == query; });
}

/// For an error's name or message, as a log would show it.
bool has_signature_for(const CatalogueEntry& entry, const std::string& text) {
  return std::ranges::any_of(entry.signatures, [&](const std::string& signature) {
    if (!lower(text).contains(lower(common::required_text(signature)))) return false;
    const auto pattern = common::Pattern::compile(signature);
    return pattern && pattern->search(text);
  });
}

std::string as_text(const Entries& entries, const std::string& query) {
  Page page(terminal_at(STDOUT_FILENO));
  if (entries.size() > 1) {
    page.rest(std::format("{} findings match '{}'. Run probehost to learn which this node has.",
                          entries.size(), query));
  }
  for (const auto* entry : entries) {
    if (entries.size() > 1) page.blank();
    page.rest(entry->code, Style::bold).cell("  ").rest(entry->title);
    const auto field = [&](std::string_view name, std::string_view text) {
      if (!text.empty()) page.cell("  ").cell(name, Style::dim, 10).rest(text);
    };
    field("scope", name_of(entry->scope));
    field("errors", join(entry->keywords, ", "));
    field("cause", entry->cause);
    field("explains", join(entry->explains, ", "));
    field("fix", entry->fix);
  }
  return page.text();
}

std::string as_markdown(const Entries& entries) {
  std::string text;
  std::string plugin;
  for (const auto* entry : entries) {
    if (std::exchange(plugin, plugin_of(*entry)) != plugin) {
      text += std::format("\n## {}\n", markdown_text(plugin));
    }
    text +=
        std::format("\n### {}\n\n{}\n\n", markdown_text(entry->code), markdown_text(entry->title));
    const auto field = [&](std::string_view name, std::string_view value) {
      if (!value.empty()) text += std::format("- **{}:** {}\n", name, markdown_text(value));
    };
    field("Scope", name_of(entry->scope));
    field("Errors", join(entry->keywords, ", "));
    field("Cause", entry->cause);
    field("Explains", join(entry->explains, ", "));
    if (!entry->fix.empty()) text += markdown_item("Fix", lines_of(entry->fix));
  }
  return text;
}

}  // namespace

int explain_command(const Options& options) {
  Problems problems;
  const auto plugins = installed_plugins(options, "", problems);
  std::string query = lower(trim(options.subject));
  std::ranges::replace(query, ' ', '-');  // "Xid 79" is xid-79
  Entries entries;
  Entries in_logs;
  Strings known;
  for (const auto& plugin : plugins) {
    for (const auto& entry : plugin.file->descriptor.catalogue) {
      // A leading '*' matches only findings, and not the hundreds of errors that only logs show.
      const bool meant = plugin.file->descriptor.runnable || !query.starts_with('*');
      if (meant && (matches(entry, query) || entry.code == options.subject))
        entries.push_back(&entry);
      if (has_signature_for(entry, options.subject)) in_logs.push_back(&entry);
      known.push_back(entry.code);
    }
  }
  if (entries.empty()) entries = in_logs;
  // The error's own entry, such as "cuda-802" for 802, has its usual cause.
  std::ranges::stable_partition(entries, [&](const CatalogueEntry* entry) {
    return entry->code.ends_with("-" + query) || entry->code.ends_with("." + query);
  });
  if (entries.empty()) {
    const bool is_number = query.find_first_not_of("0123456789") == std::string::npos;
    problems.add({"explain"}, std::format("no installed plugin explains '{}'{}", options.subject,
                                          is_number ? "; run probehost to test the node"
                                                    : suggest(query, known)));
  }
  if (print_problems(problems)) return exit_usage;
  if (options.format == "json") return print(explain_json(options.subject, entries), exit_pass);
  return print(options.markdown || options.format == "markdown" ? as_markdown(entries)
                                                                : as_text(entries, options.subject),
               exit_pass);
}

}  // namespace host
