// `exec`: runs a job, and triages it if it fails. The probes and the triage run in other processes,
// so whatever becomes of them, the job's exit status is kept.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <format>
#include <utility>

#include "base/destination.hpp"
#include "cli/output.hpp"
#include "commands.hpp"
#include "job.hpp"
#include "job_logs.hpp"
#include "model/report_json.hpp"
#include "python_job.hpp"

namespace host {
namespace {

void say(const std::string& text) {
  write_all(STDERR_FILENO, "probehost: " + printable(text) + "\n");
}

/// The host, with the flags that were given for it, other than `left_out`. A later flag replaces an
/// earlier one.
Strings host_command(char* const* argv, const Strings& left_out) {
  Strings words{beside_executable("../bin/probehost"), "--timeout", default_exec_timeout};
  bool has_seen_command = false;
  for (char* const* next = argv + 1; std::string_view(*next) != "--"; ++next) {
    const std::string_view word = *next;
    if (contains(left_out, word)) {
      ++next;
    } else if (!contains(left_out, word.substr(0, word.find('='))) &&
               (word != "exec" || std::exchange(has_seen_command, true))) {
      words.emplace_back(word);
    }
  }
  return words;
}

/// Returns its status as waitpid gives it. A signal that would cancel the job ends it too, and is
/// then given as what ended it.
int run_host(const Signals& signals, const Strings& command, const Options& options, int output) {
  const Fd nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const pid_t pid = start_program(signals, command, variables_of_job(options.job),
                                  {nothing.get(), output, output});
  int status = W_EXITCODE(exit_inconclusive, 0);
  int cancelled_by = 0;
  while (pid > 0 && waitpid(pid, &status, WNOHANG) == 0) {
    const int signal = Signals::next(never);
    if (!Signals::cancels(signal)) continue;
    kill(pid, cancelled_by == 0 ? SIGTERM : SIGKILL);
    cancelled_by = signal;
  }
  return cancelled_by != 0 ? W_EXITCODE(0, cancelled_by) : status;
}

/// Says what is wrong with them. A file that cannot be written must not cost the answer on stderr.
bool has_good_destinations(const Options& options) {
  Problems problems;
  check_destinations(options, problems);
  for (const auto& line : problems.lines()) say(line);
  return problems.empty();
}

/// Ends this process if the profile fails. Returns whether it has tested the node.
bool check_before(const Signals& signals, char* const* argv, const Options& options) {
  const Fd report(memfd_create("report", MFD_CLOEXEC));
  const std::string path = std::format("/proc/{}/fd/{}", getpid(), report.get());
  Strings command = host_command(argv, {"--before", "--output", "--format"});
  command.insert(command.end(), {"--profile", options.before, "--format", "json"});
  const int status = run_host(signals, command, options, report.get());
  if (WIFSIGNALED(status) && Signals::cancels(WTERMSIG(status))) end_as(status);
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : exit_inconclusive;
  if (code != exit_fail && code != exit_usage) return code == exit_pass;

  // Its log comes first, and then the report.
  const std::string text = "\n" + read_file(path, largest_report).value_or("");
  const std::size_t start = std::min(text.find("\n{\n"), text.size() - 1);
  write_all(STDERR_FILENO, text.substr(1, start));
  const auto failed = parse_report(text.substr(start, text.rfind("\n}") + 2 - start));
  if (!failed) {
    say("the job starts without that check");
    return false;
  }
  if (has_good_destinations(options)) write_files(*failed, options);
  const Format* format = format_named(options.format);
  write_all(STDERR_FILENO, (format != nullptr ? format : format_named("text"))
                               ->render(*failed, {.terminal = terminal_at(STDERR_FILENO)}));
  say(std::format("the profile {} failed, so the job was not started", options.before));
  end_as(status);
}

bool is_worth_triage(const JobEnd& end) {
  if (end.status == 0 || end.cancelled) return false;
  const std::string errors = end.errors ? end.errors->kept() : "";
  if (WIFEXITED(end.status) && WEXITSTATUS(end.status) >= 126 &&
      (errors.starts_with("probehost: cannot run ") || errors.starts_with("env: ")))
    return false;
  // Python ignores SIGPIPE, and ends with an exception instead.
  const bool lost_reader = end.output && end.output->write_error() == EPIPE;
  return !lost_reader || !errors.contains("Broken pipe");
}

void triage(const Signals& signals, char* const* argv, const Options& options, const JobEnd& end,
            const std::string& folder, std::time_t started) {
  write_all(STDERR_FILENO, "\n");
  const SavedFiles logs = save_output(end, folder);
  Strings request;
  if (!logs) {
    say(std::format("{} Its output cannot be kept ({}), so only the node is tested", ending_of(end),
                    logs.error()));
  } else {
    say(ending_of(end) + " Its output is kept in " + directory_of(logs->front()));
    request.emplace_back("triage");
    std::ranges::copy(*logs, std::back_inserter(request));
    std::ranges::move(find_dumps(options.job, folder, started), std::back_inserter(request));
  }
  Strings left_out{"--before"};
  if (!has_good_destinations(options)) left_out.insert(left_out.end(), {"--output", "--format"});
  const auto ask = [&] {
    Strings command = host_command(argv, left_out);
    std::ranges::copy(request, std::back_inserter(command));
    return run_host(signals, command, options, STDERR_FILENO);
  };
  if (ask() != W_EXITCODE(exit_usage, 0) || !logs) return;
  // The mistake may be in what spares a GPU or a probe, so no probe runs with other options.
  say("because of that mistake the node is not tested, and only the job's output is read");
  left_out.insert(left_out.end(), {"--profile", "--disable", "--set", "--plugin-dir", "--gpus",
                                   "--timeout", "--lock-wait"});
  request.emplace_back("--no-run");
  ask();
}

}  // namespace

int exec_command(const Options& options, char* const* argv) {
  const Signals signals;
  const bool lacks_check = !options.before.empty() && !check_before(signals, argv, options);
  const std::string folder = make_folder();
  const std::time_t started = std::time(nullptr) - 1;  // a file's time comes from a coarser clock
  const JobEnd end = run_job(signals, options.job, recorder_variables(options.job, folder));
  try {
    for (const auto* relay : {end.output.get(), end.errors.get()}) {
      if (relay != nullptr && relay->write_error() != 0 && relay->write_error() != EPIPE)
        say("some of the job's output is lost: " + error_text(relay->write_error()));
    }
    if (is_worth_triage(end)) {
      if (lacks_check)
        say(std::format("before the job, the profile {} could not test the node", options.before));
      triage(signals, argv, options, end, folder, started);
    }
  } catch (const std::exception& error) {
    say(std::string("internal error: ") + error.what());
  }
  // It stays if the job has left dumps or logs in it.
  rmdir(folder.c_str());
  end_as(end.status);
}

}  // namespace host
