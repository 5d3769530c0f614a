// A node that is still booting, or was never meant to have GPUs, is not failed. One that has lost
// something is.
#include <ctime>

#include "support/named_test.hpp"
#include "support/report.hpp"

namespace test {
namespace {

struct Fault {
  const char* node;
  const char* code;  // once the grace is over
  const char* awaited = "";
};

Report after(int seconds, const std::string& node, const std::string& arguments = "") {
  return simulate(cat(node, " --set node.uptime_s=", seconds), "--profile quick " + arguments);
}

void check_node_fails(const Report& report, const std::string& code) {
  CHECK(report.exit.status == 1);
  CHECK(report.root_causes == Strings{code});
  CHECK(report.finding(code).scope == "node");
}

void check_excused(const Fault& fault) {
  const Report report = after(20, fault.node);
  const std::string code = fault.code;
  const std::string reason = report.probe(code.substr(0, code.find('.'))).reason;
  INFO(reason);
  CHECK(report.verdict == "inconclusive");
  CHECK(report.exit.status == 3);
  CHECK(report.finding(code).severity == "info");
  CHECK(contains(reason, "still booting: 20 s"));
  CHECK(contains(reason, fault.awaited));
  check_node_fails(after(600, fault.node), code);
}

const bool presence_faults_added = [] {
  for (const Fault& fault : std::initializer_list<Fault>{
           {"hgx-h100 --set fabric.state=in-progress", "cuda-init.fabric-not-ready", "fabric"},
           {"hgx-a100 --set fabric.state=not-started", "cuda-init.fabric-not-ready", "fabric"},
           {"fabric-down-in-container", "cuda-init.fabric-not-ready", "fabric"},
           {"switches-not-passed", "cuda-init.switches-missing", "fabric"},
           {"fabric-manager-stopped", "cuda-init.fabric-manager-stopped", "Fabric Manager"},
           {"no-ib-umad", "cuda-init.fabric-parts-missing", "Fabric Manager"},
           {"h100 --set driver.module=unloaded", "cuda-init.module-not-loaded", "kernel module"},
           {"no-driver --set files.'/var/lib/kubelet/config.yaml'=''", "cuda-init.driver-missing",
            "installed"},
           {"no-fabric-manager --set files.'/var/lib/kubelet/config.yaml'=''",
            "cuda-init.fabric-manager-missing", "installed"},
           {"module-unloaded", "cuda-init.module-not-loaded", "kernel module"},
           {"no-uvm", "cuda-init.uvm-not-loaded", "nvidia_uvm"},
           {"no-gpu-node", "cuda-init.device-node-missing", "device nodes"},
           {"vgpu-unlicensed", "cuda-init.not-licensed", "licence"},
           {"mig-empty", "cuda-init.mig-without-instances", "MIG instances"},
           {"cc-not-ready", "confidential-compute.not-ready", "set ready"},
           {"cc-no-persistence", "confidential-compute.no-persistence", "persistence daemon"}}) {
    add_test(cat("a booting node is given time for ", fault.node),
             [fault] { check_excused(fault); });
  }
  for (const Fault& fault : std::initializer_list<Fault>{
           {"gpu-off-the-bus", "cuda-init.gpu-lost"},
           {"gpu-off-the-bus --set fabric.state=in-progress", "cuda-init.gpu-lost"},
           {"no-driver", "cuda-init.driver-missing"},
           {"gpu-absent --set fabric.state=in-progress", "cuda-init.gpu-count"},
           {"no-gpus", "cuda-init.no-gpu"},

           {"module-aliased-off", "cuda-init.module-forbidden"},
           {"uvm-left-out", "cuda-init.uvm-not-installed"},
           {"half-upgraded", "cuda-init.driver-mismatch"},
           {"no-fabric-manager", "cuda-init.fabric-manager-missing"},
           {"fabric-manager-older", "cuda-init.fabric-manager-version"},
           {"no-ib-umad --set remove=['/opt/nvidia/nvlsm']", "cuda-init.fabric-parts-missing"},
           {"cc-detached", "confidential-compute.needs-reset"}}) {
    add_test(cat("booting is no excuse for ", fault.node),
             [fault] { check_node_fails(after(20, fault.node), fault.code); });
  }
  return true;
}();

constexpr const char* without_gpus = "h100 --fault no-driver --set gpu.state=absent";
constexpr const char* optional = "--set cuda-init.params.gpus_optional=true";

}  // namespace

TEST_CASE("a driver that stalls at the boot fails only once its GPUs are attached") {
  const std::string impatient = "--set *.params.init_timeout=1s";
  for (const std::string fault : {"nvml-hangs", "cuinit-hangs"}) {
    INFO(fault);
    CHECK(after(20, fault + " --set gpu.persistence=false", impatient).verdict == "inconclusive");
    CHECK(after(600, fault + " --set gpu.persistence=false", impatient).verdict == "fail");
    CHECK(after(20, fault, impatient).verdict == "fail");
  }
}

TEST_CASE("the grace for booting is a parameter") {
  const std::string grace = "--set cuda-init.params.boot_grace=";
  CHECK(after(0, "no-uvm", grace + "0s").verdict == "fail");
  CHECK(after(3000, "no-uvm", grace + "1h").verdict == "inconclusive");
  CHECK(
      after(20, "cc-no-persistence", "--set confidential-compute.params.boot_grace=10s").verdict ==
      "fail");
  CHECK(after(20, "hgx-h100").verdict == "pass");
}

TEST_CASE("a young container on an old node is not taken for a booting node") {
  const Scratch scratch;
  const auto verdict = [&](const std::string& files) {
    return after(20,
                 "fabric-down-in-container --fault " + scratch.write("f.toml", "[files]\n" + files))
        .verdict;
  };
  const std::string lxcfs = "'/proc/self/mounts' = 'lxcfs /proc/uptime fuse.lxcfs rw 0 0'\n";
  const auto booted = [](int ago) {
    return cat("'/proc/stat' = 'btime ", std::time(nullptr) - ago, "'");
  };
  CHECK(verdict(lxcfs) == "fail");
  CHECK(verdict(lxcfs + booted(86'400)) == "fail");
  CHECK(verdict(lxcfs + booted(60)) == "inconclusive");
  CHECK(verdict("'/proc/self/timens_offsets' = 'boottime  -86400  0'") == "fail");
}

TEST_CASE("a node that never had GPUs is skipped only where they are optional") {
  check_node_fails(simulate(without_gpus), "cuda-init.driver-missing");
  const Report report = simulate(without_gpus, optional);
  CHECK(report.gpu_statuses() == "skip skip skip skip skip skip skip skip");
  CHECK(report.summary == "1 probe passed and 9 did not apply.");
  CHECK(simulate(without_gpus, cat(optional, " --disable host-health")).exit.status == 3);
  CHECK(simulate(without_gpus, cat(optional, " --set gpu-memory.params.alone=true"))
            .probe("gpu-memory")
            .status == "skip");
  CHECK(simulate("h100", optional).verdict == "pass");
}

TEST_CASE("a node that has lost its GPUs or its driver fails even where they are optional") {
  const Scratch scratch;
  const std::string log = scratch.write(
      "f.toml", "node.kernel_log = ['pci 0000:1b:00.0: [10de:2330] type 00 class 0x030200']");
  check_node_fails(simulate("no-gpus", optional), "cuda-init.no-gpu");
  for (const std::string& node :
       Strings{"h100 --fault no-driver", "no-driver --set gpu.state=absent",
               cat(without_gpus, " --fault ", log)}) {
    INFO(node);
    check_node_fails(simulate(node, optional), "cuda-init.driver-missing");
  }
  check_node_fails(simulate(without_gpus, cat(optional, " --set cuda-init.params.expect_gpus=1")),
                   "cuda-init.driver-missing");
}

}  // namespace test
