// Triages a job's files without a run.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <filesystem>

#include "support/report.hpp"

namespace test {

/// The text of each file, by its path.
using Files = std::map<std::string, std::string>;

inline Report triage_of(const Strings& paths) {
  Strings arguments{"triage", "--no-run", "--format", "json"};
  probehost::extend(arguments, paths);
  return read_report(run({probehost(arguments)}));
}

inline void write_files(const Scratch& scratch, const Files& files) {
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(scratch.path(name)).parent_path());
    scratch.write(name, text);
  }
}

inline Report triage_files(const Files& files) {
  const Scratch scratch;
  write_files(scratch, files);
  return triage_of({scratch.path()});
}

inline std::string culprits_in(const std::string& log) {
  return triage_files({{"job.log", log}}).triage.at("culprits");
}

inline std::string real_job(const std::string& name) {
  return PROBEHOST_SOURCE_DIR "/tests/triage/jobs/" + name;
}

/// The watchdog's two lines, as a rank that waits writes them behind `label`.
inline std::string timed_out(int rank, const std::string& label = "",
                             const std::string& operation = "ALLREDUCE") {
  const std::string start =
      cat(label, "[rank", rank, "]:[E101 10:00:00.1 ProcessGroupNCCL.cpp:6] ");
  return cat(start, "[Rank ", rank, "] Watchdog caught collective operation timeout: WorkNCCL(",
             "SeqNum=14, OpType=", operation, ", NumelIn=64, NumelOut=64, Timeout(ms)=600000) ",
             "ran for 600010 milliseconds before timing out.\n", start,
             "[PG ID 0 PG GUID 0(default_pg) Rank ", rank, "]  failure detected by watchdog at ",
             "work sequence id: 14 PG status: last enqueued work: 14, last completed work: 13\n");
}

/// The heading of the block that torchrun takes for the cause.
constexpr const char* root_cause = "Root Cause (first observed failure):\n";

/// A block of torchrun's summary.
inline std::string summarised(int rank, int local, int status, const std::string& host,
                              const std::string& label = "") {
  std::string text;
  for (const auto& line :
       {cat("[0]:"), cat("  time      : 2026-01-01_10:00:05"), cat("  host      : ", host),
        cat("  rank      : ", rank, " (local_rank: ", local, ")"),
        cat("  exitcode  : ", status, " (pid: ", 7000 + rank, ")")})
    text += cat(label, line, "\n");
  return text;
}

}  // namespace test
