// gpu-compute's kernels on a real, idle GPU.
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <csignal>

#include "gpu/fresh.hpp"
#include "support/report.hpp"

namespace test {
namespace {

/// Runs gpu-compute alone, on GPU 0.
Launch compute(const Scratch& scratch, const std::string& arguments, const Strings& env = {}) {
  require_gpus();
  Strings argv{installed("bin/probehost"), "--profile",
               scratch.write("p.toml", "[probes.gpu-compute]")};
  probehost::extend(argv, words("--format json --gpus 0 " + arguments));
  return {.argv = argv, .env = env, .real_node = true};
}

Report run_compute(const std::string& arguments, const Strings& env = {}) {
  const Scratch scratch;
  return read_report(run(compute(scratch, arguments, env)));
}

std::string flipping() {
  if (run_compute("").probe("gpu-compute").metrics_named("throughput").size() < 10)
    SKIP("the kernels that flip a bit need Ada or later");
  return "--plugin-dir " + installed("lib/probehost/test-plugins/flipping");
}

}  // namespace

TEST_CASE("every SM agrees with the host and with the others", "[hardware]") {
  // From PTX, Hopper runs the mma.sync kernels that other GPUs use.
  for (const Strings& env : {Strings{}, Strings{"CUDA_FORCE_PTX_JIT=1"}}) {
    const Report report = run_compute("", env);
    const Probe& probe = report.probe("gpu-compute");
    INFO(probe.reason);
    CHECK(probe.status == "pass");
    CHECK(contains(probe.summary, "checked on all "));
    CHECK(probe.metrics_named("throughput").size() >= 5);
  }
}

TEST_CASE("one bit that flips on one SM in one round is caught on each path", "[hardware]") {
  const std::string arguments = flipping();
  for (const Strings& env : {Strings{}, Strings{"CUDA_FORCE_PTX_JIT=1"}}) {
    const Report report = run_compute(arguments, env);
    const Finding& finding = report.finding("gpu-compute.wrong-result");
    CHECK(finding.summary ==
          "SM 57 of GPU 0 computed wrong results on the paths fp32, fp64, int, special, shared, "
          "fp16, bf16, tf32, int8 and fp8.");
    CHECK(probehost::split(finding.evidence, "\n").size() == 10 + 1);
    CHECK_FALSE(contains(finding.evidence, "also in"));
  }
  CHECK(run_compute(arguments + " --set gpu-compute.params.paths=bf16")
            .finding("gpu-compute.wrong-result")
            .confidence == "likely");
}

TEST_CASE("Ctrl-C ends a burn, and the report has its readings", "[hardware]") {
  const Scratch scratch;
  Process process(compute(scratch, "-v --set gpu-compute.params.duration=1m"));
  REQUIRE(eventually([&] { return contains(process.err_so_far(), "burn 1 GPU"); }));
  sleep(3);
  kill(process.pid(), SIGINT);
  const Report report = read_report(process.wait());
  const Probe& probe = report.probe("gpu-compute");
  for (const Finding& finding : probe.findings) UNSCOPED_INFO(finding.evidence);
  CHECK(report.alarms().empty());
  CHECK(probe.metrics_named("load_time").at(0).value > 1);
  CHECK(probe.series_named("power").values.back() >
        probe.metrics_named("power_limit").at(0).value / 2);
  CHECK(process.family().empty());
}

TEST_CASE("NVML's sensors agree with each other", "[conformance]") {
  in_fresh_process([] {
    nvmlDevice_t device = first_nvml_gpu();
    unsigned now = 0;
    unsigned shutdown = 0;
    unsigned limit = 0;
    unsigned clock = 0;
    EXPECT(NVML(nvmlDeviceGetTemperature, device, NVML_TEMPERATURE_GPU, &now), NVML_SUCCESS);
    EXPECT(NVML(nvmlDeviceGetTemperatureThreshold, device, NVML_TEMPERATURE_THRESHOLD_SHUTDOWN,
                &shutdown),
           NVML_SUCCESS);
    EXPECT(NVML(nvmlDeviceGetEnforcedPowerLimit, device, &limit), NVML_SUCCESS);
    EXPECT(NVML(nvmlDeviceGetClockInfo, device, NVML_CLOCK_SM, &clock), NVML_SUCCESS);
    EXPECT(clock > 100 && clock < 4000, true);
    std::array<nvmlFieldValue_t, 2> fields{{{.fieldId = NVML_FI_DEV_POWER_INSTANT},
                                            {.fieldId = NVML_FI_DEV_TEMPERATURE_SHUTDOWN_TLIMIT}}};
    EXPECT(NVML(nvmlDeviceGetFieldValues, device, 2, fields.data()), NVML_SUCCESS);
    EXPECT(fields[0].value.uiVal > 1000 && fields[0].value.uiVal < 2 * limit, true);
    if (fields[1].nvmlReturn != NVML_SUCCESS) return;
    nvmlMarginTemperature_t margin{.version = nvmlMarginTemperature_v1};
    EXPECT(NVML(nvmlDeviceGetMarginTemperature, device, &margin), NVML_SUCCESS);
    // T.Limit follows the hottest sensor, so the two agree only once an earlier load has cooled
    // off.
    const auto agree = [&] {
      const int by_t_limit = margin.marginTemperature - fields[1].value.siVal;
      return std::abs(by_t_limit - static_cast<int>(shutdown - now)) <= 5;
    };
    for (int waited = 0; waited < 60 && !agree(); ++waited) {
      sleep(1);
      EXPECT(NVML(nvmlDeviceGetTemperature, device, NVML_TEMPERATURE_GPU, &now), NVML_SUCCESS);
      EXPECT(NVML(nvmlDeviceGetMarginTemperature, device, &margin), NVML_SUCCESS);
    }
    EXPECT(agree(), true);
  });
}

}  // namespace test
