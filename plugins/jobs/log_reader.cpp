#include "log_reader.hpp"

#include <ranges>
#include <utility>

#include "lines.hpp"
#include "own_reports.hpp"
#include "plain_line.hpp"

namespace probehost::jobs {
namespace {

/// For so many lines after an error, every line is read for a sign that the job went on.
constexpr std::size_t watched_lines = 2000;
/// The labels of a log's first lines are read, to learn who writes into it.
constexpr std::size_t opening_lines = 200;
constexpr std::size_t most_sightings = 24;  // of one process
constexpr std::size_t most_streams = 20'000;
constexpr std::size_t longest_joined_line = std::size_t{256} << 10U;

/// An error that is not known for itself may be a victim's if it speaks of other processes.
bool is_second_hand(const Known& entry, std::string_view text) {
  static const auto communication = *common::Pattern::compile(
      R"((?i)nccl|gloo|c10d|Dist(?:Backend|Network|Store)|socket|connect|\bpeer|time[d ]*out|TCPStore|barrier|)"
      R"(broken ?p|rendezvous|heartbeat|coordinat|EOFError|Actor(?:Died|Unavailable)|collective|communicat|cancel)");
  if (entry.may_follow_a_peer() || entry.is_a_timeout()) return true;
  const bool is_applications =
      entry.log_role == LogRole::generic && !is_unknown(entry) && entry.scope == Scope::application;
  const bool is_nodes = entry.log_role == LogRole::wrapper && entry.scope == Scope::node;
  return entry.log_role != LogRole::error && !is_applications && !is_nodes &&
         communication.search(text);
}

std::size_t indent_of(std::string_view text) {
  return std::min(text.find_first_not_of(' '), text.size());
}

class LogReader final : public LineReader {
 public:
  LogReader(LogRecord& log, std::size_t file, Search& search, const Readers& readers)
      : m_log(log), m_file(file), m_search(search), m_readers(readers) {}

  void take(std::size_t number, std::string_view raw) override {
    const auto piece = as_runtime_line(raw);
    if (!piece) return take_whole(number, raw);
    m_log.parts.back().facts.in_pods = true;
    std::string& joined = m_pieces.at(piece->is_stderr ? 1 : 0);
    joined += piece->text;
    if (piece->is_partial && joined.size() < longest_joined_line) return;
    take_whole(number, joined);
    joined.clear();
  }

  [[nodiscard]] bool watches(std::size_t number) const override {
    return number <= opening_lines || wants_progress(number) || !m_pieces[0].empty() ||
           !m_pieces[1].empty() || m_own_reports.watches(number);
  }

  void finish() {
    for (const auto& joined : m_pieces) take_whole(m_number, joined);
  }

 private:
  [[nodiscard]] bool wants_progress(std::size_t number) const {
    return number <= m_watch_until && m_log.progress < m_progress_wanted;
  }

  /// A JSON record may hold several lines, and ranks may write into each other's.
  void take_whole(std::size_t number, std::string_view raw) {
    m_number = number;
    // A job repeats its warnings at every step.
    std::string& dull = m_dull_lines[std::hash<std::string_view>{}(raw) % m_dull_lines.size()];
    if (dull == raw && !watches(number)) return;
    m_line_said_something = false;
    for (const auto part : plain_line(raw, m_storage) | std::views::split('\n')) {
      if (m_own_reports.holds(number, std::string_view(part))) {
        m_line_said_something = true;
        continue;
      }
      for (std::string_view text(part); !text.empty();) {
        const auto end = end_of_first_writer(text);
        take_line(text.substr(0, end));
        text.remove_prefix(end);
      }
    }
    if (!m_line_said_something && raw.size() <= 2 * context_bytes) dull = raw;
  }

  void take_line(std::string_view text) {
    const Matches matches = m_search.in(text, wants_progress(m_number));
    const bool says_something =
        !matches.entries.empty() || !matches.notices.empty() || matches.has_readers_word;
    m_line_said_something = m_line_said_something || says_something;
    if (!says_something) {
      // As a process ends, its progress bar is drawn once more, and wandb sums up its last step.
      if (matches.shows_progress && !text.contains("%|") && !text.contains("wandb: "))
        note_progress();
      // A job script may say so after a crash too, so it takes a step since the error.
      if (matches.shows_finish && m_frame_line == 0 && m_progress_wanted >= lasting_progress &&
          m_log.progress > m_progress_wanted - lasting_progress)
        m_log.progress = std::max(m_log.progress, m_progress_wanted);
      if (m_number > opening_lines) return;
    }
    Line line = line_of(text);
    if (!says_something) {
      if (line.labelled.writer.names_a_process()) (void)line.writer();
      return;
    }
    m_readers.take_line(line, text);
    const bool is_code = is_code_in_traceback(line);
    for (const auto& [notice, match] : matches.notices) {
      if (!is_code) notice->take(line, match);
    }
    if (!matches.entries.empty() && !is_code && !line.is_repeat) {
      note_sighting(line, matches, text);
    } else if (line.labelled.writer.names_a_process() && !line.from_launcher) {
      (void)line.writer();
    }
    if (line.from_launcher || !matches.entries.empty()) {
      m_watch_until = m_number + watched_lines;
      m_progress_wanted = m_log.progress + lasting_progress;
    }
  }

  Line line_of(std::string_view text) {
    Labelled labelled = read_labels(text);
    Writer& writer = labelled.writer;
    if (writer.local >= 0) m_log.parts.back().facts.has_inner_launcher = true;
    if (labelled.in_pod || m_log.path.in_pod) m_log.parts.back().facts.in_pods = true;
    writer.fill_from(m_log.path.writer);
    const Writer key{.task = writer.task, .host = writer.pid < 0 ? writer.host : ""};
    Stream& stream =
        m_streams[m_streams.size() < most_streams || m_streams.contains(key) ? key : Writer{}];
    if (m_number <= stream.quoted_until && writer.rank < 0) {
      // Ray's driver quotes a worker under a label of its own.
      if (stream.quoted.pid >= 0) writer.pid = -1;
      writer.fill_from(stream.quoted);
    }
    Line line{.labelled = std::move(labelled),
              .at = {.file = m_file,
                     .line = m_number,
                     .progress = m_log.progress,
                     .text = trim(text.substr(0, 2 * context_bytes))},
              .log = m_log,
              .stream = stream};
    // A rank that writes after its launcher's summary has been started again.
    const bool is_quoted = m_number <= stream.quoted_until;
    if (!is_quoted && m_log.summarised.contains(line.labelled.writer.rank) &&
        text.contains("[rank") && m_number > m_log.summarised_at)
      line.begin_part(true);
    return line;
  }

  /// The source line under a frame may hold the text of an error that was never raised.
  bool is_code_in_traceback(const Line& line) {
    const std::string_view text = line.labelled.text;
    const std::size_t indent = indent_of(text);
    const bool follows_frame = m_number == m_frame_line + 1 && indent > m_frame_indent;
    if (text.substr(indent).starts_with("File \"")) {
      m_frame_line = m_number;
      m_frame_indent = indent;
      return false;
    }
    return follows_frame || (indent > 0 && text.substr(indent).starts_with("raise "));
  }

  void note_progress() {
    ++m_log.progress;
    if (!m_log.requeued) return;
    Stream none;
    Line{.labelled = {}, .at = {}, .log = m_log, .stream = none}.begin_part(true);
  }

  static void note_sighting(Line& line, const Matches& matches, std::string_view text) {
    const Known& entry = *matches.entries.front();
    // A launcher's line is not that of the process whose label or file it has.
    Process& process = line.from_launcher ? line.process({}) : line.writer();
    if (line.at.line < process.ignored_until && !line.from_launcher) {
      if (std::exchange(process.in_traceback, false)) {
        process.ignored_until = 0;
        if (entry.scope != Scope::node) return;
      } else if (entry.code == unknown_error) {
        return;
      }
    }
    Sighting sighting{.at = line.at,
                      .entries = matches.entries,
                      .marked = matches.marked,
                      .uncaught = line.labelled.uncaught && !matches.marked,
                      .from_launcher = line.from_launcher,
                      .ends_job = line.ends_job,
                      .tracebacks = std::exchange(process.in_traceback, false) ? 1U : 0U,
                      .folded = line.folded,
                      .host = line.labelled.writer.host};
    if (sighting.tracebacks > 0) {
      sighting.frame = std::exchange(process.frame, {});
      sighting.reaches_top = process.traceback_reaches_top;
    }
    if (line.stream.quote_ends_at_error && entry.log_role != LogRole::echo)
      line.stream.quoted_until = 0;

    auto known = std::ranges::find_if(process.sightings, [&](const Sighting& other) {
      return &other.entry() == &entry && other.marked == sighting.marked;
    });
    if (known != process.sightings.end()) {
      // Of like lines the first is kept, unless the job went on after it.
      if (known->at.progress == sighting.at.progress) {
        known->tracebacks += sighting.tracebacks;
        known->folded = std::max(known->folded, sighting.folded);
        known->reaches_top = known->reaches_top || sighting.reaches_top;
        known->uncaught = known->uncaught || sighting.uncaught;
        return;
      }
      process.sightings.erase(known);
    } else if (process.sightings.size() == most_sightings) {
      process.sightings.erase(
          std::ranges::min_element(process.sightings, {}, [](const Sighting& old) {
            return std::tuple(old.entry().log_role == LogRole::error,
                              old.entry().scope == Scope::node, old.at.progress,
                              -static_cast<std::int64_t>(old.at.line));
          }));
    }
    sighting.second_hand = is_second_hand(entry, line.labelled.text.substr(0, 2 * context_bytes));
    sighting.at.text = trim(around(text, matches.end));
    process.sightings.push_back(std::move(sighting));
  }

  LogRecord& m_log;
  std::size_t m_file;
  Search& m_search;
  const Readers& m_readers;
  std::map<Writer, Stream> m_streams;
  std::array<std::string, 2> m_pieces;  // of a container's stdout and stderr
  std::string m_storage;
  OwnReports m_own_reports;
  /// Recent lines that were searched in vain, by their hash.
  std::array<std::string, 256> m_dull_lines;
  bool m_line_said_something = false;
  std::size_t m_number = 0;
  std::size_t m_watch_until = watched_lines;
  int m_progress_wanted = 1;
  std::size_t m_frame_line = 0;
  std::size_t m_frame_indent = std::string_view::npos;
};

}  // namespace

LogRecord read_log(Input& input, std::size_t file, Search& search, const Readers& readers) {
  LogRecord log{.name = input.name, .modified = input.modified, .path = read_path(input.name)};
  LogReader reader(log, file, search, readers);
  LineSplitter splitter(search.filter(), reader);
  for (auto block = input.read(); !block.empty(); block = input.read()) splitter.take(block);
  splitter.finish();
  reader.finish();
  log.line_count = splitter.line_count();
  return log;
}

}  // namespace probehost::jobs
