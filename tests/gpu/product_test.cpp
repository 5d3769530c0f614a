// The product on a real, idle GPU. Faults touch only the test's own environment, limits and mounts.
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <csignal>
#include <filesystem>
#include <probehost/gpu/node.hpp>
#include <probehost/probe.hpp>

#include "gpu/fresh.hpp"
#include "support/report.hpp"

namespace test {
namespace {

namespace gpu = probehost::gpu;

/// Runs probehost from a shell, after `before`.
Report run_after(const std::string& before, const std::string& arguments = "", Strings argv = {}) {
  require_gpus();
  probehost::extend(argv, {"sh", "-c", cat(before, "\nexec \"$0\" --format json ", arguments),
                           installed("bin/probehost")});
  return read_report(run({.argv = argv, .real_node = true}));
}

Report run_with_mount(const std::string& mount, const std::string& arguments = "") {
  require_gpus();
  if (run({{"unshare", "--mount", "true"}}).status != 0)
    SKIP("this user cannot make a mount namespace");
  return run_after(cat("mount ", mount, " || exit"), arguments,
                   {"unshare", "--mount", "--propagation", "private"});
}

/// A folder of the CUDA toolkit.
std::string toolkit(const std::string& folder) {
  require_gpus();
  const std::string path = "/usr/local/cuda/" + folder;
  if (!probehost::exists(path)) SKIP("there is no " << path);
  return path;
}

void check_cause(const Report& report, const std::string& code, const std::string& evidence) {
  REQUIRE(report.root_causes == Strings{code});
  INFO(report.finding(code).evidence);
  CHECK(report.finding(code).scope != "node");
  CHECK(report.finding(code).confidence == "confirmed");
  CHECK(contains(report.finding(code).evidence, evidence));
  CHECK(report.exit.status == 1);
}

/// Waits for a file that NCCL makes in the folder that `events` watches.
bool await_nccl_file(int events) {
  std::array<char, 4096> bytes{};
  for (pollfd ready{events, POLLIN, 0}; poll(&ready, 1, 30'000) > 0;) {
    const auto count = std::max<ssize_t>(0, read(events, bytes.data(), bytes.size()));
    if (contains(std::string(bytes.data(), static_cast<std::size_t>(count)), "nccl-")) return true;
  }
  return false;
}

void check_healthy(const Report& report) {
  INFO(report.exit.out.substr(0, 400));
  REQUIRE(report.gpu_statuses() == "pass pass pass pass pass pass pass pass");
  CHECK(report.exit.status == 0);
  CHECK(report.probe("confidential-compute").facts.at("cc.mode") == cat('"', cc_mode(), '"'));
  CHECK(report.probe("p2p-memcpy").metrics_named("host_bandwidth").at(0).value > 1);
  CHECK(report.probe("nccl-allreduce").metrics_named("busbw").size() > 10);
  CHECK(report.probe("gpu-memory").metrics_named("tested_share").at(0).value >= 95);
  CHECK(report.probe("gpu-health").metrics_named("temperature").at(0).value > 5);
  CHECK(contains(report.exit.out, R"("vbios": ")"));
  CHECK(report.probe("cuda-init").facts.at("nccl.version") ==
        report.probe("nccl-allreduce").facts.at("nccl.version"));
  CHECK(report.probe("multi-process-sharing").facts.at("sharing.processes") == "8");
  if (cc_mode() == "off")
    CHECK(report.probe("multi-process-sharing").facts.at("sharing.ipc") == "true");
  CHECK(contains(report.probe("p2p-memcpy").not_covered, "one GPU") == (require_gpus() == 1));
}

}  // namespace

TEST_CASE("a healthy GPU passes", "[hardware]") { check_healthy(run_after("")); }

TEST_CASE("a healthy GPU passes for a user without privileges or lockable memory", "[hardware]") {
  const Strings nobody{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"};
  check_healthy(run_after("ulimit -l 64", "", getuid() == 0 ? nobody : Strings{}));
}

TEST_CASE("a profile for confidential GPUs fails where CC is off", "[hardware]") {
  require_gpus();
  if (cc_mode() != "off") SKIP("CC is on");
  const Report report = run_after("", "--profile tdx-b200.toml");
  CHECK(report.root_causes == Strings{"confidential-compute.unexpected-mode"});
  CHECK(report.exit.status == 1);
}

TEST_CASE("a list that hides every GPU is diagnosed", "[hardware]") {
  for (const auto* list : {"", "33"}) {
    check_cause(run_after(cat("export CUDA_VISIBLE_DEVICES=", list)), "cuda-init.gpus-hidden",
                "unset: CUDA works");
  }
}

TEST_CASE("a list that is cut short only warns", "[hardware]") {
  const Report report = run_after("export CUDA_VISIBLE_DEVICES=0,77", "--profile quick");
  CHECK(report.alarms() == Strings{"cuda-init.visibility-list-cut"});
  CHECK(report.exit.status == 0);
}

TEST_CASE("an old compat folder is diagnosed", "[hardware]") {
  const std::string folder = toolkit("compat");
  const std::string version =
      probehost::text_after(probehost::real_path(folder + "/libcuda.so.1"), "libcuda.so.");
  if (gpu::compare_versions(version, gpu::module_version()) >= 0)
    SKIP("the compat folder is not older than the driver");
  check_cause(run_after(cat("export LD_LIBRARY_PATH=", folder, ":$LD_LIBRARY_PATH")),
              "cuda-init.stale-compat", "CUDA works");
}

TEST_CASE("the toolkit's stub is diagnosed under either name", "[hardware]") {
  const Scratch scratch;
  const std::string stubs = toolkit("lib64/stubs");
  std::filesystem::create_symlink(stubs + "/libcuda.so", scratch.path("libcuda.so.1"));
  check_cause(run_after(cat("export LD_LIBRARY_PATH=", scratch.path(), ":$LD_LIBRARY_PATH")),
              "cuda-init.stub-library", "cuInit returned 34");
  check_cause(run_after(cat("export LD_LIBRARY_PATH=", stubs, ":$LD_LIBRARY_PATH")),
              "cuda-init.stub-library", "libcuda.so is");
}

TEST_CASE("a wrong /dev/nvidia-uvm is diagnosed", "[hardware]") {
  check_cause(run_with_mount("--bind /dev/null /dev/nvidia-uvm"), "cuda-init.device-node-wrong",
              "cuInit returned 999");
}

TEST_CASE("a wrong /dev/nvidia0 is diagnosed", "[hardware]") {
  if (require_gpus() > 1 || !probehost::exists("/dev/nvidia0"))
    SKIP("/dev/nvidia0 is not the only GPU");
  check_cause(run_with_mount("--bind /dev/null /dev/nvidia0"), "cuda-init.device-node-wrong",
              "/dev/nvidia0 is device 1:3");
}

TEST_CASE("a tiny /dev/shm is diagnosed, and Docker's is no fault with one GPU", "[hardware]") {
  check_cause(run_with_mount("-t tmpfs -o size=64k shm /dev/shm", "--only nccl-allreduce"),
              "nccl-allreduce.shm-too-small", "No space left");
  CHECK(run_with_mount("-t tmpfs -o size=64m shm /dev/shm", "--gpus 0").verdict == "pass");
}

TEST_CASE("an interface that does not exist is diagnosed", "[hardware]") {
  check_cause(run_after("export NCCL_SOCKET_IFNAME=nosuch0", "--only nccl-allreduce"),
              "nccl-allreduce.socket-interface", "no socket interface found");
}

TEST_CASE("a bad NCCL setting is found among good ones", "[hardware]") {
  check_cause(run_after("export NCCL_IB_TIMEOUT=22 NCCL_PROTO=nosuch", "--only nccl-allreduce"),
              "nccl-allreduce.setting", "without NCCL_PROTO: passed");
}

TEST_CASE("the kernels also run from their PTX", "[hardware]") {
  const Report report =
      run_after("export CUDA_FORCE_PTX_JIT=1 CUDA_CACHE_DISABLE=1", "--profile quick");
  CHECK(report.verdict == "pass");
}

TEST_CASE("a variable that breaks CUDA is found", "[hardware]") {
  check_cause(run_after("export CUDA_FORCE_PTX_JIT=1 CUDA_DISABLE_PTX_JIT=1 CUDA_CACHE_DISABLE=1"),
              "cuda-init.environment-variable", "unset: CUDA works");
}

TEST_CASE("low limits are diagnosed, and never blamed on the node", "[hardware]") {
  check_cause(run_after("ulimit -S -v 4000000"), "cuda-init.process-limit",
              "hard limit: CUDA works");
  check_cause(run_after("ulimit -S -n 24"), "cuda-init.process-limit", "hard limit: CUDA works");
  for (const auto* limit : {"-S -n 40", "-n 48"}) {
    for (const auto& probe : run_after(cat("ulimit ", limit)).probes) {
      for (const auto& finding : probe.findings) {
        INFO(limit << ": " << finding.summary << "\n" << finding.evidence);
        CHECK(finding.scope != "node");
      }
    }
  }
}

TEST_CASE("an application's own faults are called that", "[hardware]") {
  check_cause(
      run_after(
          "", "--only multi-process-sharing --set multi-process-sharing.params.start_method=fork"),
      "multi-process-sharing.fork-after-init", "cuInit returned 3");
  check_cause(run_after("", "--only nccl-allreduce --gpus 0 --set nccl-allreduce.params.ranks=2"),
              "nccl-allreduce.duplicate-gpu", "Duplicate GPU");
  const Scratch scratch;
  check_cause(run_after("", "--set cuda-init.params.module=" +
                                scratch.write("a.ptx", ".version 99.0\n.target sm_70\n")),
              "cuda-init.ptx-too-new", "222");
}

TEST_CASE("a GPU that runs a job is left alone unless asked for", "[hardware]") {
  in_fresh_process([] {
    const gpu::Device job = open_gpu(0);
    const gpu::Buffer data = job.allocate(std::size_t{1} << 30U);
    job.fill(data.all(), {9});
    const Strings quick{installed("bin/probehost"), "--profile", "quick", "--gpus", "0"};
    EXPECT(run({.argv = quick, .real_node = true}).status, 3);
    Strings asked = quick;
    probehost::extend(asked, {"--set", "cuda-init.params.use_busy=true"});
    EXPECT(run({.argv = asked, .real_node = true}).status, 0);
    EXPECT(job.verify(data.all(), {9}).good(), true);
  });
}

TEST_CASE("a job that computes all the while is unharmed, and no fault is found", "[hardware]") {
  in_fresh_process([] {
    const gpu::Device job = open_gpu(0);
    const gpu::Buffer data = job.allocate(job.free_memory() / 2);
    const Scratch scratch;
    const Process beside(
        {.argv = {"sh", "-c", R"("$0" --gpus 0 --set '[mnp]*.params.use_busy=true' \
        --set cuda-init.params.use_busy=true --set 'gpu-[cm]*.params.use_busy=true' --output r.json)",
                  installed("bin/probehost")},
         .folder = scratch.path(),
         .real_node = true});
    bool unharmed = true;
    for (const auto began = probehost::now();
         scratch.read("r.json").empty() && probehost::now() < began + 120'000;) {
      const gpu::Pattern pattern = gpu::fresh_pattern();
      const gpu::Buffer more = job.allocate(data.bytes / 2);
      job.fill(data.all(), pattern);
      unharmed = unharmed && job.verify(data.all(), pattern).good();
    }
    EXPECT(unharmed, true);
    EXPECT(read_report({.out = scratch.read("r.json")}).gpu_statuses() ==
               "pass pass pass pass pass pass pass pass",
           true);
  });
}

TEST_CASE("two runs at once both pass", "[hardware]") {
  require_gpus();
  const Launch launch{.argv = {installed("bin/probehost"), "--format", "json"}, .real_node = true};
  Process one(launch);
  Process other(launch);
  check_healthy(read_report(one.wait()));
  check_healthy(read_report(other.wait()));
}

TEST_CASE("a rank that is stopped is no fault of the node's", "[hardware]") {
  require_gpus();
  Process host({.argv = {installed("bin/probehost"), "-v", "--format", "json", "--only",
                         "nccl-allreduce", "--set", "nccl-allreduce.params.init_timeout=4s",
                         "--set", "nccl-allreduce.params.collective_timeout=2s"},
                .real_node = true});
  REQUIRE(
      eventually([&] { return contains(host.err_so_far(), "sub-worker 2: ncclCommInitRank"); }));
  const std::vector<int> family = host.family();
  const auto rank = std::ranges::find_if(family, [](int pid) {
    return contains(probehost::read_file(cat("/proc/", pid, "/maps")), "libnccl.so");
  });
  REQUIRE(rank != family.end());
  kill(*rank, SIGSTOP);
  const Report report = read_report(host.wait());
  CHECK(report.alarms().empty());
  CHECK(contains(report.probe("nccl-allreduce").reason, "suspended"));
  CHECK(host.family().empty());
}

TEST_CASE("a run that is ended while NCCL connects leaves nothing in /dev/shm", "[hardware]") {
  require_gpus();
  const Strings before = probehost::list_folder("/dev/shm");
  for (const int signal : {SIGINT, SIGKILL}) {
    const int events = inotify_init1(IN_CLOEXEC);
    REQUIRE(inotify_add_watch(events, "/dev/shm", IN_CREATE) >= 0);
    Process host(
        {.argv = {installed("bin/probehost"), "--only", "nccl-allreduce"}, .real_node = true});
    const bool has_file = await_nccl_file(events);
    kill(host.pid(), signal);
    close(events);
    if (!has_file) SKIP("NCCL needs no file in /dev/shm here");
    CHECK(host.wait().status != 0);
    REQUIRE(eventually([&] { return host.family().empty(); }));
    CHECK(probehost::list_folder("/dev/shm") == before);
  }
}

TEST_CASE("a variable that makes jobs wait for a debugger is named", "[hardware]") {
  const Report report = run_after("export CUDA_DEVICE_WAITS_ON_EXCEPTION=1", "--only gpu-health");
  CHECK(report.alarms() == Strings{"gpu-health.debug-variables"});
}

TEST_CASE("the log of a real error 803 is triaged to its cause", "[hardware]") {
  const std::string folder = toolkit("compat");
  const std::string compat = cat("export LD_LIBRARY_PATH=", folder, ":$LD_LIBRARY_PATH");
  const Scratch scratch;
  const std::string log = scratch.path("job.log");
  run({.argv = {"sh", "-c",
                cat(compat, "; python3 -c 'import torch; torch.zeros(1).cuda()' > ", log, " 2>&1")},
       .real_node = true});
  if (!contains(scratch.read("job.log"), "803"))
    SKIP("PyTorch is missing, or does not fail with the compat folder");

  const Report report = run_after(compat, "triage " + log);
  CHECK(report.triage.at("code") == "errors.cuda-803");
  CHECK(report.triage.at("outcome") == "reproduced");
  check_cause(report, "cuda-init.stale-compat", "CUDA works");
  CHECK(run_after("", "triage " + log).triage.at("outcome") == "not-reproduced");
}

TEST_CASE("two tasks of mpirun reduce together", "[hardware]") {
  require_gpus();
  if (run({{"mpirun", "--version"}}).status != 0) SKIP("there is no mpirun");
  const Scratch scratch;
  const std::string task =
      "exec \"$0\" --profile multi-node --gpus 0 --output "
      "task-${OMPI_COMM_WORLD_RANK:-$PMI_RANK}.json";
  const Exit exit = run({{"mpirun", "-np", "2", "sh", "-c", task, installed("bin/probehost")},
                         {"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"},
                         scratch.path(),
                         true});
  INFO(exit.out << exit.err);
  CHECK(exit.status == 0);
  for (const auto* file : {"task-0.json", "task-1.json"}) {
    CHECK(contains(read_report({.out = scratch.read(file)}).probe("nccl-allreduce").summary,
                   "2 ranks in 2 tasks"));
  }
  CHECK(probehost::list_folder(scratch.path()).size() == 2);
}

}  // namespace test
