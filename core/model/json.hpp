// JSON forms shared by the worker protocol and the report. nlohmann_json is slow to compile, so
// only the source files of those two include this.
#pragma once

#include <nlohmann/json.hpp>

#include "model/report.hpp"

namespace host {
/// Keeps fields in the order written, so that a report starts with its verdict.
using Json = nlohmann::ordered_json;

inline std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Throws on bad JSON, and on nesting deep enough to overflow the stack when a value is copied.
inline Json parse_json(std::string_view text) {
  return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > 32) throw std::length_error("nested more than 32 deep");
    return true;
  });
}
}  // namespace host

template <host::Named Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(host::Json& json, Enum value) { json = name_of(value); }
  static void from_json(const host::Json& json, Enum& value) {
    value = host::from_name<Enum>(json.get<std::string>()).value_or(host::unknown(Enum{}));
  }
};

template <class Type>
struct nlohmann::adl_serializer<std::optional<Type>> {
  static void to_json(host::Json& json, const std::optional<Type>& value) {
    json = value ? host::Json(*value) : host::Json();
  }
  static void from_json(const host::Json& json, std::optional<Type>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.get<Type>());
  }
};

template <>
struct nlohmann::adl_serializer<host::Value> {
  static void to_json(host::Json& json, const host::Value& value) {
    std::visit([&](const auto& held) { json = held; }, value);
  }
  static void from_json(const host::Json& json, host::Value& value) {
    if (json.is_boolean()) {
      value = json.get<bool>();
    } else if (json.is_number_integer()) {
      value = json.get<std::int64_t>();
    } else if (json.is_number()) {
      value = json.get<double>();
    } else if (json.is_string()) {
      value = json.get<std::string>();
    } else if (json.is_array() && std::ranges::all_of(json, &host::Json::is_string)) {
      value = json.get<host::Strings>();
    } else {
      value = host::dump(json, -1);
    }
  }
};

namespace host {

/// nlohmann_json casts any number to any integer, which is undefined for one such as 1e99.
template <class Field>
void read_field(const Json& json, Field& field) {
  if constexpr (std::is_integral_v<Field> && !std::is_same_v<Field, bool>) {
    // The margin lets times be added up.
    constexpr double far = 1.5 * static_cast<double>(never);
    using Limits = std::numeric_limits<Field>;
    const auto number = json.get<double>();
    if (number < std::max(static_cast<double>(Limits::min()), -far) ||
        number > std::min(static_cast<double>(Limits::max()), far)) {
      throw std::out_of_range("a number is out of range");
    }
  } else if constexpr (requires {
                         requires std::is_integral_v<typename Field::value_type>;
                         field.emplace_back();
                       }) {
    field.clear();
    for (const auto& item : json) read_field(item, field.emplace_back());
    return;
  }
  json.get_to(field);
}

}  // namespace host

// NLOHMANN_DEFINE_TYPE_* serves ordered_json only from release 3.12, which Debian lacks.
#define HOST_JSON_WRITE(field) json[#field] = object.field;
#define HOST_JSON_READ(field) \
  if (const auto found = json.find(#field); found != json.end()) read_field(*found, object.field);
// NOLINTBEGIN(bugprone-macro-parentheses): Type is a type.
#define HOST_JSON(Type, ...)                                                \
  inline void to_json(Json& json, const Type& object) {                     \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(HOST_JSON_WRITE, __VA_ARGS__)) \
  }                                                                         \
  inline void from_json(const Json& json, Type& object) {                   \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(HOST_JSON_READ, __VA_ARGS__))  \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace host {
HOST_JSON(Finding, id, code, severity, scope, confidence, summary, evidence, fix, subjects,
          caused_by)
HOST_JSON(Metric, name, value, unit, labels)
}  // namespace host
