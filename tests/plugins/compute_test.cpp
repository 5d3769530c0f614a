// gpu-compute on simulated nodes. cases.cpp has each fault alone.
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <csignal>

#include "support/report.hpp"
#include "support/terminal.hpp"

namespace test {
namespace {

constexpr const char* short_check = "--only gpu-compute";

std::string burn(const std::string& duration) {
  return cat(short_check, " --set gpu-compute.params.duration=", duration);
}

Strings burn_command(const std::string& node, const std::string& arguments) {
  Strings argv = simulator(node);
  probehost::extend(argv, probehost(words(arguments)));
  return argv;
}

std::string paths_in(const Report& report) {
  Strings paths;
  for (const auto& metric : report.probe("gpu-compute").metrics_named("throughput")) {
    CHECK(metric.unit == "TFLOP/s");
    if (metric.labels.at("gpu") == "0") paths.push_back(metric.labels.at("path"));
  }
  return probehost::join(paths, " ");
}

}  // namespace

TEST_CASE("the short check runs each path that a GPU has, and says what it cannot reach") {
  const auto on = [](int architecture) {
    return simulate(cat("h100 --set gpu.architecture=", architecture), short_check);
  };
  const Report hopper = on(90);
  CHECK(paths_in(hopper) == "fp32 fp64 int special shared fp16 bf16 tf32 int8 fp8");
  CHECK(hopper.probe("gpu-compute")
            .summary.starts_with("all 10 paths checked on all 132 SMs of 1 GPU for "));
  CHECK(hopper.probe("gpu-compute").not_covered.empty());
  CHECK(paths_in(on(86)) == "fp32 fp64 int special shared fp16 bf16 tf32 int8");
  CHECK(paths_in(on(75)) == "fp32 fp64 int special shared fp16 int8");
  CHECK(contains(on(70).probe("gpu-compute").not_covered, "tensor cores"));
  CHECK(contains(on(100).probe("gpu-compute").not_covered, "tcgen05"));
  CHECK(on(120).probe("gpu-compute").not_covered.empty());
}

TEST_CASE("a wrong SM is found on each path, with the seed") {
  for (const auto& path : words("fp32 fp64 int special shared fp16 bf16 tf32 int8 fp8")) {
    const Report report = with_fault(
        "h100", cat("sm_faults = [{ sms = [131], paths = ['", path, "'] }]"), short_check);
    const Finding& finding = report.finding("gpu-compute.wrong-result");
    CHECK(finding.summary == cat("SM 131 of GPU 0 computed wrong results on the path ", path, "."));
    CHECK(contains(finding.evidence, "seed 0x"));
    CHECK(contains(finding.evidence, "again in 8 of 8 replays"));
  }
}

TEST_CASE("the seed of an earlier run gives its inputs again") {
  const auto first_seed = [](const Report& report) {
    return probehost::text_after(report.finding("gpu-compute.wrong-result").evidence, "seed ")
        .substr(0, 18);
  };
  const std::string node = "h100 --set sm_faults=[{sms=[1]}]";
  const Report first = simulate(node, short_check);
  CHECK(first_seed(simulate(node, short_check)) != first_seed(first));
  CHECK(first_seed(simulate(node, cat(short_check, " --set gpu-compute.params.seed=",
                                      first.probe("gpu-compute").facts.at("compute.seed")))) ==
        first_seed(first));
}

TEST_CASE("faults on three GPUs are three findings") {
  const Report report = with_fault("workstation", R"(sm_faults = [
      { gpus = [0], sms = [4, 5], paths = ["int", "fp8"] }, { gpus = [1], does = "error" },
      { gpus = [3], paths = ["fp64"], does = "miscomputes" }])",
                                   short_check);
  Strings summaries;
  for (const auto& finding : report.probe("gpu-compute").findings)
    summaries.push_back(finding.summary);
  CHECK(summaries ==
        Strings{"SM 4 and SM 5 of GPU 0 computed wrong results on the paths int and fp8.",
                "A kernel on GPU 1 failed with an error.",
                "GPU 3 computed wrong results on the path fp64."});
  CHECK(report.alarms().size() == 3);
}

TEST_CASE("a hang on a later path hides no wrong result, and each SM is given its own paths") {
  const Report report = with_fault("h100", R"(sm_faults = [
      { sms = [57], paths = ["fp32"] }, { sms = [3], paths = ["int"] }, { paths = ["int8"], does = "hangs" }])",
                                   cat(short_check, " --set gpu-compute.params.kernel_timeout=1s"));
  CHECK(report.finding("gpu-compute.wrong-result")
            .summary.starts_with("SM 3 (int) and SM 57 (fp32) of GPU 0"));
  CHECK(contains(report.finding("gpu-compute.stalls").evidence, "int8"));
}

TEST_CASE("a path that is mistyped, or that no GPU has, is no pass") {
  const Exit typo = run({burn_command("h100", "--set gpu-compute.params.paths=fp23,fp64")});
  CHECK(typo.status == 2);
  CHECK(contains(typo.err, "'fp23' is not a valid choice"));
  CHECK(simulate("a100-pcie", cat(short_check, " --set gpu-compute.params.paths=fp8")).verdict ==
        "inconclusive");
}

TEST_CASE("a fault that is found both cold and hot is one cause") {
  const Report report = simulate("h100 --set gpu.health.remap_failed=true",
                                 "--profile burn-in --set gpu-compute.params.duration=100ms");
  CHECK(report.probe("gpu-health-hot").status == "fail");
  CHECK(report.alarms() == Strings{"gpu-health.memory-worn-out"});
}

TEST_CASE("a wrong result without a certain place names the GPU alone") {
  for (const auto* fault : {"{sms=[57],does='moves',paths=['int']}", "{paths=['int']}"}) {
    CHECK(simulate(cat("h100 --set sm_faults=[", fault, "]"), short_check)
              .finding("gpu-compute.wrong-result")
              .summary == "GPU 0 computed wrong results on the path int.");
  }
}

TEST_CASE("SMs that the kernels do not reach are left untested") {
  const Report report = simulate("h100 --set gpu.load.usable_sms=66", short_check);
  CHECK(probehost::has(report.untested, "gpu-compute"));
  CHECK(contains(report.probe("gpu-compute").not_covered, "66 of the 132 SMs"));
  CHECK(report.alarms().empty());
}

TEST_CASE("a fault that needs heat passes the short check") {
  CHECK(simulate("sm-wrong-when-hot", short_check).verdict == "pass");
}

TEST_CASE("a healthy node passes its burn-in, and the probes after it run") {
  const Report report =
      simulate("hgx-h100", "--profile burn-in --set gpu-compute.params.duration=2s");
  CHECK(report.gpu_statuses() == "pass pass pass pass pass pass pass pass pass pass pass");
  CHECK(report.untested.empty());
  const Probe& probe = report.probe("gpu-compute");
  CHECK(probe.start >= report.probe("gpu-memory").end);
  for (const auto* id : {"gpu-memory-hot", "p2p-memcpy-hot", "gpu-health-hot"})
    CHECK(report.probe(id).start >= probe.end);
  CHECK(contains(probe.summary, "all 1056 SMs of 8 GPUs for 2."));
  CHECK(probe.metrics_named("power").at(7).value == 695);
  CHECK(probe.series.size() == 32);  // four for each GPU
  CHECK(probe.series_named("temperature").values.back() >
        probe.series_named("temperature").values.front() + 10);
}

TEST_CASE("healthy nodes that look odd pass a burn", "[slow]") {
  for (const auto* node :
       {"h100-cc", "h100 --set gpu.mig=true --set gpu.mig_instances=1",
        "h100 --set node.container=true", "h100 --set gpu.load.sensors=false",
        "consumer-pair --set gpu.load.temperature=88 --set gpu.load.heating_ms=50",
        "workstation --set gpu.load.power_limit=250", "h100 --set gpu.health.corrected=900"}) {
    INFO(node);
    // One second barely gives each of several GPUs enough readings to compare its speed.
    const Report report = simulate(node, burn(probehost::starts_with(node, "h100") ? "1s" : "3s"));
    CHECK(report.probe("gpu-compute").status == "pass");
    CHECK(probehost::has(report.untested, "gpu-compute") == contains(node, "sensors=false"));
  }
}

TEST_CASE("a GPU that nears its shutdown is stopped, and the others burn on") {
  const Report report = simulate("workstation --set gpus.1.load.temperature=140", burn("3s"));
  const auto times = report.probe("gpu-compute").metrics_named("load_time");
  CHECK(times.at(1).value < 2.5);
  CHECK(times.at(2).value >= 3);
  CHECK(report.root_causes == Strings{"gpu-compute.near-shutdown"});

  const Report hot = simulate("h100 --set gpu.health.temperature=94", burn("1h"));
  CHECK(hot.root_causes == Strings{"gpu-compute.near-shutdown"});
  CHECK(hot.probe("gpu-compute").metrics_named("throughput").empty());
}

TEST_CASE("a hot spot is judged by T.Limit, and the finding gives both sensors") {
  const auto with_hot_spot = [](const std::string& degrees) {
    return simulate("h100 --set gpu.load.heating_ms=20 --set gpu.load.hot_spot=" + degrees,
                    burn("2s"));
  };
  const Report usual = with_hot_spot("13");
  CHECK(usual.alarms().empty());
  CHECK(usual.probe("gpu-compute").metrics_named("shutdown_margin").at(0).value == 14);

  const Report warm = with_hot_spot("20");
  CHECK(warm.verdict == "warn");
  CHECK(contains(warm.finding("gpu-compute.too-hot").fix, "can stay in service"));

  const Report hot = with_hot_spot("22");
  CHECK(hot.root_causes == Strings{"gpu-compute.too-hot"});
  CHECK(contains(hot.finding("gpu-compute.too-hot").evidence,
                 "it reached 68 C; its hottest sensor came to 5 C below its shutdown temperature"));
  CHECK(contains(hot.finding("gpu-compute.too-hot").fix, "Drain the node"));

  CHECK(with_hot_spot("30").root_causes == Strings{"gpu-compute.near-shutdown"});
}

TEST_CASE("a GPU that is only warm does not soften the fix for one that is too hot") {
  const Report report = simulate(
      "hgx-h100 --set gpu.load.heating_ms=20 --set gpus.0.load.hot_spot=20 "
      "--set gpus.1.load.hot_spot=22",
      burn("2s") + " --gpus 0,1");
  const Finding& finding = report.finding("gpu-compute.too-hot");
  CHECK(contains(finding.summary, "GPUs 0"));
  CHECK(contains(finding.fix, "Drain the node"));
}

TEST_CASE("a burn does not go on without its sensors") {
  const Report report = simulate(
      "h100 --set call_faults=[{name='nvmlDeviceGetClockInfo',does='crashes'}]", burn("1h"));
  CHECK(report.probe("gpu-compute").status == "error");
  CHECK(contains(report.probe("gpu-compute").reason, "sensors"));
  CHECK(report.alarms().empty());
}

TEST_CASE("a burn that the time limit shortens is no pass, and keeps what it found") {
  const Report healthy = simulate("h100", burn("1h") + " --timeout 5s");
  CHECK(healthy.verdict == "inconclusive");
  CHECK(contains(healthy.probe("gpu-compute").reason, "of the 1 h of load"));
  CHECK(simulate("h100 --set sm_faults=[{sms=[1]}]", burn("1h") + " --timeout 5s").root_causes ==
        Strings{"gpu-compute.wrong-result"});
}

TEST_CASE("a burn does not count the time in which it was suspended") {
  Process process({burn_command("h100", burn("4s") + " --format json -v")});
  REQUIRE(eventually([&] { return contains(process.err_so_far(), "burn 1 GPU"); }));
  usleep(500'000);
  const auto family = process.family();
  for (const pid_t pid : family) kill(pid, SIGSTOP);
  sleep(3);
  for (const pid_t pid : family) kill(pid, SIGCONT);
  const Report report = read_report(process.wait());
  const Probe& probe = report.probe("gpu-compute");
  CHECK(probe.status == "error");
  CHECK(contains(probe.reason, "stood still"));
  CHECK(probe.metrics_named("load_time").at(0).value < 2);
}

TEST_CASE("a burn does not vouch for a check that it could not make") {
  const Report shared = with_fault("hgx-h100", "jobs = [{ gpus = [3], memory_mib = 30000 }]",
                                   burn("2s") + " --gpus 1,2,3 --set *.params.use_busy=true");
  CHECK(contains(shared.summary, "; GPU 3: the speed"));
  const Report no_counts = simulate(
      "h100 --set call_faults=[{name='nvmlDeviceGetTotalEccErrors',code=999}]", burn("1s"));
  CHECK(contains(no_counts.summary, "Not tested: GPU 0: new ECC errors"));
}

TEST_CASE("a burn is called a full load only if it mostly runs on the tensor cores") {
  for (const auto& [paths, load] :
       {std::pair{"int", "partial"}, {"int,fp32", "partial"}, {"fp32,tf32", "full"}}) {
    const Report report =
        simulate("h100", cat(burn("1s"), " --set gpu-compute.params.paths=", paths));
    CHECK(contains(report.probe("gpu-compute").summary, cat("of ", load, " load")));
  }
}

TEST_CASE("a burn-in leaves a busy GPU alone, and does not pass") {
  const Report report =
      with_fault("h100", "jobs = [{ gpus = [0], memory_mib = 20000 }]", "--profile burn-in");
  CHECK(report.verdict == "inconclusive");
  CHECK(report.probe("gpu-compute").metrics.empty());
}

TEST_CASE("after Ctrl-C, the report of a burn holds what was seen") {
  Process process({burn_command("h100 --set sm_faults=[{sms=[7],from_temperature=60}]",
                                burn("1h") + " --format json -v")});
  REQUIRE(eventually([&] { return contains(process.err_so_far(), "gpu-compute.wrong-result"); }));
  // Findings count once their whole update has arrived.
  usleep(300'000);
  kill(process.pid(), SIGINT);
  const Report report = read_report(process.wait());
  const Probe& probe = report.probe("gpu-compute");
  CHECK(contains(report.finding("gpu-compute.wrong-result").summary, "SM 7 of GPU 0"));
  CHECK(probe.findings.size() == 1);
  CHECK(probe.metrics_named("throughput").size() == 10);
  CHECK(probe.series_named("power").values.size() > 3);
  CHECK(contains(probe.summary, "of full load"));
  CHECK(eventually([&] { return process.family().empty(); }));
}

TEST_CASE("a burn can be watched on a terminal, and is plotted in the HTML report") {
  const Scratch scratch;
  const std::string shown = run_on_terminal(
      burn_command("consumer-pair", cat(burn("2s"), " --output ", scratch.path("r.html"))), {});
  CHECK(contains(shown, " s left"));
  CHECK(contains(probehost::text_after(shown, "GPU 1    800 TFLOP/s"), "695 W"));
  for (const auto* title : {"throughput in TFLOP/s", "power in W", "temperature in C"})
    CHECK(contains(scratch.read("r.html"), cat(title, ", over time")));
}

}  // namespace test
