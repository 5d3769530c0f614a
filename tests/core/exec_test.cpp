// `probehost exec` around jobs that are shell scripts.
#include <catch2/catch_test_macros.hpp>
#include <csignal>
#include <probehost/files.hpp>

#include "support/report.hpp"
#include "support/terminal.hpp"

namespace test {
namespace {

Strings around(const std::string& script, const std::string& flags = "") {
  Strings argv = probehost(words("exec " + flags));
  probehost::extend(argv, {"--", "sh", "-c", script});
  return argv;
}

/// Runs a shell command in which $X is probehost.
Exit shell(const Scratch& scratch, const std::string& command, Strings env = {}) {
  probehost::extend(env, {"X=" + installed("bin/probehost"), "TMPDIR=" + scratch.path()});
  return run({.argv = {"sh", "-c", command}, .env = env, .folder = scratch.path()});
}

Exit on_node(const Scratch& scratch, const std::string& node, const Strings& command) {
  Strings argv = simulator(node);
  probehost::extend(argv, command);
  return run({.argv = argv, .env = {"TMPDIR=" + scratch.path()}, .folder = scratch.path()});
}

}  // namespace

TEST_CASE("exec passes a job's input and output on, and adds no word to one that succeeds") {
  const Scratch scratch;
  const Exit exit =
      shell(scratch, R"(printf 'a\0\377' | "$X" exec -- sh -c 'cat; echo "$1" >&2' sh --help)");
  CHECK(exit.status == 0);
  CHECK(exit.out == std::string("a\0\377", 3));
  CHECK(exit.err == "--help\n");
  CHECK(probehost::list_folder(scratch.path()).empty());
  CHECK(shell(scratch, R"("$X" exec -- seq 3000000 | cksum)").out ==
        shell(scratch, "seq 3000000 | cksum").out);
  CHECK(shell(scratch, R"("$X" exec -- sh -c 'echo 1; echo 2 >&2; echo 3' 2>&1)").out ==
        "1\n2\n3\n");
}

TEST_CASE("the word exec starts a job only where it is the command") {
  const Scratch scratch;
  scratch.write("exec", "step 1\n");
  // Taken for a job, the second log would be dropped without a word.
  CHECK(contains(shell(scratch, R"("$X" triage --no-run exec -- job.log)").err,
                 "unexpected argument 'job.log'"));
  CHECK(shell(scratch, R"("$X" --profile list exec -- echo triage --)").out == "triage --\n");
}

TEST_CASE("in other commands, two dashes end the flags") {
  const Scratch scratch;
  scratch.write("-job.log", "CUDA_ERROR_UNKNOWN\n");
  const Exit exit = shell(scratch, R"("$X" triage --no-run -- -job.log)");
  CHECK(exit.status == 0);
  CHECK(contains(exit.out, "-job.log, line 1"));
}

TEST_CASE("exec gives the job its caller's signals and descriptors, and no others") {
  const Scratch scratch;
  for (const std::string look :
       {"grep ^Sig[BI] /proc/self/status", "ls /proc/self/fd 7</dev/null <&-"})
    CHECK(shell(scratch, "trap '' HUP; $X exec -- " + look).out ==
          shell(scratch, "trap '' HUP; " + look).out);
}

TEST_CASE("exec triages a job that fails, tests its node, and keeps its exit status") {
  const Scratch scratch;
  const Exit exit =
      on_node(scratch, "fabric-manager-stopped",
              around("echo step 1; echo 'CUDA error: system not yet initialized' >&2; exit 7",
                     "--output new/r.json"));
  CHECK(exit.status == 7);
  CHECK(exit.out == "step 1\n");
  CHECK(contains(exit.err, "Fabric Manager is not running"));
  CHECK(read_report({.out = scratch.read("new/r.json")}).triage.at("outcome") == "reproduced");

  const Exit crash = on_node(scratch, "h100", around("kill -SEGV $$", "--output /dev/null/r.json"));
  CHECK(crash.status == 128 + SIGSEGV);
  CHECK(contains(crash.err, "errors.signal-segv"));
  CHECK(on_node(scratch, "h100", around("exit 9", "--profile absent")).status == 9);
}

TEST_CASE("exec weighs how the job ended") {
  const Scratch scratch;
  const auto triage = [&](const std::string& node, const std::string& script) {
    on_node(scratch, node, around(script, "--output r.json"));
    return read_report({.out = scratch.read("r.json")}).triage;
  };
  const std::string caught = "echo \"KeyError: 'cache'\" >&2; echo loading the data; ";
  for (const auto* end : {"kill -KILL $$", "exit 137"})
    CHECK(triage("oom-kill", caught + end).at("outcome") == "reproduced");
  CHECK(triage("h100", caught + "kill -SEGV $$").at("code") == "errors.signal-segv");
  CHECK(triage("h100", caught + "exit 1").at("outcome") == "application");
  // Here the launcher has killed the others because of the exception.
  const std::string srun = "echo 'srun: error: n1: task 0: Exited with exit code 1' >&2; exit 137";
  for (const auto& error : {caught, std::string("echo 'RuntimeError: no cake' >&2; ")})
    CHECK(triage("h100", error + srun).at("code") != "errors.signal-kill");

  const auto aborted = triage("gpu-off-the-bus", "kill -ABRT $$");
  CHECK(aborted.at("code") == "errors.signal-abort");
  CHECK(aborted.at("outcome") == "other-fault");
  CHECK(contains(triage("h100", "exit 4").at("line"), "exited with status 4"));
}

TEST_CASE("exec reads the error of a job that has written binary data") {
  const Scratch scratch;
  for (const auto* data : {"cat $X", "gzip -1 <$X", R"(printf '\050\265\057\375')"}) {
    const Exit exit = shell(scratch, R"("$X" exec --disable '*' -- sh -c "$JOB" 2>&1)",
                            {cat("JOB=", data,
                                 " | head -c 99; head -c 99999 /dev/zero | tr '\\0' '\\1'; echo; "
                                 "echo CUDA error: unknown error; exit 1")});
    CHECK(contains(exit.out, "errors.cuda-999"));
  }
}

TEST_CASE("exec finds an error at either end of output that it cannot keep whole") {
  const Scratch scratch;
  const std::string error =
      "echo 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB';";
  const std::string flood = "yes step 1, loss 0.5 | head -c 42000000;";
  for (const auto& script : {error + flood, flood + error}) {
    const Exit exit = shell(scratch, R"("$X" exec --disable '*' -- sh -c "$JOB exit 1" >/dev/null)",
                            {"JOB=" + script});
    CHECK(contains(exit.err, "more GPU memory than is free"));
  }
}

TEST_CASE("exec switches the flight recorder on, unless the user has set it, and reads its dumps") {
  const Scratch scratch;
  const std::string show = R"("$X" exec -- env | grep ^TORCH_ | sort)";
  CHECK(contains(shell(scratch, show, {"VIRTUAL_ENV=/absent"}).out,
                 "TORCH_NCCL_TRACE_BUFFER_SIZE=2000"));
  CHECK(shell(scratch, show, {"TORCH_FR_BUFFER_SIZE=0"}).out == "TORCH_FR_BUFFER_SIZE=0\n");
  for (const std::string first : {"-u TORCH_FR_BUFFER_SIZE", "TORCH_FR_BUFFER_SIZE=9"}) {
    CHECK(shell(scratch, "$X exec -- env " + first + " TORCH_FR_BUFFER_SIZE=0 env | grep ^TORCH_")
              .out == "TORCH_FR_BUFFER_SIZE=0\n");
  }
  CHECK(contains(
      shell(scratch, "mkdir -p v/lib/python3.12/site-packages/torch-2.11.0.dist-info;" + show,
            {"VIRTUAL_ENV=" + scratch.path("v")})
          .out,
      "TORCH_FR_BUFFER_SIZE=2000"));
  const Strings env{"VIRTUAL_ENV=/absent",
                    "DUMPS=" PROBEHOST_SOURCE_DIR "/tests/triage/jobs/ddp-stalls"};
  const std::string job =
      R"("$X" exec --disable '*' -- sh -c 'for r in 0 1 2 3; do cat "$DUMPS/trace_$r" >"$TORCH_NCCL_DEBUG_INFO_TEMP_FILE$r"; done; exit 1')";
  for (const auto* before : {"", "TORCH_NCCL_DEBUG_INFO_TEMP_FILE=mine_ "})
    CHECK(contains(shell(scratch, before + job, env).err, "never joined all-reduce 14"));
}

TEST_CASE("exec passes a signal on once, and does not triage a job that was cancelled") {
  const Scratch scratch;
  scratch.write("job",
                "trap 'echo USR1' USR1; trap 'echo TERM; exit 5' TERM; echo $PPID >ready; while :; "
                "do sleep 0.05 & wait; done");
  const Exit exit = shell(scratch, R"sh(
      setsid "$X" exec -- sh job >out &
      until [ -s ready ]; do sleep 0.05; done
      pid=$(cat ready)
      seen() { until [ "$(wc -l <out)" -ge $1 ]; do sleep 0.05; done; sleep 0.2; }
      kill -USR1 $pid; seen 1; kill -USR1 -$pid; seen 2; kill -TERM $pid; wait $!)sh");
  CHECK(exit.status == 5);
  CHECK(scratch.read("out") == "USR1\nUSR1\nTERM\n");
  CHECK_FALSE(contains(exit.err, "probehost"));
  CHECK(run({around("kill -TERM $$")}).err.empty());
  CHECK(shell(scratch, R"({ "$X" exec -- yes; echo $? >&2; } | head -n 1)").err == "141\n");
}

TEST_CASE("a job goes on when exec, or the process that copies its output, is killed") {
  const Scratch scratch;
  for (const auto* victim :
       {"$PPID", "$(grep -ls \"^[0-9]* (job-output) . $PPID \" /proc/*/stat | cut -d/ -f3)"}) {
    scratch.write("job", cat("sleep 0.2; kill -KILL ", victim, " && sleep 0.2 && seq 300000"));
    CHECK(shell(scratch, R"("$X" exec -- sh job | wc -l)").out == "300000\n");
  }
}

TEST_CASE("exec does not wait for a daemon that the job has left, nor cut it off") {
  const Scratch scratch;
  scratch.write("job", "(until [ -e returned ]; do sleep 0.05; done; echo late) & echo early");
  CHECK(shell(scratch, R"({ "$X" exec -- sh job; touch returned; } | cat)").out == "early\nlate\n");
}

TEST_CASE("under exec a terminal stays a terminal, of the same size") {
  CHECK(run_on_terminal(around("test -t 1 && test -t 2 && stty size <&1"), {}, 91, 33) ==
        "33 91\r\n");
}

TEST_CASE("exec --before starts the job unless the profile fails") {
  const Scratch scratch;
  const Exit healthy = on_node(scratch, "h100", around("echo ran", "--before quick"));
  CHECK(healthy.out + healthy.err == "ran\n");
  const Exit faulty =
      on_node(scratch, "no-uvm", around("echo ran", "--before=quick --output r.json"));
  CHECK(faulty.status == 1);
  CHECK(faulty.out.empty());
  CHECK(contains(faulty.err, "nvidia_uvm is not loaded"));
  CHECK(read_report({.out = scratch.read("r.json")}).verdict == "fail");
  CHECK(on_node(scratch, "no-visible-gpus",
                probehost(words("exec --before quick -- env -u CUDA_VISIBLE_DEVICES echo ran")))
            .out == "ran\n");
  for (const auto& [node, profile] : {std::pair{"h100", "quik"}, {"busy", "quick"}})
    CHECK(on_node(scratch, node, around("echo ran", cat("--before ", profile))).out == "ran\n");
}

TEST_CASE("exec tests the Python environment that the job's program lies in") {
  const Scratch scratch;
  shell(scratch,
        "mkdir -p v/bin v/lib/python3.12/site-packages/nvidia_cuda_runtime-99.0.1.dist-info; touch "
        "v/pyvenv.cfg; ln -s /bin/sh v/bin/python");
  Strings argv =
      probehost({"exec", "--", "v/bin/python", "-c",
                 "echo 'CUDA driver version is insufficient for CUDA runtime version'; exit 1"});
  CHECK(contains(on_node(scratch, "h100", argv).err, "99.0"));
}

TEST_CASE("exec tests the node even if it cannot keep the job's output") {
  const Scratch scratch;
  // No file may grow, as on a full disk.
  const Exit exit = shell(scratch, R"((trap '' XFSZ; ulimit -f 0;
    "$X" exec --only host-health -- sh -c 'echo broken; exit 7'; echo "status $?") 2>&1 | cat)");
  INFO(exit.out);
  CHECK(
      contains(exit.out, "Its output cannot be kept (File too large), so only the node is tested"));
  CHECK(contains(exit.out, "Verdict:"));
  CHECK(contains(exit.out, "status 7"));
}

TEST_CASE("exec keeps the output elsewhere if its folder no longer takes it") {
  const Scratch scratch;
  const Exit exit = shell(
      scratch,
      R"("$X" exec --disable '*' -- sh -c 'rmdir probehost-exec-*; echo CUDA error: unknown error; exit 1')");
  CHECK(contains(exit.err, "errors.cuda-999"));
}

TEST_CASE("a mistake in exec's options does not cost the diagnosis") {
  const Scratch scratch;
  const Exit before =
      on_node(scratch, "no-uvm", around("echo ran", "--before quick --output r.foo"));
  CHECK(before.status == 1);
  CHECK(contains(before.err, "names no format"));
  CHECK(contains(before.err, "nvidia_uvm is not loaded"));
  for (const auto* flags : {"--profile nope", "--timeout banana", "--set x", "--format xml"}) {
    const Exit exit = on_node(
        scratch, "h100", around("echo 'CUDA error: device-side assert triggered'; exit 7", flags));
    INFO(flags << exit.err);
    CHECK(exit.status == 7);
    CHECK(contains(exit.err, "device-side assert"));
  }
}

TEST_CASE("exec does not triage a job that ignores SIGPIPE and ends for want of a reader") {
  const Scratch scratch;
  const Exit exit = shell(scratch, R"("$X" exec -- sh -c "trap '' PIPE; yes" | head -n 1)");
  CHECK(contains(exit.err, "Broken pipe"));
  CHECK(!contains(exit.err, "probehost"));
}

TEST_CASE("exec refuses a missing command as a shell does") {
  CHECK(run({probehost({"exec", "true"})}).status == 2);
  const Exit exit = run({probehost({"exec", "--", "/absent"})});
  CHECK(exit.status == 127);
  CHECK(exit.err == "probehost: cannot run /absent: No such file or directory\n");
  CHECK(!contains(run({probehost({"exec", "--", "env", "A=1", "/absent"})}).err, "probehost"));
}

}  // namespace test
