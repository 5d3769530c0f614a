#include "cli/json.hpp"

#include "model/json.hpp"

namespace host {

HOST_JSON(ListedProfile, name, description, error)

namespace {

Json json_of(const CatalogueEntry& entry) {
  return {{"code", entry.code},        {"scope", entry.scope}, {"title", entry.title},
          {"cause", entry.cause},      {"fix", entry.fix},     {"keywords", entry.keywords},
          {"explains", entry.explains}};
}

Json json_of(const PluginFile& file, const std::string& name, bool in_full) {
  const Descriptor& plugin = file.descriptor;
  Json params = Json::array();
  for (const auto& param : plugin.params) {
    params.push_back({{"name", param.name},
                      {"type", param.type},
                      {"help", param.help},
                      {"required", param.required},
                      {"default", param.default_value},
                      {"minimum", param.minimum},
                      {"maximum", param.maximum},
                      {"choices", param.choices}});
  }
  Json json{
      {"name", name},          {"version", plugin.version}, {"description", plugin.description},
      {"file", file.path},     {"error", file.error},       {"has_probe", plugin.runnable},
      {"needs", plugin.needs}, {"after", plugin.after},     {"locks", plugin.locks},
      {"params", params}};
  if (!in_full) return json;
  json["findings"] = Json::array();
  for (const auto& entry : plugin.catalogue) json["findings"].push_back(json_of(entry));
  return json;
}

std::string checked(const Problems& problems, const char* key, const Json& subject) {
  return dump(Json{{"check_schema", 1},
                   {"valid", problems.empty()},
                   {"problems", problems.lines()},
                   {key, problems.empty() ? subject : Json()}},
              2) +
         '\n';
}

}  // namespace

std::string list_json(const std::vector<InstalledPlugin>& plugins,
                      const std::vector<ListedProfile>& profiles, bool in_full) {
  Json all = Json::array();
  for (const auto& plugin : plugins) {
    all.push_back(json_of(*plugin.file, plugin.name, in_full));
    all.back()["hides"] = plugin.hidden;
  }
  return dump(Json{{"list_schema", 1}, {"plugins", all}, {"profiles", profiles}}, 2) + '\n';
}

std::string explain_json(const std::string& query,
                         const std::vector<const CatalogueEntry*>& entries) {
  Json all = Json::array();
  for (const auto* entry : entries) all.push_back(json_of(*entry));
  return dump(Json{{"explain_schema", 1}, {"query", query}, {"findings", all}}, 2) + '\n';
}

std::string check_json(const Setup& setup, const Problems& problems) {
  Json probes = Json::array();
  for (const auto& probe : setup.plan.probes) {
    probes.push_back({{"id", probe.id}});
    probes.back().update(Json(probe.settings));
  }
  Json waivers = Json::array();
  for (const auto& waiver : setup.profile.waivers) waivers.push_back(waiver.value);
  return checked(problems, "profile",
                 {{"name", setup.profile.name},
                  {"files", setup.profile.files},
                  {"description", value_or<std::string>(setup.profile.description, "")},
                  {"timeout_ms", setup.plan.timeout},
                  {"probes", probes},
                  {"waivers", waivers}});
}

std::string check_json(const PluginFile& plugin, const Problems& problems) {
  return checked(problems, "plugin", json_of(plugin, plugin.descriptor.name, true));
}

}  // namespace host
