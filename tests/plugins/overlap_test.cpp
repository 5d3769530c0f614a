// On one GPU, multi-process-sharing runs while nccl-allreduce loads its kernels.
#include <catch2/catch_test_macros.hpp>

#include "support/report.hpp"

namespace test {
namespace {

const std::string both = "--only nccl-allreduce,multi-process-sharing";
/// NCCL's start must take long enough for the other probe to begin.
const std::string with_delays = " --set latency.scale=1";

bool overlapped(const Report& report) {
  return report.probe("multi-process-sharing").start < report.probe("nccl-allreduce").end;
}

}  // namespace

TEST_CASE("sharing beside NCCL's start gives what it gives alone") {
  const Report beside = simulate("h100" + with_delays, both);
  const Report alone = simulate("h100", both + " --jobs 1");
  CHECK(overlapped(beside));
  CHECK_FALSE(overlapped(alone));
  CHECK(beside.verdict == "pass");
  CHECK(beside.probe("multi-process-sharing").summary ==
        alone.probe("multi-process-sharing").summary);
}

TEST_CASE("nothing runs beside an all-reduce between GPUs, or one with a short limit") {
  CHECK_FALSE(overlapped(simulate("a100-pcie" + with_delays, both)));
  CHECK_FALSE(overlapped(
      simulate("h100" + with_delays, both + " --set nccl-allreduce.params.collective_timeout=5s")));
}

TEST_CASE("NCCL's ranks change no diagnosis of sharing, and its clients none of NCCL") {
  for (const auto* fault : {"small-gpu", "mps-few-clients", "fifth-process-fails-once",
                            "contexts-collide", "no-ipc", "nccl-fails-once"}) {
    INFO(fault);
    const std::string node = cat("h100 --fault ", fault);
    const Report beside = simulate(node + with_delays, both);
    const Report alone = simulate(node, both + " --jobs 1");
    CHECK_FALSE(alone.alarms().empty());
    CHECK(beside.alarms() == alone.alarms());
    CHECK(beside.probe("multi-process-sharing").reason ==
          alone.probe("multi-process-sharing").reason);
  }
}

}  // namespace test
