#include "profile/waivers.hpp"

#include <chrono>
#include <common/hostlist.hpp>
#include <format>

namespace host {
namespace {

/// Empty unless the text is a day of the calendar, with the year first.
std::string date_in(const std::string& text) {
  std::tm parts{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%d", &parts);
  const std::chrono::year_month_day day(std::chrono::year(parts.tm_year + 1900),
                                        std::chrono::month(parts.tm_mon + 1),
                                        std::chrono::day(parts.tm_mday));
  const bool valid = rest != nullptr && (*rest == '\0' || *rest == 'T' || *rest == ' ') &&
                     text.find('-') == 4 && day.ok();
  return valid ? std::format("{}", day) : "";
}

std::string today() {
  return std::format("{:%F}",
                     std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now()));
}

/// "0-3" stands for four indices.
Strings gpus_in(const std::string& text) {
  Strings gpus;
  for (const auto& name : split(text, ',')) {
    const bool is_range = name.size() < 8 && name.contains('-') &&
                          name.find_first_not_of("0123456789-") == std::string::npos;
    const Strings names =
        is_range ? common::expand_hosts("[" + name + "]").value_or(Strings{}) : Strings{name};
    if (names.empty()) return {};
    gpus.insert(gpus.end(), names.begin(), names.end());
  }
  return gpus;
}

/// Returns what is wrong with the key, if anything.
std::string read_key(const Node& node, Waiver& waiver) {
  const std::string text(trim(node.value ? to_text(*node.value) : node.date));
  if (node.key == "code") {
    waiver.code = text;
    if (text.find_first_of(", ") != std::string::npos)
      return "give one code or glob, and another [[waivers]] table for each further one";
  } else if (node.key == "hosts") {
    waiver.hosts = text;
    if (const auto hosts = common::expand_hosts(text); !hosts) return hosts.error();
  } else if (node.key == "gpus") {
    waiver.gpus = gpus_in(text);
    if (waiver.gpus.empty() || text == "*" || lower(text) == "all")
      return "it names no GPU; leave it out to waive the finding on all";
  } else if (node.key == "until") {
    waiver.until = date_in(text);
    if (waiver.until.empty()) return std::format("'{}' is no date such as 2027-02-01", text);
  } else {
    waiver.reason = text;
  }
  return text.empty() ? "it is empty" : "";
}

void read_waiver(const Node& table, Profile& profile, Problems& problems) {
  const Strings keys{"code", "hosts", "gpus", "until", "reason"};
  Waiver waiver;
  for (const auto& node : table.children) {
    if (!contains(keys, node.key)) {
      problems.add(node.origin,
                   std::format("a waiver has no key '{}'{}", node.key, suggest(node.key, keys)));
    } else if (const std::string mistake = read_key(node, waiver); !mistake.empty()) {
      problems.add(node.origin, std::format("{}: {}", node.key, mistake));
    }
  }
  for (const auto* key : {"code", "until", "reason"}) {
    if (!std::ranges::contains(table.children, key, &Node::key))
      problems.add(table.origin, std::format("this waiver needs the key '{}'", key));
  }
  waiver.expired = waiver.until < today();
  profile.waivers.push_back({.value = waiver, .origin = table.origin});
}

}  // namespace

void read_waivers(const Node& node, Profile& profile, Problems& problems) {
  if (node.is_table) return read_waiver(node, profile, problems);
  if (node.children.empty() && node.value != Value(Strings()))
    problems.add(node.origin, "waivers: write each one as a table under [[waivers]]");
  for (const auto& table : node.children) read_waiver(table, profile, problems);
}

std::vector<Waiver> waivers_for(const Profile& profile, const std::string& host) {
  std::vector<Waiver> waivers;
  const std::string name = lower(host);
  for (const auto& [waiver, origin] : profile.waivers) {
    const Strings hosts = common::expand_hosts(lower(waiver.hosts)).value_or(Strings{});
    if (waiver.hosts.empty() || std::ranges::any_of(hosts, [&](const std::string& written) {
          return glob_matches(written, name) || glob_matches(written + ".*", name) ||
                 written.starts_with(name + ".");
        }))
      waivers.push_back(waiver);
  }
  return waivers;
}

}  // namespace host
