#pragma once

#include <optional>
#include <set>
#include <vector>

#include "plan/plan.hpp"

namespace host {

/// Decides which probe goes next. It starts nothing itself.
class Scheduler {
 public:
  struct Decision {
    std::size_t index = 0;
    Strings blocked_by;                 // those of its needs that ended as fail, error or blocked
    bool runs = false;                  // false when it is blocked or disabled
    std::optional<std::size_t> beside;  // the running probe whose locks it shares
  };

  Scheduler(const Plan& plan, std::size_t jobs);

  /// The next probe that is ready, if any. Call finish() for each, even if it does not run.
  /// It may share the locks of the running probe that `allows_overlap`, if its plugin starts early.
  std::optional<Decision> next(std::optional<std::size_t> allows_overlap = {});
  void finish(std::size_t index, Status status);
  [[nodiscard]] bool done() const { return m_finished == m_plan.probes.size(); }

 private:
  [[nodiscard]] bool fits(const Strings& locks, std::optional<std::size_t> ignored) const;

  const Plan& m_plan;
  std::size_t m_jobs;
  std::vector<std::vector<std::size_t>> m_successors;
  std::vector<std::size_t> m_waiting_for;
  std::vector<bool> m_blocks;
  std::set<std::size_t> m_ready;
  std::set<std::size_t> m_running;
  std::size_t m_finished = 0;
};

}  // namespace host
