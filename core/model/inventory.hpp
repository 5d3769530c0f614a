// The parts and versions that a report's subjects and facts describe.
#pragma once

#include "model/report.hpp"

namespace host {

inline constexpr std::string_view unknown_value = "unknown";

/// A subject that has a kind, or a place on the PCI bus.
struct Part {
  std::string id;
  std::string kind;  // as in "GPU"
  std::string name;  // what tells it from the others of its kind, as in "3"
  std::string place;
  std::string model;
  std::string serial;
  std::string part_number;
  Labels versions;  // all of its other labels

  [[nodiscard]] std::string title() const { return kind + " " + name; }
};

std::optional<Part> part_of(const Report& report, const std::string& id);
/// By kind, and then by number or place.
std::vector<Part> parts_of(const Report& report);
/// The kernel's, probehost's, and each fact whose name ends in ".version". A later probe's wins.
Labels versions_of(const Report& report);

/// "GPU 3", "GPUs 0-2, 5".
std::string titles_of(const std::vector<Part>& parts);

/// A row of headings, and a row for each part. It is empty without parts.
std::vector<Strings> inventory_table(const Report& report);

}  // namespace host
