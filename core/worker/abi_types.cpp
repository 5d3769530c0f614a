#include "worker/abi_types.hpp"

#include <probehost/draft/overlap.h>
#include <probehost/draft/triage.h>

#include <cmath>
#include <stdexcept>

namespace host {
namespace {

constexpr std::size_t longest_text = std::size_t{16} << 10;
constexpr std::size_t longest_list = 1024;

/// Zero, which stands for the default, and unknown values give nothing.
template <Named Enum>
std::optional<Enum> enum_of(std::uint32_t constant) {
  if (constant == 0 || constant > names_of(Enum{}).size()) return {};
  return static_cast<Enum>(constant - 1);
}

template <Named Enum>
std::uint32_t constant_of(Enum value) {
  return static_cast<std::uint32_t>(value) + 1;
}

template <Named Enum>
Enum declared(std::uint32_t constant, const std::string& what) {
  if (const auto value = enum_of<Enum>(constant)) return *value;
  throw std::invalid_argument(what + " is unknown to this probehost: " + std::to_string(constant));
}

ParamSpec param_of(const probehost_param_t& param) {
  return {.name = text_of(param.name),
          .type = declared<ParamType>(param.type, "the type of parameter " + text_of(param.name)),
          .help = text_of(param.help),
          .default_value = text_of(param.default_value),
          .minimum = text_of(param.minimum),
          .maximum = text_of(param.maximum),
          .choices = strings_of(param.choices),
          .required = (param.flags & PROBEHOST_PARAM_REQUIRED) != 0,
          .comma_separated = (param.flags & PROBEHOST_PARAM_COMMA_SEPARATED) != 0};
}

CatalogueEntry entry_of(const probehost_entry_t& entry) {
  return {.code = text_of(entry.code),
          .scope = declared<Scope>(entry.scope, "the scope of " + text_of(entry.code)),
          .title = text_of(entry.title),
          .cause = text_of(entry.cause),
          .fix = text_of(entry.fix),
          .explains = strings_of(entry.explains),
          .signatures = strings_of(entry.signatures),
          .keywords = strings_of(entry.keywords),
          .log_role = entry.log_role <= PROBEHOST_LOG_HARMLESS
                          ? static_cast<LogRole>(entry.log_role)
                          : LogRole::echo};
}

}  // namespace

std::string text_of(const char* text) {
  if (text == nullptr) return {};
  const std::size_t length = strnlen(text, longest_text + 1);
  return length > longest_text ? std::string(text, longest_text) + " [cut]" : text;
}

Strings strings_of(const char* const* list) {
  Strings strings;
  for (; list != nullptr && *list != nullptr && strings.size() < longest_list; ++list) {
    strings.push_back(text_of(*list));
  }
  return strings;
}

Labels labels_of(const char* const* pairs) {
  const Strings strings = strings_of(pairs);
  Labels labels;
  for (std::size_t i = 0; i + 1 < strings.size(); i += 2) labels[strings[i]] = strings[i + 1];
  return labels;
}

Millis millis_of(std::int64_t millis) { return std::clamp<Millis>(millis, 0, never / 2); }

std::optional<Value> from_abi(const probehost_value_t& value) {
  switch (value.type) {
    case PROBEHOST_TYPE_BOOL: return value.integer != 0;
    case PROBEHOST_TYPE_INTEGER: return value.integer;
    case PROBEHOST_TYPE_REAL:
      return std::isfinite(value.real) ? std::optional<Value>(value.real) : std::nullopt;
    case PROBEHOST_TYPE_TEXT: return text_of(value.text);
    case PROBEHOST_TYPE_LIST: return strings_of(value.list);
    default: return {};
  }
}

Finding from_abi(const probehost_finding_t& finding) {
  const std::string cause = text_of(finding.caused_by);
  return {.code = text_of(finding.code),
          .severity = enum_of<Severity>(finding.severity).value_or(Severity::fail),
          .scope = enum_of<Scope>(finding.scope),
          .confidence = enum_of<Confidence>(finding.confidence).value_or(Confidence::possible),
          .summary = text_of(finding.summary),
          .evidence = strings_of(finding.evidence),
          .fix = text_of(finding.fix),
          .subjects = strings_of(finding.subjects),
          .caused_by = cause.empty() ? std::nullopt : std::optional(cause)};
}

message::Step from_abi(const probehost_step_t& step) {
  return {.name = text_of(step.name),
          .stall_code = text_of(step.stall_code),
          .subjects = strings_of(step.subjects),
          .limit = millis_of(step.limit_ms),
          .usual = millis_of(step.usual_ms),
          .started = now()};
}

Descriptor from_abi(const probehost_plugin_t& plugin) {
  const auto offers = [&](const char* id) {
    return plugin.get_extension != nullptr && plugin.get_extension(id) != nullptr;
  };
  Descriptor descriptor{.name = text_of(plugin.name),
                        .version = text_of(plugin.version),
                        .description = text_of(plugin.description),
                        .needs = strings_of(plugin.needs),
                        .after = strings_of(plugin.after),
                        .locks = strings_of(plugin.locks),
                        .timeout = millis_of(plugin.timeout_ms),
                        .reportable_env = strings_of(plugin.reportable_env),
                        .runnable = plugin.run != nullptr,
                        .welcomes_stayers = (plugin.flags & PROBEHOST_PLUGIN_WELCOMES_STAYERS) != 0,
                        .starts_early = offers(PROBEHOST_EXT_OVERLAP),
                        .reads_jobs = offers(PROBEHOST_EXT_TRIAGE)};
  for (const auto* param = plugin.params; param != nullptr && *param != nullptr; ++param) {
    descriptor.params.push_back(param_of(sized(*param)));
  }
  for (const auto* entry = plugin.catalogue; entry != nullptr && *entry != nullptr; ++entry) {
    descriptor.catalogue.push_back(entry_of(sized(*entry)));
  }
  return descriptor;
}

probehost_value_t AbiViews::view(const Value& value) {
  // Value's alternatives are in the order of the ABI's types.
  probehost_value_t result{.size = sizeof result,
                           .type = static_cast<std::uint32_t>(value.index() + 1)};
  if (const auto* flag = std::get_if<bool>(&value)) result.integer = *flag ? 1 : 0;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) result.integer = *integer;
  if (const auto* real = std::get_if<double>(&value)) result.real = *real;
  if (const auto* text = std::get_if<std::string>(&value)) result.text = text->c_str();
  if (const auto* strings = std::get_if<Strings>(&value)) result.list = list(*strings);
  return result;
}

probehost_finding_t AbiViews::view(const Finding& finding) {
  return {.size = sizeof(probehost_finding_t),
          .severity = constant_of(finding.severity),
          .confidence = constant_of(finding.confidence),
          .scope = constant_of(finding.scope.value_or(Scope::node)),
          .code = finding.code.c_str(),
          .summary = finding.summary.c_str(),
          .fix = finding.fix.c_str(),
          .evidence = list(finding.evidence),
          .subjects = list(finding.subjects),
          .caused_by = finding.caused_by ? finding.caused_by->c_str() : nullptr};
}

const char* const* AbiViews::list(const Strings& strings) {
  auto& pointers = m_lists.emplace_back();
  for (const auto& text : strings) pointers.push_back(text.c_str());
  pointers.push_back(nullptr);
  return pointers.data();
}

}  // namespace host
