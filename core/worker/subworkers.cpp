#include "worker/subworkers.hpp"

#include <set>

#include "worker/abi_types.hpp"

namespace host {
namespace {

constexpr std::size_t most_output = std::size_t{4} << 20;
/// The probe's own deadline bounds this wait, so a driver may take its time to let go.
constexpr Millis subworker_patience = 10'000;

}  // namespace

std::int32_t Subworkers::spawn(const probehost_spawn_t& request) {
  Launch launch{.env = strings_of(request.env), .patience = subworker_patience};
  if (request.timeout_ms > 0) launch.deadline = now() + millis_of(request.timeout_ms);
  if (request.output_limit > 0) launch.output_limit = std::min(request.output_limit, most_output);

  message::Start start = m_start;
  start.role = text_of(request.role);
  if (start.role.empty()) start.role = "worker";  // or it would take itself for the main worker
  start.deadline = std::min(start.deadline, launch.deadline);
  start.deadline_fixed = true;
  start.may_stay = false;
  start.beside_stayers = false;

  const auto id = static_cast<std::int32_t>(m_members.size() + 1);
  m_members[id] = {.child = std::make_unique<Child>(launch, start), .group = request.group};
  return id;
}

Child* Subworkers::running(std::int32_t id) {
  const auto member = m_members.find(id);
  return member == m_members.end() ? nullptr : member->second.child.get();
}

bool Subworkers::send(std::int32_t to, message::Data data) {
  if (to == PROBEHOST_WORKER_PARENT && !m_start.role.empty()) {
    m_uplink.send(std::move(data));
    return true;
  }
  Child* child = running(to);
  if (child != nullptr) child->send(std::move(data));
  return child != nullptr;
}

void Subworkers::stop(std::int32_t id) {
  if (Child* child = running(id)) child->stop({End::stopped, 0, "was stopped"});
}

bool Subworkers::may_send(std::int32_t from) const {
  if (from == PROBEHOST_WORKER_PARENT) return !m_start.role.empty() && !m_parent_gone;
  return std::ranges::any_of(m_members, [&](const auto& member) {
    return member.second.child && (from == PROBEHOST_WORKER_ANY || from == member.first);
  });
}

const probehost_event_t* Subworkers::receive(std::int32_t from, Millis deadline) {
  const auto wanted = [&](const Event& event) {
    return from == PROBEHOST_WORKER_ANY ? event.worker > 0 : event.worker == from;
  };
  for (bool listened = false;; listened = true) {
    if (const auto event = std::ranges::find_if(m_events, wanted); event != m_events.end()) {
      const auto* view = lend(std::move(*event));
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
  m_uplink.send(message::Barrier{});
  while (!m_release && !m_parent_gone) listen_to_parent(never);
  return m_release.value_or(false);
}

void Subworkers::listen_to_parent(Millis deadline) {
  auto message = m_uplink.receive(deadline);
  if (!message) {
    m_parent_gone = now() < deadline;
  } else if (auto* data = std::get_if<message::Data>(&*message)) {
    m_events.emplace_back(PROBEHOST_WORKER_PARENT, std::move(*data));
  } else if (const auto* release = std::get_if<message::Barrier>(&*message)) {
    m_release = release->complete;
  }
}

void Subworkers::listen_to_children(Millis deadline) {
  Poller poller;
  poller.wake_at(deadline);
  for (const auto& [id, member] : m_members) {
    if (member.child) member.child->watch(poller);
  }
  poller.wait();
  for (auto& [id, member] : m_members) {
    if (!member.child) continue;
    for (auto& message : member.child->pump()) route(id, std::move(message));
    if (auto ending = member.child->ending()) {
      for (const int pid : member.child->unkillable()) {
        ending->description += "; process " + std::to_string(pid) + " could not be killed";
      }
      m_events.emplace_back(id, message::Data{}, ending, member.child->step().name,
                            member.child->output());
      member.child.reset();
    }
  }
  release_barriers();
}

void Subworkers::route(std::int32_t id, Message message) {
  if (auto* data = std::get_if<message::Data>(&message)) {
    m_events.emplace_back(id, std::move(*data));
  } else if (std::holds_alternative<message::Barrier>(message)) {
    m_members[id].at_barrier = true;
  } else if (const auto* step = std::get_if<message::Step>(&message)) {
    m_uplink.send(message::Log{"sub-worker " + std::to_string(id) + ": " + step->name});
  } else if (!std::holds_alternative<message::Conclusion>(message) &&
             !std::holds_alternative<message::Done>(message)) {
    m_uplink.send(message);
  }
}

void Subworkers::release_barriers() {
  std::set<std::uint32_t> broken;
  std::set<std::uint32_t> incomplete;
  for (const auto& [id, member] : m_members) {
    if (!member.child) broken.insert(member.group);
    if (!member.at_barrier) incomplete.insert(member.group);
  }
  for (auto& [id, member] : m_members) {
    const bool complete = !broken.contains(member.group);
    if (!member.child || !member.at_barrier || (complete && incomplete.contains(member.group))) {
      continue;
    }
    member.at_barrier = false;
    member.child->send(message::Barrier{complete});
  }
}

const probehost_event_t* Subworkers::lend(Event event) {
  m_lent = std::move(event);
  m_lent_view = {.size = sizeof m_lent_view,
                 .worker = m_lent.worker,
                 .data = m_lent.data.bytes.data(),
                 .length = m_lent.data.bytes.size()};
  if (m_lent.ending) {
    std::ranges::replace(m_lent.output, '\0', ' ');
    m_lent_view.end = static_cast<std::uint32_t>(m_lent.ending->kind);
    m_lent_view.code = m_lent.ending->code;
    m_lent_view.description = m_lent.ending->description.c_str();
    m_lent_view.step = m_lent.step.c_str();
    m_lent_view.output = m_lent.output.c_str();
  }
  return &m_lent_view;
}

}  // namespace host
