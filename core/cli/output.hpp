// Where a report goes, for every command that makes one.
#pragma once

#include <functional>

#include "cli/setup.hpp"
#include "report/formats.hpp"

namespace host {

/// Checks the format and the output files, so that a mistake shows before the run.
void check_destinations(const Options& options, Problems& problems);
Millis lock_wait_of(const Options& options, Problems& problems);
/// The exit code for bad usage: 2, but 3 for Nagios, which reads 2 as "critical".
int usage_exit(const Options& options);

/// Makes the folder too. If it fails, it logs why and returns false.
bool write_output(const std::string& path, std::string_view bytes);
/// False if a file could not be written.
bool write_files(const Report& report, const Options& options);
/// Prints the report, and returns the format's exit code for it. A reader has until `deadline`.
int deliver(const Report& report, const Options& options, bool files_written,
            Millis deadline = never);

/// Runs the plan, lets `amend` add to the report, and writes it everywhere.
int run_and_deliver(const Setup& setup, Options options, Millis lock_wait,
                    const std::function<void(Report&)>& amend);

}  // namespace host
