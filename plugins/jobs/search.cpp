#include "search.hpp"

#include <ranges>

#include "own_reports.hpp"
#include "plain_line.hpp"
#include "required_words.hpp"

namespace probehost::jobs {
namespace {

constexpr std::size_t longest_notice = std::size_t{64} << 10U;

/// A line in which a job counts its work. Source code in a traceback has no number there.
constexpr std::array progress_patterns{
    R"((?i)(?<![a-z])steps?["']?[\s:=#\[]{1,8}\d)", R"((?i)(?<![a-z])epoch["']?[\s:=#\[]{1,8}\d)",
    R"((?i)(?<![a-z])iter(?:ation)?["']?[\s:=#\[]{1,8}\d)", R"((?i)loss["']?[\s:=]{1,4}\d+\.\d)",
    R"((?i)throughput[\s:=]{1,4}\d)"};

constexpr const char* finish_pattern =
    R"((?i)training (?:is |has )?(?:finished|completed?|done)\b(?! with))";

struct SignatureMatch {
  const Known* entry;
  std::string_view text;
};

bool is_harmless(const SignatureMatch& match) { return match.entry->log_role == LogRole::harmless; }

/// Roles rank in the order of their declaration, so that a generic pattern yields to any other.
int rank_in_line(const Known& entry) {
  if (is_unknown(entry)) return entry.code == unknown_exception ? 10 : 11;
  return static_cast<int>(entry.log_role);
}

void choose(std::vector<SignatureMatch> found, std::string_view line, Matches& matches) {
  // A harmless message may quote the error that it has dealt with.
  const auto quoted = [all = found](const SignatureMatch& match) {
    return is_harmless(match) || std::ranges::any_of(all, [&](const SignatureMatch& other) {
             return is_harmless(other) && other.text.begin() <= match.text.begin() &&
                    match.text.end() <= other.text.end();
           });
  };
  matches.marked = std::ranges::any_of(found, is_harmless);
  std::erase_if(found, quoted);
  std::erase_if(found, [&](auto& match) {
    // Launchers report the signal that ends them as a mere warning.
    return matches.marked && match.entry->log_role != LogRole::error &&
           !match.entry->code.starts_with("errors.signal-");
  });
  if (found.empty()) return;
  std::ranges::stable_sort(found, {}, [](const SignatureMatch& match) {
    return std::pair(rank_in_line(*match.entry), -std::ssize(match.text));
  });
  matches.end = static_cast<std::size_t>(found.front().text.end() - line.begin());
  for (const auto& [entry, text] : found) {
    if (rank_in_line(*entry) == rank_in_line(*found.front().entry) && !has(matches.entries, entry))
      matches.entries.push_back(entry);
  }
}

std::vector<Notice> all_notices() {
  std::vector<Notice> all = launcher_notices();
  extend(all, library_notices());
  return all;
}

}  // namespace

std::string_view around(std::string_view line, std::size_t end) {
  if (end == std::string_view::npos) return line;
  const auto start = end - std::min(end, context_bytes);
  return line.substr(start, end - start + context_bytes);
}

Search::Search(const Catalogues& catalogues, const Strings& clues, const Strings& readers_words)
    : m_notices(all_notices()),
      m_targets(targets_of(catalogues, clues, readers_words)),
      m_filter(list_words()) {}

std::vector<Search::Target> Search::targets_of(const Catalogues& catalogues, const Strings& clues,
                                               const Strings& readers_words) const {
  std::vector<Target> targets;
  for (const auto& notice : m_notices)
    targets.push_back({.kind = Kind::notice, .text = notice.pattern, .notice = &notice});
  for (const auto& entry : catalogues.entries()) {
    for (const auto& text : entry.signatures)
      targets.push_back({.kind = Kind::signature, .text = text, .entry = &entry});
  }
  for (const auto& text : clues) targets.push_back({.kind = Kind::clue, .text = text});
  for (const auto* text : progress_patterns)
    targets.push_back({.kind = Kind::progress, .text = text});
  targets.push_back({.kind = Kind::finish, .text = finish_pattern});
  for (const auto& word : readers_words)
    targets.push_back({.kind = Kind::readers_word, .text = word});
  Strings others = disguises();
  extend(others, {" stdout P ", " stderr P ", OwnReports::keyword});
  for (const auto& word : others) targets.push_back({.kind = Kind::other, .text = word});
  return targets;
}

std::vector<KeywordFilter::Word> Search::list_words() {
  std::vector<KeywordFilter::Word> words;
  for (std::size_t index = 0; const auto& target : m_targets) {
    const bool is_plain = target.kind == Kind::readers_word || target.kind == Kind::other;
    const bool harmless = target.entry != nullptr && target.entry->log_role == LogRole::harmless;
    const bool any_case = !is_plain && common::may_ignore_case(target.text);
    for (const auto& text : is_plain ? Strings{target.text} : rarest_words(target.text)) {
      words.push_back(
          {.text = text,
           .any_case = any_case,
           .triggers = !harmless && target.kind != Kind::progress && target.kind != Kind::finish});
      m_target_of_word.push_back(index);
    }
    ++index;
  }
  return words;
}

std::optional<Match> Search::search(Target& target, std::string_view text) {
  if (!target.pattern) {
    target.pattern = common::Pattern::compile(target.text);
    if (*target.pattern) {
      target.required = required_words(target.text);
      for (auto& word : target.required | std::views::join) word = lower(word);
      std::ranges::stable_sort(target.required, {}, &Strings::size);
    } else {
      m_warnings.push_back(cat("A signature of ",
                               target.entry != nullptr ? target.entry->code : "jobs",
                               " is no valid pattern."));
    }
  }
  const bool has_words = std::ranges::all_of(target.required, [&](const Strings& words) {
    return std::ranges::any_of(words, [&](auto& word) { return m_lowered.contains(word); });
  });
  return *target.pattern && has_words ? (*target.pattern)->search(text) : std::nullopt;
}

void Search::prepare_hits(std::string_view line) {
  m_lowered = line;
  for (char& letter : m_lowered)
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | ' ') : letter;
  // Harmless signatures come last, since they matter only beside an error.
  std::ranges::stable_sort(m_hits, {}, [&](const KeywordFilter::Hit& hit) {
    const Known* entry = m_targets[m_target_of_word[hit.word]].entry;
    return std::pair(entry != nullptr && entry->log_role == LogRole::harmless,
                     m_target_of_word[hit.word]);
  });
}

Matches Search::in(std::string_view line, bool wants_progress) {
  Matches matches;
  std::vector<SignatureMatch> found;
  m_filter.find(line, m_hits);
  if (m_hits.empty()) return matches;
  prepare_hits(line);
  for (const auto [word, end] : m_hits) {
    Target& target = m_targets[m_target_of_word[word]];
    const std::string_view text = around(line, end);
    switch (target.kind) {
      case Kind::signature:
        if (target.entry->log_role == LogRole::harmless && found.empty()) break;
        if (const auto match = search(target, text);
            match && target.entry->log_role != LogRole::version) {
          found.push_back({.entry = target.entry, .text = match->whole});
        } else if (match && !target.entry->keywords.empty()) {
          m_versions.try_emplace(target.entry->keywords.front(), match->groups[0]);
        }
        break;
      case Kind::notice:
        // A notice may list many ranks, so it sees the whole line, and once.
        if (!matches.notices.empty() && matches.notices.back().first == target.notice) break;
        if (const auto match = search(target, line.size() > longest_notice ? text : line))
          matches.notices.emplace_back(target.notice, *match);
        break;
      case Kind::clue:
        if (!m_clues_seen.contains(target.text) && search(target, text))
          m_clues_seen.insert(target.text);
        break;
      case Kind::progress:
        matches.shows_progress = matches.shows_progress || (wants_progress && search(target, text));
        break;
      case Kind::finish: matches.shows_finish = wants_progress && search(target, text); break;
      case Kind::readers_word: matches.has_readers_word = true; break;
      case Kind::other: break;
    }
  }
  if (!found.empty()) choose(std::move(found), line, matches);
  return matches;
}

}  // namespace probehost::jobs
