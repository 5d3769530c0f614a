// The simulated faults, and what probehost must say of each.
#pragma once

#include <string>
#include <vector>

namespace test {

struct Case {
  /// A shipped fault, or a node with the simulator's flags.
  const char* node;
  /// The one finding that nothing else explains.
  const char* code;
  /// Its severity, scope and confidence.
  const char* judgement;
  /// The GPUs that it blames.
  const char* place = "";
  /// A part of its summary, evidence or fix.
  const char* says = "";
  const char* arguments = "";

  /// The arguments to run it with. Simulated copies to the host are most of a run's work, so they
  /// are small where the case is not about copies.
  [[nodiscard]] std::string quick_arguments() const;
};

const std::vector<Case>& cases();

}  // namespace test
