// What NCCL would make of the ports under the job's variables.
#include <functional>

#include "rules.hpp"

namespace probehost::rdma {
namespace {

/// EFA is reached through a plugin, which has its own settings.
bool suits_nccl(const Port& port) {
  return port.active() && (port.link == net::Link::infiniband || port.link == net::Link::roce);
}

Findings judge_list(const Ports& ports, const NcclChoice& choice) {
  const net::AdapterFilter filter(choice.hca);
  const auto admits = [&](const Port& port) { return filter.admits(port); };
  const Ports usable = those(net::job_ports(ports), suits_nccl);
  if (choice.hca.empty() || usable.empty()) return {};
  Finding finding{
      .code = "nccl-adapter-list",
      .evidence = {"NCCL_IB_HCA=" + choice.hca, "ports for jobs: " + net::names_of(usable)},
      .severity = Severity::warn};
  if (those(those(ports, suits_nccl), admits).empty()) {
    finding.summary = "NCCL_IB_HCA admits no active port, so NCCL would fall back to sockets.";
    return {finding};
  }
  // One list may serve nodes with more adapters too, so a name with another number is no slip.
  const Ports unused = those(usable, std::not_fn(admits));
  for (const auto& item : filter.items()) {
    const std::string stem = item.name.substr(0, item.name.find_last_not_of("0123456789") + 1);
    const auto is_like = [&](const Port& port) { return port.adapter.starts_with(stem); };
    if (filter.excludes() || unused.empty() || std::ranges::any_of(ports, is_like)) continue;
    finding.summary =
        cat("NCCL_IB_HCA names \"", item.name, "\", which is like no adapter here, and leaves out ",
            net::names_of(unused), ".");
    return {finding};
  }
  // A name that is one adapter's in full, and the start of another's, was meant for the first.
  const auto is_caught_by_prefix = [&](const Port& port) {
    const auto& items = filter.items();
    const auto catches = [&](const net::AdapterFilter::Item& item) {
      return filter.matches(item, port) && std::ranges::contains(ports, item.name, &Port::adapter);
    };
    return !std::ranges::contains(items, port.adapter, &net::AdapterFilter::Item::name) &&
           std::ranges::any_of(items, catches) &&
           has(net::subjects_of(usable), port.subject()) == filter.excludes();
  };
  const Ports caught = those(those(ports, suits_nccl), is_caught_by_prefix);
  if (caught.empty()) return {};
  finding.summary = cat("NCCL_IB_HCA also ", filter.excludes() ? "leaves out " : "takes in ",
                        net::names_of(caught), ", since its names are prefixes.");
  finding.subjects = net::subjects_of(caught);
  finding.fix = cat("To match whole names:\n  export NCCL_IB_HCA=",
                    shell_word(filter.excludes() ? "^=" + choice.hca.substr(1) : "=" + choice.hca));
  return {finding};
}

void judge_forced_index(const Port& port, const net::Addressing& addressing, Gathered& gathered) {
  const int index = addressing.gid_index.value_or(0);
  const auto forced = std::ranges::find(port.gids, index, &net::Gid::index);
  const auto own_choice = net::routable_gid(port, addressing);
  const std::string better =
      own_choice ? cat("; left alone, NCCL would take entry ", own_choice->index) : "";
  if (forced == port.gids.end()) {
    gathered.add(port,
                 {.code = "gid-missing",
                  .summary = cat("NCCL_IB_GID_INDEX=", index, " names no address of {}.")},
                 cat("entry ", index, " is empty", better));
  } else if (own_choice &&
             (forced->link_local() || (forced->version == 1 && own_choice->version == 2))) {
    gathered.add(
        port,
        {.code = "gid-unroutable",
         .summary =
             cat("NCCL_IB_GID_INDEX=", index, " names an address of {} that no router passes on."),
         .severity = Severity::warn},
        cat("entry ", index, " is ", forced->link_local() ? "link-local" : "for RoCE v1", better));
  }
}

}  // namespace

Ports nccl_ports(const Ports& ports, const NcclChoice& choice) {
  const net::AdapterFilter filter(choice.hca);
  return those(ports, [&](const Port& port) {
    return !choice.disabled && suits_nccl(port) && port.can_open && filter.admits(port);
  });
}

Findings judge_nccl_choice(const Observed& seen, const NcclChoice& choice) {
  if (choice.disabled) return {};
  const Ports roce = those(nccl_ports(net::job_ports(seen.ports), choice),
                           [](const Port& port) { return port.link == net::Link::roce; });
  const auto has_address = [&](const Port& port) {
    return net::routable_gid(port, choice.addressing).has_value();
  };
  const std::size_t addressed = those(roce, has_address).size();
  Gathered gathered;
  for (const auto& port : roce) {
    if (!has_address(port) && 2 * addressed > roce.size()) {
      // A container sees only the addresses of its own interfaces.
      gathered.add(port,
                   {.code = "no-address",
                    .summary = "There is no IP address on {}, unlike on the other RoCE ports.",
                    .confidence = Confidence::likely,
                    .severity = Severity::warn,
                    .scope = seen.container ? Scope::environment : Scope::node},
                   "its interface is " + (port.interface.empty() ? "not visible" : port.interface));
    }
    if (choice.addressing.gid_index) judge_forced_index(port, choice.addressing, gathered);
  }
  Findings findings = judge_list(seen.ports, choice);
  extend(findings, gathered.findings());
  return findings;
}

}  // namespace probehost::rdma
