#include "digest.hpp"

#include <atomic>
#include <format>
#include <future>
#include <mutex>
#include <set>
#include <thread>
#include <unordered_map>

#include "base/files.hpp"
#include "base/log.hpp"
#include "model/metric_units.hpp"
#include "model/report_json.hpp"

namespace host {
namespace {

/// Parsing takes nearly all of the time, so files are read side by side.
constexpr unsigned most_threads = 8;

std::string group_of(const ProbeResult& probe, const Metric& metric,
                     const std::vector<Part>& parts) {
  std::string group = probe.id + " " + metric.name;
  for (const auto& [label, value] : metric.labels) {
    if (label == "bytes" || !std::ranges::contains(parts, value, &Part::name))
      group += std::format(" {}={}", label, value);
  }
  return group;
}

double noise_of(const ProbeResult& probe, const Metric& metric) {
  const auto fact = probe.facts.find(metric.name + ".noise");
  const auto* percent =
      fact == probe.facts.end() ? nullptr : std::get_if<std::int64_t>(&fact->second);
  return percent != nullptr ? static_cast<double>(*percent) / 100 : 0;
}

/// Numbers the series of all reports. Any thread may use it.
class SeriesIndex {
 public:
  std::vector<Rate> rates_of(const ProbeResult& probe, const std::string& node_kind,
                             const std::vector<Part>& parts) {
    std::vector<Rate> rates;
    std::string key;
    const std::scoped_lock lock(m_mutex);
    for (const auto& metric : probe.metrics) {
      // Zero stands for a failure, which has its own finding.
      if (!metric_unit(metric.unit).more_is_better || metric.value <= 0) continue;
      const double noise = noise_of(probe, metric);
      if (noise >= 1) continue;
      key.assign(node_kind).append(metric.unit);
      const auto name_start = key.size();
      key.append(probe.id).append(" ").append(metric.name);
      const auto family_size = key.size();
      for (const auto& [label, value] : metric.labels)
        key.append(" ").append(label).append("=").append(value);
      const auto [entry, is_new] =
          m_numbers.try_emplace(key, static_cast<std::uint32_t>(m_series.size()));
      if (is_new) {
        m_series.push_back({.family = key.substr(0, family_size),
                            .name = key.substr(name_start),
                            .group = group_of(probe, metric, parts),
                            .unit = metric.unit,
                            .has_size = metric.labels.contains("bytes")});
      }
      m_series[entry->second].noise = std::max(m_series[entry->second].noise, noise);
      rates.push_back({.series = entry->second, .value = static_cast<float>(metric.value)});
    }
    rates.shrink_to_fit();
    return rates;
  }

  std::vector<Series> take() { return std::move(m_series); }

 private:
  std::mutex m_mutex;
  std::unordered_map<std::string, std::uint32_t> m_numbers;
  std::vector<Series> m_series;
};

/// Most reports have the same parameters and parts, so each is kept once. Any thread may use it.
template <class Set>
class Pool {
 public:
  const Set::value_type* keep(Set::value_type item) {
    const std::scoped_lock lock(m_mutex);
    return &*m_items.insert(std::move(item)).first;
  }

  Set take() { return std::move(m_items); }

 private:
  std::mutex m_mutex;
  Set m_items;
};

struct Pools {
  SeriesIndex series;
  Pool<decltype(Digests::params)> params;
  Pool<decltype(Digests::parts)> parts;
};

/// Nodes are compared only with those that have the same numbered devices and ran the same profile.
std::string node_kind_of(const Report& report) {
  std::set<std::string> models;
  for (const auto& [id, labels] : report.subjects) {
    if (labels.contains("name") && labels.contains("index")) models.insert(labels.at("name"));
  }
  return std::format("{}, profile {}\n", join({models.begin(), models.end()}, ", "),
                     report.profile);
}

void drop_bulk(Report& report) {
  report.subjects.clear();
  report.merged_profile = {};
  report.probes.shrink_to_fit();
  for (auto& probe : report.probes) {
    // Unlike clear(), assigning a new vector frees the memory.
    probe.metrics = std::vector<Metric>();
    probe.series = std::vector<TimeSeries>();
    probe.steps = std::vector<StepTime>();
    probe.not_covered = Strings();
    std::string().swap(probe.output);
    std::erase_if(probe.facts, [](const auto& fact) { return !fact.first.ends_with(".version"); });
    for (auto& finding : probe.findings) finding.evidence = Strings();
  }
}

Date date_of(const std::string& text) {
  std::tm parts{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts);
  return rest != nullptr && *rest == '\0' ? Date(timegm(&parts)) : std::nullopt;
}

/// Any number of nodes have such a name: a placeholder of --redact, or that of an unnamed machine.
bool is_anonymous(std::string_view host) {
  return host.contains('<') || host.substr(0, host.find('.')) == "localhost";
}

/// Empty for an earlier view of the fleet, which may lie among its reports.
std::optional<Digest> read_digest(const std::string& file, Pools& pools) {
  const auto text = read_file(file, largest_report);
  auto report = text.and_then(parse_report);
  if (!report) {
    if (text && text->substr(0, 40).contains("_schema\"")) return {};
    return Digest{.file = file, .error = report.error()};
  }
  if (report->host.name.empty()) return Digest{.file = file, .error = "it names no host"};

  // One such node's pass must not clear another's failure.
  if (is_anonymous(report->host.name)) report->host.name = file;

  Digest digest{.file = file, .started = date_of(report->started_at), .report = std::move(*report)};
  const std::string node_kind = node_kind_of(digest.report);
  std::vector<Part> parts = parts_of(digest.report);
  for (const auto& probe : digest.report.probes) {
    digest.rates.push_back(pools.series.rates_of(probe, node_kind, parts));
    digest.params.push_back(
        pools.params.keep(std::move(digest.report.merged_profile.probes[probe.id].params)));
  }
  for (const auto& [id, labels] : digest.report.subjects) {
    if (labels.contains("host")) digest.hosts[id] = labels.at("host");
  }
  digest.parts.reserve(parts.size());
  for (auto& part : parts) {
    PartDigest& own =
        digest.parts.emplace_back(std::exchange(part.id, {}), std::exchange(part.serial, {}));
    own.common = pools.parts.keep(std::move(part));
  }
  drop_bulk(digest.report);
  return digest;
}

}  // namespace

Strings report_files(const Strings& names) {
  Strings files;
  for (const auto& name : names) {
    if (!is_directory(name)) files.push_back(name);
    for (const auto& stem : stems_in(name, ".json")) {
      std::string file = std::format("{}/{}.json", name, stem);
      if (is_special_file(file)) {
        log_notice(std::format("left out {}, which is not a regular file", file));
      } else {
        files.push_back(std::move(file));
      }
    }
  }
  return files;
}

Digests read_digests(const Strings& files) {
  std::vector<std::optional<Digest>> digests(files.size());
  Pools pools;
  std::atomic<std::size_t> next = 0;
  const auto read_files = [&] {
    for (auto i = next++; i < files.size(); i = next++) digests[i] = read_digest(files[i], pools);
  };
  std::vector<std::future<void>> readers(
      std::clamp(std::thread::hardware_concurrency(), 1U, most_threads));
  for (auto& reader : readers) reader = std::async(read_files);
  for (auto& reader : readers) reader.get();

  Digests all{
      .series = pools.series.take(), .params = pools.params.take(), .parts = pools.parts.take()};
  all.reports.reserve(digests.size());
  for (auto& digest : digests) {
    if (digest) all.reports.push_back(std::move(*digest));
  }
  return all;
}

}  // namespace host
