// Simulated nodes with a network between them, each a command of its own in one launch.
#include <csignal>
#include <probehost/files.hpp>

#include "support/named_test.hpp"
#include "support/report.hpp"

namespace test {
namespace {

/// Two GPUs and two rails keep most of these tests quick.
std::string small(const std::string& settings = "") {
  std::string node = "workstation --set node.gpus=2 --set node.adapters=2";
  for (const auto& setting : words(settings)) node += " --set " + setting;
  return node;
}

std::string excluded_by(Cluster& cluster) {
  return probehost::text_after(cluster.fleet("json").out, "\"exclude\":");
}

/// The root causes of each node that has a task, as in "peer-faulty; bad-adapter".
std::string causes_of(Cluster& cluster, const std::vector<std::size_t>& nodes) {
  Strings all;
  for (const auto node : nodes) {
    Strings codes;
    for (const auto& code : cluster.report(node).alarms())
      codes.push_back(probehost::text_after(code, "."));
    all.push_back(probehost::join(codes, " "));
  }
  return probehost::join(all, "; ");
}

void check_rail(const std::string& fault, std::size_t bad) {
  Strings nodes(5, "hgx-h100-ib");
  nodes[bad - 1] = fault;
  Cluster cluster(nodes);
  const std::string code =
      fault == "rail-dead" ? "nccl-allreduce.bad-adapter" : "nccl-allreduce.slow-adapter";
  CHECK(cluster.report(bad).root_causes == Strings{code});
  CHECK(cluster.report(bad).finding(code).scope == "node");
  CHECK(cluster.report(bad).finding(code).place == "mlx5_3");
  const Report& other = cluster.report((bad % 5) + 1);
  CHECK(other.alarms() == Strings{"nccl-allreduce.peer-faulty"});
  CHECK(contains(other.finding("nccl-allreduce.peer-faulty").summary,
                 cat("n", bad, " and other nodes")));
  CHECK(contains(cluster.fleet().out,
                 cat("To drain, for a fault of the node: 1 node\n  hosts       n", bad, "\n")));
  CHECK(excluded_by(cluster) == cat("\"n", bad, "\","));
  CHECK(probehost::list_folder(cluster.folder().path()).size() == 5);
}

/// The third task is held in the all-reduce across all nodes until it gets the signal.
void check_silent_task(int signal) {
  Cluster cluster({small(), small(), small("nccl_faults=[{does='hangs'}]"),
                   small("adapters.1.network=slow"), small()},
                  "--set nccl-allreduce.params.silence_timeout=3s -v");
  REQUIRE(eventually([&] { return contains(cluster.task(3).err_so_far(), "all-reduce 8 B"); }));
  const std::vector<int> family = cluster.task(3).family();
  for (const int pid : family) {
    if (pid != cluster.task(3).pid()) kill(pid, signal);
  }
  CHECK(causes_of(cluster, {1, 4}) == "peer-faulty peer-silent; slow-adapter peer-silent");
  CHECK(cluster.report(1).finding("nccl-allreduce.peer-silent").place == "n3");
  for (const int pid : family) {
    if (pid != cluster.task(3).pid() && signal != SIGKILL) kill(pid, SIGKILL);
  }
  CHECK(excluded_by(cluster) == "\"n[3-4]\",");
}

const bool bad_rails_added = [] {
  for (std::size_t bad = 1; bad <= 5; ++bad) {
    for (const auto* fault : {"rail-dead", "rail-slow"})
      add_test(
          cat(fault, " on node ", bad, " of five gives that node and adapter"),
          [=] { check_rail(fault, bad); }, bad == 3 ? "" : "[slow]");
  }
  add_test("a task that dies midway is named, and the others go on",
           [] { check_silent_task(SIGKILL); });
  add_test("a task that freezes midway is named, and the others go on",
           [] { check_silent_task(SIGSTOP); });
  return true;
}();

}  // namespace

TEST_CASE("healthy nodes pass together, whatever their network") {
  for (const auto* settings : {"", "adapter.kind=roce", "adapter.kind=efa", "node.adapters=0",
                               "adapters.1.state=down node.gpus=1"}) {
    INFO(settings);
    Cluster cluster(Strings(3, small(settings)));
    CHECK(cluster.fleet().status == 0);
    CHECK(causes_of(cluster, {1, 2, 3}) == "; ; ");
    CHECK_FALSE(cluster.report(3).probe("nccl-allreduce").metrics_named("pair_bandwidth").empty());
  }
}

TEST_CASE("nodes of two generations, with other names for their adapters, pass together") {
  const std::string old = small(
      "adapter.rate=200 adapter.board=MT_0000000223 adapters.0.name=ibp1 adapters.1.name=ibp2 "
      "node.gpus=1");
  Cluster cluster({small(), small(), old, small()});
  CHECK(causes_of(cluster, {1, 2, 3, 4}) == "; ; ; ");
}

TEST_CASE("a node with slower links or fewer ports is named in a warning, and no partner of it") {
  Cluster slower({small(), small("adapter.rate=100"), small(), small()});
  CHECK(causes_of(slower, {1, 2}) == "rates-differ; rates-differ");
  CHECK(contains(slower.report(1).summary, "Links on n2 run"));
  CHECK_FALSE(contains(slower.fleet("json").out, R"("host": "n1")"));
  CHECK(excluded_by(slower) == "\"\",");
  Cluster fewer({small(), small("adapters.1.state=absent"), small()});
  CHECK(contains(fewer.report(1).summary, "fewer RDMA ports for jobs on n2 than"));
}

TEST_CASE("a node whose own GPUs cannot reach each other is found") {
  Cluster cluster({small(), small("nccl_faults=[{uses='p2p'}]"), small()});
  CHECK(causes_of(cluster, {1, 2}) == "peer-faulty; bad-node");
}

TEST_CASE("with two nodes the probe says that it cannot tell, and excludes neither") {
  Cluster cluster({small(), small("adapters.1.network=dead")});
  CHECK(causes_of(cluster, {1, 2}) == "undecided; undecided");
  CHECK(contains(cluster.report(2).summary, "over mlx5_1 on n[1-2]"));
  CHECK(contains(cluster.report(2).summary, "cannot tell"));
  CHECK(excluded_by(cluster) == "\"\",");
}

TEST_CASE("a bad link is named, and neither of its nodes") {
  Cluster cluster({small(), small("adapters.0.unreachable=['n4']"), small(), small()});
  CHECK(causes_of(cluster, {1, 2, 4}) == "bad-link; bad-link; bad-link");
  CHECK(contains(cluster.report(1).summary, "between n2 and n4 fails over mlx5_0"));
  CHECK(excluded_by(cluster) == "\"\",");
  const Exit shown =
      run({{installed("bin/probehost"), "report", cluster.folder().path("n2.json")}});
  CHECK(contains(shown.out, "The fault is in the network"));
}

TEST_CASE("a rail that is dead on many nodes is put down to its switch") {
  const std::string behind = small("adapters.1.network=dead");
  Cluster cluster({behind, behind, behind, small(), small()});
  CHECK(causes_of(cluster, {1, 5}) == "bad-switch; bad-switch");
  CHECK(contains(cluster.report(1).summary, "mlx5_1 on 3 of 5 nodes: n[1-3]"));
  CHECK(excluded_by(cluster) == "\"\",");
}

TEST_CASE("two bad nodes are both named, each in its own report") {
  Cluster cluster({small("adapters.0.network=flips"), small(), small(),
                   small("adapters.1.network=slow"), small()});
  CHECK(causes_of(cluster, {1, 2, 4}) ==
        "bad-adapter peer-faulty; peer-faulty; slow-adapter peer-faulty");
  CHECK(contains(cluster.report(1).finding("nccl-allreduce.bad-adapter").summary, "damages data"));
  CHECK(excluded_by(cluster) == "\"n[1,4]\",");
}

TEST_CASE("a port that is down is one diagnosis, though two probes see it") {
  Cluster cluster({small(), small("adapters.1={state='down',link_downed=1}"), small()});
  CHECK(causes_of(cluster, {1, 2}) == "peer-faulty; port-down");
}

TEST_CASE("a rail that fails only under NCCL is found by NCCL") {
  Cluster cluster({small(), small(), small("adapters.0.gpu_memory=fails")}, "--disable rdma");
  CHECK(causes_of(cluster, {1, 3}) == "peer-faulty; bad-adapter");
  CHECK(cluster.report(3).summary == "NCCL between n3 and other nodes fails over mlx5_0.");
  CHECK(contains(cluster.fleet().out, "nvidia-smi topo"));
}

TEST_CASE("without adapters, a node that fails or hangs is found by pairs of whole nodes") {
  const std::string plain = small("node.adapters=0");
  for (const auto* fault : {"error", "hangs"}) {
    Cluster cluster({plain, cat(plain, " --set nccl_faults=[{does='", fault, "'}]"), plain, plain},
                    "--set nccl-allreduce.params.collective_timeout=3s");
    CHECK(causes_of(cluster, {1, 2}) == "peer-faulty; bad-node");
  }
}

TEST_CASE("a fault of one task's environment drains no node") {
  for (const auto* setting :
       {"limits.hard_locked_memory=65536", "node.shm_kib=1024", "nccl.version="}) {
    INFO(setting);
    Cluster cluster({small(), small(), small(setting), small()});
    const Exit fleet = cluster.fleet();
    CHECK(fleet.status == 1);
    CHECK_FALSE(contains(fleet.out, "scope node"));
    CHECK(contains(cluster.report(1).finding("nccl-allreduce.across-nodes").evidence, "n3: "));
    CHECK(cluster.report(1).root_causes == Strings{"nccl-allreduce.peer-unfit"});
    CHECK(excluded_by(cluster) == "\"n3\",");
  }
}

TEST_CASE("a fall back to sockets is noticed, on all nodes or on one") {
  Cluster all(Strings(3, small("env.NCCL_IB_DISABLE='1'")));
  CHECK(causes_of(all, {1}) == "socket-fallback");
  CHECK(all.report(1).verdict == "warn");
  CHECK(contains(all.report(1).finding("nccl-allreduce.socket-fallback").evidence,
                 "NCCL_IB_DISABLE=1"));
  Cluster one({small(), small("node.has_verbs=false"), small()});
  CHECK(one.report(1).root_causes == Strings{"nccl-allreduce.socket-fallback"});
  CHECK(one.report(1).summary == "NCCL used TCP sockets on n2, but RDMA on n[1,3].");
  CHECK(excluded_by(one) == "\"n2\",");
}

TEST_CASE("the tasks that came find a bad node without the one that did not") {
  Cluster cluster({"", small(), small("adapters.0.network=dead"), small(), small()},
                  "--set nccl-allreduce.params.join_timeout=5s");
  CHECK(causes_of(cluster, {2, 3}) == "peer-faulty peer-missing; bad-adapter peer-missing");
  CHECK(excluded_by(cluster) == "\"n[1,3]\",");
}

TEST_CASE("a time limit that cuts the search short blames no node") {
  Cluster cluster({small(), small("nccl_faults=[{does='hangs'}]"), small()}, "--timeout 5s");
  const Exit fleet = cluster.fleet();
  CHECK(fleet.status != 0);
  CHECK_FALSE(contains(fleet.out, "scope node"));
}

TEST_CASE("the tasks of a Kubernetes Indexed Job meet") {
  const Scratch scratch;
  Strings argv = simulator("consumer-pair");
  probehost::extend(argv,
                    {"sh", "-c",
                     "for t in 0 1; do JOB_COMPLETION_INDEX=$t probehost --profile multi-node "
                     "--format json >$t.json & done; wait"});
  run({.argv = argv, .env = {"PROBEHOST_TASKS=2", "PROBEHOST_JOB=a1"}, .folder = scratch.path()});
  CHECK(contains(read_report({.out = scratch.read("1.json")}).probe("nccl-allreduce").summary,
                 "2 ranks in 2 tasks on 1 node"));
}

}  // namespace test
