// The probe host-health on simulated nodes. tests/install/soft_roce.sh gives it a real kernel.
#include "support/named_test.hpp"
#include "support/report.hpp"

namespace test {
namespace {

struct Host {
  const char* name;
  /// Laid over hgx-h100, as TOML.
  const char* changes;
  /// The one warning or failure, with its severity and scope.
  const char* alarm = "";
};

void check(const Host& expected) {
  const Report report = with_fault("hgx-h100", expected.changes, "--only host-health");
  Strings alarms;
  for (const auto& code : report.alarms())
    alarms.push_back(
        cat(report.finding(code).severity, " ", report.finding(code).scope, " ", code));
  CHECK(probehost::join(alarms) == expected.alarm);
  CHECK(report.verdict == (*expected.alarm != 0 ? words(expected.alarm).front() : "pass"));
}

const bool hosts_added = [] {
  for (const Host& host : std::initializer_list<Host>{
           {"an ordinary container",
            "node = { container = true, shm_kib = 65536 }\nfiles.'/proc/vmstat' = 'oom_kill 40'"},
           {"an ordinary guest",
            "node.virtual_machine = true\nfiles.'/sys/class/dmi/id/sys_vendor' = 'QEMU'"},
           {"an OOM kill of yesterday",
            "node = { kernel_log_age_s = 86400, kernel_log = ['Out of memory: Killed process 7 "
            "(python3)'] }\n"
            "files.'/proc/vmstat' = 'oom_kill 1'"},
           {"an OOM kill in another job's control group",
            "[files]\n'/proc/self/cgroup' = "
            "'0::/slurm/job_8/step_0'\n'/sys/fs/cgroup/slurm/memory.events' = 'oom_kill 3'\n"
            "'/sys/fs/cgroup/slurm/job_8/step_0/memory.events' = 'oom_kill 0'"},
           {"a few corrected memory errors",
            "files.'/sys/devices/system/edac/mc/mc0/ce_count' = '300'"},
           {"a busy container with an ample quota",
            "[files]\n'/sys/fs/cgroup/cpu.max' = '9600000 100000'\n'/sys/fs/cgroup/cpu.stat' = "
            "\"nr_periods 900\\nnr_throttled 800\""},
           {"a host that has just run out of memory",
            "node.kernel_log = ['Out of memory: Killed process 7 (python3)']",
            "warn environment host-health.oom-kill"},
           {"an OOM kill in an earlier step of the job",
            "node.container = true\n[files]\n'/proc/self/cgroup' = '0::/slurm/job_8/step_1'\n"
            "'/sys/fs/cgroup/slurm/job_8/memory.events' = \"oom 1\\noom_kill 1\"\n"
            "'/sys/fs/cgroup/slurm/job_8/step_1/memory.events' = 'oom_kill 0'",
            "warn environment host-health.oom-kill"},
           {"an OOM kill in a container with cgroup v1",
            "node.container = true\n[files]\n'/proc/self/cgroup' = \"4:memory:/docker/ab\\n0::/\"\n"
            "'/sys/fs/cgroup/memory/memory.oom_control' = \"oom_kill_disable 0\\noom_kill 2\"",
            "warn environment host-health.oom-kill"},
           {"a flood of corrected memory errors",
            "files.'/sys/devices/system/edac/mc/mc1/ce_count' = '900000'",
            "warn node host-health.memory-wearing"},
           {"a quota that starves eight GPUs",
            "[files]\n'/sys/fs/cgroup/cpu.max' = '400000 100000'\n'/sys/fs/cgroup/cpu.stat' = "
            "\"nr_periods 900\\nnr_throttled 800\"",
            "warn environment host-health.cpu-throttled"},
           {"a root disk that the kernel has made read-only",
            "files.'/proc/self/mountinfo' = '25 1 8:2 / / rw,relatime shared:1 - ext4 /dev/sda2 "
            "ro,errors=remount-ro'",
            "fail node host-health.read-only"}})
    add_test(cat("host-health judges ", host.name), [host] { check(host); });
  return true;
}();

}  // namespace

TEST_CASE(
    "a path of the profile must be there and have room, and neither drains a container's node") {
  const Scratch scratch;
  const auto with = [](const std::string& params) {
    return simulate("h100 --set node.container=true",
                    "--only host-health --set host-health.params." + params);
  };
  CHECK(with("paths=" + scratch.path()).verdict == "pass");
  CHECK(with("read_paths=" + scratch.path("gone")).finding("host-health.path-unusable").scope ==
        "environment");
  CHECK(with("min_free=1000000GiB").finding("host-health.disk-full").scope == "environment");
}

TEST_CASE("triage runs host-health and rdma for the errors that they can confirm") {
  const Scratch scratch;
  const auto triage = [&](const std::string& node, const std::string& log) {
    Strings argv = simulator(node);
    probehost::extend(argv,
                      {"probehost", "triage", scratch.write("job.log", log), "--format", "json"});
    return read_report(run({argv}));
  };
  const Report killed = triage("oom-kill",
                               "slurmstepd: error: Detected 1 oom_kill event in StepId=81.0. Some "
                               "of the step tasks have been OOM Killed.\n");
  CHECK(killed.alarms() == Strings{"host-health.oom-kill"});
  CHECK(killed.triage.at("outcome") == "reproduced");
  const Report cut =
      triage("port-down",
             "gpu3:70:91 [3] transport/net_ib.cc:2453 NCCL WARN NET/IB: Got completion from peer "
             "10.0.0.4<41922> with status=12 opcode=0 len=0 vendor err 129 (Recv) hca mlx5_3\n");
  CHECK(cut.root_causes == Strings{"rdma.port-down"});
  CHECK(cut.triage.at("outcome") == "reproduced");
}

}  // namespace test
