#include "model/json.hpp"

#include <common/hostlist.hpp>

#include "render.hpp"

namespace host {

std::string render_json(const Fleet& fleet) {
  Json groups = Json::array();
  for (const auto& [verdict, cause, hosts] : fleet.groups) {
    groups.push_back({{"verdict", verdict},
                      {"code", cause.code},
                      {"scope", cause.scope},
                      {"summary", cause.summary},
                      {"fix", cause.fix},
                      {"hostlist", common::compress_hosts(hosts)},
                      {"hosts", hosts}});
  }
  const auto json_of = [](const Outlier::Slow& slow) {
    return Json{{"metric", slow.metric},
                {"value", slow.value},
                {"median", slow.median},
                {"unit", slow.unit}};
  };
  Json outliers = Json::array();
  for (const auto& outlier : fleet.outliers) {
    Json one{{"host", outlier.host}};
    one.update(json_of(outlier.rates.front()));
    for (const auto& slow : outlier.rates) one["rates"].push_back(json_of(slow));
    outliers.push_back(std::move(one));
  }
  std::map<std::string, std::map<std::string, Strings>> drift;
  Json odd_parts = Json::array();
  for (const auto& [name, variants] : fleet.drift) {
    for (const auto& variant : variants) {
      drift[name][variant.value] = variant.hosts;
      if (&variant == &variants.back()) continue;
      for (const auto& [host, parts] : variant.parts)
        odd_parts.push_back(
            {{"host", host}, {"parts", parts}, {"name", name}, {"value", variant.value}});
    }
  }
  // An object that keeps its order takes quadratic time to fill.
  std::map<std::string, Json> results;
  for (const auto& row : fleet.rows) {
    results[row.host] = {{"verdict", row.verdict},   {"started_at", row.started_at},
                         {"profile", row.profile},   {"codes", row.codes},
                         {"untested", row.untested}, {"waivers", row.waived}};
  }
  return dump(Json{{"fleet_schema", 1},
                   {"verdict", fleet.verdict},
                   {"nodes", fleet.nodes},
                   {"groups", groups},
                   {"node_faults", fleet.node_faults},
                   {"exclude", common::compress_hosts(fleet.exclude)},
                   {"untested", fleet.untested},
                   {"drift", drift},
                   {"odd_parts", odd_parts},
                   {"unknown", fleet.unknown},
                   {"slow_below", fleet.slow_below},
                   {"outliers", outliers},
                   {"missing", fleet.missing},
                   {"stale", fleet.stale},
                   {"misdated", fleet.misdated},
                   {"unreadable", fleet.unreadable},
                   {"superseded", fleet.superseded},
                   {"results", results}},
              2) +
         '\n';
}

}  // namespace host
