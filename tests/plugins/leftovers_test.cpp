// NCCL's files in shared memory must not outlast a run, however its ranks end.
#include <catch2/catch_test_macros.hpp>

#include "support/report.hpp"

namespace test {
namespace {

/// Runs `script` on a simulated node, and returns its output followed by the files that are left.
std::string left_after(const std::string& node, const std::string& script) {
  Strings argv = simulator(node);
  probehost::extend(argv, {"sh", "-c",
                           cat(R"sh(
      shm=$PROBEHOST_HOST_ROOT/run/shm
      check() { exec probehost --only nccl-allreduce --set nccl-allreduce.params.rerun_budget=0s "$@" >/dev/null; }
      await_files() { until [ "$(ls $shm 2>/dev/null | wc -l)" -ge "$1" ]; do sleep 0.02; done; }
      holders() { find /proc/[0-9]*/fd -lname "$shm/*" 2>/dev/null | cut -d/ -f3; }
      )sh",
                               script, R"sh(
      while [ -n "$(holders)" ]; do sleep 0.02; done
      ls $shm && echo listed)sh")});
  return run({argv}).out;
}

}  // namespace

TEST_CASE("a run that is cut short while NCCL connects leaves no file in shared memory") {
  for (const auto* signal : {"TERM", "KILL"}) {
    INFO(signal);
    CHECK(left_after("nccl-hangs", cat("check & await_files 2; kill -", signal, " $!; wait")) ==
          "listed\n");
  }
}

TEST_CASE("ranks that hang, fail or crash while NCCL connects leave no file in shared memory") {
  CHECK(left_after("nccl-hangs", "(check --set nccl-allreduce.params.collective_timeout=1s)") ==
        "listed\n");
  CHECK(left_after("nccl-no-kernel", "(check)") == "listed\n");
  CHECK(left_after("nccl-hangs", "check & await_files 2; kill -SEGV $(holders); wait") ==
        "listed\n");
}

TEST_CASE("another job's file in shared memory stays") {
  CHECK(
      left_after("nccl-no-kernel", "mkdir -p $shm; exec 7>$shm/nccl-theirs; (check); exec 7>&-") ==
      "nccl-theirs\nlisted\n");
}

}  // namespace test
