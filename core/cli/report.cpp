// `report`: a saved report in another format.
#include "base/files.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "model/report_json.hpp"

namespace host {

int report_command(const Options& options) {
  Problems problems;
  check_destinations(options, problems);
  const std::string& file = options.files.front();
  const auto report =
      read_file(file == "-" ? "/dev/stdin" : file, largest_report).and_then(parse_report);
  if (!report) problems.add({file}, report.error());
  if (print_problems(problems)) return usage_exit(options);
  return deliver(*report, options, write_files(*report, options));
}

}  // namespace host
