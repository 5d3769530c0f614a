// Does every GPU's memory hold what is written to it, and how fast is it?
#include <lab/environment.hpp>
#include <lab/gpus.hpp>
#include <probehost/draft/coverage.hpp>
#include <probehost/draft/ranges.hpp>

#include "rules.hpp"

namespace probehost {
namespace memory {
namespace {

double percent_tested(const Sweep& sweep) {
  return 100 * static_cast<double>(sweep.tested_bytes) / static_cast<double>(sweep.free_bytes);
}

void publish(const Probe& probe, const Tested& tested) {
  const Sweep& sweep = tested.sweep;
  if (sweep.passes == 0) return;
  const Labels labels{{"gpu", tested.gpu.number()}};
  probe.metric("tested_memory", static_cast<double>(sweep.tested_bytes >> 20U), "MiB", labels);
  probe.metric("tested_share", percent_tested(sweep), "%", labels);
  probe.metric("fill_bandwidth", sweep.fill_rate, "GB/s", labels);
  probe.metric("verify_bandwidth", sweep.verify_rate, "GB/s", labels);
  if (percent_tested(sweep) + 2 >= static_cast<double>(probe.param("percent").integer())) return;
  const char* why = sweep.integrated ? "the host shares it" : "no more could be had";
  if (is_shared(tested.gpu)) why = "another process may need it";
  const std::string rest = cat("the memory of ", tested.gpu.label(), " beyond ",
                               size_text(sweep.tested_bytes), ": ", why);
  sweep.integrated ? probe.not_covered(rest) : leave_untested(probe, rest);
}

void run(const Probe& probe) {
  const std::vector<Gpu> gpus = lab::gpus_after_cuda_init(probe, "GPU memory").gpus;
  probe.step("test the memory of " + ranges_of(gpus));
  const std::vector<Tested> all = sweep(probe, gpus);

  probe.step("judge");
  std::uint64_t bytes = 0;
  for (const auto& tested : all) {
    publish(probe, tested);
    report(probe, judge_data(tested));
    bytes += tested.sweep.tested_bytes;
  }
  report(probe, judge_speed(all, probe.param("min_bandwidth").real()));
  for (const auto& tested : all) {
    if (const std::string why = why_untested(tested); !why.empty()) {
      throw std::runtime_error(cat("cannot test ", tested.gpu.label(), ": ", why));
    }
  }
  const Tested& slowest = *std::ranges::min_element(all, {}, &Tested::rate);
  probe.summary(cat(size_text(bytes), " verified in ", slowest.sweep.passes, " passes; ",
                    all.size() > 1 ? "at least " : "", static_cast<int>(slowest.rate()), " GB/s"));
}

}  // namespace
}  // namespace memory

Plugin describe_plugin() {
  return {
      .name = "gpu-memory",
      .version = PLUGIN_VERSION,
      .description = "Writes and verifies patterns over the free memory of all GPUs at once",
      .needs = {"cuda-init"},
      .locks = {gpu::gpu_lock},
      .params = gpu::with_gpu_params(
          {{.name = "percent",
            .type = Type::integer,
            .default_value = "97",
            .help =
                "How much of each GPU's free memory to test. Beside others it is at most 1 GiB.",
            .minimum = "1",
            .maximum = "100"},
           {.name = "patterns",
            .type = Type::integer,
            .default_value = "2",
            .help = "How many patterns to write, each followed by its inverse.",
            .minimum = "1",
            .maximum = "100000"},
           {.name = "pass_timeout",
            .type = Type::duration,
            .default_value = "20s",
            .help = "A pass over one GPU's memory that takes longer has hung.",
            .minimum = "10ms",
            .maximum = "1h"},
           lab::alone_param(),
           {.name = "min_bandwidth",
            .type = Type::real,
            .default_value = "0",
            .help = "Warn below this many GB/s.",
            .minimum = "0"}}),
      .catalogue = lab::with_environment_entries(memory::catalogue()),
      .reportable_env = {"CUDA_*", "NVIDIA_*", "LD_LIBRARY_PATH"},
      .run = memory::run,
      .roles = {{"sweep", memory::sweep_role}},
      .welcomes_stayers = true};
}

}  // namespace probehost
