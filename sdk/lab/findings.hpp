// Makes one finding of a fault that several GPUs have.
#pragma once

#include <probehost/gpu/inventory.hpp>

namespace probehost::lab {

class Gathered {
 public:
  /// Findings with the same code and scope become one, with the highest severity and confidence,
  /// the fix of the most severe, and the first summary. In that, "{}" stands for all of their GPUs,
  /// as in "GPUs 0, 1". The GPU's name is put before the first line of `finding`'s evidence.
  void add(const gpu::Gpu& gpu, Finding finding);
  [[nodiscard]] std::vector<Finding> findings() const;

 private:
  struct Group {
    Finding finding;
    std::vector<gpu::Gpu> gpus{};
  };

  std::vector<Group> m_groups;
};

}  // namespace probehost::lab
