// The findings of a run across nodes.
#include "rules.hpp"

namespace probehost::nccl {

std::vector<Entry> network_catalogue() {
  return {
      {.code = "peer-missing",
       .scope = Scope::environment,
       .title = "A task of the launch never joined the all-reduce.",
       .cause = "The missing task's node is down, failed an earlier probe, or cannot see the "
                "shared folder through which the tasks find each other. The node that wrote this "
                "report is not at fault.",
       .fix = "Read that node's own report. If it has none, check the node, and that "
              "params.meeting_dir is on a shared file system.\nWhere a task is named only by its "
              "number, list the hosts in params.nodes, so that its host can be excluded."},
      {.code = "peer-silent",
       .scope = Scope::environment,
       .title = "A task of the launch died or hung midway.",
       .cause = "Its node crashed or lost the shared folder, or something killed or stopped the "
                "task. The other tasks went on without it.",
       .fix = "Leave the node of that task out of the next job. Read its own report and its "
              "kernel's log."},
      {.code = "peer-faulty",
       .scope = Scope::environment,
       .title = "Another node of the launch is at fault.",
       .cause = "The other node fails or is slow when it is paired with nodes that pass in other "
                "pairs. The node that wrote this report is not at fault.",
       .fix = "Leave the node at fault out of the next job. Its own report says what to repair."},
      {.code = "peer-unfit",
       .scope = Scope::environment,
       .title = "NCCL cannot run on another node of the launch.",
       .cause = "A limit, a setting or a library on the other node stops NCCL there. The "
                "all-reduce then fails on all nodes.",
       .fix = "Read the report of the node where it cannot run, which names the cause."},
      {.code = "bad-adapter",
       .scope = Scope::node,
       .title = "One of this node's adapters loses or damages its traffic to other nodes.",
       .cause = "The adapter failed with two other nodes, both of which pass in other pairs. The "
                "fault is in the adapter, its cable or its port at the switch. If plain RDMA "
                "passes and only NCCL fails, the fault is instead in the GPU that uses the "
                "adapter, or on the path between that GPU and the adapter.",
       .fix = "Drain the node. Reseat or replace the cable, then try another port of the switch, "
              "then replace the adapter.\nUntil then, jobs can leave the adapter out on all nodes "
              "with NCCL_IB_HCA."},
      {.code = "slow-adapter",
       .scope = Scope::node,
       .title = "One of this node's adapters is slow to other nodes.",
       .cause = "The adapter reached less than 60% of the usual rate with two other nodes, both of "
                "which pass in other pairs. Its cable or its port at the switch has errors, or "
                "other traffic shares the adapter.",
       .fix = "Drain the node, and run again while it is idle. If it stays slow, replace the "
              "cable. This shows its error rate:\n  mlxlink -d ADAPTER --show_counters"},
      {.code = "bad-node",
       .scope = Scope::node,
       .title = "This node fails or is slow with other nodes, and no one adapter is the cause.",
       .cause = "This node failed or was slow with two other nodes, both of which pass in other "
                "pairs. Its firewall, routes or partition keys may differ from theirs, or one of "
                "its GPUs fails under NCCL.",
       .fix = "Drain the node, and run the default profile on it. If that passes, compare its "
              "network settings with those of a good node."},
      {.code = "bad-link",
       .scope = Scope::environment,
       .title = "The path between two good nodes fails or is slow.",
       .cause = "Each of the two nodes passes when it is paired with other nodes, so the fault is "
                "in a cable between switches or in a route. Neither node is at fault.",
       .fix = "Send the two names and the adapter to the network's operator; ibtracert shows the "
              "path. Until then, keep the two out of one job."},
      {.code = "unsteady-link",
       .scope = Scope::environment,
       .title = "The path between two good nodes failed once, and then passed.",
       .cause =
           "A link on the path keeps going down and coming back up, or drops packets under load.",
       .fix = "Run again. If the same pair returns, have the error counters on its path read."},
      {.code = "bad-switch",
       .scope = Scope::environment,
       .title = "One rail fails or is slow on many nodes.",
       .cause = "A rail consists of the corresponding adapter of every node. So many adapters are "
                "unlikely to fail independently, so the likely cause is the switch that they "
                "share, or its uplinks. None of the nodes is blamed.",
       .fix = "Send the list of nodes and the adapter to the network's operator. Until then, jobs "
              "can leave that adapter out with NCCL_IB_HCA."},
      {.code = "pairs-fail",
       .scope = Scope::environment,
       .title = "Many pairs of nodes fail, and no node, link or rail stands out.",
       .cause = "The cause is something that the pairs have in common: the network fabric, a "
                "firewall, or NCCL's settings. If plain RDMA passes, the cause is in NCCL's "
                "settings or in GPUDirect.",
       .fix = "Check NCCL_SOCKET_IFNAME, NCCL_IB_HCA and NCCL_IB_GID_INDEX, and run once without "
              "them. Then have the subnet manager, the routes and the firewall checked."},
      {.code = "undecided",
       .scope = Scope::environment,
       .title =
           "A pair of nodes fails or is slow, but it cannot be told which of the two is at fault.",
       .cause = "probehost blames a node only after it has failed with two other nodes that are "
                "known to be good. This run had too few good nodes for that.",
       .fix = "Run again with at least two more nodes that are known to be good."},
      {.code = "socket-fallback",
       .scope = Scope::environment,
       .title = "NCCL used TCP sockets between nodes that have RDMA adapters.",
       .cause =
           "NCCL falls back without a warning when it finds no adapter: libibverbs or "
           "/dev/infiniband is missing, NCCL_IB_HCA matches nothing, or EFA has no plugin. Jobs "
           "then run many times slower. If only some nodes fall back, they cannot connect at all.",
       .fix = "Read the findings of the rdma probe on those nodes. Unset NCCL_IB_DISABLE and "
              "NCCL_NET, and give a container the adapters and the RDMA libraries."},
      {.code = "rails-differ",
       .scope = Scope::environment,
       .title = "Some nodes have fewer RDMA ports for jobs than the others.",
       .cause = "An adapter is missing on those nodes, or they are a different kind of node. They "
                "were tested only through the ports that they have.",
       .fix = "Run the rdma probe on them, with params.expect_ports."},
      {.code = "rates-differ",
       .scope = Scope::environment,
       .title = "The links of some nodes run at a lower rate than those of the others.",
       .cause = "All the nodes have the same adapters, so the slower ones have slower cables or "
                "switch ports, or their links came up at a reduced rate. A job that includes these "
                "nodes runs at the lower rate.",
       .fix = "Compare ibstat on them with a faster node. If they are cabled alike, reseat or "
              "replace the cables. The rdma probe's params.min_rate holds each node to a rate."},
      {.code = "versions-differ",
       .scope = Scope::environment,
       .title = "The nodes have different versions of NCCL.",
       .cause = "All ranks of a job must use the same version of NCCL.",
       .fix = "Use one environment or image on all nodes."},
      {.code = "imex",
       .scope = Scope::environment,
       .title = "NCCL cannot use NVLink between the nodes.",
       .cause = "NVLink between nodes depends on IMEX, NVIDIA's service for sharing GPU memory "
                "across nodes. The job has no IMEX channel, or the nodes' IMEX daemons have not "
                "formed their domain.",
       .fix = "Check that /dev/nvidia-caps-imex-channels holds a channel inside the job, and that "
              "nvidia-imex-ctl -N shows every node as ready.\nUntil then, NCCL_MNNVL_ENABLE=0 uses "
              "the network."},
      {.code = "across-nodes",
       .scope = Scope::environment,
       .title = "All-reduce across the nodes fails.",
       .cause = "A node failed during it, or the network between them does not work. The tests of "
                "pairs of nodes found no cause, or did not finish.",
       .fix =
           "If the time limit stopped the search, run again with a longer --timeout.\nOtherwise, "
           "run the default profile on each node, and this profile again. If all pairs pass, the "
           "failure needs many nodes: look at limits on files and memory, and at congestion. A "
           "large job that is only slow to start needs a longer params.init_timeout.",
       .keywords = {"nccl-6"}},
      {.code = "wrong-result-across-nodes",
       .scope = Scope::environment,
       .title = "All-reduce across the nodes gives wrong sums, without any error.",
       .cause = "A GPU, a link or the network corrupts data, or NCCL has a bug. Wrong data from "
                "one node makes the sum wrong on every node, so only the tests of pairs of nodes "
                "can show which node is at fault.",
       .fix = "Distrust the results of jobs that ran on these nodes together. If no node is named, "
              "run the default profile on each, and this profile again.",
       .keywords = {"nccl-wrong"}},
  };
}

}  // namespace probehost::nccl
