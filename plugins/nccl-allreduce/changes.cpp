// The changes that may make a failed all-reduce pass, and what each would mean.
#include <ranges>

#include "rules.hpp"

namespace probehost::nccl {
namespace {

constexpr std::size_t most_other_libraries = 2;

lab::Change undoing(const std::vector<Setting>& settings) {
  lab::Change change;
  Strings names;
  Strings texts;
  Strings fixes;
  for (const auto& one : settings) {
    names.push_back(one.name);
    texts.push_back(one.text());
    fixes.push_back(one.file.empty() ? "unset " + shell_word(one.name)
                                     : cat("Remove ", one.name, " from ", one.file));
    change.env.push_back(one.undoing());
    if (settings.size() > 1) change.parts.push_back(undoing({one}));
  }
  change.description = "without " + join(names);
  change.finding = {.code = "setting",
                    .summary = cat("All-reduce fails because of ", join(texts), "."),
                    .fix = join(fixes, "\n")};
  return change;
}

lab::Change change_to(const char* code, const std::string& description, const Strings& env) {
  return {
      .description = description,
      .finding = {.code = code, .summary = cat("All-reduce fails, but passes ", description, ".")},
      .env = env};
}

lab::Change other_library(const JobResult& failed, const std::string& file) {
  const bool preloaded = contains(variable("LD_PRELOAD").value_or(""), "nccl");
  return {.description = "with " + file,
          .finding = {.code = "library-faulty",
                      .summary = cat("All-reduce fails with NCCL ", build_of(failed),
                                     ", but passes with another copy."),
                      .fix = "Upgrade the job's NCCL, or have it load the copy that works:\n  "
                             "export LD_PRELOAD=" +
                             shell_word(file)},
          .env = preloaded ? Strings{"LD_PRELOAD=" + file} : Strings{},
          .library = file};
}

}  // namespace

lab::Changes setting_changes(const JobResult& failed, const Observed& seen) {
  std::vector<Setting> left = seen.settings;
  std::erase_if(left,
                [&](const Setting& one) { return has(failed.job.change.env, one.undoing()); });
  lab::Changes changes;
  if (!left.empty()) changes.push_back(undoing(left));
  // A site's file may hold a setting that this node cannot do without.
  const auto in_files = std::erase_if(left, [](const Setting& one) { return !one.file.empty(); });
  if (in_files > 0 && !left.empty()) changes.push_back(undoing(left));
  extend(changes, lab::unsetting(seen.variables));
  return changes;
}

lab::Changes feature_changes(const JobResult& failed, const Observed& seen) {
  const auto allowed = [&](Feature feature) {
    return support(seen.inventory.cc.mode, feature) == Support::yes;
  };
  // Without cuMem, NCCL shares buffers by legacy IPC and registers its shared memory with CUDA.
  const bool fallbacks = allowed(Feature::host_register) && allowed(Feature::legacy_ipc);
  const bool local = failed.job.layout != Layout::loopback;
  lab::Changes changes;
  const auto add = [&](const char* code, const std::string& assignment, int since, bool applies) {
    if (applies && failed.version >= since)
      changes.push_back(change_to(code, "with " + assignment, {assignment}));
  };
  for (const Limit& limit : {seen.open_files, seen.address_space}) {
    const bool files = limit.resource == Resource::open_files;
    // Most shells allow 1024 files, which is tight only with many ranks.
    if (limit.soft == limit.hard || (files && limit.soft > 256 * failed.job.gpus.size())) continue;
    changes.push_back(lab::lifting(limit, files ? "open-files-limit" : "address-space-limit"));
  }
  const bool switched = failed.job.gpus.front().nvlinks.to_switches > 0;
  add("nvls", "NCCL_NVLS_ENABLE=0", 21700,
      switched && failed.job.gpus.size() > 2 && allowed(Feature::multicast));
  add("cumem-host", "NCCL_CUMEM_HOST_ENABLE=0", 22300, fallbacks);
  for (const auto& file : seen.other_libraries | std::views::take(most_other_libraries))
    changes.push_back(other_library(failed, file));
  changes.push_back(change_to("plugin", "without plugins and LD_PRELOAD",
                              {"LD_PRELOAD", "NCCL_NET_PLUGIN=none", "NCCL_TUNER_PLUGIN=none",
                               "NCCL_PROFILER_PLUGIN=none"}));
  add("infiniband", "NCCL_IB_DISABLE=1", 0, local && seen.infiniband);
  add("cumem", "NCCL_CUMEM_ENABLE=0", 21800, fallbacks);
  add("p2p-transport", "NCCL_P2P_DISABLE=1", 0, local && fallbacks);
  add("shm-transport", "NCCL_SHM_DISABLE=1", 0, local);
  return changes;
}

bool avoids_links(const lab::Change& change) {
  return std::ranges::any_of(change.env, [](const std::string& one) {
    return has(Strings{"NCCL_NVLS_ENABLE=0", "NCCL_CUMEM_ENABLE=0", "NCCL_P2P_DISABLE=1"}, one);
  });
}

}  // namespace probehost::nccl
