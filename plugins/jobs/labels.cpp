#include "labels.hpp"

#include <algorithm>
#include <charconv>
#include <common/pattern.hpp>
#include <vector>

namespace probehost::jobs {
namespace {

using common::Pattern;
using Match = Pattern::Match;

constexpr std::size_t longest_label = 200;

/// The names of Ray's actors and of vLLM's processes.
void read_process_name(const Match& match, Labelled& line) {
  static const Pattern ranked =
      *Pattern::compile(R"(\brank=(\d+)|^(?:Vllm)?Worker[_ ]TP(\d+)(?:_EP\d+)?$)");
  line.writer.pid = to_number(match.groups[1]);
  if (!match.groups[2].empty()) line.writer.host = host_from(match.groups[2]);
  // With pipeline or data parallelism the name has more parts, and TP is no global rank.
  if (const auto name = ranked.search(match.groups[0]))
    line.writer.rank = std::max(to_number(name->groups[0]), to_number(name->groups[1]));
}

struct LabelForm {
  /// The first letter that it can have, to spare the search; a space stands for any.
  char first;
  Pattern pattern;
  void (*read)(const Match& match, Labelled& line);
};

const std::vector<LabelForm>& label_forms() {
  const auto form = [](char first, const std::string& pattern,
                       void (*read)(const Match&, Labelled&)) {
    return LabelForm{.first = first, .pattern = *Pattern::compile(R"(\A)" + pattern), .read = read};
  };
  static const std::vector forms{
      form('[', R"(\[rank:? ?(\d+)\](?:(: )|:| ))",
           [](const Match& match, Labelled& line) {
             line.writer.rank = to_number(match.groups[0]);
             line.uncaught = !match.groups[1].empty();
           }),
      // torchrun's --tee: the role and the local rank.
      form('[', R"(\[[A-Za-z_]+(\d+)\]:)",
           [](const Match& match, Labelled& line) {
             line.writer.local = to_number(match.groups[0]);
           }),
      // Open MPI's --tag-output, and Horovod's.
      form('[', R"(\[(?:[\w@.-]+,)?(\d+)\](?:\[([\w.-]+):(\d+)\])?<std(?:out|err)>: ?)",
           [](const Match& match, Labelled& line) {
             line.writer.task = to_number(match.groups[0]);
             line.writer.fill_from(
                 {.pid = to_number(match.groups[2]), .host = host_from(match.groups[1])});
           }),
      // MPICH's -prepend-rank. torchrun's summary has "[0]:".
      form('[', R"(\[(\d{1,5})\] (?!\+|\s*\d+ |\w+[!(]))",
           [](const Match& match, Labelled& line) {
             line.writer.task = to_number(match.groups[0]);
           }),
      form('[', R"(\[pod/([\w.-]+)/[\w.-]+\] )",
           [](const Match& match, Labelled& line) {
             line.writer.host = host_from(match.groups[0]);
             line.in_pod = true;
           }),
      // SGLang's tensor-parallel rank, where it has no other.
      form('[', R"(\[\d{4}-[\d: -]+ TP(\d+)(?: EP\d+)?\] )",
           [](const Match& match, Labelled& line) {
             line.writer.rank = to_number(match.groups[0]);
           }),
      // Open MPI's handler of signals.
      form('[', R"(\[([A-Za-z][\w.-]*):(\d+)\] )",
           [](const Match& match, Labelled& line) {
             line.writer.fill_from(
                 {.pid = to_number(match.groups[1]), .host = host_from(match.groups[0])});
           }),
      form('(', R"(\((?:([^()]*?) )?pid=(\d+)(?:, ip=([\w.:]+))?\) ?)", read_process_name),
      // srun's --label.
      form(' ', R"( {0,5}(\d{1,6}): )",
           [](const Match& match, Labelled& line) {
             if (line.writer.task < 0) line.writer.task = to_number(match.groups[0]);
           }),
      // pdsh, which DeepSpeed uses. A digit tells a host from a program such as "srun".
      form(
          ' ',
          R"((?!python|rank|step|epoch|lib)([a-z0-9][a-z0-9.-]*\d[a-z0-9.-]*)(?<!\.py)(?<!\.sh): )",
          [](const Match& match, Labelled& line) {
            line.writer.fill_from({.host = host_from(match.groups[0])});
          }),
      // A time, as kubectl's --timestamps and NCCL write it.
      form(' ', R"(\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.,Z:+-]*\]? )",
           [](const Match&, Labelled&) {}),
      // NCCL's own lines.
      form(' ', R"(([\w.-]+):(\d+):\d+ \[\d+\] )", [](const Match& match, Labelled& line) {
        line.writer.fill_from(
            {.pid = to_number(match.groups[1]), .host = host_from(match.groups[0])});
      })};
  return forms;
}

/// Where a label begins that cannot be mistaken, behind a prefix that is not known; 0 if none does.
std::size_t start_of_hidden_label(const Labelled& line) {
  static const Pattern label = *Pattern::compile(
      R"(\[default\d+\]:|\[[\w@.-]+,\d+\]<std(?:out|err)>:|(?<![\w.-])[A-Za-z][\w.-]*:\d+:\d+ \[\d+\] (?=NCCL |\S+ NCCL ))");
  const std::string_view start = line.text.substr(0, longest_label);
  const Writer& writer = line.writer;
  if (writer.rank >= 0 || writer.local >= 0 || writer.pid >= 0 || !start.contains('[')) return 0;
  const auto match = label.search(start);
  if (!match) return 0;
  const auto at = static_cast<std::size_t>(match->whole.data() - start.data());
  return start.substr(0, at).contains("[rank") ? 0 : at;
}

/// The next "[rank3]:" from `start`, and its number.
std::pair<std::size_t, int> find_rank_label(std::string_view line, std::size_t start) {
  constexpr std::string_view opening = "[rank";
  for (auto at = line.find(opening, start); at != std::string_view::npos;
       at = line.find(opening, at + 1)) {
    const std::string_view rest = line.substr(at + opening.size(), 10);
    const auto end = rest.find("]:");
    if (const int rank = to_number(rest.substr(0, end)); end != std::string_view::npos && rank >= 0)
      return {at, rank};
  }
  return {line.size(), -1};
}

}  // namespace

void Writer::fill_from(const Writer& other) {
  for (const auto field :
       {&Writer::rank, &Writer::task, &Writer::local, &Writer::pid, &Writer::group_rank}) {
    if (this->*field < 0) this->*field = other.*field;
  }
  if (host.empty()) host = other.host;
}

Labelled read_labels(std::string_view line) {
  Labelled labelled{.writer = {}, .text = line};
  constexpr int most_labels = 8;
  for (int count = 0; count < most_labels && !labelled.text.empty(); ++count) {
    const char first = labelled.text.front();
    const auto strip = [&](const LabelForm& form) {
      if (form.first != ' ' && form.first != first) return false;
      const auto match = form.pattern.search(labelled.text.substr(0, longest_label));
      if (!match) return false;
      form.read(*match, labelled);
      labelled.text.remove_prefix(match->whole.size());
      return true;
    };
    if (std::ranges::any_of(label_forms(), strip)) continue;
    const std::size_t prefix = start_of_hidden_label(labelled);
    if (prefix == 0) break;
    labelled.text.remove_prefix(prefix);
  }
  // It may stand behind a prefix that is not known, or behind a progress bar.
  if (const auto [at, rank] = find_rank_label(labelled.text, 0);
      rank >= 0 && labelled.writer.rank < 0) {
    labelled.writer.rank = rank;
    labelled.text.remove_prefix(labelled.text.find(':', at) + 1);
    labelled.uncaught = labelled.text.starts_with(' ');
  }
  if (const auto at = labelled.text.find("Rank "); at != std::string_view::npos) {
    static const Pattern in_group = *Pattern::compile(R"(\[(?:PG [^\]]* )?Rank (\d+)\])");
    if (const auto match = in_group.search(labelled.text.substr(0, at + 16)))
      labelled.writer.group_rank = to_number(match->groups[0]);
  }
  return labelled;
}

std::size_t end_of_first_writer(std::string_view line) {
  const auto [start, first] = find_rank_label(line, 0);
  for (std::size_t at = start; at < line.size();) {
    const auto [next, rank] = find_rank_label(line, at + 1);
    if (rank >= 0 && rank != first) return next;
    at = next;
  }
  return line.size();
}

std::optional<RuntimeLine> as_runtime_line(std::string_view line) {
  const auto space = line.find(' ');
  if (space < 20 || space > 40 || line[10] != 'T') return {};
  const std::string_view rest = line.substr(space);
  const bool is_stderr = rest.starts_with(" stderr ");
  if ((!is_stderr && !rest.starts_with(" stdout ")) || rest.size() < 9) return {};
  return RuntimeLine{.is_stderr = is_stderr,
                     .is_partial = rest[8] == 'P',
                     .text = rest.substr(std::min<std::size_t>(rest.size(), 10))};
}

PathLabels read_path(const std::string& path) {
  static const Pattern torchrun = *Pattern::compile(R"(\A(.*?)/?\battempt_\d+/(\d+)/[^/]+\z)");
  static const Pattern attempt =
      *Pattern::compile(R"(.*(?<![a-z])(?:attempt|restart|retry)[_.-]?(\d+))");
  static const Pattern pod =
      *Pattern::compile(R"((?:\A|/)[a-z0-9-]+_([a-z0-9.-]+)_[0-9a-f-]{32,36}/[^/]+/(\d+)\.log)");
  // Open MPI writes a folder for each task.
  static const Pattern task = *Pattern::compile(R"((?:\A|/)rank\.(\d+)/[^/]+\z)");
  static const Pattern rank = *Pattern::compile(
      R"((?i)(?<![a-z])(?<!node.)(?<!local.)rank[_.-]?(\d+)(?:[^/]*|/std[^/]*)\z)");
  static const Pattern job = *Pattern::compile(R"(\bslurm-(\d+)[^/]*\z)");
  PathLabels labels;
  if (const auto match = attempt.search(path)) labels.attempt = to_number(match->groups[0]);
  if (const auto match = job.search(path)) labels.job = match->groups[0];
  if (const auto in_tree = torchrun.search(path)) {
    labels.launcher_folder = std::string(in_tree->groups[0]) + "/";
    labels.writer.local = to_number(in_tree->groups[1]);
  } else if (const auto in_pod = pod.search(path)) {
    labels.writer.host = host_from(in_pod->groups[0]);
    labels.attempt = to_number(in_pod->groups[1]);
    labels.in_pod = true;
  } else if (const auto of_task = task.search(path)) {
    labels.writer.task = to_number(of_task->groups[0]);
  } else if (const auto of_rank = rank.search(path)) {
    // People number a node's log so too, so it is a task until the lines show otherwise.
    labels.writer.task = to_number(of_rank->groups[0]);
  }
  return labels;
}

int to_number(std::string_view digits) {
  int number = -1;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc() && end == digits.end() && number >= 0 ? number : -1;
}

bool is_host_name(std::string_view text) {
  return !text.empty() && text.size() <= 253 && text.front() != '-' &&
         std::ranges::all_of(text, [](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
         });
}

}  // namespace probehost::jobs
