// The probe rdma on simulated nodes: faults of each kind, and healthy nodes that look broken.
#include "support/named_test.hpp"
#include "support/report.hpp"

namespace test {
namespace {

struct Adapters {
  const char* name;
  /// Laid over hgx-h100-ib, as TOML.
  const char* changes;
  /// Each warning or failure, with its severity, scope and ports.
  const char* alarms = "";
  const char* arguments = "";
  const char* status = "";
};

Report probe_rdma(const std::string& changes, const std::string& arguments = "") {
  return with_fault("hgx-h100-ib", changes, "--only cuda-init,rdma " + arguments);
}

std::string alarms_of(const Probe& probe) {
  Strings alarms;
  for (const auto& finding : probe.findings) {
    if (finding.severity == "info") continue;
    const std::size_t ports = words(finding.place).size();
    alarms.push_back(cat(finding.severity, " ", finding.scope, " ", finding.code.substr(5),
                         ports == 0 ? "" : " " + (ports > 2 ? cat("x", ports) : finding.place)));
  }
  return probehost::join(alarms, "; ");
}

void check(const Adapters& expected) {
  const Report report = probe_rdma(expected.changes, expected.arguments);
  const Probe& probe = report.probe("rdma");
  INFO(probe.reason << '\n' << probe.not_covered);
  CHECK(alarms_of(probe) == expected.alarms);
  const std::string status = *expected.alarms != 0 ? words(expected.alarms).front() : "pass";
  CHECK(probe.status == (*expected.status != 0 ? expected.status : status));
}

/// Eight cards with two ports each, whose second ports have no cable.
std::string dual_ports(const std::string& more) {
  std::string toml = "node.adapters = 16\n";
  for (int port = 1; port < 16; port += 2)
    toml += cat("adapters.", port, " = { function = 1, state = 'down' }\n");
  return toml + more;
}

constexpr const char* expect_8 = "--set rdma.params.expect_ports=8";

const bool adapters_added = [] {
  for (const Adapters& healthy : std::initializer_list<Adapters>{
           {"eight ports as the profile expects", "", "",
            "--set rdma.params.expect_ports=8 --set rdma.params.min_rate=400"},
           {"RoCE", "adapter.kind = 'roce'"},
           {"RoCE with the right GID index", "adapter.kind = 'roce'\nenv.NCCL_IB_GID_INDEX = '3'"},
           {"RoCE with only link-local addresses",
            "adapter = { kind = 'roce', has_address = false }"},
           {"EFA", "adapter = { kind = 'efa', rate = 100 }\nnode.virtual_machine = true"},
           {"GPUDirect by peer memory", "node.gpudirect = 'peermem'"},
           {"a guest with ACS", "node = { acs = true, virtual_machine = true, iommu = 'DMA' }"},
           {"a bond for management at half the rate",
            "node.adapters = 9\nadapters.8 = { name = 'mlx5_bond_0', kind = 'roce', rate = 200, "
            "default_route = true }",
            "", "--set rdma.params.expect_ports=8 --set rdma.params.min_rate=400"},
           {"storage ports that are slower, or have no cable",
            "node.adapters = 10\nadapters.8 = { board = 'MT_1', rate = 200, firmware = '20.1' }\n"
            "adapters.9 = { board = 'MT_1', function = 1, state = 'down' }",
            "", "--set rdma.params.min_rate=400"},
           {"virtual functions that are down",
            "node.adapters = 10\nadapters.8 = { function = 1, virtual_function = true, state = "
            "'down' }\n"
            "adapters.9 = { function = 2, virtual_function = true, state = 'init' }"},
           {"the functions that manage a B200's switches",
            "node.adapters = 12\nadapters.8 = { rate = 100, switch_management = true, loopback = "
            "'fails' }\n"
            "adapters.9 = { function = 1, rate = 100, state = 'init' }\n"
            "adapters.10 = { function = 2, rate = 100, state = 'down', link_downed = 9 }\n"
            "adapters.11 = { function = 3, rate = 100 }",
            "", expect_8},
           {"a container without the device files",
            "node.container = true\nadapter.device_node = false"},
           {"a container without libibverbs", "node = { container = true, has_verbs = false }"},
           {"a switch that has restarted twice", "adapter.link_downed = 2"},
           {"old errors and congestion",
            "adapter.grows = ['port_xmit_wait']\n"
            "files.'/sys/class/infiniband/mlx5_2/ports/1/counters/symbol_error' = '65535'"},
           {"counters that cannot be read",
            "files.'/sys/class/infiniband/mlx5_2/ports/1/counters/link_downed' = 'N/A (no PMA)'"},
           {"adapters far from the GPUs, without GPUDirect",
            "adapter = { near_gpu = false, gpu_memory = 'fails' }"},
           {"a list of adapters that is shared with larger nodes",
            "env.NCCL_IB_HCA = 'mlx5_0,mlx5_1,mlx5_11'"},
           {"a port that is out of use, as the profile knows",
            "adapters.3 = { state = 'down', link_downed = 1 }", "",
            "--set rdma.params.expect_ports=7"},
           {"adapters without any cable", "adapter.state = 'down'", "", "", "skip"},
           {"no adapter", "node.adapters = 0", "", "", "skip"},
           {"a port that is not up yet after the boot",
            "node.uptime_s = 30\nadapters.3.state = 'down'", "", "", "error"}})
    add_test(cat("rdma raises no alarm for ", healthy.name), [healthy] { check(healthy); });

  for (const Adapters& faulty : std::initializer_list<Adapters>{
           {"a missing adapter", "adapters.5.state = 'absent'", "fail node ports-missing",
            expect_8},
           {"no adapter where some are expected", "node.adapters = 0", "fail node ports-missing",
            expect_8},
           {"a container that was given none", "node = { adapters = 0, container = true }",
            "fail environment ports-missing", expect_8},
           {"a port that is down where all are expected", "adapters.5.state = 'down'",
            "fail node port-down mlx5_5", expect_8},
           {"a lone port that was up before",
            "node.adapters = 1\nadapter = { state = 'down', link_downed = 1 }",
            "fail node port-down mlx5_0"},
           {"a port that is down in a guest with a flat bus",
            "adapter.near_gpu = false\nadapters.2.state = 'down'", "fail node port-down mlx5_2"},
           {"one port without a subnet manager", "adapters.1.state = 'init'",
            "fail node no-subnet-manager mlx5_1"},
           {"no subnet manager where ports are expected", "adapter.state = 'init'",
            "fail environment no-subnet-manager x8", expect_8},
           {"ports that are all below the profile's rate", "adapter.rate = 200",
            "fail node port-slow x8", "--set rdma.params.min_rate=400"},
           {"a narrow PCIe link", "adapters.6.pcie_width = 8", "warn node pcie-narrow mlx5_6"},
           {"other firmware", "adapters.6.firmware = '28.36.1010'", "warn node firmware-differs"},
           {"a link that drops during the probe", "adapters.4.grows = ['link_downed']",
            "fail node link-flaps mlx5_4"},
           {"a link that has often dropped", "adapters.4.link_downed = 80",
            "warn node link-flaps mlx5_4"},
           {"an adapter that fails in loopback", "adapters.7.loopback = 'fails'",
            "fail node loopback-fails mlx5_7"},
           {"adapters that all fail in loopback", "adapter.loopback = 'fails'",
            "fail environment loopback-fails x8"},
           {"an adapter that damages data", "adapters.0.loopback = 'flips'",
            "fail node wrong-data mlx5_0"},
           {"an EFA adapter that damages data",
            "adapter.kind = 'efa'\nadapters.0.loopback = 'flips'", "fail node wrong-data rdmap0"},
           {"damage on the way to a GPU", "adapters.2.gpu_memory = 'flips'",
            "fail node gpudirect-broken mlx5_2"},
           {"a slow way to a GPU", "adapters.2.gpu_memory = 'slow'",
            "warn node gpudirect-slow mlx5_2"},
           {"Docker's limit on locked memory", "limits.hard_locked_memory = 65536",
            "fail environment memlock-limit x8"},
           {"a limit of 4 MiB on locked memory", "limits.locked_memory = 4194304",
            "warn environment memlock-limit x8"},
           {"a list of adapters that matches none", "env.NCCL_IB_HCA = 'ib0'",
            "warn environment nccl-adapter-list"},
           {"a list of adapters with a space in it", "env.NCCL_IB_HCA = 'mlx5_0, mlx5_1'",
            "warn environment nccl-adapter-list"},
           {"a list with a misspelt adapter", "env.NCCL_IB_HCA = 'mlx5_0,mlx_1'",
            "warn environment nccl-adapter-list"},
           {"a prefix that takes in the management port",
            "node.adapters = 9\nadapters.8 = { name = 'mlx5_10', kind = 'roce', rate = 25 "
            "}\nenv.NCCL_IB_HCA = 'mlx5_0,mlx5_1'",
            "warn environment nccl-adapter-list mlx5_10"},
           {"a GID index of RoCE v1", "adapter.kind = 'roce'\nenv.NCCL_IB_GID_INDEX = '2'",
            "warn environment gid-unroutable x8"},
           {"one RoCE port without an address",
            "adapter.kind = 'roce'\nadapters.5.has_address = false", "warn node no-address mlx5_5"},
           {"three faults at once",
            "adapters.1.state = 'down'\nadapters.2.rate = 100\nadapters.3.loopback = 'fails'",
            "fail node port-down mlx5_1; fail node port-slow mlx5_2; fail node loopback-fails "
            "mlx5_3"},
           {"a fault beside a GPU driver that does not start",
            "driver.uvm = false\nadapters.3.loopback = 'fails'",
            "fail node loopback-fails mlx5_3"}})
    add_test(cat("rdma finds ", faulty.name), [faulty] { check(faulty); });
  return true;
}();

}  // namespace

TEST_CASE("second ports without a cable raise no alarm, and hide no first port that is down") {
  CHECK(probe_rdma(dual_ports(""), expect_8).verdict == "pass");
  CHECK(probe_rdma(dual_ports("")).verdict == "pass");
  CHECK(alarms_of(probe_rdma(dual_ports("adapters.6.state = 'down'")).probe("rdma")) ==
        "fail node port-down mlx5_6 mlx5_7");
  CHECK(alarms_of(probe_rdma(dual_ports("adapters.6 = { state = 'down', link_downed = 1 }"))
                      .probe("rdma")) == "fail node port-down mlx5_6");
}

TEST_CASE("rdma says which ports NCCL would pick, and how GPU memory was registered") {
  const Probe probe = probe_rdma(
                          "env.NCCL_IB_HCA = '^=mlx5_0,mlx5_1,mlx5_2,mlx5_3,mlx5_4,mlx5_5'\n"
                          "node.gpudirect = 'peermem'")
                          .probe("rdma");
  CHECK(probe.facts.at("rdma.nccl_ports") == R"(["mlx5_6","mlx5_7"])");
  CHECK(probe.facts.at("rdma.gpudirect") == R"("peer memory")");
  CHECK(probe.metrics_named("loopback_bandwidth").size() == 16);
}

TEST_CASE("traffic that could not be sent is not passed") {
  const Report report = probe_rdma("node.has_verbs = false");
  CHECK(report.untested == Strings{"rdma"});
  CHECK(contains(report.summary, "libibverbs.so.1 cannot be loaded"));
  const Probe off =
      probe_rdma("adapter.loopback = 'hangs'", "--set rdma.params.traffic=false").probe("rdma");
  CHECK(off.status == "pass");
  CHECK(contains(off.not_covered, "params.traffic is off"));
}

TEST_CASE("a GPU that gives wrong data is not taken for a broken GPUDirect path") {
  const Report report =
      with_fault("hgx-h100-ib", "link_faults = [{ with = 'kernels', gpus = [2], does = 'flips' }]",
                 "--only rdma --set rdma.params.alone=true");
  CHECK(report.alarms().empty());
  CHECK(contains(report.probe("rdma").not_covered, "GPUDirect through mlx5_2"));
}

TEST_CASE("a short time limit leaves a port that is down named, and blames no adapter that hangs") {
  const Report report =
      probe_rdma("adapters.3.state = 'down'\nadapters.4.loopback = 'hangs'", "--timeout 3s");
  CHECK(report.root_causes == Strings{"rdma.port-down"});
  CHECK(report.untested == Strings{"rdma"});
}

}  // namespace test
