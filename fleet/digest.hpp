// Reads many reports, and keeps of each only what a fleet's view needs.
#pragma once

#include <set>

#include "clock.hpp"
#include "model/inventory.hpp"

namespace host {

/// A rate that nodes with the same profile and hardware have in common.
struct Series {
  std::string family;  // the hardware, the profile, the probe, the metric and its unit
  std::string name;    // the probe, the metric and its labels
  std::string group;   // the name without the labels that name a part
  std::string unit;
  bool has_size = false;  // it is for messages of one size
  double noise = 0;       // the share by which its probe says that it varies
};

/// A part, of which only what is its own is kept for each node.
struct PartDigest {
  std::string id;
  std::string serial;
  const Part* common;  // points into Digests::parts
};

struct PartOrder {
  bool operator()(const Part& one, const Part& other) const {
    return std::tie(one.name, one.place, one.kind, one.model, one.part_number, one.versions) <
           std::tie(other.name, other.place, other.kind, other.model, other.part_number,
                    other.versions);
  }
};

struct Rate {
  std::uint32_t series;  // an index into Digests::series
  float value;
};

struct Digest {
  std::string file;
  std::string error;  // why it could not be read
  Date started;
  /// Without its bulk: no metrics, steps, output or evidence, and no facts but versions.
  Report report;
  /// The subjects that are hosts, by their ids.
  Labels hosts;
  std::vector<PartDigest> parts;
  /// For each of the report's probes.
  std::vector<std::vector<Rate>> rates;
  /// For each of the report's probes. They point into Digests::params.
  std::vector<const Values*> params;
};

struct Digests {
  std::vector<Digest> reports;
  std::vector<Series> series;
  std::set<Values> params;
  std::set<Part, PartOrder> parts;
};

/// The files among `names`, and the JSON files in the folders among them.
Strings report_files(const Strings& names);

/// Keeps the order of `files`, and leaves out those that hold an earlier view of a fleet, or a
/// diff.
Digests read_digests(const Strings& files);

}  // namespace host
