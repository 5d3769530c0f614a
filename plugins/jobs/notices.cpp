#include "notices.hpp"

namespace probehost::jobs {
namespace {

constexpr std::size_t most_processes = 100'000;
constexpr std::size_t most_parts = 10'000;
constexpr std::size_t most_hosts = 10'000;

}  // namespace

void JobFacts::add(const JobFacts& other) {
  world_size = std::max(world_size, other.world_size);
  for (const auto flag : {&JobFacts::cancelled, &JobFacts::under_slurm, &JobFacts::in_pods,
                          &JobFacts::has_inner_launcher, &JobFacts::folds_lines}) {
    this->*flag = this->*flag || other.*flag;
  }
  for (const auto hosts :
       {&JobFacts::failed_hosts, &JobFacts::peer_hosts, &JobFacts::other_hosts}) {
    if ((this->*hosts).size() < most_hosts)
      (this->*hosts).insert((other.*hosts).begin(), (other.*hosts).end());
  }
  if (!nameless_exit) nameless_exit = other.nameless_exit;
  if (!wrapped_exit) wrapped_exit = other.wrapped_exit;
}

Process& Line::process(const Writer& writer) const {
  auto& processes = log.parts.back().processes;
  if (const auto known = processes.find(writer); known != processes.end()) return known->second;
  // Past the limit, and with a number that is no rank, lines count as those of an unknown writer.
  const bool fits =
      log.process_count < most_processes &&
      std::max({writer.rank, writer.task, writer.local, writer.group_rank}) < most_ranks;
  ++log.process_count;
  return processes[fits ? writer : Writer{}];
}

Writer Line::sibling(Writer writer) const {
  writer.fill_from({.task = labelled.writer.task, .host = labelled.writer.host});
  return writer;
}

void Line::begin_part(bool begins_attempt) const {
  if (log.parts.size() == most_parts) {
    log.process_count -= std::min(log.process_count, log.parts.front().processes.size());
    log.parts.pop_front();
  }
  log.parts.push_back({.begins_attempt = begins_attempt});
  if (!begins_attempt) return;
  log.summarised.clear();
  log.cancelled = log.has_task_exit = log.requeued = false;
}

void Line::accuse(int rank, Culprit culprit) const {
  if (rank < 0) return;
  culprit.rank = rank;
  auto& accusation = process({.rank = rank}).accusation;
  if (!accusation) accusation = {.at = at, .culprit = std::move(culprit)};
}

std::vector<int> numbers_in(std::string_view list) {
  std::vector<int> numbers;
  for (const auto& item : split(list, "[], ")) {
    const Strings ends = split(item, "-");
    const int first = ends.empty() ? -1 : to_number(ends.front());
    if (first < 0) continue;
    const int last = std::min(to_number(ends.back()), most_ranks - 1);
    for (int number = first; number <= last && numbers.size() < most_processes; ++number)
      numbers.push_back(number);
  }
  return numbers;
}

}  // namespace probehost::jobs
