// `report` of several reports, and `diff`.
#include <unistd.h>

#include <charconv>
#include <common/hostlist.hpp>
#include <fleet/diff.hpp>
#include <fleet/render.hpp>
#include <format>

#include "base/files.hpp"
#include "cli/output.hpp"
#include "commands.hpp"

namespace host {
namespace {

using Render = std::function<std::string(std::string_view format, Terminal terminal)>;

Strings expected_hosts(const Options& options, Problems& problems) {
  Strings all;
  for (const auto& list : options.expect) {
    const auto hosts = common::expand_hosts(list);
    if (!hosts) {
      problems.add({"--expect"}, hosts.error());
    } else if (hosts->empty()) {
      // An unset shell variable must not quietly expect nothing.
      problems.add({"--expect"}, "names no host");
    } else {
      all.insert(all.end(), hosts->begin(), hosts->end());
    }
  }
  return all;
}

Millis max_age_of(const Options& options, Problems& problems) {
  const auto age = parse_duration(options.max_age.value_or("24h"));
  if (!age) problems.add({"--max-age"}, age.error());
  return age.value_or(0) > 0 ? *age : never;
}

/// "90%" or "90", as a share.
double share_of(const std::string& flag, std::string_view text, Problems& problems) {
  text = trim(text);
  double percent = -1;
  const std::string_view unit =
      trim({std::from_chars(text.begin(), text.end(), percent).ptr, text.end()});
  // Whether 0.9 is meant as a share or as a percentage cannot be told.
  const bool is_clear = unit == "%" || (unit.empty() && (percent == 0 || percent > 1));
  const bool is_in_range = percent >= 0 && percent <= 100;
  if (!is_clear || !is_in_range)
    problems.add({flag}, std::format("'{}' is no percentage from 0% to 100%", text));
  return percent / 100;
}

void check_formats(const Options& options, const Strings& valid, std::string_view what,
                   Problems& problems) {
  const auto check = [&](const Format* format) {
    if (format != nullptr && !contains(valid, format->name))
      problems.add({std::string(what)},
                   std::format("the format {} takes one report; several give {}", format->name,
                               join(valid, ", ")));
  };
  check(format_named(options.format));
  for (const auto& path : options.outputs) check(format_for(path));
  if (problems.empty()) check_destinations(options, problems);
}

/// False if a file could not be written.
bool write_outputs(const Options& options, const Render& render) {
  bool all_written = true;
  for (const auto& path : options.outputs) {
    if (!write_output(path, render(format_for(path)->name, {}))) all_written = false;
  }
  return all_written;
}

Digests side_of(const std::string& name, Problems& problems) {
  Digests digests = read_digests(report_files({name == "-" ? "/dev/stdin" : name}));
  for (const auto& digest : digests.reports) {
    if (!digest.error.empty()) problems.add({digest.file}, digest.error);
  }
  if (digests.reports.empty()) problems.add({name}, "it holds no report");
  return digests;
}

}  // namespace

int fleet_command(const Options& options) {
  Problems problems;
  const Strings expected = expected_hosts(options, problems);
  const Millis max_age = max_age_of(options, problems);
  const double slow_below = share_of("--slow-below", options.slow_below.value_or("90%"), problems);
  if (options.redact)
    problems.add({"--redact"}, "takes one report; a fleet's view is made of host names");
  check_formats(options, fleet_formats(), "report", problems);
  if (print_problems(problems)) return usage_exit(options);

  const Fleet fleet = summarise(read_digests(report_files(options.files)), expected,
                                {.max_age = max_age}, slow_below);
  const Render render = [&](std::string_view format, Terminal terminal) {
    return render_fleet(fleet, format, terminal);
  };
  int code = exit_code(fleet.verdict);
  if (!write_outputs(options, render) && code == exit_pass) code = exit_inconclusive;
  return print(render(options.format, terminal_at(STDOUT_FILENO)), code);
}

int diff_command(const Options& options) {
  Problems problems;
  const double noise = share_of("--noise", options.noise, problems);
  const bool of_files = !is_directory(options.files.front());
  if (options.files.size() != 2 || of_files == is_directory(options.files.back()))
    problems.add({"diff"}, "takes two reports, or two folders: the old one and the new one");
  check_formats(options, {"text", "json", "markdown"}, "diff", problems);
  if (print_problems(problems)) return exit_usage;
  const Digests before = side_of(options.files.front(), problems);
  const Digests after = side_of(options.files.back(), problems);
  if (print_problems(problems)) return exit_usage;

  const Diff diff = compare(before, after, noise, of_files);
  const Render render = [&](std::string_view format, Terminal terminal) {
    if (format == "json") return render_json(diff);
    return format == "markdown" ? as_markdown(document_of(diff))
                                : as_text(document_of(diff), terminal);
  };
  const bool written = write_outputs(options, render);
  const bool printed =
      print(render(options.format, terminal_at(STDOUT_FILENO)), exit_pass) == exit_pass;
  if (!written || !printed) return exit_usage;
  return diff.changes.empty() ? exit_pass : exit_fail;
}

}  // namespace host
