// Who wrote a line and who is at fault, under each launcher. The logs are made up, in the
// launchers' own words.
#include "triage/job_files.hpp"

namespace test {
namespace {

using namespace std::string_literals;

constexpr const char* two_steps = "step 1 loss 2.5\nstep 2 loss 2.4\n";
constexpr const char* ecc = "RuntimeError: CUDA error: uncorrectable ECC error encountered\n";
constexpr const char* peer_closed =
    "RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.0.2]:4000\n";

std::string raises(const std::string& label, const std::string& error) {
  return cat(label, "Traceback (most recent call last):\n", label,
             "  File \"/srv/train.py\", line 9, in main\n", label, "    step()\n", label, error);
}

}  // namespace

TEST_CASE("under srun, a task is a rank, and its host gets the command that tests it") {
  const Report report = triage_files(
      {{"slurm-7.out", cat("0: ", two_steps, raises(" 2: ", ecc), raises(" 0: ", peer_closed),
                           "srun: error: gpu17: task 2: Exited with exit code 1\n",
                           "srun: error: gpu16: tasks 0-1: Exited with exit code 1\n")}});
  CHECK(report.triage.at("culprits") == "2 raised on gpu17");
  CHECK(report.triage.at("scope") == "node");
  CHECK(contains(report.triage.at("advice"), "srun --nodelist=gpu17 "));
}

TEST_CASE("torchrun's labels inside srun's count local ranks and nodes") {
  CHECK(culprits_in(cat("0: [default0]:", two_steps, raises("1: [default1]:[rank3]: ", ecc),
                        timed_out(0, "0: [default0]:"), timed_out(1, "0: [default1]:"),
                        "srun: error: gpu17: task 1: Exited with exit code 1\n")) ==
        "3 raised on gpu17");
  CHECK(culprits_in(cat(two_steps, raises("1: [default1]:", "KeyError: 'label'\n"),
                        timed_out(2, "1: [default0]:"), timed_out(1, "0: [default1]:"))) ==
        "3 raised");
}

TEST_CASE("the silent rank is blamed, whatever torchrun calls the root cause") {
  CHECK(culprits_in(cat(two_steps, timed_out(0), timed_out(1), timed_out(3),
                        summarised(2, 2, -15, "gpu17"), root_cause,
                        summarised(0, 0, -6, "gpu17"))) == "2 stalled on gpu17");
}

TEST_CASE("where the evidence singles out nobody, triage says what to set for the next time") {
  for (const auto& log :
       {cat(two_steps, timed_out(0), timed_out(1), timed_out(2), timed_out(3)),
        cat(two_steps, timed_out(5), root_cause, summarised(5, 5, -6, "gpu17")),
        cat(two_steps, timed_out(0, "(Worker pid=70) "), timed_out(1, "(Worker pid=71) "),
            "(Worker pid=73) [rank3]: Watchdog caught collective operation timeout ",
            "[repeated 2x across cluster]\n")}) {
    INFO(log);
    const Report report = triage_files({{"job.log", log}});
    CHECK(report.triage.at("culprits").empty());
    CHECK(contains(report.triage.at("advice"), "singles out no rank"));
    CHECK(contains(report.triage.at("advice"), "TORCH_NCCL_TRACE_BUFFER_SIZE"));
  }
}

TEST_CASE("the one rank that times out in another operation is mismatched") {
  CHECK(culprits_in(cat(two_steps, timed_out(0, "", "BROADCAST"), timed_out(1), timed_out(2),
                        timed_out(3))) == "0 mismatched");
}

TEST_CASE("the rank that aborts on another's odd message is no culprit") {
  const Report report = triage_files(
      {{"job.log",
        cat(two_steps, "  what():  [enforce fail at pair.cc:456] op.preamble.length <= ",
            "op.nbytes. 524288 vs 512\n", raises("[rank0]: ", peer_closed),
            raises("[rank1]: ", peer_closed), root_cause, summarised(2, 2, -6, "gpu17"))}});
  CHECK(report.triage.at("culprits").empty());
  CHECK(report.triage.at("code") == "errors.collective-mismatch");
}

TEST_CASE("ranks that fail alike are no culprits") {
  std::string log = two_steps;
  for (int rank = 0; rank < 4; ++rank) log += raises(cat("[rank", rank, "]: "), "KeyError: 'x'\n");
  CHECK(culprits_in(log).empty());
  CHECK(culprits_in("[rank 4] cudaMalloc failed: unknown error\n"
                    "[rank 9] cudaMalloc failed: unknown error\n")
            .empty());
}

TEST_CASE("a job that its scheduler ends has no culprit, unless a node failed") {
  const std::string cancelled =
      "slurmstepd: error: *** JOB 7 ON gpu16 CANCELLED AT 2026-01-01T10:00:00 DUE TO ";
  CHECK(culprits_in(cat(two_steps, cancelled, "TIME LIMIT ***\n", root_cause,
                        summarised(1, 1, -15, "gpu16"), "srun: error: gpu17: task 1: Killed\n"))
            .empty());
  const Report report = triage_files(
      {{"job.log", cat(two_steps, "srun: error: Node failure on gpu[17-18]\n", cancelled,
                       "NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS ***\n")}});
  CHECK(contains(report.triage.at("advice"), "--nodelist=gpu17,gpu18 "));
}

TEST_CASE("mp.spawn and mpirun name the process that ended") {
  const std::string spawn = "torch.multiprocessing.spawn.";
  CHECK(
      culprits_in(cat(two_steps, spawn, "ProcessExitedException: process 1 terminated with signal ",
                      "SIGKILL\n")) == "1 died");
  CHECK(culprits_in(cat(two_steps, spawn, "ProcessRaisedException: \n\n",
                        "-- Process 2 terminated with the following error:\n",
                        raises("", "KeyError: 'label'\n"))) == "2 raised");
  CHECK(culprits_in(cat(two_steps, raises("[prterun-a-1@1,0]<stderr>: ", peer_closed),
                        "prterun noticed that process rank 5 with PID 70 on node gpu17 exited on\n",
                        "signal 11 (Segmentation fault).\n")) == "5 died on gpu17");
}

TEST_CASE("DeepSpeed's map gives the host, and its last line blames nobody") {
  const std::string start =
      "gpu16: [2026-01-01 10:00:00,1] [INFO] [launch.py:1:main] global_rank_mapping=defaultdict("
      "<class 'list'>, {'gpu16': [0, 1], 'gpu17': [2, 3]})\n";
  const std::string end =
      "gpu17: [2026-01-01 10:09:00,1] [ERROR] [launch.py:3:sigkill_handler] ['python', 'train.py', "
      "'--local_rank=1'] exits with return code = 1\n";
  CHECK(culprits_in(cat(start, two_steps, raises("gpu17: [rank2]: ", ecc), end)) ==
        "2 raised on gpu17");
  CHECK(culprits_in(cat(start, two_steps, end)).empty());
}

TEST_CASE("Ray and vLLM name their workers") {
  CHECK(culprits_in(cat("(Trainer pid=9) - (node_id=a, ip=10.0.0.1, pid=70) world_rank=0, x\n",
                        "(Trainer pid=9) - (node_id=b, ip=10.0.0.2, pid=71) world_rank=1, x\n",
                        two_steps, raises("(RayTrainWorker pid=71, ip=10.0.0.2) ", ecc))) ==
        "1 raised on 10.0.0.2");
  CHECK(culprits_in(cat("(VllmWorker rank=0 pid=70) INFO ready\n",
                        "(VllmWorker rank=3 pid=73) ERROR 01-01 [executor.py:5] ", ecc,
                        "vllm.v1.engine.exceptions.EngineDeadError: EngineCore encountered an ",
                        "issue\n")) == "3 raised");
  CHECK(culprits_in("ERROR 01-01 [executor.py:1] Worker proc VllmWorker-2 died unexpectedly, "
                    "shutting down executor.\n") == "2 died");
}

TEST_CASE("JAX's lists name the dead and the late, and not the first to arrive") {
  const std::string task = "/job:jax_worker/replica:0/task:";
  CHECK(culprits_in(cat("UNAVAILABLE: The following tasks are unhealthy (stopped sending ",
                        "heartbeats):\n", task, "2\nThe tasks have crashed.\n")) ==
        "2 unreachable");
  CHECK(culprits_in(cat("DEADLINE_EXCEEDED: Barrier timed out. Id: x\n",
                        "The first task at the barrier: ", task, "0. Some timed out task names:\n",
                        task, "5\n")) == "5 stalled");
}

TEST_CASE("a pod's log is joined from its pieces, and the pod is the host") {
  const std::string stamp = "2026-01-01T10:00:00.000000001Z ";
  const auto path = [](int pod) {
    return cat("pods/ml_train-", pod, "_0f0f0f0f-0f0f-0f0f-0f0f-0f0f0f0f0f0f/main/0.log");
  };
  const Report report = triage_files(
      {{path(0), timed_out(0, stamp + "stderr F ")},
       {path(1), cat(stamp, "stderr P [rank1]: RuntimeError: CUDA error: uncorrectable E\n", stamp,
                     "stdout F saved\n", stamp, "stderr F CC error encountered\n")}});
  CHECK(report.triage.at("culprits") == "1 raised on train-1");
  CHECK(report.triage.at("code") == "errors.cuda-214");
  CHECK(contains(report.triage.at("advice"), "kubectl get pod -o wide train-1"));
}

TEST_CASE("NCCL's lines give a rank its host and its GPU, and --redact hides the host") {
  const Scratch scratch;
  std::string log;
  for (int rank = 0; rank < 2; ++rank) {
    log += cat("gpu1", rank, ":70:70 [0] NCCL INFO comm 0x1 rank ", rank,
               " nranks 2 cudaDev 0 nvmlDev 5 busId 1b000 commId 0x2 - Init COMPLETE\n");
  }
  const std::string path = scratch.write("job.log", log + two_steps + raises("[rank1]: ", ecc));
  CHECK(contains(triage_of({path}).summary, "Rank 1 on gpu11 (GPU 5) raised"));
  CHECK_FALSE(contains(triage_of({"--redact", path}).exit.out, "gpu11"));
}

TEST_CASE("a host's name from a log never gets into a command as code") {
  const Report report =
      triage_files({{"job.log", cat(two_steps, root_cause, summarised(1, 1, -9, "a;touch${IFS}x"),
                                    timed_out(0))}});
  CHECK(report.triage.at("culprits") == "1 died");
  CHECK_FALSE(contains(report.triage.at("advice"), "touch"));
}

TEST_CASE("only the last attempt is judged, and the earlier ones are noted") {
  const std::string first = raises("[rank1]: ", ecc);
  const std::string last = raises("[rank0]: ", "KeyError: 'label'\n");
  const auto failed = [](int local, int pid) {
    return cat("E0101 10:00:00.1 60 api.py:8] failed (exitcode: 1) local_rank: ", local,
               " (pid: ", pid, ") of binary: python\n");
  };
  for (const Files& files : std::initializer_list<Files>{
           {{"logs/a/attempt_0/1/stderr.log", first},
            {"logs/a/attempt_1/0/stderr.log", last},
            {"logs/a/attempt_1/1/stderr.log", timed_out(1)}},
           {{"slurm-99.out", first}, {"slurm-100.out", last + timed_out(1)}},
           {{"job.log", cat(two_steps, first, failed(1, 6001), two_steps, last, failed(0, 7000),
                            summarised(1, 1, -15, "localhost"), root_cause,
                            summarised(0, 0, 1, "localhost"))}}}) {
    INFO(files.begin()->first);
    const Report report = triage_files(files);
    CHECK(report.triage.at("culprits").starts_with("0 raised"));
    CHECK(report.triage.at("scope") == "application");
    CHECK(contains(report.triage.at("warnings"), "Only the last attempt is judged"));
  }
}

TEST_CASE("a traceback that Python only reports is no error, and hides none") {
  const std::string ignored = "Exception ignored in: <function Loader.__del__ at 0x7f>\n" +
                              raises("", "AttributeError: 'NoneType' has no attribute 'close'\n");
  CHECK(triage_files({{"job.log", two_steps + ignored}}).triage.at("line").empty());
  CHECK(triage_files({{"job.log", ignored + raises("", ecc)}}).triage.at("code") ==
        "errors.cuda-214");
}

TEST_CASE("an unknown error is told apart from a log without errors, and blames nothing") {
  const Report unknown =
      triage_files({{"job.log", two_steps + "FrobnicatorError: out of frobs\n"s}});
  CHECK(contains(unknown.triage.at("title"), "unknown"));
  CHECK(unknown.triage.at("line_number") == "3");
  CHECK(unknown.triage.at("outcome") != "application");
  CHECK(unknown.triage.at("likely_causes").empty());
  CHECK(triage_files({{"job.log", two_steps}}).triage.at("title") == "The logs show no error.");
}

}  // namespace test
