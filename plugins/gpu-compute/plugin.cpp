// Does every SM compute the right results, and does each GPU hold up under full load?
#include <lab/environment.hpp>
#include <lab/gpus.hpp>
#include <probehost/draft/ranges.hpp>
#include <probehost/draft/time_limits.hpp>
#include <random>

#include "publish.hpp"
#include "rules.hpp"
#include "run.hpp"

namespace probehost {
namespace compute {
namespace {

Strings path_names() {
  Strings names;
  for (const Path path : all_paths()) names.emplace_back(name_of(path));
  return names;
}

Request request_for(const Probe& probe, std::size_t gpus) {
  Request request{.seed = probe.param("seed").count(),
                  .duration = probe.param("duration").integer(),
                  // The driver makes contexts one at a time.
                  .start_limit = init_timeout(probe) + (1'000 * static_cast<Millis>(gpus)),
                  .stall_limit = probe.param("kernel_timeout").integer()};
  if (request.seed == 0) request.seed = std::random_device{}();
  const Strings named = probe.param("paths").list();
  for (const Path path : all_paths()) {
    if (named.empty() || has(named, name_of(path))) request.paths.push_back(path);
  }
  probe.set_default_timeout(request.duration + (4 * request.start_limit) +
                            (2 * request.stall_limit));
  // A batch of kernels takes a twentieth of a second.
  request.stall_limit = fit_limit(probe, request.stall_limit, 5'000, 2'000);
  return request;
}

/// A burn-in that did not burn must not pass.
lab::ChosenGpus gpus_to_load(const Probe& probe, bool is_burn) {
  try {
    return lab::gpus_after_cuda_init(probe, "the GPUs' arithmetic");
  } catch (const Skip& skip) {
    if (is_burn) throw std::runtime_error(skip.what());
    throw;
  }
}

void run(const Probe& probe) {
  const bool is_burn = probe.param("duration").integer() > 0;
  const auto [gpus, cuda_version] = gpus_to_load(probe, is_burn);
  const Request request = request_for(probe, gpus.size());
  probe.set_fact("compute.seed", request.seed);
  probe.step("start on " + ranges_of(gpus));
  const Observed observed = load_gpus(probe, gpus, request, cuda_version);

  probe.step("judge");
  publish_results(probe, observed.all, is_burn);
  publish_gaps(probe, observed.all, is_burn);
  if (!observed.cut_short.empty()) throw std::runtime_error(observed.cut_short);
  for (const auto& tested : observed.all) {
    if (const std::string why = why_untested(tested); !why.empty())
      throw std::runtime_error(cat("cannot test ", tested.gpu.label(), ": ", why));
  }
  if (std::ranges::all_of(observed.all, [](const Tested& tested) {
        return tested.load.sms > 0 && tested.load.paths.empty();
      }))
    throw std::runtime_error("no GPU has any of the paths in params.paths");
}

}  // namespace
}  // namespace compute

Plugin describe_plugin() {
  return {
      .name = "gpu-compute",
      .version = PLUGIN_VERSION,
      .description =
          "Checks the results of every SM bit for bit, briefly or under a long full load",
      .needs = {"cuda-init"},
      .locks = {gpu::gpu_lock},
      .params = gpu::with_gpu_params(
          {{.name = "duration",
            .type = Type::duration,
            .default_value = "0s",
            .help = "How long to keep all GPUs under full load. Zero is a check of about 0.1 s.",
            .minimum = "0s",
            .maximum = "720h"},
           {.name = "paths",
            .type = Type::list,
            .help = "The kinds of arithmetic to test. Empty is all that each GPU has.",
            .choices = compute::path_names(),
            .comma_separated = true},
           {.name = "seed",
            .type = Type::integer,
            .default_value = "0",
            .help = "Gives the inputs of an earlier run, whose fact compute.seed it is. Zero draws "
                    "new ones.",
            .minimum = "0"},
           {.name = "kernel_timeout",
            .type = Type::duration,
            .default_value = "20s",
            .help = "A GPU that gives no result for this long has hung.",
            .minimum = "1s",
            .maximum = "1h"},
           lab::alone_param()}),
      .catalogue = lab::with_environment_entries(compute::catalogue()),
      .reportable_env = {"CUDA_*", "NVIDIA_*", "LD_LIBRARY_PATH"},
      .run = compute::run,
      .roles = {{"load", compute::load_role}, {"sensors", compute::sensors_role}},
      .welcomes_stayers = true};
}

}  // namespace probehost
