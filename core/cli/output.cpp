#include "cli/output.hpp"

#include <unistd.h>

#include <format>

#include "base/destination.hpp"
#include "base/log.hpp"
#include "report/redact.hpp"
#include "run/assemble.hpp"
#include "run/run.hpp"

namespace host {
namespace {

/// How long a run that is over its time, or was interrupted, waits for its output to be read.
constexpr Millis final_write_timeout = 300;

/// "%h" is the host's name, and "%%" a percent sign.
std::string path_for(std::string_view pattern, std::string host) {
  std::ranges::replace(host, '/', '_');
  std::string path;
  while (!pattern.empty()) {
    const bool special = pattern.starts_with("%h") || pattern.starts_with("%%");
    path += pattern.starts_with("%h") ? host : std::string(1, pattern.front());
    pattern.remove_prefix(special ? 2 : 1);
  }
  return path;
}

/// A folder that is missing is not made yet, since another mistake may still stop the run.
std::expected<void, std::string> check_output(std::string path) {
  while (path.contains('/') && path.rfind('/') > 0 &&
         access(path.substr(0, path.rfind('/')).c_str(), F_OK) != 0 && errno == ENOENT)
    path.resize(path.rfind('/'));
  return check_replaceable(path);
}

/// This process's variables and those that the probes were given, as "NAME=VALUE".
Strings variables_of(const Options& options) {
  Strings variables = options.probe_variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
  return variables;
}

std::string render(const Format& format, const Report& report, const Options& options,
                   Terminal terminal) {
  return format.render(options.redact ? redacted(report, variables_of(options)) : report,
                       {.terminal = terminal, .verbose = options.verbose});
}

}  // namespace

void check_destinations(const Options& options, Problems& problems) {
  Strings extensions;
  for (const auto& format : formats()) extensions.emplace_back(format.extension);
  if (options.format == bundle_format) {
    problems.add({"--format"}, "a bundle needs a file, as in --output ticket.tar.gz");
  } else if (format_named(options.format) == nullptr) {
    problems.add({"--format"}, std::format("no format '{}'{}", options.format,
                                           suggest(options.format, printable_formats())));
  }
  for (const auto& path : options.outputs) {
    if (format_for(path) == nullptr) {
      problems.add({"--output"}, std::format("the extension of '{}' names no format; use {}", path,
                                             join(extensions, ", ")));
    } else if (const auto ready = check_output(path_for(path, node_name())); !ready) {
      problems.add({"--output"}, std::format("cannot write '{}': {}", path, ready.error()));
    }
  }
}

Millis lock_wait_of(const Options& options, Problems& problems) {
  const auto wait = parse_duration(options.lock_wait);
  if (!wait) problems.add({"--lock-wait"}, wait.error());
  return wait.value_or(0);
}

int usage_exit(const Options& options) {
  return options.format == "nagios" ? exit_inconclusive : exit_usage;
}

bool write_output(const std::string& path, std::string_view bytes) {
  const auto written = make_folders(path.substr(0, path.rfind('/') + 1) + ".").and_then([&] {
    return replace_file(path, bytes);
  });
  if (!written) log_notice(std::format("cannot write {}: {}", path, written.error()));
  return written.has_value();
}

bool write_files(const Report& report, const Options& options) {
  bool all_written = true;
  for (const auto& pattern : options.outputs) {
    const std::string path = path_for(pattern, report.host.name);
    if (!write_output(path, render(*format_for(pattern), report, options, {}))) all_written = false;
  }
  return all_written;
}

int deliver(const Report& report, const Options& options, bool files_written, Millis deadline) {
  const Format& format = *format_named(options.format);
  int code = format.exit_code(report);
  if (code == exit_pass && !files_written) code = exit_inconclusive;
  flush_log(now() + ((deadline - now()) / 2));
  return print(render(format, report, options, terminal_at(STDOUT_FILENO)), code, deadline);
}

int run_and_deliver(const Setup& setup, Options options, Millis lock_wait,
                    const std::function<void(Report&)>& amend) {
  for (const auto& probe : setup.plan.probes) {
    for (const auto& [name, value] : probe.settings.env)
      options.probe_variables.push_back(std::format("{}={}", name, value));
  }
  const RunOptions how{.jobs = options.jobs,
                       .lock_wait = lock_wait,
                       .lock_optional = options.lock_optional,
                       .progress_columns = options.verbose ? 0 : terminal_at(STDERR_FILENO).columns,
                       .share_node = value_or(setup.profile.share_node, false)};
  Report report;
  bool files_written = false;
  {
    // Signals are held until the files are written. After that, one may end a blocked write to
    // stdout.
    const Interrupts interrupts;
    const std::time_t started = std::time(nullptr);
    report = run_plan(setup.plan, how, interrupts);
    assemble_report(report, setup.profile, setup.plan, started);
    amend(report);
    files_written = write_files(report, options);
  }
  // Without a time limit, a pager may take as long as it likes.
  const Millis ended = report.cut_short.empty() ? setup.plan.deadline : 0;
  return deliver(report, options, files_written, std::max(ended, now() + final_write_timeout));
}

}  // namespace host
