// Are the node's RDMA ports up and sound, and would NCCL find them? No traffic leaves the node.
#include <lab/boot.hpp>
#include <lab/gpus.hpp>
#include <net/identity.hpp>
#include <probehost/draft/coverage.hpp>
#include <probehost/gpu/node.hpp>
#include <set>
#include <thread>

#include "rules.hpp"

namespace probehost {
namespace rdma {
namespace {

NcclChoice user_choice() {
  return {.disabled = to_integer(net::setting("NCCL_IB_DISABLE").value_or("")).value_or(0) != 0 ||
                      lower(net::setting("NCCL_NET").value_or("")) == "socket",
          .hca = net::setting("NCCL_IB_HCA").value_or(""),
          .addressing = net::user_addressing()};
}

void publish_ports(const Probe& probe, const Observed& seen, const Ports& for_jobs,
                   const NcclChoice& choice) {
  std::set<std::string> firmware;
  for (const auto& port : for_jobs) {
    if (!port.firmware.empty()) firmware.insert(port.firmware);
    if (port.active()) probe.metric("link_rate", port.rate, "Gb/s", {{"port", port.name()}});
  }
  net::publish_identities(probe, seen.ports);
  const auto list = [&](const char* name, const Ports& ports) {
    probe.set_fact(name, split(net::names_of(ports), ","));
  };
  list("rdma.ports", those(for_jobs, &Port::active));
  list("rdma.other_ports", those(seen.ports, [&](const Port& port) {
         return !port.active() || !has(net::subjects_of(for_jobs), port.subject());
       }));
  list("rdma.nccl_ports", nccl_ports(seen.ports, choice));
  if (!firmware.empty()) probe.set_fact("rdma.firmware.version", join(firmware));
}

void publish_counters(const Probe& probe, const Observed& seen) {
  for (const auto& port : those(seen.ports, &Port::active)) {
    for (const auto& [counter, count] : seen.readings_of(port).after) {
      if (counter == "port_rcv_data") continue;
      probe.metric("errors", static_cast<double>(count), "",
                   {{"port", port.name()}, {"counter", counter}});
    }
  }
}

/// The adapters are tested whatever has become of the GPUs.
std::vector<gpu::Gpu> usable_gpus(const Probe& probe, const Observed& seen) {
  if (seen.gpus == 0) return {};
  try {
    return lab::gpus_after_cuda_init(probe, "GPUDirect").gpus;
  } catch (const std::runtime_error& reason) {
    probe.not_covered(cat("GPUDirect: ", reason.what()));
    return {};
  }
}

void note_gaps(const Probe& probe, const std::vector<Loopback>& tests) {
  std::map<std::string, Ports> untested;
  Ports without_gpu;
  for (const auto& [port, gpu, acs_bridges, iommu, reply] : tests) {
    if (is_untested(reply)) {
      const bool on_host = reply.stage == LoopbackReply::Stage::host;
      untested[cat(on_host ? "traffic" : "GPUDirect", " through {}: ", reply.result.text())]
          .push_back(port);
    } else if (reply.result.passed() && reply.gpu_rate == 0) {
      without_gpu.push_back(port);
    }
  }
  for (const auto& [text, ports] : untested)
    leave_untested(probe, std::string(text).replace(text.find("{}"), 2, net::names_of(ports)));
  if (!without_gpu.empty())
    probe.not_covered("traffic into GPU memory through " + net::names_of(without_gpu));
}

/// Returns what was verified, for the summary.
std::string send_traffic(const Probe& probe, const Observed& seen, const Ports& active) {
  if (const Ports closed = those(active, [](const Port& port) { return !port.can_open; });
      !closed.empty()) {
    const std::string what = cat("traffic through ", net::names_of(closed),
                                 ": this process may not open their files in /dev/infiniband");
    // A container sees the host's adapters in sysfs, whether or not it was given them.
    seen.container ? probe.not_covered(what) : leave_untested(probe, what);
  }
  if (plan_loopbacks(seen.ports, {}).empty()) return "";
  std::vector<Loopback> tests = plan_loopbacks(seen.ports, usable_gpus(probe, seen));
  probe.step("send through " + count_of(tests.size(), "port"));
  run_loopbacks(probe, tests);
  std::set<std::string> methods;
  for (const auto& test : tests) {
    for (const auto& [memory, rate] :
         {std::pair{"host", test.reply.host_rate}, {"gpu", test.reply.gpu_rate}}) {
      if (rate > 0)
        probe.metric("loopback_bandwidth", rate, "Gb/s",
                     {{"port", test.port.name()}, {"memory", memory}});
    }
    if (test.reply.result.passed() && !test.reply.gpu_method.empty())
      methods.insert(test.reply.gpu_method);
  }
  if (!methods.empty()) probe.set_fact("rdma.gpudirect", join(methods));
  gpu::report(probe, judge_loopbacks(seen, tests, sys::limit_on(sys::Resource::locked_memory)));
  note_gaps(probe, tests);
  const auto passed = std::ranges::count_if(tests, &Loopback::passed_in_host_memory);
  if (passed == 0) return "";
  return cat("; loopback verified on ", passed,
             methods.empty() ? "" : ", with GPUDirect by " + join(methods));
}

std::string awaited(const Finding& finding) {
  return has(Strings{"port-down", "ports-missing", "no-subnet-manager"}, finding.code)
             ? "its RDMA ports"
             : "";
}

void run(const Probe& probe) {
  const Expected expected{.ports = probe.param("expect_ports").count(),
                          .rate = probe.param("min_rate").real()};
  probe.step("read the ports");
  Observed seen = observe();
  const Millis watched_until = now() + probe.param("watch").integer();
  if (seen.ports.empty() && expected.ports == 0) throw Skip("the node has no RDMA adapter");
  probe.set_default_timeout((2 * gpu::init_timeout(probe)) + probe.param("watch").integer() +
                            60'000);
  const NcclChoice choice = user_choice();
  const Ports for_jobs = net::job_ports(seen.ports);
  publish_ports(probe, seen, for_jobs, choice);
  Findings findings = judge_ports(seen, expected);
  const std::string booting = lab::excuse_booting(probe, findings, awaited);
  extend(findings, judge_nccl_choice(seen, choice));
  gpu::report(probe, findings);

  const Ports active = those(for_jobs, &Port::active);
  if (const Ports unknown = those(for_jobs, [](auto& port) { return port.state.empty(); });
      !unknown.empty())
    leave_untested(probe, cat(net::names_of(unknown), ", whose state cannot be read"));
  const Ports down = those(for_jobs, is_down);
  if (!down.empty() && expected.ports == 0 && findings.empty()) {
    probe.not_covered(cat("whether ", net::names_of(down),
                          " should have a link: params.expect_ports says how many must"));
  }
  if (active.empty() && findings.empty())
    throw Skip("no RDMA port for jobs has a link; there are " + net::names_of(seen.ports));
  std::string verified;
  if (probe.param("traffic").flag()) {
    verified = send_traffic(probe, seen, active);
  } else {
    probe.not_covered("traffic: params.traffic is off");
  }
  if (!active.empty()) {
    probe.step("watch the counters");
    std::this_thread::sleep_for(std::chrono::milliseconds(watched_until - now()));
    read_counters_again(seen);
    publish_counters(probe, seen);
    gpu::report(probe, judge_counters(seen));
    probe.not_covered("cables and switches: the profile multi-node sends traffic to other nodes");
  }
  if (!booting.empty()) throw std::runtime_error(booting);
  probe.summary(cat(count_of(active.size(), "port"), " up",
                    down.empty() ? "" : cat(", ", down.size(), " without a link"), verified));
}

}  // namespace
}  // namespace rdma

Plugin describe_plugin() {
  return {
      .name = "rdma",
      .version = PLUGIN_VERSION,
      .description =
          "Checks the InfiniBand, RoCE and EFA ports, and sends verified data through each",
      .after = {"cuda-init"},
      .locks = {gpu::gpu_lock},
      .params = gpu::with_gpu_params(
          {{.name = "expect_ports",
            .type = Type::integer,
            .default_value = "0",
            .help = "How many ports for jobs must have a link. Zero compares them with each other.",
            .minimum = "0",
            .maximum = "256"},
           {.name = "min_rate",
            .type = Type::real,
            .default_value = "0",
            .help = "The rate in Gb/s that each port for jobs must have. Zero compares them with "
                    "each other.",
            .minimum = "0"},
           {.name = "traffic",
            .type = Type::flag,
            .default_value = "true",
            .help = "Send verified data from each port to itself, into host and GPU memory."},
           {.name = "watch",
            .type = Type::duration,
            .default_value = "250ms",
            .help = "The shortest time between the two readings of the error counters.",
            .maximum = "1h"},
           lab::boot_grace_param(),
           lab::alone_param()}),
      .catalogue = rdma::catalogue(),
      .reportable_env = {"NCCL_IB_*"},
      .run = rdma::run,
      .roles = {{"loopback", rdma::loopback_role}},
      .welcomes_stayers = true};
}

}  // namespace probehost
