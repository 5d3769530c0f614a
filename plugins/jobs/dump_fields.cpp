#include "dump_fields.hpp"

#include <array>
#include <charconv>

namespace probehost::jobs {
namespace {

constexpr std::size_t most_steps = 3 * most_values;
constexpr std::size_t longest_name = 256;
/// Keeps sums and products of a dump's numbers from overflowing.
constexpr std::int64_t largest_number = std::int64_t{1} << 53U;

/// Which sizes all members must agree on. An uneven all-gather differs in its inputs only, and an
/// uneven reduce-scatter in its outputs.
enum class Agree : std::uint8_t { nothing, type, inputs, outputs };

struct Collective {
  std::string_view prefix;
  std::string_view name;
  Agree agree;
  bool needs_all;
};

// The first match counts.
constexpr auto known_collectives = std::to_array<Collective>({
    {"all_reduce_barrier", "barrier", Agree::nothing, true},
    {"barrier", "barrier", Agree::nothing, true},
    {"all_reduce_sparse", "sparse all-reduce", Agree::nothing, true},
    {"sparse_all_reduce", "sparse all-reduce", Agree::nothing, true},
    {"all_reduce", "all-reduce", Agree::inputs, true},
    {"allreduce", "all-reduce", Agree::inputs, true},
    {"all_gather", "all-gather", Agree::outputs, true},
    {"allgather", "all-gather", Agree::outputs, true},
    {"reduce_scatter", "reduce-scatter", Agree::inputs, true},
    {"all_to_all", "all-to-all", Agree::type, false},
    {"broadcast", "broadcast", Agree::inputs, false},
    {"reduce", "reduce", Agree::inputs, false},
    {"coalesced", "batch", Agree::nothing, false},
    {"ALLGATHER_coalesced", "batch", Agree::nothing, false},
    {"REDUCE_SCATTER_coalesced", "batch", Agree::nothing, false},
    {"send", "send", Agree::inputs, false},
    {"recv", "receive", Agree::inputs, false},
});

std::optional<std::int64_t> leading_number(std::string_view text) {
  std::int64_t value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{}) return {};
  return value;
}

bool is_application(std::string_view file) {
  constexpr auto libraries = std::to_array<std::string_view>(
      {"site-packages/", "dist-packages/", "lib/python3", "lib64/python3", "torch/distributed/",
       "torch/nn/", "torch/autograd/", "torch/utils/", "torch/_"});
  // Frames of C++ and of Python's frozen modules have other names.
  return (file.ends_with(".py") || file == "<stdin>") &&
         std::ranges::none_of(libraries, [&](auto library) { return file.contains(library); });
}

}  // namespace

int Entry::peer() const {
  const std::size_t arrow = operation.find(is_send() ? "->" : "<-");
  if (arrow == std::string_view::npos) return -1;
  const std::int64_t rank = leading_number(operation.substr(arrow + 2)).value_or(-1);
  return rank >= 0 && rank < most_ranks ? static_cast<int>(rank) : -1;
}

Fields::Fields(const PlainData& data, Names& names) : m_data(&data), m_names(&names) {
  const auto has = [&](std::string_view key) { return data.find(data.root(), key).has_value(); };
  if (!has("entries") && !has("pg_config") && !has("pg_status"))
    throw Refusal("it is not a dump of PyTorch's flight recorder");
  const std::string_view version = data.text(data.find(data.root(), "version").value_or(Datum{}));
  if (leading_number(version).value_or(0) > 2)
    throw Refusal(cat("it has version ", printable(version, 16), ", and only 1 and 2 are read"));
}

void Fields::spend(std::size_t steps) {
  m_steps += steps;
  if (m_steps > most_steps)
    refuse_more_than(most_steps, "values, counting each use of a shared one");
}

std::span<const Datum> Fields::counted(std::span<const Datum> items) {
  spend(items.size());
  return items;
}

/// JSON writes some numbers as text.
std::int64_t Fields::number(Datum datum) const {
  auto value = m_data->integer(datum);
  if (!value) value = leading_number(m_data->text(datum).substr(0, 20));
  return std::clamp<std::int64_t>(value.value_or(-1), -1, largest_number);
}

std::string_view Fields::name_of(Datum datum) {
  if (const auto value = m_data->integer(datum)) return m_made.emplace_back(std::to_string(*value));
  return m_data->text(datum).substr(0, longest_name);
}

void Fields::read_field(std::string_view key, Datum value, Entry& entry) {
  const auto milliseconds = [&] {
    return std::max<std::int64_t>(m_data->integer(value).value_or(0), 0) / 1'000'000;
  };
  if (key == "frames") {
    entry.frames = value;
  } else if (key == "record_id") {
    entry.record = number(value);
  } else if (key == "pg_id") {
    entry.local_group = number(value);
  } else if (key == "process_group") {
    const auto parts = m_data->list(value);
    entry.group = name_of(parts.empty() ? value : parts[0]);
    if (parts.size() > 1) entry.description = name_of(parts[1]);
  } else if (key == "collective_seq_id" || key == "seq_id") {
    entry.collective_number = number(value);
  } else if (key == "p2p_seq_id") {
    entry.transfer_number = number(value);
  } else if (key == "profiling_name") {
    const std::string_view name = name_of(value);
    const std::size_t start = name.find(':') + 1;
    entry.backend = name.substr(0, start == 0 ? 0 : start - 1);
    entry.operation = name.substr(start);
  } else if (key == "time_created_ns") {
    entry.created_ms = milliseconds();
  } else if (key == "time_discovered_completed_ns") {
    entry.completed_ms = milliseconds();
  } else if (key == "input_sizes") {
    entry.input_sizes = value;
  } else if (key == "output_sizes") {
    entry.output_sizes = value;
  } else if (key == "input_dtypes") {
    entry.input_types = value;
  } else if (key == "state") {
    if (m_data->text(value) == "completed") entry.state = State::completed;
    if (m_data->text(value) == "started") entry.state = State::started;
  } else if (key == "retired") {
    entry.is_retired = number(value) > 0;
  } else if (key == "timeout_ms" && number(value) > 0) {
    entry.timeout_ms = number(value);
  }
}

Entry Fields::entry(Datum dictionary) {
  Entry entry;
  const auto pairs = counted(m_data->pairs(dictionary));
  for (std::size_t i = 0; i < pairs.size(); i += 2)
    read_field(m_data->text(pairs[i]), pairs[i + 1], entry);
  if (entry.group.empty() && entry.local_group >= 0)
    entry.group = m_made.emplace_back(std::to_string(entry.local_group));
  if (entry.collective_number < 0 || entry.operation.empty() || entry.group.empty())
    throw Refusal("it is corrupt: an entry lacks its operation, its number or its group");
  return entry;
}

std::vector<Entry> Fields::entries() {
  // JSON leaves out an empty list.
  const auto list = m_data->find(m_data->root(), "entries");
  if (!list) return {};
  if (list->kind() != Datum::list) throw Refusal("it is corrupt: its entries are not a list");
  if (m_data->list(*list).size() > most_entries) refuse_more_than(most_entries, "entries");
  std::vector<Entry> entries;
  entries.reserve(m_data->list(*list).size());
  for (const Datum item : m_data->list(*list)) entries.push_back(entry(item));
  return entries;
}

std::map<std::string_view, GroupConfig> Fields::configs() {
  const auto pairs = m_data->pairs(m_data->find(m_data->root(), "pg_config").value_or(Datum{}));
  if (pairs.size() / 2 > most_groups_of_a_rank) refuse_more_than(most_groups_of_a_rank, "groups");
  std::map<std::string_view, GroupConfig> configs;
  std::map<std::string_view, int> alike;
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    const Datum fields = pairs[i + 1];
    counted(m_data->pairs(fields));
    // Version 1.4 gives the list of ranks alone.
    const Datum ranks = m_data->find(fields, "ranks").value_or(fields);
    GroupConfig config{.name = name_of(pairs[i]),
                       .description = name_of(m_data->find(fields, "desc").value_or(Datum{})),
                       .ranks = m_data->text(ranks)};
    if (!m_data->list(ranks).empty()) {
      if (m_data->list(ranks).size() > most_ranks) refuse_more_than(most_ranks, "ranks");
      std::string& text = m_made.emplace_back();
      for (const Datum rank : m_data->list(ranks))
        text += cat(text.empty() ? "[" : ", ", number(rank));
      config.ranks = text += ']';
    }
    spend(config.ranks.size());
    const std::string_view key = config.name;
    // Version 1.4 has only pg_id, which differs between ranks. The members identify the group.
    if (m_data->integer(pairs[i]).value_or(0) != 0) {
      config.name = m_made.emplace_back(std::to_string(++alike[config.ranks]));
      config.description = config.ranks;
    }
    configs[key] = config;
  }
  return configs;
}

std::optional<std::map<std::int64_t, GroupStatus>> Fields::statuses() {
  const auto all = m_data->find(m_data->root(), "pg_status");
  if (!all) return std::nullopt;
  const auto pairs = m_data->pairs(*all);
  if (pairs.size() / 2 > most_groups_of_a_rank) refuse_more_than(most_groups_of_a_rank, "groups");
  std::map<std::int64_t, GroupStatus> statuses;
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    counted(m_data->pairs(pairs[i + 1]));
    // Numbers start at 1, and -1 stands for none.
    const auto field = [&](std::string_view key) {
      return std::max<std::int64_t>(number(m_data->find(pairs[i + 1], key).value_or(Datum{})), 0);
    };
    statuses[number(pairs[i])] = {.enqueued = field("last_enqueued_collective"),
                                  .completed = field("last_completed_collective")};
  }
  return statuses;
}

/// Tensors of different shapes agree if they hold as many elements.
std::int64_t Fields::elements(Datum sizes) {
  if (m_data->list(sizes).empty()) return -1;
  double total = 0;
  for (const Datum tensor : counted(m_data->list(sizes))) {
    double product = 1;
    for (const Datum size : counted(m_data->list(tensor))) {
      product *= static_cast<double>(std::max<std::int64_t>(number(size), 0));
      product = std::min(product, double{largest_number});
    }
    total = std::min(total + product, double{largest_number});
  }
  return static_cast<std::int64_t>(total);
}

/// Frames come innermost first.
Names::Id Fields::place(Datum frames) {
  for (const Datum frame : m_data->list(frames)) {
    spend(1);
    if (frame.kind() != Datum::dictionary) continue;
    const auto [known, is_new] = m_places.try_emplace(frame.index, 0);
    if (is_new) {
      const auto field = [&](auto key) { return m_data->find(frame, key).value_or(Datum{}); };
      const std::string_view file = m_data->text(field("filename"));
      spend(m_data->pairs(frame).size() + (file.size() / 16));
      if (is_application(file)) {
        known->second = m_names->add(cat(printable(file, 120), ":", number(field("line")), " in ",
                                         printable(m_data->text(field("name")), 48)));
      }
    }
    if (known->second != 0) return known->second;
  }
  return 0;
}

void Fields::describe(const Entry& entry, Operation& operation) {
  operation.place = place(entry.frames);
  std::string_view name = entry.operation.substr(0, entry.operation.find(' '));
  if (name.starts_with('_')) name.remove_prefix(1);
  const auto* known = std::ranges::find_if(
      known_collectives, [&](const Collective& each) { return name.starts_with(each.prefix); });
  if (known == known_collectives.end()) {
    operation.name = m_names->add(printable(name, 40));
    return;
  }
  operation.name = m_names->add(known->name);
  if (known->agree == Agree::nothing) {
    operation.needs_all = known->needs_all;
    return;
  }
  const std::int64_t count =
      elements(known->agree == Agree::outputs ? entry.output_sizes : entry.input_sizes);
  if (known->agree != Agree::type) operation.elements = count;
  // NCCL returns at once from a collective without elements.
  operation.needs_all = known->needs_all && count != 0;
  if (const auto types = m_data->list(entry.input_types); count > 0 && !types.empty())
    operation.type = m_names->add(printable(m_data->text(types[0]), 24));
}

}  // namespace probehost::jobs
