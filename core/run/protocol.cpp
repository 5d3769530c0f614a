#include "run/protocol.hpp"

#include "model/json.hpp"

namespace host {

HOST_JSON(ParamSpec, name, type, help, default_value, minimum, maximum, choices, required,
          comma_separated)
HOST_JSON(CatalogueEntry, code, scope, title, cause, fix, explains, signatures, keywords, log_role)
HOST_JSON(Descriptor, name, version, description, needs, after, locks, timeout, params, catalogue,
          reportable_env, runnable, welcomes_stayers, starts_early, reads_jobs)

namespace message {
HOST_JSON(JobRequest, paths, host_process, plugin_paths, vendors, enabled, settings, use_readers,
          deadline)
HOST_JSON(JobAnswer, text)
HOST_JSON(Start, plugin_path, describe_only, strict_ownership, probe_id, role, params, facts,
          earlier_findings, started, deadline, run_deadline, deadline_fixed, may_stay,
          beside_stayers, may_overlap, overlap_note, job)
HOST_JSON(Overlap, note)
HOST_JSON(Step, name, stall_code, subjects, limit, usual, started)
HOST_JSON(Fact, name, value)
HOST_JSON(Subject, id, labels)
HOST_JSON(NotCovered, text, untested)
HOST_JSON(Untrusted, reason)
HOST_JSON(Status, lines)
HOST_JSON(Sample, metric)
HOST_JSON(Log, text)
HOST_JSON(Conclusion, outcome, text)
HOST_JSON(Deadline, at)
HOST_JSON(Data, bytes)
HOST_JSON(Barrier, complete)
HOST_JSON(Done, load_error)

template <class Signal>
  requires std::is_empty_v<Signal>
void to_json(Json& /*json*/, const Signal& /*signal*/) {}
template <class Signal>
  requires std::is_empty_v<Signal>
JsonTarget field_of(Signal& /*signal*/, std::string_view /*key*/) {
  return {};
}
}  // namespace message

namespace {

/// A message as it is sent: the array [index of its type, body].
struct Envelope {
  std::optional<std::size_t> index;
  std::optional<Message> message;
};

template <std::size_t... Index>
JsonTarget body_of(Envelope& envelope, std::index_sequence<Index...> /*all*/) {
  JsonTarget body;
  ((envelope.index == Index
        ? void(body = target_for(envelope.message.emplace().template emplace<Index>()))
        : void()),
   ...);
  return body;
}

JsonTarget field_of(Envelope& envelope, std::string_view key) {
  if (!key.empty() || envelope.message) return {};
  if (!envelope.index) return target_for(envelope.index.emplace());
  return body_of(envelope, std::make_index_sequence<std::variant_size_v<Message>>());
}

/// A plugin can write any number to the channel, and the parent must be able to add these times.
void bound_times(Message& message) {
  const auto bound = [](Millis& time) { time = std::clamp<Millis>(time, 0, never); };
  if (auto* deadline = std::get_if<message::Deadline>(&message)) bound(deadline->at);
  if (auto* descriptor = std::get_if<Descriptor>(&message)) bound(descriptor->timeout);
  if (auto* step = std::get_if<message::Step>(&message)) {
    bound(step->started);
    bound(step->limit);
  }
}

}  // namespace

std::string encode(const Message& message) {
  const Json body = std::visit([](const auto& held) { return Json(held); }, message);
  return dump(Json::array({message.index(), body}), -1) + '\n';
}

std::optional<Message> decode(std::string_view line) {
  try {
    Envelope envelope;
    read_json(line, target_for(envelope));
    if (envelope.message) bound_times(*envelope.message);
    return std::move(envelope.message);
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace host
