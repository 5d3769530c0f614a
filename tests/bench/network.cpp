// How long the search for a bad node takes, and how the tasks' meeting grows. All of it is
// simulated.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <format>
#include <fstream>
#include <lab/meeting.hpp>

#include "bench/measure.hpp"

namespace test {
namespace {

namespace lab = probehost::lab;

constexpr int meeting_rounds = 3;
constexpr probehost::Millis ample = 120'000;

struct MeetingCost {
  double files = 0;
  double cpu_seconds = 0;
};

/// Each round has a message to a neighbour and a post about as large as a node's outcomes.
int attend(const Scratch& scratch, std::size_t task, std::size_t tasks) {
  lab::Meeting meeting(scratch.path("m"), task, tasks, {.join = ample, .silence = 10'000});
  for (int round = 0; round < meeting_rounds; ++round) {
    meeting.send((task + 1) % tasks, cat("address-", round), "an address");
    meeting.exchange(std::string(256, 'x'), ample);
  }
  if (task == 0) {
    using Entries = std::filesystem::recursive_directory_iterator;
    std::ofstream(scratch.path("files")) << std::distance(Entries(scratch.path("m")), {});
  }
  meeting.exchange(true, ample);
  return meeting.members().size() == tasks ? 0 : 1;
}

/// On a cluster each task has its own CPU, so a task's CPU time stands for its time.
MeetingCost meet(std::size_t tasks) {
  const Scratch scratch;
  const double start = seconds_now();
  for (std::size_t task = 0; task < tasks; ++task) {
    if (fork() != 0) continue;
    (void)std::signal(SIGTERM, SIG_DFL);
    _exit(attend(scratch, task, tasks));
  }
  MeetingCost cost;
  for (std::size_t task = 0; task < tasks; ++task) {
    int status = 0;
    rusage usage{};
    REQUIRE((wait4(-1, &status, 0, &usage) > 0 && status == 0));
    for (const timeval& time : {usage.ru_utime, usage.ru_stime})
      cost.cpu_seconds +=
          static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
  }
  cost.cpu_seconds /= static_cast<double>(tasks);
  cost.files = std::stod(scratch.read("files")) / static_cast<double>(tasks);
  say(std::format("{} tasks: {:.1f} files and {:.0f} ms of CPU for each, {:.1f} s in all", tasks,
                  cost.files, cost.cpu_seconds * 1000, seconds_now() - start));
  return cost;
}

}  // namespace

TEST_CASE("a meeting's cost for each task, from 100 to 1,000 tasks", "[meeting]") {
  const MeetingCost few = meet(100);
  const MeetingCost many = meet(1000);
  at_most("files for each of 1,000 tasks over 100", many.files / few.files, 10);
  at_most("time for each of 1,000 tasks over 100", many.cpu_seconds / few.cpu_seconds, 10);
}

TEST_CASE("the time to find a bad rail among five simulated nodes", "[network]") {
  for (const auto* fault : {"rail-dead", "rail-slow"}) {
    double slowest = 0;
    for (std::size_t bad = 0; bad < 5; ++bad) {
      Strings nodes(5, "hgx-h100-ib");
      nodes[bad] = fault;
      const double start = seconds_now();
      REQUIRE(contains(Cluster(nodes).fleet("json").out, cat(R"("exclude": "n)", bad + 1, '"')));
      slowest = std::max(slowest, seconds_now() - start);
    }
    at_most(cat("seconds with ", fault, ", the slowest of five"), slowest, 20);
  }
}

}  // namespace test
