#include "worker/services.hpp"

#include <probehost/draft/coverage.h>
#include <probehost/draft/overlap.h>
#include <probehost/draft/watch.h>

#include <cmath>

#include "worker/abi_types.hpp"
#include "worker/subworkers.hpp"

namespace host {
namespace {

constexpr std::uint64_t largest_data = std::uint64_t{256} << 10;

using Host = const probehost_host_t*;
using ValueViews = std::map<std::string, probehost_value_t>;

struct Session {
  ParentChannel& parent;
  message::Start start;
  Subworkers subworkers{parent, start};
  std::mutex deadline_mutex;
  AbiViews views;
  ValueViews params;
  ValueViews facts;
  std::vector<probehost_finding_t> findings;
  probehost_host_t host{};
  bool stays = false;
};

Session& session(Host host) { return *static_cast<Session*>(host->host_data); }

void send(Host host, const Message& message) { session(host).parent.send(message); }

const probehost_value_t* look_up(const ValueViews& values, const char* name) {
  const auto found = values.find(text_of(name));
  return found == values.end() ? nullptr : &found->second;
}

/// `Sent` is Metric, or a message that holds one.
template <class Sent>
void send_metric(Host host, const probehost_metric_t* theirs) {
  const auto metric = sized(theirs);
  if (!std::isfinite(metric.value)) {
    send(host, message::Log{"dropped the metric " + text_of(metric.name) + ": it is not finite"});
    return;
  }
  send(host, Sent{Metric{.name = text_of(metric.name),
                         .value = metric.value,
                         .unit = text_of(metric.unit),
                         .labels = labels_of(metric.labels)}});
}

void conclude(Host host, std::uint32_t outcome, const char* text) {
  const auto known = std::min<std::uint32_t>(outcome, PROBEHOST_OUTCOME_ERROR);
  send(host, message::Conclusion{.outcome = static_cast<Outcome>(known), .text = text_of(text)});
}

std::int64_t time_left(Host host) {
  const std::scoped_lock lock(session(host).deadline_mutex);
  const auto& start = session(host).start;
  return std::max<Millis>(0, std::min(start.deadline, start.run_deadline) - now());
}

void set_default_timeout(Host host, std::int64_t timeout) {
  const std::scoped_lock lock(session(host).deadline_mutex);
  auto& start = session(host).start;
  if (start.deadline_fixed || timeout <= 0) return;
  start.deadline = start.started + millis_of(timeout);
  send(host, message::Deadline{start.deadline});
}

std::int32_t send_data(Host host, std::int32_t to, const void* data, std::uint64_t length) {
  if (length > largest_data) return 0;
  const auto* bytes = static_cast<const std::uint8_t*>(data);
  return session(host).subworkers.send(to, {{bytes, bytes + length}}) ? 1 : 0;
}

constexpr probehost_workers_t workers_extension{
    .size = sizeof(probehost_workers_t),
    .role = [](Host host) { return session(host).start.role.c_str(); },
    .spawn =
        [](Host host, const probehost_spawn_t* spawn) {
          const std::scoped_lock lock(session(host).deadline_mutex);
          return session(host).subworkers.spawn(sized(spawn));
        },
    .send = send_data,
    .receive =
        [](Host host, std::int32_t from, std::int64_t timeout) {
          return session(host).subworkers.receive(from,
                                                  timeout < 0 ? never : now() + millis_of(timeout));
        },
    .barrier = [](Host host) { return session(host).subworkers.barrier() ? 1 : 0; },
    .stop = [](Host host, std::int32_t id) { session(host).subworkers.stop(id); }};

std::int32_t stay(Host host) {
  if (!session(host).start.may_stay) return 0;
  session(host).stays = true;
  send(host, message::Stay{});
  return 1;
}

void dismiss(Host host) {
  if (!std::exchange(session(host).start.beside_stayers, false)) return;
  send(host, message::Dismiss{});
  (void)session(host).parent.receive(never);  // the host sends nothing else
}

constexpr probehost_stay_t stay_extension{
    .size = sizeof(probehost_stay_t), .stay = stay, .dismiss = dismiss};

void end_overlap(Host host) {
  const std::scoped_lock lock(session(host).deadline_mutex);
  auto& start = session(host).start;
  const Millis began = now();
  send(host, message::Deadline{never});
  send(host, message::Overlap{});
  (void)session(host).parent.receive(never);
  const Millis waited = now() - began;
  start.started += waited;
  start.deadline += waited;
  send(host, message::Deadline{start.deadline});
}

constexpr probehost_overlap_t overlap_extension{
    .size = sizeof(probehost_overlap_t),
    .allow =
        [](Host host, const char* note) {
          if (!text_of(note).empty()) send(host, message::Overlap{note});
        },
    .note = [](Host host) { return session(host).start.overlap_note.c_str(); },
    .end = end_overlap};

constexpr probehost_coverage_t coverage_extension{
    .size = sizeof(probehost_coverage_t),
    .untested =
        [](Host host, const char* what) {
          send(host, message::NotCovered{.text = text_of(what), .untested = true});
        },
    .unblock = [](Host host) { send(host, message::Unblock{}); }};

constexpr probehost_watch_t watch_extension{
    .size = sizeof(probehost_watch_t),
    .status = [](Host host, const char* lines) { send(host, message::Status{text_of(lines)}); },
    .sample = send_metric<message::Sample>,
    .begin_results = [](Host host) { send(host, message::BeginResults{}); },
    .end_results = [](Host host) { send(host, message::EndResults{}); }};

constexpr probehost_host_t host_functions{
    .size = sizeof(probehost_host_t),
    .abi_version = PROBEHOST_ABI_VERSION,
    .version = PROBEHOST_VERSION,
    .get_extension = [](Host host, const char* id) -> const void* {
      if (text_of(id) == PROBEHOST_EXT_STAY) return &stay_extension;
      if (text_of(id) == PROBEHOST_EXT_COVERAGE) return &coverage_extension;
      if (text_of(id) == PROBEHOST_EXT_OVERLAP && session(host).start.may_overlap)
        return &overlap_extension;
      if (text_of(id) == PROBEHOST_EXT_WATCH) return &watch_extension;
      return text_of(id) == PROBEHOST_EXT_WORKERS ? &workers_extension : nullptr;
    },
    .param = [](Host host, const char* name) { return look_up(session(host).params, name); },
    .fact = [](Host host, const char* name) { return look_up(session(host).facts, name); },
    .earlier_finding = [](Host host, std::uint32_t index) -> const probehost_finding_t* {
      const auto& findings = session(host).findings;
      return index < findings.size() ? &findings[index] : nullptr;
    },
    .step = [](Host host, const probehost_step_t* step) { send(host, from_abi(sized(step))); },
    .finding = [](Host host, const probehost_finding_t* it) { send(host, from_abi(sized(it))); },
    .metric = send_metric<Metric>,
    .set_fact =
        [](Host host, const char* name, const probehost_value_t* theirs) {
          if (const auto value = from_abi(sized(theirs))) {
            send(host, message::Fact{.name = text_of(name), .value = *value});
          }
        },
    .subject =
        [](Host host, const char* id, const char* const* labels) {
          send(host, message::Subject{.id = text_of(id), .labels = labels_of(labels)});
        },
    .not_covered = [](Host host, const char* it) { send(host, message::NotCovered{text_of(it)}); },
    .log = [](Host host, const char* text) { send(host, message::Log{text_of(text)}); },
    .conclude = conclude,
    .time_left_ms = time_left,
    .set_default_timeout = set_default_timeout};

}  // namespace

bool run_plugin(const probehost_plugin_t& plugin, message::Start start, ParentChannel& parent) {
  // Never destroyed: a plugin's threads may still be using it while the process ends.
  static auto* const state = new Session{.parent = parent, .start = std::move(start)};
  for (const auto& [name, value] : state->start.params)
    state->params[name] = state->views.view(value);
  for (const auto& [name, value] : state->start.facts)
    state->facts[name] = state->views.view(value);
  for (const auto& finding : state->start.earlier_findings) {
    state->findings.push_back(state->views.view(finding));
  }
  state->host = host_functions;
  state->host.host_data = state;
  state->host.probe_id = state->start.probe_id.c_str();
  plugin.run(&state->host);
  return state->stays;
}

}  // namespace host
