#include "rules.hpp"

#include <lab/environment.hpp>
#include <probehost/draft/ranges.hpp>
#include <probehost/gpu/node.hpp>

namespace probehost::nccl {
namespace {

constexpr std::size_t most_warnings = 6;

/// From "host:7:7 [0] enqueue.cc:1626 NCCL WARN Cuda failure" it keeps the file and all after it.
Strings warnings_in(const std::string& log) {
  Strings warnings;
  for (const auto& line : split(log, "\n")) {
    const auto marker = line.find(" NCCL WARN ");
    if (marker == std::string::npos || marker == 0) continue;
    // From 2.30 on, the function's name stands between the two.
    const auto place_end =
        line[marker - 1] == ')' ? std::max<std::size_t>(line.rfind(" (", marker), 1) : marker;
    warnings.push_back(line.substr(line.rfind(' ', place_end - 1) + 1, 300));
  }
  return warnings;
}

bool warned(const JobResult& result, const Strings& parts) {
  return std::ranges::any_of(result.ranks, [&](const RankResult& rank) {
    const std::string warnings = join(warnings_in(rank.log), "\n");
    return std::ranges::any_of(parts, [&](const auto& part) { return contains(warnings, part); });
  });
}

std::string logs_of(const JobResult& result) {
  std::string logs;
  for (const auto& rank : result.ranks) logs += rank.log;
  return logs;
}

std::string name_of(const JobResult& result, const RankResult& rank) {
  if (result.job.layout == Layout::one_process)
    return "one process on " + ranges_of(result.job.gpus);
  return cat("rank ", rank.first_rank, " on ",
             result.job.gpus[rank.first_rank - result.job.first_rank].label());
}

}  // namespace

Strings failure_evidence(const JobResult& failed) {
  const RankResult& first = failed.ranks.front();

  Strings evidence{
      cat(name_of(failed, first),
          first.initialised ? ", at " + size_text(failed.last_size()) : ", at the start", ": ",
          first.result.text())};

  // One rank's error makes the others lose their connections, so those lines go last.
  std::vector<std::pair<std::string, std::vector<std::size_t>>> warnings;
  for (const auto& rank : failed.ranks) {
    for (const auto& line : warnings_in(rank.log)) {
      auto same = std::ranges::find(warnings, line, [](auto& one) { return one.first; });
      if (same == warnings.end()) same = warnings.insert(same, {line, {}});
      if (!has(same->second, rank.first_rank)) same->second.push_back(rank.first_rank);
    }
  }
  std::ranges::stable_partition(warnings, [](auto& one) {
    return !contains(one.first, "Connection ") && !contains(one.first, "socketProgress");
  });
  warnings.resize(std::min(warnings.size(), most_warnings));
  for (auto& [line, ranks] : warnings) {
    std::ranges::sort(ranks);
    evidence.push_back(cat(ranks.size() > 1 ? "ranks " : "rank ", join(ranks), ": ", line));
  }
  evidence.push_back(cat("NCCL ", build_of(failed), " from ", failed.library));
  return evidence;
}

std::string build_of(const JobResult& result) {
  const Strings words = split(text_after(logs_of(result), "NCCL version "), " ");
  return words.empty() ? nccl_version_text(result.version) : words.front();
}

bool used_sockets(const JobResult& result) {
  return contains(logs_of(result), "Using network Socket");
}

bool ran_out_of_memory(const JobResult& failed) {
  const auto refused = [](const RankResult& rank) {
    return rank.result.failure.call.starts_with("cu") &&
           rank.result.failure.code == CUDA_ERROR_OUT_OF_MEMORY;
  };
  // The switches give that error too, when they are short of anything that multicast needs.
  return std::ranges::any_of(failed.ranks, refused) ||
         (warned(failed, {"'out of memory'"}) && !warned(failed, {"Failed to bind NVLink SHARP"}));
}

Cause blame_log(const JobResult& failed, const Observed& seen) {
  const auto filter = std::ranges::find(seen.settings, "NCCL_SOCKET_IFNAME", &Setting::name);
  const bool filtered = filter != seen.settings.end();
  if ((filtered && !matches_an_interface(filter->value, seen.interfaces)) ||
      warned(failed, {"no socket interface found", "no interface found"})) {
    return Finding{.code = "socket-interface",
                   .summary = filtered ? cat("NCCL finds no network interface that matches ",
                                             filter->text(), ".")
                                       : "",
                   .evidence = {"interfaces with an address: " +
                                (seen.interfaces.empty() ? "none" : join(seen.interfaces))}};
  }
  if (warned(failed, {"Duplicate GPU detected", "Multiple Ranks are using the same GPU"}))
    return Finding{.code = "duplicate-gpu"};
  if (warned(failed, {"Too many open files"}) ||
      std::ranges::any_of(failed.ranks, &RankResult::short_of_files)) {
    return Finding{.code = "open-files-limit", .evidence = {seen.open_files.text()}};
  }
  if (warned(failed, {"ibv_reg_mr", "ibv_create_cq", "ibv_create_qp"}) &&
      warned(failed, {"Cannot allocate memory"}) && seen.locked_memory.soft != Limit::none) {
    return Finding{.code = "memlock-limit",
                   .evidence = {seen.locked_memory.text()},
                   .confidence = Confidence::likely};
  }
  if (warned(failed, {"driver version is insufficient"})) {
    return Finding{
        .code = "library-too-new",
        .summary = cat("NCCL ", build_of(failed), " was built for a newer CUDA than the driver's ",
                       cuda_version_text(seen.inventory.cuda_version), ".")};
  }
  if (warned(failed, {"no kernel image", "invalid device function", "unsupported toolchain"})) {
    return Finding{
        .code = "library-unsuited",
        .summary = cat("NCCL ", build_of(failed), " has no code that runs on these GPUs.")};
  }
  if (warned(failed, {"is available but not working", "is available but not supported"}))
    return Finding{.code = "imex"};
  if (seen.inventory.failure && warned(failed, {"libnvidia-ml", "nvmlInit"}))
    return Finding{.code = "nvml-unusable"};
  // A library that says "CC Off" here sets up buffers that the mode does not allow.
  const std::string logs = logs_of(failed);
  if (seen.inventory.cc.on() && (contains(logs, "CC Off") || failed.version < 22203)) {
    return Finding{.code = "cc-unaware",
                   .summary = cat("NCCL ", build_of(failed), " does not recognise the CC mode ",
                                  name_of(seen.inventory.cc.mode), "."),
                   .evidence = {contains(logs, "CC Off") ? "NCCL logged \"CC Off\""
                                                         : "NCCL looks at CC only from 2.22.3"},
                   .confidence = Confidence::likely};
  }
  return {};
}

Cause blame_shared_memory(const JobResult& failed, const Observed& seen) {
  if (!warned(failed, {"posix_fallocate failed", "failed to extend /dev/shm",
                       "creating shared memory segment", "failed to create shared memory file"})) {
    return {};
  }
  return Finding{.code = "shm-too-small",
                 .summary = cat("NCCL cannot make its buffers in /dev/shm, whose size is ",
                                size_text(seen.shm_size), "."),
                 .confidence = warned(failed, {"No space left", "failed to extend"})
                                   ? Confidence::confirmed
                                   : Confidence::likely};
}

const Finding* earlier_cause(const JobResult& failed, const Observed& seen) {
  const Strings ours = subjects_of(failed.job.gpus);
  const auto found = std::ranges::find_if(seen.earlier, [&](const Finding& finding) {
    return finding.severity == Severity::fail && finding.code.starts_with("p2p-memcpy.") &&
           finding.code != "p2p-memcpy.slow-link" &&
           std::ranges::find_first_of(finding.subjects, ours) != finding.subjects.end();
  });
  return found == seen.earlier.end() ? nullptr : &*found;
}

Finding symptom(const JobResult& failed) {
  const lab::Result& result = failed.result();
  const std::string what = failed.job.layout == Layout::one_process
                               ? "With a process per rank all-reduce passes, but in one process it"
                               : "All-reduce";
  // A crash inside NCCL is the job's library's, and says nothing of the node.
  if (result.crashed_in.starts_with("cu")) return lab::driver_crash(result);
  if (result.kind == lab::Kind::wrong_data) {
    return {.code = "wrong-result",
            .summary = what + " gives wrong sums, without any error.",
            .confidence = Confidence::likely};
  }
  const bool hung = result.kind == lab::Kind::hung;
  if (hung && !failed.ranks.front().initialised) {
    return {.code = "hung",
            .summary = "NCCL's start does not finish.",
            .confidence = Confidence::possible,
            .fix =
                "If it is only slow on this node, raise params.init_timeout. Else check "
                "NCCL_SOCKET_IFNAME, and compare with another node."};
  }
  return {.code = hung ? "hung" : "failed",
          .summary = hung ? what + " hangs." : cat(what, " fails: ", result.text(), "."),
          .confidence = Confidence::possible};
}

void add_narrowing(Finding& finding, const std::vector<Gpu>& gpus, const lab::Narrowed& narrowed) {
  if (narrowed.smallest.empty()) return;
  if (narrowed.essential.empty()) {
    const auto count = narrowed.smallest.size();
    finding.evidence.push_back(
        narrowed.any ? cat("any ", count, " GPUs fail: no set of that size that was tried passed")
                     : cat("it takes ", count, " GPUs to fail"));
    return;
  }
  const auto essential = lab::pick(gpus, narrowed.essential);
  finding.evidence.push_back("the smallest set that fails is " +
                             ranges_of(lab::pick(gpus, narrowed.smallest)));
  finding.evidence.push_back("with other GPUs swapped in, the failure follows " +
                             ranges_of(essential));
  finding.subjects = subjects_of(essential);
  finding.confidence = std::max(finding.confidence, Confidence::likely);
  // Other GPUs pass in the same environment, which rules that out.
  if (has(Strings{"failed", "hung", "wrong-result", "driver-crash"}, finding.code))
    finding.scope = Scope::node;
}

// NCCL 2.27.3 to 2.28 go on after this, where other versions fail.
Cause judge_fallback(const JobResult& passed) {
  for (const auto& line : split(logs_of(passed), "\n")) {
    if (!contains(line, "Proceeding without NVLS support")) continue;
    return Finding{.code = "nvls",
                   .summary = cat("NVLink SHARP (NVLS) is broken. NCCL ", build_of(passed),
                                  " goes on without it, but other versions fail."),
                   .evidence = {text_after(line, "NCCL INFO")},
                   .severity = Severity::warn};
  }
  return {};
}

Cause judge_packages(const JobResult& result, const Observed& seen) {
  Strings packages;
  std::string newest;
  for (const auto& [name, version] : seen.python.packages) {
    if (!name.starts_with("nvidia_nccl")) continue;
    packages.push_back(cat(name, " ", version));
    if (compare_versions(version, newest) > 0) newest = version;
  }
  if (packages.size() < 2 || !result.job.library.starts_with(seen.python.site_packages)) return {};
  const std::string loaded = nccl_version_text(result.version);
  const bool overwritten = compare_versions(loaded, newest) < 0;
  return Finding{.code = "library-conflict",
                 .summary = overwritten ? cat("NCCL ", loaded, " has overwritten the ", newest,
                                              " that another package installed.")
                                        : "",
                 .evidence = {cat(seen.python.prefix, " has ", join(packages)),
                              cat(result.library, " is ", loaded)},
                 .severity = overwritten ? Severity::fail : Severity::warn};
}

}  // namespace probehost::nccl
