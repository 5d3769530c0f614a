// JSON forms shared by the worker protocol, the report and the fleet view. nlohmann_json is slow to
// compile, so no other header includes this one.
#pragma once

#include <nlohmann/json.hpp>

#include "model/json_reader.hpp"
#include "model/report.hpp"

namespace host {
/// Keeps fields in the order written, so that a report starts with its verdict.
using Json = nlohmann::ordered_json;

inline std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}
}  // namespace host

template <host::Named Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(host::Json& json, Enum value) { json = name_of(value); }
};

template <class Type>
struct nlohmann::adl_serializer<std::optional<Type>> {
  static void to_json(host::Json& json, const std::optional<Type>& value) {
    json = value ? host::Json(*value) : host::Json();
  }
};

template <>
struct nlohmann::adl_serializer<host::Value> {
  static void to_json(host::Json& json, const host::Value& value) {
    std::visit([&](const auto& held) { json = held; }, value);
  }
};

// Defines how a struct is written, and how json_reader.hpp finds its fields.
#define HOST_JSON_WRITE(field) json[#field] = object.field;
#define HOST_JSON_READ(field) \
  if (key == #field) return target_for(object.field);
// NOLINTBEGIN(bugprone-macro-parentheses): Type is a type.
#define HOST_JSON(Type, ...)                                                \
  inline void to_json(Json& json, const Type& object) {                     \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(HOST_JSON_WRITE, __VA_ARGS__)) \
  }                                                                         \
  inline JsonTarget field_of(Type& object, std::string_view key) {          \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(HOST_JSON_READ, __VA_ARGS__))  \
    return {};                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace host {
HOST_JSON(Waiver, code, hosts, gpus, until, reason, expired)
HOST_JSON(Waived, severity, until, reason)
HOST_JSON(Finding, id, code, severity, scope, confidence, summary, evidence, fix, subjects,
          caused_by, waived)
HOST_JSON(Metric, name, value, unit, labels)
HOST_JSON(ProbeSettings, plugin, enabled, needs, after, locks, timeout_ms, required, on_fail, env,
          params)
HOST_JSON(Culprit, rank, host, gpu, what, confidence, evidence)
HOST_JSON(LikelyCause, code, title, scope, fix)
HOST_JSON(Triage, log, line_number, line, code, title, scope, causes, probes, outcome, conclusion,
          advice, warnings, culprits, likely_causes)
}  // namespace host
