#include "rules.hpp"

namespace probehost::rdma {

std::vector<Entry> catalogue() {
  return {
      {.code = "port-down",
       .scope = Scope::node,
       .title = "An RDMA port for jobs has no link.",
       .cause =
           "The port's cable or transceiver is loose or broken, or the port at the switch is off. "
           "NCCL skips such a port without a warning, so jobs slow down or fail to connect.",
       .fix =
           "Drain the node. Reseat the cable at both ends, then try another cable and another port "
           "of the switch. If many nodes have lost the same port, look at their switch.\nIf the "
           "port is meant to be unused, set params.expect_ports to the number that are in use.",
       .explains = {"nccl-allreduce.bad-adapter", "nccl-allreduce.slow-adapter",
                    "nccl-allreduce.bad-node"}},
      {.code = "ports-missing",
       .scope = Scope::node,
       .title = "The node has fewer RDMA ports with a link than the profile expects.",
       .cause = "An adapter has left the PCI bus, its driver is not loaded, or a cable is missing.",
       .fix = "Drain the node. Compare ibv_devices and lspci with a good node, and read the "
              "driver's lines in dmesg. If an adapter is not on the bus, power-cycle the node."},
      {.code = "no-subnet-manager",
       .scope = Scope::environment,
       .title = "An InfiniBand link is up, but no subnet manager has set it up.",
       .cause = "If all ports are in this state, the fabric's subnet manager is not running, and "
                "this node is not at fault. If the other ports are active, the subnet manager "
                "cannot reach this port or has refused it.",
       .fix = "Run sminfo on any node, and start opensm or the switch's own manager if none "
              "answers. If only this port waits, check which switch its cable goes to, and read "
              "the manager's log.",
       .explains = {"nccl-allreduce.bad-adapter", "nccl-allreduce.slow-adapter",
                    "nccl-allreduce.bad-node"}},
      {.code = "port-slow",
       .scope = Scope::node,
       .title = "An RDMA link runs below its rate.",
       .cause = "The link came up with fewer lanes or at a lower speed, which can happen after a "
                "cable fault. An all-reduce runs at the pace of its slowest link.",
       .fix = "Drain the node. Reseat or replace the cable, and check the speed of the port at the "
              "switch. This shows what was negotiated:\n  mlxlink -d ADAPTER",
       .explains = {"nccl-allreduce.slow-adapter", "nccl-allreduce.bad-node",
                    "nccl-allreduce.rates-differ"}},
      {.code = "pcie-narrow",
       .scope = Scope::node,
       .title = "An adapter's PCIe link has fewer lanes than those of the adapters like it.",
       .cause = "The card or its riser is badly seated. It may not reach its full rate.",
       .fix = "Drain the node, and reseat the adapter and its riser."},
      {.code = "firmware-differs",
       .scope = Scope::node,
       .title = "Adapters of one model have different firmware.",
       .cause = "An update missed some of them, or one was replaced.",
       .fix = "Bring them to one version, with mlxfwmanager for ConnectX adapters."},
      {.code = "link-errors",
       .scope = Scope::node,
       .title = "An RDMA link is damaging packets.",
       .cause = "The link's cable or transceiver is dirty, bent or failing. Damaged packets must "
                "be sent again, which slows jobs and can make them fail.",
       .fix = "Drain the node. Clean or replace the cable, and read the error rate with:\n  "
              "mlxlink -d ADAPTER --show_counters",
       .explains = {"nccl-allreduce.bad-adapter", "nccl-allreduce.slow-adapter",
                    "nccl-allreduce.bad-node"}},
      {.code = "link-flaps",
       .scope = Scope::node,
       .title = "An RDMA link keeps going down.",
       .cause = "The link's cable or transceiver is failing or too hot. A restart of the switch "
                "also raises the count of link failures, but it does so on every node connected to "
                "that switch.",
       .fix = "Compare the count with other nodes on that switch. If it is only this one, drain "
              "the node and replace the cable. perfquery -R clears the count after the repair.",
       .explains = {"nccl-allreduce.bad-adapter", "nccl-allreduce.slow-adapter",
                    "nccl-allreduce.bad-node"}},
      {.code = "nccl-adapter-list",
       .scope = Scope::environment,
       .title = "NCCL_IB_HCA does not choose the ports that it seems meant to.",
       .cause =
           "Adapter names can differ from node to node. Unless the list starts with =, NCCL treats "
           "each name as a prefix, so mlx5_1 also matches mlx5_10. Spaces count as part of a name.",
       .fix =
           "Unset NCCL_IB_HCA, or list the ports for jobs after an =, with commas and no spaces."},
      {.code = "gid-missing",
       .scope = Scope::environment,
       .title = "NCCL_IB_GID_INDEX names an empty entry of a RoCE port.",
       .cause = "The variable selects an entry in the port's table of addresses (GIDs). That table "
                "differs between nodes, and a container's table seldom matches the host's. With an "
                "empty entry, NCCL fails in ibv_modify_qp.",
       .fix = "Unset NCCL_IB_GID_INDEX. From 2.21 on, NCCL finds the entry by itself."},
      {.code = "gid-unroutable",
       .scope = Scope::environment,
       .title = "NCCL_IB_GID_INDEX names an address that no router passes on.",
       .cause = "A link-local address, or one of RoCE v1, reaches only the nodes on the same "
                "Ethernet segment.",
       .fix = "Unset NCCL_IB_GID_INDEX. From 2.21 on, NCCL finds the entry by itself."},
      {.code = "no-address",
       .scope = Scope::node,
       .title = "A RoCE port has no IP address, though the others have.",
       .cause = "Without an IP address, NCCL falls back on the port's link-local address, which "
                "cannot reach nodes on the other side of a router.",
       .fix = "Give its interface an address, as on the other ports. In a pod, check the network "
              "attachment for that port."},
      {.code = "memlock-limit",
       .scope = Scope::environment,
       .title = "This process may not lock the memory that RDMA needs.",
       .cause =
           "The limit on locked memory is too low, so jobs across nodes fail in ibv_reg_mr. "
           "Settings in limits.conf do not apply to processes that a daemon or a launcher starts.",
       .fix = "Lift the limit on locked memory for jobs: LimitMEMLOCK=infinity in the launcher's "
              "service, or Docker's --ulimit=memlock=-1. Under Slurm, also set "
              "PropagateResourceLimitsExcept=MEMLOCK.",
       .explains = {"nccl-allreduce.memlock-limit"}},
      {.code = "loopback-fails",
       .scope = Scope::node,
       .title = "RDMA from a port to itself fails.",
       .cause = "If a similar adapter passes the same test, this adapter or its firmware is at "
                "fault. Otherwise, the RDMA libraries may be incompatible with the driver, or the "
                "port's address or partition key is wrong.",
       .fix = "Run ibv_rc_pingpong on that adapter, here and on the host, and read the driver's "
              "lines in dmesg. If only this adapter fails, drain the node and power-cycle it. "
              "Replace the adapter if that does not help.",
       .explains = {"nccl-allreduce.bad-adapter", "nccl-allreduce.slow-adapter",
                    "nccl-allreduce.bad-node"}},
      {.code = "wrong-data",
       .scope = Scope::node,
       .title = "Data that is sent through an adapter arrives changed, without any error.",
       .cause = "The adapter, its PCIe link or the host's memory corrupts it.",
       .fix = "Drain the node, and distrust the results of jobs that used it across nodes. Replace "
              "the adapter.",
       .explains = {"nccl-allreduce.bad-adapter", "nccl-allreduce.slow-adapter",
                    "nccl-allreduce.bad-node"}},
      {.code = "gpudirect-missing",
       .scope = Scope::node,
       .title = "GPU memory cannot be registered for RDMA.",
       .cause = "Registering GPU memory needs either dma-buf or the kernel module nvidia-peermem. "
                "dma-buf needs the open GPU driver, a recent kernel and a recent libibverbs. If "
                "neither is available, NCCL copies through host memory, which is slower.",
       .fix = "Use the open GPU driver, or run on the host:\n  modprobe nvidia-peermem"},
      {.code = "gpudirect-broken",
       .scope = Scope::node,
       .title = "RDMA into GPU memory fails, though it works into host memory.",
       .cause = "PCIe Access Control Services (ACS) or the IOMMU redirect traffic between the "
                "adapter and the GPU to the CPU, where it is refused. Or the PCIe switch between "
                "them is faulty.",
       .fix = "Drain the node. Turn ACS off in the firmware, and boot with iommu=pt. A virtual "
              "machine needs ACS, with ATS on the adapter.\nUntil then, NCCL_NET_GDR_LEVEL=LOC "
              "lets jobs run, more slowly.",
       .explains = {"nccl-allreduce.bad-adapter", "nccl-allreduce.slow-adapter",
                    "nccl-allreduce.bad-node"}},
      {.code = "gpudirect-slow",
       .scope = Scope::node,
       .title = "RDMA into GPU memory is less than half as fast as into host memory.",
       .cause = "PCIe Access Control Services (ACS) send traffic between the adapter and the GPU "
                "on a detour through the CPU, or the GPU's PCIe link is slow.",
       .fix = "Turn ACS off in the firmware. This shows it:\n  sudo lspci -vvv | grep "
              "ACSCtl\nCheck the GPU's link with the p2p-memcpy probe."},
  };
}

}  // namespace probehost::rdma
