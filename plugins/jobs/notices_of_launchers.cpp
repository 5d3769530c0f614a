// What torchrun, mp.spawn, Slurm, MPI, DeepSpeed, Ray, vLLM and `probehost exec` say when a process
// ends.
#include <common/hostlist.hpp>
#include <ranges>
#include <utility>

#include "notices.hpp"
#include "signals.hpp"

namespace probehost::jobs {
namespace {

/// How many lines a launcher's copy of a traceback may have.
constexpr std::size_t longest_traceback = 400;

/// A shell gives 128 plus the signal, and DeepSpeed's runner passes on 256 minus it.
std::optional<int> status_from(std::string_view text) {
  const int number = to_number(text.substr(text.starts_with('-') ? 1 : 0));
  if (number < 0) return status_from_words(text);
  if (text.starts_with('-')) return -number;
  return find_signal(number - 128) != nullptr ? 128 - number : number;
}

void ended(Line& line, const Writer& writer, std::optional<int> status, bool noticed_first) {
  line.from_launcher = true;
  const bool forced = line.log.cancelled || line.stream.killed_pids.contains(writer.pid);
  // The signal of a process that was ended on purpose is no error.
  line.is_repeat = line.is_repeat || forced;
  auto& exit = line.process(writer).exit;
  if (exit && exit->status) return;
  exit = {.at = line.at, .status = status, .noticed_first = noticed_first, .forced = forced};
}

void quote(Line& line, const Writer& writer) {
  line.stream.quoted = writer;
  line.stream.quoted_until = line.at.line + longest_traceback;
  line.stream.quote_ends_at_error = true;
}

void cancel(Line& line, const Match& /*match*/) {
  line.from_launcher = line.ends_job = line.facts().cancelled = line.log.cancelled = true;
}

/// After a summary, this is a rerun into the same file, or another node's log that was appended.
void torchrun_starts(Line& line, const Match& /*match*/) {
  if (std::exchange(line.stream.summarised, {}).names_a_process()) {
    const auto started = stamp_in(line.at.text);
    if (!started || !line.stream.failed_at) {
      line.begin_part(false);
      line.log.parts.back().launcher_starts_at = line.at.progress;
    } else if (seconds_between(*line.stream.failed_at, *started) > 0) {
      line.begin_part(true);
    }
  }
  line.facts().has_inner_launcher = true;
}

std::vector<Notice> torchrun() {
  return {
      {R"((?:(\d+) \S+\] )?failed \(exitcode: (-?\d+)\) local_rank: (\d+) \(pid: (\d+)\))",
       [](Line& line, const Match& match) {
         const int pid = to_number(match.groups[3]);
         line.facts().has_inner_launcher = true;
         ended(line, line.sibling({.local = to_number(match.groups[2]), .pid = pid}),
               status_from(match.groups[1]), true);
         line.stream.failed_at = stamp_in(line.at.text);
         line.log.parts.back().ends_with = {
             .launcher = line.sibling({.pid = to_number(match.groups[0])}),
             .child = pid,
             .progress = line.at.progress};
         line.begin_part(false);
       }},
      {R"(Sending process \d+ closing signal)",
       [](Line& line, const Match&) {
         line.from_launcher = line.facts().has_inner_launcher = true;
       }},
      {R"(Setting OMP_NUM_THREADS environment variable for each process)", torchrun_starts},
      {R"(Unable to shutdown process (\d+) via)",
       [](Line& line, const Match& match) {
         line.from_launcher = true;
         if (line.stream.killed_pids.size() < 1024)
           line.stream.killed_pids.insert(to_number(match.groups[0]));
       }},
      {R"(Received \S+ death signal)", cancel},
      {R"(Root Cause \(first observed failure\))",
       [](Line& line, const Match&) { line.stream.block_is_first = true; }},
      {R"(time      ?: (\S+))",
       [](Line& line, const Match& match) { line.log.summary_time = match.groups[0]; }},
      {R"(host      ?: (\S+))",
       [](Line& line, const Match& match) {
         line.stream.block = {.host = host_from(match.groups[0])};
       }},
      {R"(rank +: (\d+) \(local_rank: (\d+)\))",
       [](Line& line, const Match& match) {
         line.stream.block.rank = to_number(match.groups[0]);
         line.stream.block.local = to_number(match.groups[1]);
       }},
      {R"((?<!\()exitcode(?: +): (-?\d+) \(pid: (\d+)\))",
       [](Line& line, const Match& match) {
         Writer writer = line.sibling(std::exchange(line.stream.block, {}));
         writer.pid = to_number(match.groups[1]);
         line.facts().has_inner_launcher = true;
         if (writer.rank >= 0 && writer.rank < most_ranks) {
           const auto earlier = line.log.summarised.find(writer.rank);
           if (earlier != line.log.summarised.end() && earlier->second != writer.pid)
             line.begin_part(true);
           line.log.summarised[writer.rank] = writer.pid;
           line.log.summarised_at = line.at.line;
         }
         if (line.log.summarised_pids.size() < most_ranks)
           line.log.summarised_pids.insert(writer.pid);
         ended(line, writer, status_from(match.groups[0]),
               std::exchange(line.stream.block_is_first, false));
         line.process(writer).in_summary = true;
         line.stream.summarised = writer;
       }},
      // Under @record the summary repeats the rank's traceback. Otherwise it repeats the signal.
      {R"(traceback : (Traceback)?)", [](Line& line, const Match& match) {
         line.from_launcher = true;
         line.is_repeat = line.stream.summarised.names_a_process();
         if (!match.groups[0].empty()) quote(line, line.stream.summarised);
       }}};
}

/// mp.spawn and Lightning number the processes of one node.
std::vector<Notice> spawners() {
  return {{R"(process (\d+) terminated with (?:signal|exit code) (\w+))",
           [](Line& line, const Match& match) {
             line.facts().has_inner_launcher = true;
             ended(line, line.sibling({.local = to_number(match.groups[0])}),
                   status_from(match.groups[1]), true);
           }},
          {R"(-- Process (\d+) terminated with the following error)",
           [](Line& line, const Match& match) {
             const Writer writer = line.sibling({.local = to_number(match.groups[0])});
             line.facts().has_inner_launcher = true;
             ended(line, writer, 1, true);
             quote(line, writer);
           }},
          {R"(Child process with PID (\d+) terminated with code (-?\d+))",
           [](Line& line, const Match& match) {
             ended(line, {.rank = line.labelled.writer.rank, .pid = to_number(match.groups[0])},
                   status_from(match.groups[1]), true);
           }}};
}

void slurm_tasks_ended(Line& line, const Match& match) {
  const std::string_view how = match.groups[2];
  constexpr std::string_view exited = "Exited with exit code ";
  std::optional<int> status =
      status_from(how.starts_with(exited) ? trim(how.substr(exited.size())) : how);
  if (how.starts_with("Out Of Memory")) status = -SIGKILL;
  line.facts().under_slurm = true;
  const bool first = !std::exchange(line.log.has_task_exit, true);
  for (const int task : numbers_in(match.groups[1])) {
    const Writer writer{.task = task, .host = host_from(match.groups[0])};
    ended(line, writer, status, first);
    auto& exit = line.process(writer).exit;
    if (exit && how.starts_with("Out Of Memory")) exit->forced = line.is_repeat = false;
  }
}

void slurm_step_ended(Line& line, const Match& match) {
  line.facts().under_slurm = true;
  line.log.path.job = match.groups[0];
  line.facts().add({.other_hosts = {host_from(match.groups[1])}});
  cancel(line, match);
  line.log.requeued = line.labelled.text.contains("REQUEUE");
}

void slurm_hosts_failed(Line& line, const Match& match) {
  line.facts().under_slurm = line.from_launcher = true;
  const auto hosts = common::expand_hosts(match.groups[0]).value_or(Strings{});
  JobFacts facts;
  for (const auto& host : hosts | std::views::take(1024) | std::views::filter(is_host_name))
    facts.failed_hosts.insert(host);
  line.facts().add(facts);
}

std::vector<Notice> slurm() {
  return {{R"(srun: error: (\S+): tasks? ([\d,-]+): (.+))", slurm_tasks_ended},
          {R"(\*\*\* (?:JOB|STEP) (\d+)\S* ON (\S+) CANCELLED AT )", slurm_step_ended},
          {"srun: Terminating (?:StepId|job step)",
           [](Line& line, const Match&) { line.from_launcher = line.log.cancelled = true; }},
          {R"(srun: Job step aborted)",
           [](Line& line, const Match&) { line.from_launcher = line.log.cancelled = true; }},
          {R"(srun: error: Node failure on (\S+))", slurm_hosts_failed},
          {R"(STEPD TERMINATED ON (\S+) AT)", slurm_hosts_failed}};
}

std::vector<Notice> mpi() {
  return {
      {R"(noticed that process rank (\d+) with PID \d+ on node (\S+) exited on(?: signal (\d+))?)",
       [](Line& line, const Match& match) {
         line.stream.block = {.task = to_number(match.groups[0]),
                              .host = host_from(match.groups[1])};
         const int signal = to_number(match.groups[2]);
         ended(line, line.stream.block, signal > 0 ? std::optional(-signal) : std::nullopt, true);
       }},
      // Open MPI 5 wraps that line.
      {R"(\A\s*(?:on )?signal (\d+) \([A-Z])",
       [](Line& line, const Match& match) {
         if (line.stream.block.task >= 0)
           ended(line, line.stream.block, -to_number(match.groups[0]), true);
       }},
      {R"(Process name: \[(?:\[\d+,\d+\]|[\w@.-]+),(\d+)\])",
       [](Line& line, const Match& match) {
         line.stream.block = {.task = to_number(match.groups[0])};
       }},
      {R"(Exit code:   +(\d+))",
       [](Line& line, const Match& match) {
         if (line.stream.block.task >= 0)
           ended(line, line.stream.block, status_from(match.groups[0]), true);
       }},
      {R"(MPI_ABORT was invoked on rank (\d+) in communicator MPI_COMM_WORLD)",
       [](Line& line, const Match& match) {
         ended(line, {.task = to_number(match.groups[0])}, 1, true);
       }},
      // MPICH and Intel MPI.
      {R"(=   (?:RANK (\d+) )?PID (\d+) RUNNING AT (\S+))",
       [](Line& line, const Match& match) {
         line.stream.block = {.task = to_number(match.groups[0]),
                              .pid = to_number(match.groups[1]),
                              .host = host_from(match.groups[2])};
       }},
      {R"(KILLED BY SIGNAL: (\d+))", [](Line& line, const Match& match) {
         ended(line, line.stream.block, -to_number(match.groups[0]), false);
       }}};
}

void deepspeed_hosts(Line& line, const Match& match) {
  static const auto host = *common::Pattern::compile(R"('([\w.-]+)': (\[[\d, ]+\]))");
  line.facts().has_inner_launcher = true;
  std::string_view rest(match.whole.end(), line.labelled.text.end());
  for (auto found = host.search(rest); found; found = host.search(rest)) {
    for (int local = 0; const int rank : numbers_in(found->groups[1])) {
      Writer writer{.rank = rank, .local = local++, .host = host_from(found->groups[0])};
      // Each node prints the whole map, but a local rank means something only on its own node.
      if (writer.host != line.labelled.writer.host && writer.host != "localhost") writer.local = -1;
      line.process(writer).is_listed = true;
    }
    rest = {found->whole.end(), rest.end()};
  }
}

std::vector<Notice> deepspeed() {
  return {{R"(global_rank_mapping=)", deepspeed_hosts},
          // The command in that line is the last rank's, whichever rank has failed.
          {R"(exits with return code = (-?\d+))", [](Line& line, const Match& match) {
             line.from_launcher = true;
             line.facts().add({.nameless_exit = Exit{.at = line.at,
                                                     .status = status_from(match.groups[0]),
                                                     .noticed_first = true}});
           }}};
}

std::vector<Notice> ray_and_vllm() {
  const auto worker_died = [](Line& line, const Match& match) {
    ended(line, {.rank = to_number(match.groups[0])}, std::nullopt, true);
  };
  const auto place = [](Line& line, const Match& match) {
    line.process({.rank = to_number(match.groups[2]),
                  .pid = to_number(match.groups[1]),
                  .host = host_from(match.groups[0])})
        .is_listed = true;
  };
  return {
      {R"((\d+)x across cluster\])",
       [](Line& line, const Match& match) {
         line.facts().folds_lines = true;
         line.folded = static_cast<std::size_t>(std::max(to_number(match.groups[0]), 0));
       }},
      {R"(ip=([\w.]+), pid=(\d+)\) world_rank=(\d+))", place},
      {R"(Worker IP: ([\w.]+) Worker port: \d+ Worker PID: (\d+) Worker exit type: SYSTEM_ERROR)",
       [](Line& line, const Match& match) {
         ended(line, {.pid = to_number(match.groups[1]), .host = host_from(match.groups[0])},
               std::nullopt, true);
       }},
      {R"(\bray::\S+ \(pid=(\d+), ip=([\w.]+))",
       [](Line& line, const Match& match) {
         line.is_repeat = true;
         quote(line, {.pid = to_number(match.groups[0]), .host = host_from(match.groups[1])});
       }},
      {R"(Worker proc VllmWorker-(\d+) died unexpectedly)", worker_died},
      {R"(RayWorkerProc rank=\[(\d+)\] died unexpectedly)", worker_died},
      {R"(Worker VllmWorkerProcess pid (\d+) died, exit code: (-?\d+))",
       [](Line& line, const Match& match) {
         ended(line, {.pid = to_number(match.groups[0])}, status_from(match.groups[1]), false);
       }}};
}

std::vector<Notice> exec() {
  return {{R"(probehost: the job (?:died of signal (\d+)|exited with status (\d+)))",
           [](Line& line, const Match& match) {
             const int signal = to_number(match.groups[0]);
             const auto status = signal > 0 ? -signal : status_from(match.groups[1]);
             line.from_launcher = true;
             // srun exits with the highest status, which may be that of a task that it has killed.
             line.is_repeat = line.log.cancelled || line.log.has_task_exit;
             line.facts().add({.wrapped_exit = Exit{.at = line.at, .status = status}});
           }}};
}

}  // namespace

std::vector<Notice> launcher_notices() {
  std::vector<Notice> all;
  for (const auto some : {torchrun, spawners, slurm, mpi, deepspeed, ray_and_vllm, exec})
    extend(all, some());
  return all;
}

}  // namespace probehost::jobs
