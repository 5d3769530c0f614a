// Makes verified, timed copies in a sub-worker, which is replaced when a copy poisons or hangs it.
#pragma once

#include <probehost/gpu/device.hpp>
#include <probehost/gpu/select.hpp>
#include <probehost/workers.hpp>

namespace probehost::p2p {

using namespace gpu;  // NOLINT(google-build-using-namespace)

enum class Method : std::uint8_t {
  local,         // within one GPU
  host,          // to host memory and back
  engine,        // the source's copy engine
  kernel_write,  // a kernel on the source
  kernel_read,   // a kernel on the target
  staged         // through the host, for GPUs without peer access
};

std::string_view name_of(Method method);

/// GPUs are numbered by their place in the probe's list.
struct Copy {
  std::size_t from = 0;
  std::size_t to = 0;
  Method method = Method::local;
  std::size_t bytes = 0;

  [[nodiscard]] std::size_t actor() const { return method == Method::kernel_read ? to : from; }
};

enum class Outcome : std::uint8_t { passed, wrong, failed, hung };

struct Result {
  Copy copy{};
  Outcome outcome = Outcome::passed;
  Failure failure{};
  std::string detail{};
  /// The best sample, in GB/s. For a host copy it is of all samples together, to the host, and
  /// `rate_back` is from it.
  double rate = 0;
  double rate_back = 0;
  /// Most of the data arrived, and some of it changed.
  bool garbled = false;
  PROBEHOST_FIELDS(copy, outcome, failure, detail, rate, rate_back, garbled)

  [[nodiscard]] bool passed() const { return outcome == Outcome::passed; }
  [[nodiscard]] bool starved() const { return gpu::starved(failure); }
};

struct Setup {
  Strings addresses{};
  std::size_t largest_copy = 0;
  std::size_t largest_host_copy = 0;
  Millis start_limit = 0;
  PROBEHOST_FIELDS(addresses, largest_copy, largest_host_copy, start_limit)
};

struct Round {
  /// They run at once, so no GPU may be in two.
  std::vector<Copy> copies{};
  Millis limit = 0;
  PROBEHOST_FIELDS(copies, limit)
};

/// What the sub-worker says once CUDA has started.
struct Greeting {
  Failure failure{};
  /// 1 at [from * count + to] where CUDA offers peer access.
  std::vector<char> access{};
  PROBEHOST_FIELDS(failure, access)
};

class Copier {
 public:
  Copier(const Probe& probe, Setup setup, Strings env);

  /// Whether CUDA offers peer access in both directions.
  [[nodiscard]] bool can_access(std::size_t one, std::size_t other) const;
  std::vector<Result> run(const Round& round);

 private:
  void start();

  const Probe& m_probe;
  Setup m_setup;
  Strings m_env;
  std::optional<Team> m_team;
  std::vector<char> m_access;
};

/// The sub-worker's side.
void copy_role(const Probe& probe);

}  // namespace probehost::p2p
