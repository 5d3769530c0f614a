#include "model/inventory.hpp"

#include <algorithm>
#include <format>
#include <ranges>

namespace host {
namespace {

bool is_number(const std::string& name) {
  return !name.empty() && name.size() < 9 &&
         name.find_first_not_of("0123456789") == std::string::npos;
}

/// Three or more numbers in a row become a range.
std::string ranges_of(const Strings& names) {
  Strings ranges;
  const auto follows = [](const std::string& one, const std::string& next) {
    return is_number(one) && is_number(next) && std::stoi(one) + 1 == std::stoi(next);
  };
  for (const auto run : names | std::views::chunk_by(follows)) {
    ranges.push_back(run.size() > 2 ? run.front() + "-" + run.back()
                                    : join({run.begin(), run.end()}, ", "));
  }
  return join(ranges, ", ");
}

auto order_of(const Part& part) {
  return std::tuple(part.kind, is_number(part.name) ? std::stoi(part.name) : never, part.place);
}

}  // namespace

std::optional<Part> part_of(const Report& report, const std::string& id) {
  const auto subject = report.subjects.find(id);
  if (subject == report.subjects.end()) return {};
  Labels labels = subject->second;
  const auto take = [&](const std::string& key) {
    auto label = labels.extract(key);
    return label ? std::move(label.mapped()) : std::string();
  };
  Part part{.id = id,
            .kind = take("kind"),
            .name = take("index"),
            .place = take("pci"),
            .model = take("name"),
            .serial = take("serial"),
            .part_number = take("part_number")};
  if (part.kind.empty() && part.place.empty()) return {};
  // Release 0.1 wrote no kind, but its ids start with one.
  if (part.kind.empty()) part.kind = id.substr(0, id.find('-'));
  if (part.name.empty()) part.name = take(part.kind);
  if (part.name.empty()) part.name = part.place.empty() ? id : part.place;
  part.versions = std::move(labels);
  return part;
}

std::vector<Part> parts_of(const Report& report) {
  std::vector<Part> parts;
  for (const auto& id : std::views::keys(report.subjects)) {
    if (auto part = part_of(report, id)) parts.push_back(std::move(*part));
  }
  std::ranges::stable_sort(parts, {}, order_of);
  return parts;
}

Labels versions_of(const Report& report) {
  Labels versions{{"kernel", report.host.kernel}, {"probehost", report.host.version}};
  for (const auto& probe : report.probes) {
    for (const auto& [name, value] : probe.facts) {
      if (name.ends_with(".version")) versions[name] = to_text(value);
    }
  }
  return versions;
}

std::string titles_of(const std::vector<Part>& parts) {
  auto sorted = parts;
  std::ranges::stable_sort(sorted, {}, order_of);
  std::map<std::string, Strings> by_kind;
  for (const auto& part : sorted) by_kind[part.kind].push_back(part.name);
  Strings titles;
  for (const auto& [kind, names] : by_kind)
    titles.push_back(std::format("{}{} {}", kind, names.size() > 1 ? "s" : "", ranges_of(names)));
  return join(titles, "; ");
}

std::vector<Strings> inventory_table(const Report& report) {
  std::vector<Strings> rows;
  for (const auto& part : parts_of(report)) {
    Strings firmware;
    for (const auto& [name, version] : part.versions)
      firmware.push_back(name == "firmware" ? version : std::format("{} {}", name, version));
    rows.push_back({part.title(), part.model, part.serial, part.part_number, join(firmware, ", "),
                    part.place, part.id});
    std::ranges::replace(rows.back(), std::string(), std::string(unknown_value));
  }
  if (!rows.empty())
    rows.insert(rows.begin(),
                {"part", "model", "serial", "part number", "firmware", "place", "id"});
  return rows;
}

}  // namespace host
