// One try at starting CUDA and computing on some GPUs, in a sub-worker.
#pragma once

#include <probehost/gpu/device.hpp>
#include <probehost/gpu/limits.hpp>
#include <probehost/gpu/select.hpp>
#include <probehost/workers.hpp>

namespace probehost::cuda_init {

using namespace gpu;  // NOLINT(google-build-using-namespace)

/// What an attempt does differently from the user's own process.
struct Change {
  Strings env{};
  std::string library = "libcuda.so.1";
  std::vector<Resource> lifted{};
  PROBEHOST_FIELDS(env, library, lifted)
};

struct Start {
  std::string library{};
  std::string load_error{};
  Failure failure{};
  int cuda_version = 0;
  std::vector<CudaGpu> gpus{};
  /// Set when `libcuda.so`, which Numba and others load, is a stub.
  std::string unversioned_stub{};
  Millis duration = 0;
  PROBEHOST_FIELDS(library, load_error, failure, cuda_version, gpus, unversioned_stub, duration)
};

struct GpuTest {
  std::string pci{};
  Failure failure{};
  Check check{};
  /// Of loading the application's own module.
  Failure module{};
  Millis context_time = 0;
  /// How the sub-worker ended, if it did so during this test.
  std::string abrupt{};
  bool hung = false;
  PROBEHOST_FIELDS(pci, failure, check, module, context_time, abrupt, hung)

  [[nodiscard]] bool good() const { return !failure && abrupt.empty() && check.good(); }
  [[nodiscard]] std::string text() const;
};

struct Attempt {
  Start start{};
  /// How the sub-worker ended, if it did so before CUDA had started or refused.
  std::optional<Ending> abrupt{};
  /// They stop at the first that fails, since its error may be sticky.
  std::vector<GpuTest> tests{};

  [[nodiscard]] bool started() const { return !abrupt && !start.failure; }
  [[nodiscard]] bool good() const { return started() && (tests.empty() || tests.back().good()); }
  /// What went wrong, in a line.
  [[nodiscard]] std::string text() const;
};

/// Starts CUDA at once, so that the caller can do other work in the meantime.
class Trial {
 public:
  Trial(const Probe& probe, const Change& change, Millis limit);

  const Attempt& await_start();
  /// Call it once, after await_start(). If all pass, the sub-worker lives as long as the trial.
  Attempt test(const Strings& addresses);

 private:
  Team m_team;
  Attempt m_attempt;
};

/// The sub-worker's side.
void start_role(const Probe& probe);

}  // namespace probehost::cuda_init
