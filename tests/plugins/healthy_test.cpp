// A false alarm drains a healthy node.
#include <catch2/catch_approx.hpp>
#include <set>

#include "support/named_test.hpp"
#include "support/report.hpp"

namespace test {
namespace {

struct Healthy {
  const char* name;
  const char* node;
  const char* arguments = "";
  const char* statuses = "pass pass pass pass pass pass pass pass";
  const char* fault = "";  // TOML
};

void check_quiet(const Healthy& healthy) {
  const Scratch scratch;
  const Report report = simulate(
      cat(healthy.node, " --fault ", scratch.write("f.toml", healthy.fault)), healthy.arguments);
  INFO(report.exit.err << report.exit.out.substr(0, 400));
  CHECK(report.alarms().empty());
  CHECK(report.gpu_statuses() == healthy.statuses);
  CHECK(report.exit.status == (contains(healthy.statuses, "error") ? 3 : 0));
}

constexpr const char* all_pass = "pass pass pass pass pass pass pass pass";
constexpr const char* untested = "pass pass error blocked blocked blocked blocked blocked";

const bool healthy_nodes_added = [] {
  for (const Healthy& healthy : std::initializer_list<Healthy>{
           {"one H100: CC capable but off, no fabric, an unused compat folder, two copies of NCCL",
            "h100"},
           {"one H100 without a kernel log or lockable memory", "h100", "", all_pass,
            "remove = ['/dev/kmsg']\nlimits.hard_locked_memory = 65536"},
           {"one H100 in a container with Docker's /dev/shm",
            "h100 --set node.container=true --set node.shm_kib=65536", "",
            "pass pass pass pass skip pass pass pass"},
           {"HGX A100", "hgx-a100", "--profile hgx-a100"},
           {"HGX H100", "hgx-h100", "--profile hgx-h100"},
           {"HGX H100 with 40 GB/s to the host", "hgx-h100 --set gpu.host_bandwidth=40",
            "--profile hgx-h100"},
           {"HGX H200", "hgx-h100 --set gpu.memory_mib=143000", "--profile hgx-h200"},
           {"HGX B200, with a fabric health of 0xaa", "hgx-b200", "--profile hgx-b200"},
           {"a GH200 with files cached in the GPU's memory", "gh200"},
           {"a GB200 tray, whose Fabric Manager runs elsewhere", "gb200"},
           {"a PCIe workstation, with no fabric state", "workstation", "--profile workstation"},
           {"a consumer pair without peer access, behind an IOMMU and ACS", "consumer-pair",
            "--profile workstation"},
           {"an IOMMU that lets peer copies through",
            "workstation --set node.iommu=DMA-FQ --set node.acs=true"},
           {"A100 cards with and without a bridge", "a100-pcie"},
           {"ten PCIe GPUs, more than can all be peers at once", "workstation --set node.gpus=10",
            "--set p2p-memcpy.params.size=1MiB"},
           {"a guest with part of a mesh of NVLinks",
            "a100-pcie --set node.virtual_machine=true --set gpus.2.nvlinks=8 --set "
            "gpus.3.nvlinks=8"},
           {"a GPU on a distant NUMA node",
            "workstation --set gpus.3.host_bandwidth=8 --set node.interconnect=none", "", all_pass,
            "files.'/sys/devices/pci0000:00/0000:00:04.0/0000:33:00.0/numa_node' = '1'"},
           {"a GPU that a job fills during the run", "h100", "", untested,
            "call_faults = [{ name = 'cuDevicePrimaryCtxRetain', code = 2 }]"},
           {"a GPU that a job takes during the run", "h100",
            "--disable cuda-init,nccl-allreduce,multi-process-sharing",
            "pass pass disabled error disabled disabled skip skip",
            "call_faults = [{ name = 'cuDevicePrimaryCtxRetain', code = 46 }]"},
           {"processes that are killed for their memory", "h100",
            "--disable cuda-init --set gpu-memory.params.alone=true",
            "pass pass disabled error error error skip error",
            "call_faults = [{ name = 'cuMemAlloc', does = 'killed' }]"},
           {"a start that is killed for its memory", "h100", "", untested,
            "call_faults = [{ name = 'cuInit', does = 'killed' }]"},
           {"NCCL without room for its buffers", "workstation", "",
            "pass pass pass pass error pass pass pass",
            "nccl_faults = [{ log = \"init.cc:1 Cuda failure 2 'out of memory'\" }]"},
           {"12 of 18 NVLinks on every GPU of a bridged pair",
            "hgx-h100 --set gpu.nvlinks=12 --set node.gpus=2 --set node.switches=0 --set "
            "node.interconnect=nvlink --set fabric.state=none --set fabric.manager=absent"},
           {"an H800 board, with 8 NVLinks on every GPU",
            "hgx-h100 --set gpu.name=H800 --set gpu.nvlinks=8"},
           {"a guest with half of the GPUs and half of the switches",
            "hgx-a100 --set node.virtual_machine=true --set node.gpus=4 --set node.switches=3 "
            "--set gpu.nvlinks=6"},
           {"NVLinks that sleep", "hgx-b200 --set gpu.nvlinks=2 --set gpu.health.nvlinks_asleep=16",
            "--profile hgx-b200"},
           {"a few errors on NVLink 5", "hgx-b200", "", all_pass,
            "gpu.health = { nvlink_symbol_errors = 40, nvlink_ber_exponent = 15 }"},
           {"a failed Fabric Manager beside one GPU", "h100 --set fabric.manager=stopped"},
           {"a fabric that is complete without a Fabric Manager here",
            "hgx-b200 --set fabric.manager=absent"},
           {"a guest whose switches the hypervisor manages",
            "hgx-h100 --set node.virtual_machine=true --set node.switches=0 --set "
            "fabric.manager=absent"},
           {"a fabric that waits for a partition",
            "hgx-h100 --set fabric.mode=1 --set fabric.state=in-progress", "", untested},
           {"persistence without its daemon", "h100-cc", "", all_pass, "remove = ['/proc/700']"},
           {"an Xid 31 alone", "hgx-h100", "", all_pass,
            "node.kernel_log = ['NVRM: Xid (PCI:0000:1b:00): 31, pid=7, MMU Fault']"},
           {"a container with two of eight GPUs",
            "workstation --set node.container=true --set gpus.0.state=hidden --set "
            "gpus.2.state=hidden"},
           {"a job that a control group confines to some GPUs", "workstation", "", all_pass,
            "forbid = ['/dev/nvidia1', '/dev/nvidia2']"},
           {"a GPU that is kept for a virtual machine", "workstation --set gpus.3.state=vfio-pci"},
           {"WSL, without a kernel module, PCI devices or nvidiactl", "wsl"},
           {"a GPU that is excluded on purpose", "workstation --set gpus.3.state=excluded"},
           {"HMM, a suspend and options of the module's that do no harm", "h100", "", all_pass,
            "node.kernel_log = ['PM: suspend exit']\n[files]\n"
            "'/sys/module/nvidia_uvm/parameters/uvm_disable_hmm' = 'N'\n"
            "'/sys/power/suspend_stats/success' = '3'\n"
            "'/sys/devices/system/memory/auto_online_blocks' = 'online'\n"
            "'/proc/driver/nvidia/params' = \"ModifyDeviceFiles: 0\\nDeviceFileMode: "
            "432\\nNvLinkDisable: 1\""},
           {"a module that was loaded in spite of modprobe.d and modules.dep",
            "uvm-left-out --fault module-aliased-off --set driver.module=loaded --set "
            "driver.uvm=true"},
           {"a container with GPUs from CDI, under SELinux",
            "h100 --set node.container=true --set env.NVIDIA_VISIBLE_DEVICES=void --set "
            "env.NVIDIA_DRIVER_CAPABILITIES=utility",
            "", all_pass, "files.'/proc/self/attr/current' = 'system_u:system_r:container_t:s0'"},
           {"a vGPU module beside a driver that computes",
            "h100 --set node.modules=['nvidia_vgpu_vfio']"},
           {"CUDA 12 on Volta", "h100 --set gpu.architecture=70",
            "--set cuda-init.params.runtime=12.9"},
           {"CUDA 13 on Turing", "h100 --set gpu.architecture=75",
            "--set cuda-init.params.runtime=13.0"},
           {"a rank with its own GPU",
            "hgx-h100 --set env.CUDA_VISIBLE_DEVICES=5 --set env.LOCAL_WORLD_SIZE=8"},
           {"GPUs in another order", "hgx-h100 --set env.CUDA_VISIBLE_DEVICES=6,1,4"},
           {"a newer minor version of CUDA", "hgx-h100", "--set cuda-init.params.runtime=13.2"},
           {"forward compatibility on data-centre GPUs",
            "old-compat --set driver.version=535.183.01"},
           {"exclusive mode", "exclusive-process", "", "pass pass pass pass skip skip pass pass"},
           {"exclusive mode under MPS", "exclusive-process --set node.mps=running"},
           {"a MIG instance", "h100 --set gpu.mig=true --set gpu.mig_instances=1", "",
            "pass pass pass pass skip pass pass pass"},
           {"no NCCL", "workstation --set nccl.version=", "",
            "pass pass pass pass skip pass pass pass"},
           {"a GPU that runs a job", "busy", "", untested},
           {"a full GPU, even when told to use it", "busy", "--set cuda-init.params.use_busy=true",
            untested},
           {"a job that a container cannot see", "h100", "", untested,
            "jobs = [{ pid = 0, gpus = [0], memory_mib = 40000 }]"},
           {"a job on one GPU of eight", "hgx-h100 --fault busy"},
           {"a fault on a GPU that was not asked for", "gpu-corrupts-peers", "--gpus 0,1,2"},
           {"corrected errors, old uncorrected ones and rows that were remapped", "h100", "",
            all_pass, "gpu.health = { corrected = 90000, uncorrected_before = 4, repairs = 12 }"},
           {"62 retired pages", "h100 --set gpu.architecture=70 --set gpu.health.repairs=62"},
           {"ECC off, and no InfoROM",
            "h100 --set gpu.health.ecc=false --set gpu.health.inforom=none"},
           {"idling, set clocks and the power cap", "h100 --set gpu.health.slowdown=0x117"},
           {"a slowdown that passes",
            "h100 --set gpu.health.slowdown=0x88 --set gpu.health.slowdown_looks=2"},
           {"a GeForce at its thermal limit", "consumer-pair --set gpu.health.slowdown=0x20"},
           {"a few replays and CRC errors soon after the boot", "a100-pcie --set node.uptime_s=20",
            "", all_pass, "gpu = { pcie.replays = 300, health.nvlink_crc_errors = 5000 }"},
           {"a contained Xid of yesterday", "hgx-h100 --set node.kernel_log_age_s=86400", "",
            all_pass,
            "node.kernel_log = ['NVRM: Xid (PCI:0000:33:00): 94, pid=7, Contained: SM (0x1). RST: "
            "No']"},
           {"a fatal Xid before a reload of the driver", "recent-xid", "", all_pass,
            "node.kernel_log = ['NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64']"},
           {"harmless lines in the kernel's log", "hgx-h100", "", all_pass, R"(node.kernel_log = [
              'nvidia: module verification failed: signature and/or required key missing',
              'NVRM: Xid (PCI:0000:33:00): 13, pid=7, Graphics Exception',
              'NVRM: Xid (PCI:0000:33:00): 45, pid=7, channel 0x2 caused by previous Xid 13',
              'NVRM: Xid (PCI:0000:33:00): 145, RLW_REMAP Nonfatal XC0 i0 Link 00 (0x00000004)',
              'nvidia-nvswitch0: SXid (PCI:0000:c0:00.0): 11012, Non-fatal, Link 3 ECC',
              'nvidia 0000:33:00.0: PCIe Bus Error: severity=Corrected, type=Physical Layer',
              'nvme 0000:05:00.0: PCIe Bus Error: severity=Uncorrected (Fatal)',
              'nvidia-peermem nv_get_p2p_free_callback:127 ERROR detected invalid context'])"},
           {"a few corrected PCIe errors, and unsupported requests", "consumer-pair", "", all_pass,
            R"([files]
              "/sys/devices/pci0000:00/0000:00:02.0/aer_dev_correctable" = "TOTAL_ERR_COR 90"
              "/sys/devices/pci0000:00/0000:00:02.0/aer_dev_nonfatal" = """
                  UnsupReq 4
                  TOTAL_ERR_NONFATAL 4""")"},
           {"a hardware Xid of a GPU that was not asked for", "recent-xid", "--gpus 0,1"},
           {"a slot with eight lanes",
            "pcie-old-speed --set gpu.pcie.generation=3 --set gpu.pcie.slot_width=8 --set "
            "gpu.host_bandwidth=6"},
           {"a guest that is given eight lanes", "h100 --set gpu.pcie.trained_width=8"},
           {"a PCIe link that is slow to wake",
            "h100 --set node.virtual_machine=false --set gpu.pcie.idle_looks=2 --set "
            "gpu.host_bandwidth=3"},
           {"a desktop board that shares its lanes",
            "consumer-pair --set gpu.pcie.trained_width=8"},
           {"a PCIe link that the copies outrun",
            "pcie-old-speed --set gpu.pcie.generation=4 --set gpu.pcie.trained_width=1 --set "
            "gpu.host_bandwidth=6000"},
           {"nouveau on a display card",
            "workstation --set gpus.3.state=nouveau --set gpus.3.pci_id=0x128b"},
           {"blocking launches",
            "h100 --set env.CUDA_LAUNCH_BLOCKING=1 --set env.CUDA_DEVICE_WAITS_ON_EXCEPTION=0"},
           {"unlike GPUs with unlike memory",
            "workstation --set gpus.2.name=other --set gpus.2.memory_bandwidth=300"},
           {"probes that may work beside a job, in a profile that knows no gpu-memory", "h100",
            "--set cuda-init.params.use_busy=true --set p2p-*.params.use_busy=true --set "
            "nccl-*.params.use_busy=true --set multi-*.params.use_busy=true",
            "pass pass pass pass pass pass skip skip",
            "jobs = [{ gpus = [0], memory_mib = 20000 }]"},
           {"a rank that is suspended", "workstation",
            "--disable cuda-init,p2p-memcpy,gpu-memory,multi-* --set "
            "nccl-allreduce.params.collective_timeout=1s",
            "pass pass disabled disabled error disabled skip disabled",
            "call_faults = [{ name = 'cuLaunchKernel', gpus = [2], does = 'suspended', times = 1 "
            "}]"},
           {"a start that is suspended", "h100", "--set cuda-init.params.init_timeout=1s", untested,
            "call_faults = [{ name = 'cuInit', does = 'suspended' }]"},
           {"a memory test that is suspended", "h100",
            "--set gpu-memory.params.alone=true --disable cuda-init,p2p-*,nccl-*,multi-* --set "
            "gpu-memory.params.pass_timeout=1s",
            "pass pass disabled disabled disabled disabled skip error",
            "call_faults = [{ name = 'cuLaunchKernel', does = 'suspended' }]"},
           {"single-GPU CC", "h100-cc", "--profile cc-single-gpu"},
           {"protected PCIe, without multicast or IPC", "hgx-h100-ppcie", "--profile ppcie-h100"},
           {"encrypted NVLink", "hgx-b200-tdx", "--profile tdx-b200.toml"},
           {"encrypted NVLink with NCCL 2.27", "hgx-b200-tdx --set nccl.version=2.27.5",
            "--profile tdx-b200"},
           {"CC's low host bandwidth beside a floor", "hgx-h100-ppcie",
            "--set p2p-memcpy.params.min_host_bandwidth=48"},
           {"devtools mode on purpose", "cc-devtools",
            "--profile cc-single-gpu --set confidential-compute.params.allow_devtools=true"},
           {"a floor that the profile lifts", "cc-old-vbios",
            "--profile tdx-b200 --set confidential-compute.params.min_vbios=0"}}) {
    add_test(cat("no warning for ", healthy.name), [healthy] { check_quiet(healthy); });
  }
  for (const auto& [node, profile] : {std::pair{"hgx-b200-tdx", "tdx-b200"},
                                      {"hgx-h100-ppcie", "ppcie-h100"},
                                      {"h100-cc", "cc-single-gpu"}}) {
    add_test(cat("selection does not change the verdict on ", node), [node, profile] {
      for (const auto* selection :
           {"--only confidential-compute", "--only cuda-init", "--only p2p-memcpy",
            "--only gpu-health", "--only gpu-memory", "--only nccl-allreduce",
            "--only multi-process-sharing", "--disable confidential-compute",
            "--disable confidential-compute,cuda-init"}) {
        INFO(selection);
        const Report report = simulate(node, cat("--profile ", profile, " ", selection));
        CHECK(report.verdict == "pass");
        CHECK(report.exit.status == 0);
      }
    });
  }
  return true;
}();

}  // namespace

TEST_CASE("every ordered pair is copied by every method") {
  const Report report = simulate("hgx-h100", "--only p2p-memcpy");
  std::set<std::string> copies;
  for (const auto& metric : report.probe("p2p-memcpy").metrics_named("peer_bandwidth")) {
    copies.insert(metric.labels.at("from") + metric.labels.at("to") + metric.labels.at("method"));
    CHECK(metric.value == Catch::Approx(390).epsilon(0.02));  // the simulated rate
  }
  CHECK(copies.size() == std::size_t{8} * 7 * 3);
}

TEST_CASE("bandwidths of the all-reduce are computed as nccl-tests does") {
  const Probe probe = simulate("hgx-h100", "--only nccl-allreduce").probe("nccl-allreduce");
  const auto times = probe.metrics_named("time");
  REQUIRE(times.size() == 2 * std::size_t{14});  // two layouts, 8 B to 256 MiB
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double algorithm = std::stod(times[i].labels.at("bytes")) / 1e3 / times[i].value;
    CHECK(probe.metrics_named("algbw").at(i).value == Catch::Approx(algorithm));
    CHECK(probe.metrics_named("busbw").at(i).value == Catch::Approx(algorithm * 2 * 7 / 8));
  }
}

TEST_CASE("a run says what it could not cover") {
  const Report one = simulate("h100");
  CHECK(contains(one.probe("p2p-memcpy").not_covered, "one GPU"));
  CHECK(contains(one.probe("nccl-allreduce").not_covered, "one GPU"));
  CHECK(contains(one.probe("nccl-allreduce").not_covered, "libnccl.so.2.28.3"));
  CHECK(one.probe("nccl-allreduce").facts.at("nccl.version") == R"("2.28.9")");
  CHECK(
      contains(simulate("hgx-h100 --fault busy").probe("cuda-init").not_covered, "GPU 0 is busy"));
  CHECK(contains(simulate("hgx-h100-ppcie").probe("multi-process-sharing").not_covered, "forbids"));
  CHECK(simulate("hgx-b200-tdx").probe("multi-process-sharing").facts.at("sharing.ipc") == "false");
}

TEST_CASE("the guest and the CC mode are reported") {
  for (const auto& [node, expected] : {std::pair{"h100", R"("none""off")"},
                                       {"h100-cc", R"("sev-snp""single-gpu")"},
                                       {"hgx-h100-ppcie", R"("tdx""ppcie")"},
                                       {"hgx-b200-tdx", R"("tdx""nvle")"}}) {
    const auto facts =
        simulate(node, "--only confidential-compute").probe("confidential-compute").facts;
    CHECK(facts.at("cc.guest") + facts.at("cc.mode") == expected);
  }
}

TEST_CASE("a GPU that does not exist cannot be asked for") {
  const Report report = simulate("consumer-pair", "--gpus 2");
  CHECK(report.exit.status == 3);
  CHECK(contains(report.probe("cuda-init").reason, "no GPU '2': CUDA shows GPUs 0, 1"));
}

TEST_CASE("nearly all free memory is tested, but little of what others may need") {
  const auto tested = [](const std::string& node, const std::string& name) {
    return simulate(node,
                    "--only gpu-memory --set *-init.params.use_busy=true --set "
                    "gpu-memory.params.use_busy=true")
        .probe("gpu-memory")
        .metrics_named(name)
        .at(0)
        .value;
  };
  CHECK(tested("h100", "tested_share") >= 95);
  CHECK(tested("h100 --set gpu.largest_allocation_mib=3000", "tested_share") >= 95);
  CHECK(tested("h100", "verify_bandwidth") == Catch::Approx(3190).epsilon(0.01));  // simulated
  CHECK(tested("h100 --set gpu.integrated=true", "tested_memory") == 1024);
  CHECK(tested("h100 --set jobs=[{gpus=[0],memory_mib=9000}]", "tested_memory") == 1024);
  CHECK(tested("h100 --set jobs=[{pid=0,gpus=[0],memory_mib=600}]", "tested_memory") == 1024);
}

TEST_CASE("a profile that limits cuda-init limits gpu-memory too") {
  const auto memory = [](const std::string& arguments) {
    return simulate("workstation", "--disable p2p-*,nccl-*,multi-* " + arguments)
        .probe("gpu-memory");
  };
  CHECK(memory("--set cuda-init.params.gpus=1,2").metrics_named("tested_share").size() == 2);
  CHECK(memory("--disable cuda-init").status == "skip");
  CHECK(memory("--disable cuda-init --set gpu-memory.params.alone=true")
            .metrics_named("tested_share")
            .size() == 4);
  const Report allowed = simulate_allowing_harm(
      "cc-no-persistence", "--disable confidential-compute --set [cpnm]*.params.allow_detach=true");
  CHECK(allowed.verdict == "pass");
}

TEST_CASE("gpu-health makes no context") {
  Strings argv = simulator("hgx-h100 --stats");
  probehost::extend(argv, words("probehost --only gpu-health"));
  const Exit exit = run({argv});
  CHECK(exit.status == 0);
  CHECK(contains(exit.err, " 0 contexts"));
}

TEST_CASE("CUDA is kept open only for later probes, and where no limit is near") {
  const auto kept = [](const std::string& node, const std::string& arguments) {
    return contains(simulate(node, "-v " + arguments).exit.err, "keep CUDA open");
  };
  CHECK(kept("h100", "--only gpu-memory"));
  CHECK_FALSE(kept("h100", "--profile quick"));
  CHECK_FALSE(kept("h100", "--only gpu-memory --set cuda-init.params.keep_open=false"));
  for (const auto* node :
       {"h100-cc", "h100 --set node.mps=running", "h100 --set node.max_tasks=500"})
    CHECK_FALSE(kept(node, "--only gpu-memory"));
}

TEST_CASE("two runs at once do not take each other for a job") {
  const Scratch scratch;
  Strings argv = simulator("h100");
  probehost::extend(argv,
                    {"sh", "-c", "probehost --output a.json & probehost --output b.json; wait"});
  REQUIRE(run({.argv = argv, .folder = scratch.path()}).status == 0);
  for (const auto* file : {"a.json", "b.json"})
    CHECK(read_report({.out = scratch.read(file)}).gpu_statuses() == all_pass);
}

}  // namespace test
