// Inputs that suggest another answer than the right one.
#include <probehost/files.hpp>

#include "triage/job_files.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using probehost::read_file;

constexpr const char* steps = "step 1 loss 2.5\nstep 2 loss 2.4\nstep 3 loss 2.3\n";
constexpr const char* left_out = "The dumps were left out as an older job's";
constexpr const char* banner = "Setting OMP_NUM_THREADS environment variable for each process\n";

std::string crash(const std::string& error, const std::string& function = "<module>") {
  return cat("Traceback (most recent call last):\n  File \"/srv/train.py\", line 9, in ", function,
             "\n    work()\n", error, "\n");
}

std::string log_of(const std::string& job) { return read_file(real_job(job + "/job.log")); }

/// The dumps of a job in which rank 3 stalled on 25 December.
Files dumps(std::initializer_list<int> ranks = {0, 1, 2, 3}, const std::string& ending = "") {
  Files files;
  for (const int rank : ranks)
    files[cat("trace_", rank, ending)] = read_file(real_job(cat("ddp-stalls/trace_", rank)));
  return files;
}

Report triage_with(const std::string& log, Files files = {}) {
  files["job.log"] = log;
  return triage_files(files);
}

std::string replaced(std::string text, const std::string& old, const std::string& with) {
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size()))
    text.replace(at, old.size(), with);
  return text;
}

}  // namespace

TEST_CASE("a report of probehost's own in a log is not taken for the job's output") {
  const auto report_on = [](const std::string& node, const Strings& arguments) {
    Strings argv = simulator(node);
    probehost::extend(argv, probehost(arguments));
    return run({argv}).out;
  };
  for (const auto* job : {"ddp-stalls", "ddp-gloo-killed"}) {
    const std::string log = log_of(job);
    const std::string answer = report_on("gpu-off-the-bus", {"triage", real_job(job)});
    REQUIRE(contains(answer, "Xid 79"));
    const auto plain = triage_with(log).triage;
    for (const auto& with : {log + answer, answer + log}) {
      const auto found = triage_with(with).triage;
      for (const auto* field : {"code", "culprits", "warnings"})
        CHECK(found.at(field) == plain.at(field));
    }
  }
  // Under a launcher's labels, with another task's lines between.
  const std::string mixed =
      "0: " + replaced(report_on("gpu-off-the-bus", {"-v"}), "\n", "\n1: waiting\n0: ") + "\n";
  CHECK(triage_with(mixed).triage.at("code").empty());
  CHECK(triage_with(mixed + "1:        CUDA error: unknown error\n").triage.at("code") ==
        "errors.cuda-999");
}

TEST_CASE("dumps that the logs contradict are left out") {
  for (const auto& [job, culprit] : {std::pair{"ddp-gloo-killed", "2 died on localhost"},
                                     {"mpi-stalls", "1 stalled"},
                                     {"ddp-healthy-info", ""}}) {
    INFO(job);
    const Report report = triage_with(log_of(job), dumps());
    CHECK(report.triage.at("culprits") == culprit);
    CHECK(contains(report.triage.at("warnings"), left_out));
  }
}

TEST_CASE("dumps are left out if the job failed days later, but not in another time zone") {
  const auto warnings = [](const char* time) {
    return triage_with(replaced(log_of("ddp-stalls"), "1225 20:", time), dumps())
        .triage.at("warnings");
  };
  CHECK(contains(warnings("1228 20:"), left_out));
  CHECK(contains(warnings("0102 20:"), left_out));
  CHECK(warnings("1226 10:").empty());
  CHECK(warnings("1225 08:").empty());
}

TEST_CASE("the age of its file leaves a dump out only beside a log without errors") {
  const auto with_old_files = [](const std::string& log) {
    const Scratch scratch;
    write_files(scratch, dumps());
    for (const auto& file : fs::directory_iterator(scratch.path()))
      fs::last_write_time(file, file.last_write_time() - std::chrono::days(3));
    scratch.write("job.log", log);
    return triage_of({scratch.path()}).triage.at("culprits");
  };
  CHECK(with_old_files(log_of("ddp-stalls")) == "3 stalled on localhost");
  CHECK(with_old_files(steps).empty());
  const Report same_age = triage_with(steps, dumps());
  CHECK(same_age.triage.at("culprits") == "3 stalled");
  CHECK(contains(same_age.triage.at("warnings"), "check that the dumps are not an older job's"));
}

TEST_CASE("buffered steps and wandb's summary do not hide a crash") {
  const std::string error = crash("KeyError: 'label'");
  const Report buffered = triage_with(error + steps);
  CHECK(buffered.triage.at("code") == "errors.application");
  CHECK(contains(buffered.triage.at("warnings"), "buffered"));
  CHECK(triage_with(steps + error + "wandb: epoch 3\nwandb: loss 0.3\nwandb: step 200\n")
            .triage.at("code") == "errors.application");

  std::string many;
  for (int count = 0; count < 200; ++count) many += steps;
  CHECK(triage_with(many + error + steps).triage.at("code") == "errors.application");
  for (const auto& caught :
       {error + many, steps + error + steps, crash("KeyError: 'label'", "load") + steps})
    CHECK(triage_with(caught).triage.at("title") == "The logs show no error that ended the job.");
}

TEST_CASE("without labels, another rank's last step does not hide a crash") {
  const Report report =
      triage_with(cat(steps, crash("RuntimeError: CUDA error: out of memory"), "step 4 loss 2.2\n",
                      "socketProgress: Connection closed by remote peer gpu17<60268>\n",
                      summarised(3, 3, -15, "gpu17"), root_cause, summarised(2, 2, 1, "gpu17")));
  CHECK(report.triage.at("culprits") == "2 raised on gpu17");
  CHECK(report.triage.at("code") == "errors.cuda-2");
}

TEST_CASE("without labels, ranks that all log NCCL's same error are no culprits") {
  std::string log = log_of("ddp-duplicate-gpu");
  for (int rank = 0; rank < 4; ++rank) log = replaced(log, cat("[rank", rank, "]: "), "");
  CHECK(culprits_in(log).empty());
}

TEST_CASE("a node's Xid is the first cause of a stall, and an application's is only noted") {
  const auto with_xid = [](const char* xid) {
    return triage_with(log_of("ddp-stalls"),
                       {{"dmesg", cat("[9.1] NVRM: Xid (PCI:0000:33:00): ", xid, ", pid=7\n")}});
  };
  CHECK(with_xid("79").triage.at("likely_causes").starts_with("errors.xid-79"));
  CHECK(with_xid("79").triage.at("scope") == "node");
  CHECK(with_xid("43").triage.at("code") == "errors.nccl-timeout");
  CHECK(contains(with_xid("43").triage.at("warnings"), "another program's"));
}

TEST_CASE("a launcher's summary alone shows a failure, and no culprit") {
  const Report report = triage_with(root_cause + summarised(2, 2, 1, "gpu17"));
  CHECK(contains(report.triage.at("title"), "a process failed"));
  CHECK(report.triage.at("culprits").empty());
}

TEST_CASE("what a pipe gave before it stalled is judged at the time limit") {
  const Report report = read_report(run(
      {{"sh", "-c", R"({ cat "$1"; sleep 4; } | "$0" triage - --no-run --format json --timeout 3s)",
        installed("bin/probehost"), real_job("ddp-stalls/job.log")}}));
  CHECK(report.triage.at("culprits") == "3 stalled on localhost");
  CHECK(contains(report.triage.at("warnings"), "time limit"));
}

TEST_CASE("an empty log is not called free of errors") {
  const Report report = triage_with("");
  CHECK(report.triage.at("title").starts_with("Nothing was read"));
  CHECK(report.exit.status == 0);
}

TEST_CASE("a training that steps on and finishes has survived an error, unlike its job script") {
  const std::string error = "prompt: CUDA error: an illegal memory access was encountered\n";
  CHECK(triage_with(error + "step 4 loss 2.2\nTraining finished.\n").triage.at("code").empty());
  CHECK(triage_with(steps + error + "Training finished.\n").triage.at("code") == "errors.cuda-700");
}

TEST_CASE("a rerun in the same file is a new attempt, and another node's log is not") {
  const std::string failed = log_of("ddp-recovered-oom");
  for (const std::string stamp : {"", "W1226 09:00:00.1 7 run.py:8] "}) {
    const Report report = triage_with(cat(failed, stamp, banner, steps));
    CHECK(report.triage.at("culprits").empty());
    CHECK(contains(report.triage.at("warnings"), "Only the last attempt is judged"));
  }
  CHECK(culprits_in(cat(failed, "W1225 09:00:00.1 7 run.py:8] ", banner, steps))
            .starts_with("3 raised"));
  CHECK(culprits_in(cat(read_file(real_job("nodes-exception/node1.log")),
                        read_file(real_job("nodes-exception/node0.log"))))
            .starts_with("2 raised"));
}

TEST_CASE("labels are read behind a prefix that is not known") {
  for (const std::string prefix :
       {"Dec 25 20:09:30 gpu0 bash[123]: ", "trainer-1  | ", "     8\t", "> ", "17982293,\""}) {
    INFO(prefix);
    CHECK(culprits_in(cat(steps, prefix, "[default2]:KeyError: 'label'\n",
                          timed_out(0, prefix + "[default0]:"),
                          timed_out(1, prefix + "[default1]:"))) == "2 raised");
    CHECK(culprits_in(cat(steps, prefix, "gpu17:70:70 [0] NCCL INFO comm 0x1 rank 2 nranks 3 ",
                          "cudaDev 0 busId 1b000 - Init COMPLETE\n", timed_out(0, prefix),
                          timed_out(1, prefix))) == "2 stalled on gpu17");
  }
}

TEST_CASE("of a rank without a dump or a log, nothing is made up") {
  const Report report = triage_files(dumps({0, 1, 2}));
  CHECK(report.summary == "Rank 3 left no dump; the other 3 waited for it in all-reduce 14.");
  CHECK_FALSE(contains(report.exit.out, "went down"));
  CHECK(triage_files(dumps({0})).triage.at("title").starts_with("The dumps show rank 0 waiting"));
}

TEST_CASE("a missing dump changes neither the count of those that waited nor the confidence") {
  for (const Files& files : {dumps({1, 2, 3}), dumps({0, 1, 2}), dumps({0, 1, 2, 3}, ".4711"),
                             dumps({0, 1, 2, 3}, ".47110815")}) {
    const Report report = triage_with(log_of("ddp-stalls"), files);
    CHECK(contains(report.summary, "Rank 3 on localhost never joined all-reduce 14; the other 3 "));
    CHECK_FALSE(contains(report.exit.out, "confirmed"));
    CHECK(report.triage.at("warnings").empty());
  }
}

TEST_CASE("a launcher that is killed under srun gives the host") {
  const Report report = triage_with(cat("0: ", banner, "1: ", banner, steps, timed_out(0, "0: "),
                                        timed_out(1, "0: "), "srun: error: gpu17: task 1: Killed\n",
                                        "srun: error: gpu16: task 0: Exited with exit code 1\n"));
  CHECK(report.triage.at("code") == "errors.signal-kill");
  CHECK(contains(report.triage.at("advice"), "--nodelist=gpu17 "));
}

TEST_CASE("a time limit and a bare exit are not called the application's own error") {
  CHECK(triage_with(steps + "slurmstepd: error: *** JOB 7 ON gpu16 CANCELLED AT "
                            "2026-01-01T10:00:00 DUE TO TIME LIMIT ***\n"s)
            .triage.at("outcome") == "not-run");
  const Report exited =
      triage_with(cat(steps, "config error: no validation set\n", summarised(0, 0, -15, "gpu17"),
                      root_cause, summarised(1, 1, 1, "gpu17")));
  CHECK(exited.triage.at("culprits") == "1 died on gpu17");
  CHECK(exited.triage.at("outcome") == "not-run");
  CHECK(contains(exited.exit.out, "line 4: config error"));
}

TEST_CASE("the node is blamed only for what the log leaves open") {
  const auto outcome = [](const char* node, const std::string& log) {
    const Scratch scratch;
    return simulate(node, "triage " + scratch.write("job.log", log)).triage.at("outcome");
  };
  const auto lacks_memory = [](const char* own) {
    return cat("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has ",
               "a total capacity of 80.00 GiB of which 1.00 GiB is free. Including non-PyTorch ",
               "memory, this process has ", own, " memory in use.\n");
  };
  CHECK(outcome("busy", lacks_memory("79.00 GiB")) == "application");
  CHECK(outcome("busy", lacks_memory("790.00 MiB")) == "reproduced");
  CHECK(outcome("small-shm", "RuntimeError: unable to allocate shared memory(shm) for file\n") ==
        "reproduced");
  CHECK(outcome("memory-stuck-bit", "RuntimeError: 'Sqrt' returned nan values in its output\n") ==
        "reproduced");
  CHECK(outcome("gpu-off-the-bus",
                cat(steps, timed_out(0), timed_out(1), summarised(2, 2, -15, "elsewhere7"),
                    root_cause, summarised(0, 0, -6, "elsewhere7"))) == "other-fault");
}

TEST_CASE("the answer repeats neither the error nor a test that was just run") {
  const Scratch scratch;
  const std::string shown =
      run({probehost({"triage", "--no-run", scratch.write("bug.log", "KeyError: 'label'\n")})}).out;
  CHECK(contains(shown, "cause 1  As the error says."));
  const std::string here = probehost::trim(run({{"uname", "-n"}}).out);
  const std::string log = cat(steps, timed_out(0), timed_out(1), summarised(2, 2, -15, here),
                              root_cause, summarised(0, 0, -6, here));
  const Report report = simulate("h100", "triage " + scratch.write("job.log", log));
  CHECK(contains(report.triage.at("conclusion"), "where to look next"));
  CHECK_FALSE(contains(report.triage.at("advice"), "ssh "));
}

}  // namespace test
