// gpu-compute beside cuBLAS and gpu-burn, on the first GPU of a real, idle node.
#include <nvml.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <format>
#include <probehost/gpu/device.hpp>
#include <probehost/gpu/select.hpp>
#include <random>
#include <thread>

#include "bench/measure.hpp"

namespace test {
namespace {

using namespace probehost::gpu;  // NOLINT(google-build-using-namespace)

constexpr int load_seconds = 10;

struct Power {
  /// From the start of the command. Negative if it never got there.
  double seconds_to_full = -1;
  /// Of the readings above half of the limit.
  double median_watts = 0;
};

/// Reads the power ten times a second while `work` runs.
Power power_during(const auto& work) {
  const Api nvml = open_nvml();
  nvmlDevice_t device = nullptr;
  unsigned limit = 0;
  nvml.call(GPU_FN(nvmlInit));
  nvml.call(GPU_FN(nvmlDeviceGetHandleByIndex), 0U, &device);
  nvml.call(GPU_FN(nvmlDeviceGetEnforcedPowerLimit), device, &limit);
  Power power;
  std::vector<double> watts;
  {
    const std::jthread reader([&, start = seconds_now()](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
        nvmlFieldValue_t field{.fieldId = NVML_FI_DEV_POWER_INSTANT};
        if (nvml.status(GPU_FN(nvmlDeviceGetFieldValues), device, 1, &field) != 0) continue;
        if (power.seconds_to_full < 0 && field.value.uiVal >= 0.95 * limit)
          power.seconds_to_full = seconds_now() - start;
        if (field.value.uiVal >= limit / 2) watts.push_back(field.value.uiVal / 1000.0);
      }
    });
    work();
  }
  nvml.call(GPU_FN(nvmlShutdown));
  if (!watts.empty()) power.median_watts = median(watts);
  return power;
}

void show(const std::string& name, const std::string& rate, const Power& power) {
  say(std::format(
      "{}: {}; {:.0f} W; 95% of the limit {}", name, rate, power.median_watts,
      power.seconds_to_full < 0 ? "never" : std::format("after {:.1f} s", power.seconds_to_full)));
}

/// The TFLOP/s of products of 8192-square BF16 matrices, whose elements are normally distributed.
double cublas_rate() {
  // From cublas_api.h and library_types.h, so that the build does not need cuBLAS.
  constexpr int bf16 = 14;
  constexpr int compute_in_fp32 = 68;
  constexpr int default_algorithm = -1;
  using Gemm = int(void*, int, int, int, int, int, const float*, CUdeviceptr, int, int, CUdeviceptr,
                   int, int, const float*, CUdeviceptr, int, int, int, int);
  constexpr int size = 8192;

  const Api cublas(peers().cublas, nullptr);
  const Api cuda = open_cuda();
  cuda.call(GPU_FN(cuInit), 0U);
  const Device device(cuda, list_cuda_gpus(cuda).at(0).pci);
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): the input is seeded
  std::normal_distribution<float> normal;
  std::vector<std::uint16_t> numbers(1'000'003);
  for (auto& number : numbers)
    number = static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(normal(random)) >> 16U);
  const Buffer memory = device.allocate(std::size_t{3} * size * size * 2);
  for (std::size_t at = 0; at < memory.bytes; at += numbers.size() * 2)
    device.copy_from_host(
        {memory.memory.get() + at, std::min(numbers.size() * 2, memory.bytes - at)},
        numbers.data());
  const auto matrix = [&](std::size_t index) {
    return memory.memory.get() + (index * memory.bytes / 3);
  };

  void* handle = nullptr;
  cublas.call(Function<int(void**)>{"cublasCreate_v2"}, &handle);
  cublas.call(Function<int(void*, CUstream)>{"cublasSetStream_v2"}, handle, device.stream());
  const auto multiply = [&](int times) {
    const float one = 1;
    const float zero = 0;
    for (int i = 0; i < times; ++i) {
      cublas.call(Function<Gemm>{"cublasGemmEx"}, handle, 1, 0, size, size, size, &one, matrix(0),
                  bf16, size, matrix(1), bf16, size, &zero, matrix(2), bf16, size, compute_in_fp32,
                  default_algorithm);
    }
    device.wait();
    return 2.0 * size * size * size * times;
  };
  (void)multiply(1);
  const double start = seconds_now();
  double operations = 0;
  while (seconds_now() < start + load_seconds) operations += multiply(100);
  const double rate = operations / (seconds_now() - start) / 1e12;
  cublas.call(Function<int(void*)>{"cublasDestroy_v2"}, handle);
  return rate;
}

/// In a child, since cuBLAS keeps its context, and later benchmarks would find the GPU busy.
double show_cublas() {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  double rate = 0;
  const pid_t child = fork();
  if (child == 0) {
    try {
      const Power power = power_during([&] { rate = cublas_rate(); });
      show("cuBLAS", std::format("{:.0f} TFLOP/s of BF16", rate), power);
    } catch (const std::exception& error) {
      say(error.what());
    }
    _exit(write(ends[1], &rate, sizeof rate) > 0 ? 0 : 1);
  }
  close(ends[1]);
  const ssize_t count = read(ends[0], &rate, sizeof rate);
  close(ends[0]);
  waitpid(child, nullptr, 0);
  REQUIRE((count > 0 && rate > 0));
  return rate;
}

Report run_compute(const std::string& arguments) {
  const Scratch scratch;
  Strings argv{installed("bin/probehost"), "--profile",
               scratch.write("p.toml", "[probes.gpu-compute]")};
  probehost::extend(argv, words("--format json --gpus 0 " + arguments));
  return read_report(run({.argv = argv, .real_node = true}));
}

double bf16_rate(const Probe& probe) {
  for (const auto& metric : probe.metrics_named("throughput")) {
    if (metric.labels.at("path") == "bf16") return metric.value;
  }
  return 0;
}

Probe burn(const std::string& name, const std::string& arguments) {
  Probe probe;
  const Power power = power_during([&] { probe = run_compute(arguments).probe("gpu-compute"); });
  INFO(probe.reason);
  for (const Finding& finding : probe.findings) UNSCOPED_INFO(finding.evidence);
  REQUIRE(probe.status == "pass");
  show(name, std::format("{:.0f} TFLOP/s of BF16", bf16_rate(probe)), power);
  at_most("seconds to 95% of the power limit",
          power.seconds_to_full < 0 ? HUGE_VAL : power.seconds_to_full, 1);
  at_least("its median power, in % of the limit",
           100 * probe.metrics_named("power").at(0).value /
               probe.metrics_named("power_limit").at(0).value,
           90);
  return probe;
}

}  // namespace

TEST_CASE("the burn beside cuBLAS and gpu-burn", "[gpu][burn]") {
  require_gpu();
  const std::string duration = cat("--set gpu-compute.params.duration=", load_seconds, "s");
  const double mixed = bf16_rate(burn("all paths", duration));
  const double alone =
      bf16_rate(burn("BF16 alone", duration + " --set gpu-compute.params.paths=bf16"));
  if (!peers().gpu_burn.empty()) {
    Exit exit;
    const Power power = power_during([&] {
      exit = run({.argv = {peers().gpu_burn, "-tc", "-i", "0", "-stts", "1", cat(load_seconds)},
                  .folder = std::filesystem::path(peers().gpu_burn).parent_path(),
                  .real_node = true});
    });
    REQUIRE(contains(exit.out, "GPU 0: OK"));
    const auto end = exit.out.rfind(" Gflop/s");
    const auto start = exit.out.rfind('(', end) + 1;
    show("gpu-burn -tc",
         std::format("{:.0f} TFLOP/s of TF32",
                     std::stod(exit.out.substr(start, end - start)) / 1000),
         power);
  }
  if (peers().cublas.empty()) SKIP("the comparison needs --cublas");
  const double theirs = show_cublas();
  at_least("BF16 among all paths, over cuBLAS", mixed / theirs, 1.15);
  at_least("BF16 alone, over cuBLAS", alone / theirs, 1.15);
}

TEST_CASE("five minutes of burn and 50 short checks raise no alarm", "[soak]") {
  require_gpu();
  say(burn("five minutes", "--set gpu-compute.params.duration=5m").summary);
  int passed = 0;
  for (int i = 0; i < 50; ++i)
    passed += run_compute("").probe("gpu-compute").status == "pass" ? 1 : 0;
  at_least("short checks that passed", passed, 50);
}

}  // namespace test
