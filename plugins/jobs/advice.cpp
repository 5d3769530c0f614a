#include "advice.hpp"

#include <ranges>

namespace probehost::jobs {
namespace {

constexpr std::size_t most_hosts_named = 16;

/// A machine without a GPU is not the node, so its host and adapters say nothing of the job.
bool needs_a_gpu(const KnownPlugin& plugin) {
  return has(Strings{"cuda-init", "gpu-health", "confidential-compute", "host-health", "rdma"},
             plugin.name) ||
         has(plugin.needs, "cuda-init");
}

}  // namespace

void choose_probes(Answer& answer, bool only_ended, const Catalogues& catalogues,
                   const Machine& machine) {
  // An abort does not say what went wrong: libraries abort on a lost GPU too.
  const bool is_known = !answer.likely_causes.empty() && answer.code != "errors.signal-abort";
  if (is_known && answer.findings.empty() && answer.scope == Scope::application && !only_ended)
    return;
  const bool runs_all = answer.findings.empty() && (!is_known || answer.scope == Scope::node);
  bool all_need_a_gpu = true;
  for (const auto& plugin : catalogues.plugins()) {
    const auto finds = [&](const std::string& code) { return code.starts_with(plugin.name + "."); };
    // What the driver and the kernel have on record bears on any failure, and takes no time.
    if (!plugin.has_probe ||
        !(runs_all || plugin.name == "gpu-health" || std::ranges::any_of(answer.findings, finds)))
      continue;
    answer.plugins.push_back(plugin.name);
    all_need_a_gpu = all_need_a_gpu && (!plugin.is_enabled || needs_a_gpu(plugin));
  }
  if (all_need_a_gpu && machine.gpus == 0 && !machine.has_driver) {
    answer.no_run =
        "This machine has neither an NVIDIA GPU nor its driver, so nothing was tested. To test a "
        "node, run this command on it.";
  }
}

void suspect_exclusive_mode(Answer& answer, const Known& error, const Ranks& job,
                            const Machine& machine) {
  constexpr const char* mode = "multi-process-sharing.exclusive-mode";
  if (!has(error.keywords, "999") && !has(error.keywords, "2")) return;
  std::map<std::string, std::size_t> by_host;
  std::size_t most = 0;
  for (const auto& [number, rank] : job.ranks) most = std::max(most, ++by_host[rank.host]);
  if (most > std::max<std::size_t>(machine.gpus, 1) && !has(answer.findings, mode))
    answer.findings.emplace_back(mode);
}

Strings test_of_hosts(std::set<std::string> hosts, const JobFacts& facts, const Machine& machine) {
  std::erase_if(hosts, [](auto& host) {
    return host.empty() || host == "localhost" || host.starts_with("127.");
  });
  if (hosts.empty() || hosts.size() > most_hosts_named) return {};
  const auto short_name = [](const std::string& host) { return host.substr(0, host.find('.')); };
  if (hosts.size() == 1 && !facts.in_pods && short_name(*hosts.begin()) == short_name(machine.name))
    return {};
  const std::string those = hosts.size() == 1 ? "that host" : "those hosts";
  if (facts.in_pods) {
    return {"That name is a pod's. Find its node with the command below, and run probehost there:",
            cat("  kubectl get pod -o wide ", join(hosts, " "))};
  }
  const bool has_address = std::ranges::any_of(hosts, [](auto& host) {
    return std::isdigit(static_cast<unsigned char>(host.front())) != 0;
  });
  if (facts.under_slurm && !has_address) {
    // Slurm knows a node by its short name.
    const auto names = hosts | std::views::transform(short_name);
    return {cat("To test ", those, ":"),
            cat("  srun --nodelist=", join(names, ","),
                " --ntasks-per-node=1 --exclusive --wait=0 probehost")};
  }
  return {cat("To test ", those, ":"),
          hosts.size() == 1
              ? cat("  ssh ", *hosts.begin(), " probehost")
              : cat("  for host in ", join(hosts, " "), "; do ssh $host probehost; done")};
}

std::string advice_for_a_silent_start() {
  return "NCCL has started, and the logs show no work after that. If the job hung there, the path "
         "between its GPUs may never have worked. On one node try NCCL_P2P_DISABLE=1; if that "
         "cures it, have ACS and the IOMMU switched off. Between nodes, set NCCL_SOCKET_IFNAME and "
         "try NCCL_IB_DISABLE=1.";
}

Strings settings_for_next_time(const Ranks& job, const Waiting& dumps) {
  Strings settings;
  if (dumps.dumped.empty()) {
    settings = {"TORCH_NCCL_TRACE_BUFFER_SIZE=2000", "TORCH_NCCL_DUMP_ON_TIMEOUT=1",
                "TORCH_NCCL_DEBUG_INFO_TEMP_FILE=$PWD/trace_"};
  }
  settings.emplace_back("NCCL_DEBUG=INFO");
  if (job.facts.folds_lines) settings.emplace_back("RAY_DEDUP_LOGS=0");
  return {
      "Give triage the logs and dumps of all nodes. So that the next failure tells more, set this "
      "in the job:",
      "export " + join(settings, " ")};
}

}  // namespace probehost::jobs
