#include "plan/scheduler.hpp"

namespace host {
namespace {

bool runs_alone(const Strings& locks) { return contains(locks, "*"); }

}  // namespace

Scheduler::Scheduler(const Plan& plan, std::size_t jobs)
    : m_plan(plan), m_jobs(jobs), m_successors(plan.probes.size()), m_blocks(plan.probes.size()) {
  for (std::size_t i = 0; i < plan.probes.size(); ++i) {
    const auto& predecessors = plan.probes[i].predecessors;
    m_waiting_for.push_back(predecessors.size());
    for (const auto before : predecessors) m_successors[before].push_back(i);
    if (predecessors.empty()) m_ready.insert(i);
  }
}

std::optional<Scheduler::Decision> Scheduler::next(std::optional<std::size_t> allows_overlap) {
  if (m_running.size() >= m_jobs) return {};
  for (const auto index : m_ready) {
    const auto& probe = m_plan.probes[index];
    Decision decision{.index = index};
    for (const auto needed : probe.needs) {
      if (m_blocks[needed]) decision.blocked_by.push_back(m_plan.probes[needed].id);
    }
    decision.runs = probe.settings.enabled && decision.blocked_by.empty();
    if (decision.runs && !fits(probe.settings.locks, {})) {
      if (runs_alone(probe.settings.locks)) break;  // later probes must not keep it waiting
      if (!allows_overlap || !probe.plugin->descriptor.starts_early ||
          !fits(probe.settings.locks, allows_overlap))
        continue;
      decision.beside = allows_overlap;
    }
    if (decision.runs) m_running.insert(index);
    m_ready.erase(index);
    return decision;
  }
  return {};
}

void Scheduler::finish(std::size_t index, Status status) {
  m_running.erase(index);
  m_blocks[index] = status == Status::fail || status == Status::error || status == Status::blocked;
  ++m_finished;
  for (const auto next : m_successors[index]) {
    if (--m_waiting_for[next] == 0) m_ready.insert(next);
  }
}

bool Scheduler::fits(const Strings& locks, std::optional<std::size_t> ignored) const {
  return std::ranges::none_of(m_running, [&](std::size_t other) {
    const Strings& held = m_plan.probes[other].settings.locks;
    return runs_alone(locks) || runs_alone(held) ||
           (other != ignored && std::ranges::find_first_of(locks, held) != locks.end());
  });
}

}  // namespace host
