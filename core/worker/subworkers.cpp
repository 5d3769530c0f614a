#include "worker/subworkers.hpp"

#include <set>

#include "worker/abi_types.hpp"

namespace host {
namespace {

constexpr std::size_t most_output = std::size_t{4} << 20;
/// The probe's own deadline bounds this wait, so it can allow for a slow driver.
constexpr Millis subworker_kill_timeout = 10'000;

}  // namespace

std::int32_t Subworkers::spawn(const probehost_spawn_t& request) {
  Launch launch{.env = strings_of(request.env), .kill_timeout = subworker_kill_timeout};
  if (request.timeout_ms > 0) launch.deadline = now() + millis_of(request.timeout_ms);
  if (request.output_limit > 0) launch.output_limit = std::min(request.output_limit, most_output);

  message::Start start = m_start;
  start.role = text_of(request.role);
  if (start.role.empty()) start.role = "worker";  // an empty role means the main worker
  start.deadline = std::min(start.deadline, launch.deadline);
  start.deadline_fixed = true;
  start.may_stay = false;
  start.may_overlap = false;
  start.beside_stayers = false;

  const auto id = static_cast<std::int32_t>(m_subworkers.size() + 1);
  m_subworkers[id] = {.child = std::make_unique<Child>(launch, start), .group = request.group};
  return id;
}

Child* Subworkers::running(std::int32_t id) {
  const auto subworker = m_subworkers.find(id);
  return subworker == m_subworkers.end() ? nullptr : subworker->second.child.get();
}

bool Subworkers::send(std::int32_t to, message::Data data) {
  if (to == PROBEHOST_WORKER_PARENT && !m_start.role.empty()) {
    m_parent.send(std::move(data));
    return true;
  }
  Child* child = running(to);
  if (child != nullptr) child->send(std::move(data));
  return child != nullptr;
}

void Subworkers::stop(std::int32_t id) {
  if (Child* child = running(id)) child->stop({.kind = End::stopped, .description = "was stopped"});
}

bool Subworkers::may_send(std::int32_t from) const {
  if (from == PROBEHOST_WORKER_PARENT) return !m_start.role.empty() && !m_parent_gone;
  return std::ranges::any_of(m_subworkers, [&](const auto& subworker) {
    return subworker.second.child && (from == PROBEHOST_WORKER_ANY || from == subworker.first);
  });
}

const probehost_event_t* Subworkers::receive(std::int32_t from, Millis deadline) {
  const auto wanted = [&](const Event& event) {
    return from == PROBEHOST_WORKER_ANY ? event.worker > 0 : event.worker == from;
  };
  for (bool listened = false;; listened = true) {
    if (const auto event = std::ranges::find_if(m_events, wanted); event != m_events.end()) {
      const auto* view = to_abi(std::move(*event));
      m_events.erase(event);
      return view;
    }
    if (!may_send(from) || (listened && now() >= deadline)) return nullptr;
    if (from == PROBEHOST_WORKER_PARENT) {
      listen_to_parent(deadline);
    } else {
      listen_to_children(deadline);
    }
  }
}

bool Subworkers::barrier() {
  if (m_start.role.empty()) return false;
  m_release.reset();
  m_parent.send(message::Barrier{});
  while (!m_release && !m_parent_gone) listen_to_parent(never);
  return m_release.value_or(false);
}

void Subworkers::listen_to_parent(Millis deadline) {
  auto message = m_parent.receive(deadline);
  if (!message) {
    m_parent_gone = now() < deadline;
  } else if (auto* data = std::get_if<message::Data>(&*message)) {
    m_events.push_back({.worker = PROBEHOST_WORKER_PARENT, .data = std::move(*data)});
  } else if (const auto* release = std::get_if<message::Barrier>(&*message)) {
    m_release = release->complete;
  }
}

void Subworkers::listen_to_children(Millis deadline) {
  Poller poller;
  poller.wake_at(deadline);
  for (const auto& [id, subworker] : m_subworkers) {
    if (subworker.child) subworker.child->watch(poller);
  }
  poller.wait();
  for (auto& [id, subworker] : m_subworkers) {
    if (!subworker.child) continue;
    for (auto& message : subworker.child->pump()) route(id, std::move(message));
    if (auto ending = subworker.child->ending()) {
      for (const int pid : subworker.child->unkillable()) {
        ending->description += "; process " + std::to_string(pid) + " could not be killed";
      }
      m_events.push_back({.worker = id,
                          .ending = ending,
                          .step = subworker.child->step().name,
                          .output = subworker.child->output()});
      subworker.child.reset();
    }
  }
  release_barriers();
}

void Subworkers::route(std::int32_t id, Message message) {
  if (auto* data = std::get_if<message::Data>(&message)) {
    m_events.push_back({.worker = id, .data = std::move(*data)});
  } else if (std::holds_alternative<message::Barrier>(message)) {
    m_subworkers[id].at_barrier = true;
  } else if (const auto* step = std::get_if<message::Step>(&message)) {
    m_parent.send(message::Log{"sub-worker " + std::to_string(id) + ": " + step->name});
  } else if (!std::holds_alternative<message::Conclusion>(message) &&
             !std::holds_alternative<message::Done>(message)) {
    m_parent.send(message);
  }
}

void Subworkers::release_barriers() {
  std::set<std::uint32_t> broken;
  std::set<std::uint32_t> incomplete;
  for (const auto& [id, subworker] : m_subworkers) {
    if (!subworker.child) broken.insert(subworker.group);
    if (!subworker.at_barrier) incomplete.insert(subworker.group);
  }
  for (auto& [id, subworker] : m_subworkers) {
    const bool complete = !broken.contains(subworker.group);
    if (!subworker.child || !subworker.at_barrier ||
        (complete && incomplete.contains(subworker.group))) {
      continue;
    }
    subworker.at_barrier = false;
    subworker.child->send(message::Barrier{complete});
  }
}

const probehost_event_t* Subworkers::to_abi(Event event) {
  m_current = std::move(event);
  m_current_view = {.size = sizeof m_current_view,
                    .worker = m_current.worker,
                    .data = m_current.data.bytes.data(),
                    .length = m_current.data.bytes.size()};
  if (m_current.ending) {
    std::ranges::replace(m_current.output, '\0', ' ');
    m_current_view.end = static_cast<std::uint32_t>(m_current.ending->kind);
    m_current_view.code = m_current.ending->code;
    m_current_view.description = m_current.ending->description.c_str();
    m_current_view.step = m_current.step.c_str();
    m_current_view.output = m_current.output.c_str();
  }
  return &m_current_view;
}

}  // namespace host
