// RDMA: the statuses of completions, the verbs that fail, and the adapter's events.
#include "tables.hpp"

namespace probehost::errors {
namespace {

/// One value of libibverbs' ibv_wc_status.
struct Status {
  int number;
  std::string name;      // after IBV_WC_
  std::string text;      // a pattern for what ibv_wc_status_str gives
  std::string syndrome;  // mlx5's own number for it, which UCX prints
};

/// NCCL writes "with error 12", "status=12" or "status=IBV_WC_RETRY_EXC_ERR(12)".
std::string in_nccl(const std::string& numbers) {
  return cat(R"(Got completion .{0,120}(?:with error |status=(?:\w+\()?)(?:)", numbers, R"()\b)");
}

Strings wordings(const std::vector<Status>& statuses) {
  Strings signatures;
  for (const auto& [number, name, text, syndrome] : statuses) {
    signatures.push_back(in_nccl(cat(number)));
    signatures.push_back(cat("IBV_WC_", name, R"(\b)"));
    signatures.push_back("(?i)" + text);
    signatures.push_back(cat(R"(\(synd )", syndrome, " vend "));
    // perftest, and Open MPI's openib transport.
    signatures.push_back(cat("Failed status ", number, ": wr_id"));
    signatures.push_back(cat("(?:error polling .{0,80})status number ", number, R"(\b)"));
  }
  return signatures;
}

std::vector<Entry> completions() {
  Strings retries = wordings({{.number = 12,
                               .name = "RETRY_EXC_ERR",
                               .text = "transport retry count(?:er)? exceeded",
                               .syndrome = "0x15"}});
  retries.emplace_back("The InfiniBand retry count between two MPI processes");
  return {
      {.code = "rdma-retries",
       .scope = Scope::environment,
       .title = "The peer's RDMA adapter did not answer, and the retries ran out (status 12).",
       .cause =
           "At the start of a job, the two adapters have no path: on RoCE a wrong GID or no route. "
           "Later in a run, a link or the peer was lost, or the fabric dropped packets.",
       .fix = "At the start: set NCCL_IB_GID_INDEX to the RoCE v2 entry of show_gids, keep only "
              "connected adapters in NCCL_IB_HCA, and test the pair with ib_write_bw. Later: read "
              "the log of the peer that the line names and both ports' counters, and try "
              "NCCL_IB_TIMEOUT=22.\nTo find a bad adapter or link, launch this on the job's "
              "nodes:\n  probehost --profile multi-node",
       .keywords = {"peer", "nccl-6"},
       .signatures = retries},
      {.code = "rdma-local-protection",
       .scope = Scope::environment,
       .title = "The RDMA adapter could not reach a local buffer (status 4), mostly since PCIe ACS "
                "or the IOMMU blocks GPUDirect RDMA.",
       .fix = "If NCCL_NET_GDR_LEVEL=0 cures it, have ACS switched off (lspci -vvv shows ACSCtl) "
              "and boot with iommu=pt; a virtual machine needs ATS instead. Otherwise look for a "
              "buffer that was freed while in use.",
       .keywords = {"nccl-6"},
       .signatures = wordings({{.number = 4,
                                .name = "LOC_PROT_ERR",
                                .text = "local protection error",
                                .syndrome = "0x4"}})},
      {.code = "rdma-bad-request",
       .scope = Scope::environment,
       .title = "An RDMA request did not fit the buffer or the queue pair that it was meant for "
                "(status 1, 2 or 9).",
       .cause = "The two ends disagree on a message's size or on the MTU, or they run different "
                "libraries.",
       .fix = "Give all nodes the same NCCL, NCCL_ variables, RDMA driver and MTU (ibv_devinfo "
              "shows it), and check that all ranks pass the same sizes.",
       .keywords = {"peer", "nccl-6"},
       .signatures = wordings(
           {{.number = 1, .name = "LOC_LEN_ERR", .text = "local length error", .syndrome = "0x1"},
            {.number = 2,
             .name = "LOC_QP_OP_ERR",
             .text = "local QP operation error",
             .syndrome = "0x2"},
            {.number = 9,
             .name = "REM_INV_REQ_ERR",
             .text = "remote invalid request error",
             .syndrome = "0x12"}})},
      {.code = "rdma-remote-access",
       .scope = Scope::environment,
       .title = "The peer's RDMA adapter could not reach the buffer at its end (status 10 or 11).",
       .cause = "The peer has exited or freed that memory, or ACS or the IOMMU blocks GPUDirect "
                "RDMA on its node.",
       .fix = "Read the log of the peer that the line names. If it was alive, try "
              "NCCL_NET_GDR_LEVEL=0; if that helps, check ACS and nvidia-peermem there.",
       .keywords = {"peer", "nccl-6"},
       .signatures = wordings({{.number = 10,
                                .name = "REM_ACCESS_ERR",
                                .text = "remote access error",
                                .syndrome = "0x13"},
                               {.number = 11,
                                .name = "REM_OP_ERR",
                                .text = "remote operation error",
                                .syndrome = "0x14"}})},
      {.code = "rdma-not-ready",
       .scope = Scope::environment,
       .title = "The peer had posted no RDMA receive in time (status 13), so it is stalled or "
                "overloaded.",
       .fix = "See what the peer's process was doing, with py-spy dump or gdb. With UCX, raise "
              "UCX_RC_RNR_RETRY_COUNT or UCX_RC_RNR_TIMEOUT.",
       .keywords = {"peer", "nccl-6"},
       .signatures = wordings({{.number = 13,
                                .name = "RNR_RETRY_EXC_ERR",
                                .text = "RNR retry counter exceeded",
                                .syndrome = "0x16"}})},
      {.code = "rdma-flushed",
       .scope = Scope::environment,
       .title = "An RDMA request was discarded since its connection had already failed (status 5).",
       .fix = "Find the first completion with another status, here or in the peer's log. If there "
              "is none, see whether the peer exited, and look in dmesg for a port that went down.",
       .keywords = {"peer", "nccl-6"},
       .signatures = wordings({{.number = 5,
                                .name = "WR_FLUSH_ERR",
                                .text = "Work Request Flushed Error",
                                .syndrome = "0x5"}}),
       .log_role = LogRole::echo},
      {.code = "rdma-completion",
       .scope = Scope::environment,
       .title = "An RDMA transfer failed in an adapter, or on the way between two.",
       .fix = "Look for the adapter's messages in dmesg on both nodes, and test the pair with "
              "ib_write_bw. NCCL_IB_DISABLE=1 avoids RDMA, at a cost in speed.",
       .keywords = {"peer", "nccl-6"},
       .signatures = {in_nccl(R"([3678]|1[4-9]|[2-9]\d)"), R"(\(synd 0x(?:6|1[01]|22) vend )",
                      "IBV_WC_(?:FATAL|GENERAL|RESP_TIMEOUT|BAD_RESP|LOC_ACCESS|REM_ABORT)_ERR"}}};
}

/// Between a verb's name and its errno, libraries put the arguments and words of their own.
std::string fails(const std::string& verb, const std::string& reasons) {
  return cat(verb, R"(\w*(?:\(.{0,200}\).{0,60})?(?: failed|:).{0,40}(?:)", reasons, ")");
}

std::vector<Entry> verbs() {
  const std::string no_memory = "Cannot allocate memory";
  return {
      {.code = "rdma-gid",
       .scope = Scope::environment,
       .title = "An RDMA connection could not be set up, since the chosen GID or adapter is not "
                "usable here.",
       .cause = "The GID index differs between nodes and containers. A container also needs the "
                "adapter's network interface, with an address.",
       .fix = "Unset NCCL_IB_GID_INDEX, as NCCL 2.21 and later choose it, or take the RoCE v2 "
              "entry of show_gids; Mooncake has MC_GID_INDEX. Name only the job's adapters in "
              "NCCL_IB_HCA, and give a container the host's network or its own virtual function.",
       .keywords = {"nccl-2"},
       .signatures =
           {"No suitable GID found", "Failed to modify QP.{0,20}to RTR(?!.{0,40}timed out)",
            R"(Failed to open device \S+ on port .{0,4}with GID)",
            fails("ibv_modify_qp",
                  "Invalid argument|No such device|No data available|Cannot assign requested"),
            R"(non-zero status: (?:19|22|61) ibv_modify_qp failed)",
            fails("ibv_create_ah", "Invalid argument|No such device"), R"(ibv_query_gid\S* failed)",
            "(?:read|open) failed in ncclIbRoceGetVersionNum"}},
      {.code = "rdma-no-route",
       .scope = Scope::environment,
       .title = "Two RDMA adapters have no route to each other, so their connection could not be "
                "set up.",
       .cause = "They are on different rails or subnets, or the GID is a link-local one.",
       .fix = "Ping from one adapter's interface to the other's. Set NCCL_CROSS_NIC=0 if the rails "
              "are separate, keep only the compute fabric's adapters in NCCL_IB_HCA, and check "
              "NCCL_IB_GID_INDEX. NVSHMEM has NVSHMEM_HCA_LIST and NVSHMEM_IB_GID_INDEX.",
       .keywords = {"peer", "nccl-6"},
       .signatures = {R"(non-zero status: (?:101|11[03]) ibv_modify_qp failed)",
                      "Failed to modify QP.{0,60}timed out",
                      "RDMA_CM_EVENT_(?:ADDR_ERROR|ROUTE_ERROR|UNREACHABLE)",
                      R"(\brdma_resolve_(?:route|addr)(?:\(\))? failed)",
                      fails("ibv_modify_qp", "timed out|Network is unreachable|No route to host"),
                      fails("ibv_create_ah", "timed out|Network is unreachable|No route to host")}},
      {.code = "rdma-dmabuf",
       .scope = Scope::environment,
       .title = "The RDMA driver cannot register GPU memory through DMA-BUF.",
       .fix = "Set NCCL_DMABUF_ENABLE=0 and load nvidia-peermem. Or update NCCL, the RDMA driver "
              "and the kernel; DMA-BUF also needs NVIDIA's open kernel module. If it lacks memory, "
              "check ulimit -l, and unset NCCL_BUFFSIZE.",
       .keywords = {"nccl-2"},
       .signatures = {R"((?:Call to )?ibv_reg_dmabuf_mr(?:\(.{0,200}\))? failed)",
                      R"(mlx5dv_reg_dmabuf_mr failed)"}},
      {.code = "rdma-gpudirect",
       .scope = Scope::environment,
       .title = "The RDMA adapter cannot register GPU memory, so GPUDirect RDMA does not work.",
       .cause = "nvidia-peermem is not loaded or was built for another RDMA driver, or the GPU's "
                "BAR1 is full.",
       .fix =
           "On the host:\n  sudo modprobe nvidia-peermem\nIf that fails, reinstall the GPU driver "
           "after the RDMA driver. Until then, NCCL_NET_GDR_LEVEL=0 lets jobs run, more slowly.",
       .keywords = {"nccl-2"},
       .signatures =
           {"required for GPU RDMA without nvidia-peermem", "Couldn't allocate MR with error=14",
            "Module nvidia.peermem not found",
            fails("ibv_reg_mr",
                  "Bad address|Invalid argument|Operation not supported|Input/output error"),
            "could not insert 'nvidia_peermem'", "Failed to register memory.{0,40}Bad address",
            R"(failed to register address \S+ \(cuda\))"}},
      {.code = "memlock",
       .scope = Scope::environment,
       .title = "The process may not lock as much memory as RDMA needs.",
       .fix = "Lift the job's limit on locked memory: with Docker's --ulimit=memlock=-1, the "
              "capability IPC_LOCK for a pod, or LimitMEMLOCK=infinity for slurmd.",
       .keywords = {"nccl-2"},
       // NCCL's own wording, which starts with "Call to", belongs to the probe's finding.
       .signatures = {fails("(?<!Call to )ibv_reg_mr", no_memory),
                      fails("(?<!Call to )ibv_create_", no_memory),
                      R"(Please set max locked memory \(ulimit -l\))",
                      "memlock limits? (?:is|are) set too low",
                      "Unable to register memory.{0,80}Cannot allocate memory",
                      "Failed to register memory.{0,40}Cannot allocate memory",
                      "Couldn't allocate MR", R"(Libfabric error: \(-12\))",
                      "Failure to post internal receive buffers"}},
      {.code = "rdma-exhausted",
       .scope = Scope::environment,
       .title = "The RDMA adapter has no contexts or queues left for this many processes.",
       .fix = "Check that ulimit -l is unlimited inside the job, and with rdma resource show what "
              "holds them. Run fewer ranks on a node, or use UCX_TLS=dc or ud. If dmesg says that "
              "ALLOC_UAR exceeds its limits, raise PF_LOG_BAR_SIZE with mlxconfig.",
       .signatures =
           {R"((?:Call to )?ibv_open_device(?:\(\S*\))? failed.{0,30}Cannot allocate memory)",
            R"(mlx5dv_devx_(?:obj_create|alloc_uar)(?:\(\S*\))? failed.{0,40}Cannot allocate memory)"},
       .log_role = LogRole::wrapper},
      {.code = "rdma-unsupported",
       .scope = Scope::environment,
       .title = "The RDMA adapter does not offer the kind of queue that the library asks for, as "
                "EFA offers none of InfiniBand's.",
       .fix = "Name an adapter that does in UCX_NET_DEVICES or NCCL_IB_HCA. On EFA, go through "
              "libfabric: mpirun --mca pml cm --mca mtl ofi, and aws-ofi-nccl for NCCL. "
              "UCX_TLS=tcp,sm,self avoids RDMA.",
       .signatures =
           {R"((?<!Call to )\bibv_create_(?:srq|qp|cq)\w*(?:\(.{0,200}\))? failed.{0,30}Operation not supported)"},
       .log_role = LogRole::wrapper},
      {.code = "rdma-device",
       .scope = Scope::environment,
       .title = "The job cannot open its RDMA adapter.",
       .cause = "The container lacks /dev/infiniband or the adapter's provider library, or the job "
                "names an adapter that is not there.",
       .fix = "Run ibv_devinfo inside the job. Pass --device /dev/infiniband or request the pod's "
              "RDMA resource, and install ibverbs-providers in the image.",
       .keywords = {"nccl-2"},
       .signatures = {"can't open UMAD port", "PSM2 can't open hfi unit",
                      R"(Port number \d+ state is Down)", "Did not detect devices",
                      R"((?:Call to )?ibv_open_device(?:\(\S*\))? failed)",
                      R"((?:Call to )?ibv_get_device_list(?:\(\))? failed)",
                      "NET/IB : Unable to (?:open|query) device", "No IB devices found",
                      "Failed to get IB devices list", "No available RNIC",
                      "No RDMA devices found"},
       // NCCL goes on without an adapter that it cannot open.
       .log_role = LogRole::wrapper},
      {.code = "rdma-mixed-links",
       .scope = Scope::environment,
       .title = "NCCL tried to connect an InfiniBand adapter to a RoCE one.",
       .fix = "Name adapters of one kind only in NCCL_IB_HCA, on every node. ibv_devinfo shows "
              "each port's link_layer.",
       .signatures = {"Attempted to (?:connect|merge) incompatible devices",
                      "device is incompatible with the local"}},
      {.code = "rdma-verb",
       .scope = Scope::environment,
       .title = "The RDMA driver refused to set up a connection or to register memory.",
       .cause =
           "The job took an adapter that is not meant for it, its RDMA libraries do not suit the "
           "host's driver, or a limit on locked memory or on the adapter's resources is reached.",
       .fix = "Check ibv_devinfo and ulimit -l inside the job, and rdma resource show for what "
              "dead jobs have left. Name the right adapters in NCCL_IB_HCA, and test them with "
              "ib_write_bw. NCCL_IB_DISABLE=1 avoids RDMA, at a cost in speed.",
       .keywords = {"nccl-2"},
       .signatures = {"Failed to register memory", "memory registration failed",
                      R"(mlx5dv_devx_\w+(?:\(\w*\))? failed)",
                      R"(rdma_(?:create|bind)_\w+(?:\(\))? failed)",
                      R"(\bibv_(?:modify|create|reg|alloc|post|poll|query)_\w+(?:\(\))? failed)",
                      R"(\bibv_(?:create|modify)_\w+\(.{1,200}\) failed)",
                      "mlx5dv_create_qp failed"},
       .log_role = LogRole::wrapper}};
}

std::vector<Entry> events() {
  const auto event = [](const char* texts) {
    return cat("(?i)async (?:fatal )?event.{0,160}(?:", texts, ")");
  };
  return {
      {.code = "rdma-port-down",
       .scope = Scope::node,
       .title = "The link of this node's RDMA port went down, or it flaps.",
       .fix =
           "Check the port with ibstat, and its counters with ibqueryerrors or mlxlink. If the job "
           "uses that port, drain the node, and reseat or replace the cable and its transceivers.",
       .keywords = {"nccl-6"},
       .signatures = {event("port error"), "IBV_EVENT_PORT_ERR"}},
      {.code = "rdma-adapter-fatal",
       .scope = Scope::node,
       .title = "This node's RDMA adapter, or its firmware, has failed.",
       .fix = "Drain the node, read the adapter's lines in dmesg, and reboot. If it returns, "
              "update the adapter's firmware or replace it.",
       .keywords = {"nccl-6"},
       .signatures = {"Will cause a leak of a command resource", event("local catastrophic error"),
                      "IBV_EVENT_DEVICE_FATAL", "device's health compromised",
                      R"(mlx5_core .{0,100}(?:Fatal error \d+ detected|firmware internal error))"}},
      {.code = "rdma-queue-fatal",
       .scope = Scope::environment,
       .title = "An RDMA queue failed on a request that the adapter could not carry out.",
       .cause = "A peer wrote to memory that was already freed, as when ranks exit out of step, or "
                "ACS blocks GPUDirect RDMA.",
       .fix = "Look for a rank that failed earlier. If there is none, try NCCL_NET_GDR_LEVEL=0, "
              "and read the adapter's lines in dmesg.",
       .keywords = {"peer", "nccl-6"},
       .signatures = {event("work queue (?:catastrophic )?error|CQ error|WQ fatal"),
                      R"(communicator encountered a fatal error \(detected in)"}}};
}

}  // namespace

std::vector<Entry> rdma_entries() {
  std::vector<Entry> entries;
  for (const auto part : {completions, verbs, events}) extend(entries, part());
  return entries;
}

}  // namespace probehost::errors
