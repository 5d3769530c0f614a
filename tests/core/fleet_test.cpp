#include <catch2/catch_test_macros.hpp>
#include <common/hostlist.hpp>
#include <probehost/files.hpp>
#include <random>
#include <set>

#include "support/report.hpp"

namespace test {

TEST_CASE("host lists are written as Slurm writes them, and read back") {
  CHECK(common::compress_hosts({"gpu02", "gpu01", "gpu03", "gpu07", "login", "n9", "n10",
                                "a1.x2.org"}) == "a1.x2.org,gpu[01-03,07],login,n[9-10]");
  CHECK(common::expand_hosts("r[1-2]n[08-09],x") ==
        Strings{"r1n08", "r1n09", "r2n08", "r2n09", "x"});
  CHECK(common::expand_hosts(" a b\tc[1, 2]\nd, e ") == Strings{"a", "b", "c1", "c2", "d", "e"});
  for (const auto* bad :
       {"n[", "n]", "n[3-1]", "n[a]", "n[]", "n[1-]", "n[0-99999999]", "a[1-9999]b[1-9999]"})
    CHECK_FALSE(common::expand_hosts(bad));

  std::mt19937 random(5);  // NOLINT(*-random-generator-seed): the test is seeded
  for (int turn = 0; turn < 300; ++turn) {
    std::set<std::string> names;
    for (int i = 0; i < 40; ++i)
      names.insert(cat(Strings{"n", "n0", "n00", "r2-", ""}.at(random() % 5), random() % 14,
                       random() % 3 == 0 ? "-ib" : ""));
    Strings back =
        common::expand_hosts(common::compress_hosts({names.begin(), names.end()})).value();
    std::ranges::sort(back);
    REQUIRE(back == Strings(names.begin(), names.end()));
  }
}

TEST_CASE("a fleet is grouped by cause, with drift, outliers and gaps") {
  const Scratch scratch;
  for (const auto& [name, node] : {std::pair{"n01", "workstation"},
                                   {"n02", "workstation"},
                                   {"n03", "workstation --set driver.version=570.1.2"},
                                   {"n04", "workstation --set gpu.host_bandwidth=12"},
                                   {"n05", "workstation --fault no-uvm"},
                                   {"n06", "workstation --fault no-uvm"},
                                   {"n07", "workstation --fault no-visible-gpus"},
                                   {"n08", "hgx-h100"}}) {
    simulate(cat(node, " --set env.PROBEHOST_NODE_NAME=", name),
             "--only p2p-memcpy --output " + scratch.path("%h.json"));
  }
  const std::string healthy = scratch.read("n01.json");
  scratch.write("n09.json", healthy.substr(0, 500));
  scratch.write("copy.json", healthy);

  const Exit exit = run({probehost({"report", scratch.path(), "--expect", "n[01-10]"})});
  INFO(exit.out);
  CHECK(exit.status == 1);
  for (const auto* part :
       {"Reports of 8 nodes: fail\nNodes: 2 to drain",
        "\n\nfail: 2 nodes with cuda-init.uvm-not-loaded", "(scope node)\n  hosts       n[05-06]\n",
        "fail: 1 node with cuda-init.gpus-hidden (scope environment)\n  hosts       n07\n",
        "pass: 5 nodes\n  hosts       n[01-04,08]\n",
        "No report: 2 nodes\n  hosts       n[09-10]\n", "n09.json  it is no JSON",
        "Left out for a newer report", "Versions differ: driver.version\n  570.1.2     n03\n",
        "of their kind\n  n04 "}) {
    INFO(part);
    CHECK(contains(exit.out, part));
  }
  CHECK(std::ranges::count(exit.out.substr(exit.out.find("of their kind")), '\n') ==
        2);  // n04 alone

  const auto status = [&](const Strings& arguments) {
    return run({probehost(arguments), {}, scratch.path()}).status;
  };
  CHECK(status({"report", "n01.json", "n02.json", "--output", "fleet.md", "--format", "json"}) ==
        0);
  CHECK(contains(scratch.read("fleet.md"), R"(n\[01-02\])"));
  CHECK(status({"report", "n01.json", "--expect", "n01,n02"}) == 3);
  CHECK(status({"report", "n01.json", "absent.json"}) == 3);

  const std::string log = scratch.write("job.log", "CUDA_ERROR_UNKNOWN");
  CHECK(run({probehost({"triage", log, "--no-run", "--output", scratch.path("later.json")}),
             {"PROBEHOST_NODE_NAME=n05"}})
            .status == 0);
  CHECK(status({"report", "later.json"}) == 0);
  CHECK(status({"report", "later.json", "--format", "nagios"}) == 3);
  CHECK(status({"report", "n05.json", "later.json", "--output", "fleet.json"}) == 1);
  CHECK(status({"report", "n01.json", "fleet.json"}) == 0);
  CHECK(status({"report", "n01.json", "n02.json", "--format", "npd"}) == 2);
}

TEST_CASE("every expected host needs a current report") {
  const Scratch scratch;
  for (const auto* name : {"n1", "n2"}) {
    run({probehost({"--profile", scratch.write("p.toml", "[probes.scripted]"), "--output",
                    scratch.path("%h.json")}),
         {cat("PROBEHOST_NODE_NAME=", name)}});
  }
  const auto report = [&](Strings arguments) {
    arguments.insert(arguments.begin(), "report");
    return run({probehost(arguments), {}, scratch.path()});
  };
  CHECK(report({".", "--expect", "n1 n2"}).status == 0);
  CHECK(contains(report({".", "--expect", "n3", "--expect", "n[1-4]"}).out,
                 "No report: 2 nodes\n  hosts       n[3-4]\n"));
  for (const auto* empty : {"", " ", ","}) {
    CHECK(report({".", "--expect", empty}).status == 2);
    CHECK(report({"n1.json", "--expect", empty, "--expect", "n1"}).status == 2);
  }

  std::string old = scratch.read("n2.json");
  const std::string key = R"("started_at": ")";
  scratch.write("n2.json", old.replace(old.find(key) + key.size(), 4, "2020"));
  const Exit stale = report({"."});
  CHECK(stale.status == 3);
  CHECK(contains(stale.out, "(stale): 1 node\n  n2          last result 2020-"));
  CHECK(report({".", "--max-age", "0"}).status == 0);
  CHECK(report({".", "--max-age", "soon"}).status == 2);
  CHECK(report({"n2.json"}).status == 0);
  CHECK(report({"n2.json", "--max-age", "1h"}).status == 3);
}

TEST_CASE("a task that never joins, or fails midway, is named by the others") {
  // Tasks 0 and 1 of a launch on one simulated node; `second` goes in front of the latter.
  const auto launch = [](int tasks, const std::string& second) {
    const Scratch scratch;
    const std::string task =
        "probehost --profile multi-node --set nccl-allreduce.params.join_timeout=3s --set "
        "nccl-allreduce.params.collective_timeout=2s --set nccl-allreduce.params.init_timeout=2s";
    Strings argv = simulator(
        "workstation --set call_faults=[{name='cuMemAlloc',when_set='BREAK',does='crashes'}]");
    probehost::extend(argv, {"sh", "-c",
                             cat("SLURM_PROCID=1 SLURMD_NODENAME=gpu09 CUDA_VISIBLE_DEVICES=2,3 ",
                                 task, " ", second,
                                 " >/dev/null & SLURM_PROCID=0 "
                                 "SLURMD_NODENAME=gpu08 CUDA_VISIBLE_DEVICES=0,1 ",
                                 task, " --format json; wait")});
    const Strings env{cat("SLURM_STEP_NUM_TASKS=", tasks), "SLURM_JOB_ID=7",
                      cat("SLURM_STEP_NODELIST=gpu[08-09]", tasks == 3 ? ",spare" : "")};
    Report report = read_report(run({argv, env, scratch.path()}));
    CHECK(probehost::list_folder(scratch.path()).empty());
    return report;
  };
  CHECK(contains(launch(2, "").probe("nccl-allreduce").summary, "4 ranks in 2 tasks on 2 nodes"));
  const Report missing = launch(3, "");
  CHECK(missing.finding("nccl-allreduce.peer-missing").summary ==
        "1 of 3 tasks never joined: spare.");
  CHECK(missing.finding("nccl-allreduce.peer-missing").scope == "environment");
  const Report broken = launch(2, "--set nccl-allreduce.env.BREAK=1");
  CHECK(
      contains(broken.finding("nccl-allreduce.across-nodes").evidence, "gpu09: the process died"));
  CHECK(contains(simulate("h100", "--profile multi-node").probe("nccl-allreduce").reason,
                 "srun or mpirun"));
}

}  // namespace test
