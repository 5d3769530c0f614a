#include "profile/keys.hpp"

#include <format>

#include "base/files.hpp"
#include "profile/convert.hpp"
#include "profile/waivers.hpp"

namespace host {
namespace {

constexpr std::int64_t current_schema = 1;
constexpr std::size_t most_probes = 10'000;

Strings top_keys() {
  return {"schema",      "description", "extends", "remove", "share_node",
          "plugin_dirs", "timeout",     "probes",  "waivers"};
}

Strings probe_keys() {
  return {"plugin", "enabled",  "needs",   "after", "timeout",
          "locks",  "required", "on_fail", "env",   "params"};
}

/// Reads the keys of one file or flag, and records what is wrong with them.
class Reader {
 public:
  Reader(std::string directory, Problems& problems)
      : m_directory(std::move(directory)), m_problems(problems) {}

  /// Leaves `setting` as it was when the value is wrong.
  template <class Type>
  void read(const Node& node, const ParamSpec& spec, Optional<Type>& setting) {
    if (!has_value(node)) return;
    if (const auto value = convert(node.value.value_or(""), spec)) {
      setting = {std::get<Type>(*value), node.origin};
    } else {
      m_problems.add(node.origin, std::format("{}: {}", node.key, value.error()));
    }
  }

  /// One path or a list of them. A comma may be part of a path.
  Optional<Strings> paths(const Node& node) {
    Node listed{.key = node.key, .origin = node.origin, .value = node.value};
    if (node.value && std::holds_alternative<std::string>(*node.value)) {
      listed.value = Strings{to_text(*node.value)};
    }
    Optional<Strings> list;
    read(listed, {.type = ParamType::list}, list);
    return list;
  }

  void timeout(const Node& node, Optional<Millis>& setting) {
    read(node, {.type = ParamType::duration, .minimum = "1ms"}, setting);
  }

  void top_key(const Node& node, Profile& profile) {
    if (node.key == "schema") {
      schema(node);
    } else if (node.key == "description") {
      read(node, {}, profile.description);
    } else if (node.key == "timeout") {
      timeout(node, profile.timeout);
    } else if (node.key == "share_node") {
      read(node, {.type = ParamType::boolean}, profile.share_node);
    } else if (node.key == "plugin_dirs") {
      plugin_dirs(node, profile);
    } else if (node.key == "waivers") {
      read_waivers(node, profile, m_problems);
    } else if (node.key == "probes") {
      if (!is_table(node)) return;
      if (node.children.size() > most_probes) return too_many_probes(node);
      for (const auto& child : node.children) probe(child, profile);
    } else if (contains(probe_keys(), node.key)) {
      m_problems.add(node.origin, std::format("'{}' belongs in a [probes.ID] table", node.key));
    } else if (node.key != "extends" && node.key != "remove") {
      unknown(node, top_keys());
    }
  }

  /// Also takes the removed ids out of the other probes' `needs` and `after`.
  void remove(const Node& node, Profile& profile) {
    Optional<Strings> ids;
    read(node, {.type = ParamType::list, .comma_separated = true}, ids);
    for (const auto& id : value_or(ids, {})) {
      const Strings known = profile.ids();
      if (std::erase_if(profile.probes, [&](const auto& spec) { return spec.id == id; }) == 0 &&
          profile.complete) {
        m_problems.add(node.origin,
                       std::format("no inherited probe '{}'{}", id, suggest(id, known)));
      }
      for (auto& spec : profile.probes) {
        if (spec.needs) std::erase(spec.needs->value, id);
        if (spec.after) std::erase(spec.after->value, id);
      }
    }
  }

  void probe(const Node& node, Profile& profile) {
    if (!is_identifier(node.key)) {
      m_problems.add(node.origin,
                     std::format("'{}' is not a probe id: use letters, digits, - and _", node.key));
    } else if (profile.probes.size() >= most_probes &&
               !std::ranges::contains(profile.probes, node.key, &ProbeSpec::id)) {
      too_many_probes(node);
    } else if (is_table(node)) {
      auto& spec = profile.probe(node.key, node.origin);
      for (const auto& child : node.children) probe_key(child, spec);
    }
  }

 private:
  void probe_key(const Node& node, ProbeSpec& probe) {
    const ParamSpec flag{.type = ParamType::boolean};
    const ParamSpec names{.type = ParamType::list, .comma_separated = true};
    if (node.key == "plugin") {
      plugin(node, probe);
    } else if (node.key == "enabled") {
      read(node, flag, probe.enabled);
    } else if (node.key == "required") {
      read(node, flag, probe.required);
    } else if (node.key == "needs") {
      read(node, names, probe.needs);
    } else if (node.key == "after") {
      read(node, names, probe.after);
    } else if (node.key == "locks") {
      read(node, names, probe.locks);
    } else if (node.key == "timeout") {
      timeout(node, probe.timeout);
    } else if (node.key == "on_fail") {
      read(node, {.choices = {"fail", "warn"}}, probe.on_fail);
    } else if (node.key == "env") {
      env(node, probe);
    } else if (node.key == "params") {
      params(node, probe);
    } else if (node.key != "schema" && contains(top_keys(), node.key)) {
      m_problems.add(node.origin, std::format("'{}' belongs above the first table", node.key));
    } else {
      unknown(node, probe_keys());
    }
  }

  void too_many_probes(const Node& node) {
    m_problems.add({node.origin.source}, std::format("more than {} probes", most_probes));
  }

  void schema(const Node& node) {
    Optional<std::int64_t> version;
    read(node, {.type = ParamType::integer, .minimum = "1"}, version);
    if (value_or(version, current_schema) > current_schema) {
      m_problems.add(node.origin, std::format("this profile needs a newer probehost, which reads "
                                              "more than schema {}",
                                              current_schema));
    }
  }

  void plugin_dirs(const Node& node, Profile& profile) {
    Strings directories = value_or(paths(node), {});
    for (auto& directory : directories) directory = resolve_path(directory, m_directory);
    profile.plugin_dirs.insert(profile.plugin_dirs.begin(), directories.begin(), directories.end());
  }

  void plugin(const Node& node, ProbeSpec& probe) {
    read(node, {}, probe.plugin);
    if (probe.plugin &&
        (probe.plugin->value.contains('/') || probe.plugin->value.ends_with(".so"))) {
      probe.plugin->value = resolve_path(probe.plugin->value, m_directory);
    }
  }

  void env(const Node& node, ProbeSpec& probe) {
    if (!is_table(node)) return;
    for (const auto& child : node.children) {
      Optional<std::string> value;
      read(child, {}, value);
      if (child.key.empty() || child.key.contains('=') || child.key.contains('\0')) {
        m_problems.add(child.origin, std::format("'{}' is not a variable's name", child.key));
      } else if (value) {
        probe.env[child.key] = *value;
      }
    }
  }

  /// Names and types are checked later, against the plugin's description.
  void params(const Node& node, ProbeSpec& probe) {
    if (!is_table(node)) return;
    for (const auto& child : node.children) {
      if (has_value(child)) probe.params[child.key] = {child.value.value_or(""), child.origin};
    }
  }

  bool has_value(const Node& node) {
    if (node.value) return true;
    m_problems.add(
        node.origin,
        std::format("{}: expected text, a number, true, false or a list of them", node.key));
    return false;
  }

  bool is_table(const Node& node) {
    if (!node.is_table) {
      m_problems.add(node.origin, std::format("{}: expected a table of keys, as in [probes.ID] or "
                                              "params = {{ NAME = VALUE }}",
                                              node.key));
    }
    return node.is_table;
  }

  void unknown(const Node& node, const Strings& valid) {
    m_problems.add(node.origin,
                   std::format("unknown key '{}'{}", node.key, suggest(node.key, valid)));
  }

  std::string m_directory;
  Problems& m_problems;
};

Node table_of(std::string key, Node child) {
  Node table{.key = std::move(key), .origin = child.origin, .is_table = true};
  table.children.push_back(std::move(child));
  return table;
}

/// `key` is "timeout", "params.NAME" or "env.NAME".
Node node_for(const std::string& key, const std::string& text, const Origin& origin) {
  const auto dot = key.find('.');
  if (dot == std::string::npos)
    return {.key = key, .origin = origin, .value = parse_argument(text)};
  const std::string table = key.substr(0, dot);
  const Value value = table == "env" ? text : parse_argument(text);
  return table_of(table, {.key = key.substr(dot + 1), .origin = origin, .value = value});
}

}  // namespace

Optional<Strings> bases_of(const Node& document, Problems& problems) {
  const auto extends = std::ranges::find(document.children, "extends", &Node::key);
  if (extends == document.children.end()) return {};
  return Reader("", problems).paths(*extends);
}

void merge_document(const Node& document, const std::string& directory, Profile& profile,
                    Problems& problems) {
  Reader reader(directory, problems);
  // First, so that the same file can define the id afresh.
  for (const auto& node : document.children) {
    if (node.key == "remove") reader.remove(node, profile);
  }
  for (const auto& node : document.children) reader.top_key(node, profile);
}

void apply_set(const std::string& assignment, Profile& profile, Problems& problems) {
  const auto equals = assignment.find('=');
  const std::string target = assignment.substr(0, equals);
  const Origin origin{"--set " + target};
  const auto dot = target.find('.');
  if (equals == std::string::npos || dot == std::string::npos) {
    problems.add(origin,
                 "expected ID.KEY=VALUE, where KEY is a probe key, params.NAME or env.NAME");
    return;
  }
  const std::string pattern = target.substr(0, dot);
  const std::string key = target.substr(dot + 1);

  Strings ids = profile.ids();
  std::erase_if(ids, [&](const auto& id) { return !glob_matches(pattern, id); });
  if (ids.empty() && key == "plugin") ids.push_back(pattern);
  if (ids.empty() && profile.complete) {
    problems.add(origin, std::format("no probe '{}'{}", pattern, suggest(pattern, profile.ids())));
  }
  for (const auto& id : ids) {
    Reader("", problems)
        .probe(table_of(id, node_for(key, assignment.substr(equals + 1), origin)), profile);
  }
}

void apply_timeout(const std::string& duration, Profile& profile, Problems& problems) {
  Reader("", problems).timeout(node_for("timeout", duration, {"--timeout"}), profile.timeout);
}

}  // namespace host
