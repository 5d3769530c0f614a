// What NCCL checks and chooses before data moves.
#include <dlfcn.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <utility>

#include "nccl/communicator.hpp"

namespace probehost::sim {
namespace {

constexpr Number shm_per_connection = 9'637'888;
constexpr Number shm_per_proxy = 34'210'176;
constexpr std::size_t files_per_peer = 24;
constexpr std::size_t buffers_per_rank = std::size_t{512} << 20U;

void print(const std::string& text) {
  (void)std::printf("simulated:%d:%d [0] %s\n", getpid(), getpid(), text.c_str());
}

bool has_interface(std::string filter) {
  const bool excluding = filter.starts_with('^');
  filter.erase(0, excluding ? 1 : 0);
  const bool exact = filter.starts_with('=');
  bool found = filter.empty();
  ifaddrs* list = nullptr;
  getifaddrs(&list);
  for (const ifaddrs* one = list; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr == nullptr || one->ifa_addr->sa_family == AF_PACKET) continue;
    bool named = false;
    for (const auto& name : split(filter, "=,"))
      named = named || (exact ? name == one->ifa_name : starts_with(one->ifa_name, name));
    found = found || named != excluding;
  }
  freeifaddrs(list);
  return found;
}

bool enabled(const std::string& name, int since) {
  return version_code() >= since && parameter(name) != "0";
}

bool opens_adapters() {
  const Machine& machine = World::get().node().node;
  return (machine.infiniband || machine.adapters > 0) && parameter("NCCL_IB_DISABLE") != "1";
}

void need_shared_memory(Number bytes, Number each) {
  const Node& node = World::get().node();
  if (bytes <= node.node.shm_kib * 1024) return;
  print(cat("misc/shmutils.cc:87 NCCL WARN Error: failed to extend /dev/shm/nccl-simula to ",
            each + 4, " bytes, error: No space left on device (28)"));
  fail(ncclSystemError, cat("misc/shmutils.cc:132 Error while creating shared memory segment "
                            "/dev/shm/nccl-simula (size ",
                            each, "), error: No space left on device (28)"));
}

/// It is empty, and serves to show whether a command leaves it behind.
void make_shm_file(ncclComm& comm) {
  const std::string folder = World::get().path("/run/shm");
  std::error_code read_only;
  std::filesystem::create_directories(folder, read_only);
  comm.shm_file = folder + "/nccl-XXXXXX";
  comm.shm_descriptor = mkstemp(comm.shm_file.data());
}

/// NVLink between nodes. On one node, NCCL sets it up only if it is asked to.
bool uses_mnnvl(const ncclComm& comm, bool one_host) {
  const std::string asked = parameter("NCCL_MNNVL_ENABLE");
  return World::get().node().node.nvlink_rack && has(comm.features, "cumem") &&
         (asked == "1" || (!one_host && asked != "0"));
}

}  // namespace

std::string parameter(const std::string& name) {
  if (getenv(name.c_str()) != nullptr) return setting(name);
  return text_after("\n" + read_file(World::get().path("/etc/nccl.conf")), cat("\n", name, "="));
}

int version_code() {
  Number code = 0;
  for (const auto& field : split(World::get().library().version, "."))
    code = (code * 100) + to_integer(field).value_or(0);
  return static_cast<int>(code);
}

void inform(const std::string& text) {
  if (lower(parameter("NCCL_DEBUG")) == "info") print("NCCL INFO " + text);
}

void fail(ncclResult_t result, const std::string& line) {
  const auto space = std::min(line.find(' '), line.size());
  if (!line.empty() && !parameter("NCCL_DEBUG").empty())
    print(cat(line.substr(0, space), version_code() >= 23007 ? " (simulated)" : "", " NCCL WARN",
              line.substr(space)));
  throw NcclRefusal{result};
}

const Bridge& bridge() {
  static void* const cuda = dlopen("libcuda.so.1", RTLD_NOW);
  const auto* found =
      static_cast<const Bridge*>(cuda != nullptr ? dlsym(cuda, bridge_symbol) : nullptr);
  if (found == nullptr)
    fail(ncclUnhandledCudaError, "init.cc:1 Cuda failure 'no simulated CUDA driver'");
  return *found;
}

void check_prerequisites() {
  const World& world = World::get();
  const Number built_for = world.library().cuda;
  if (!has_interface(parameter("NCCL_SOCKET_IFNAME")))
    fail(ncclInvalidUsage, "bootstrap.cc:114 Bootstrap : no socket interface found");
  inform(cat("NCCL version ", world.library().version, "+cuda", built_for / 1000, ".",
             built_for % 1000 / 10));
  if (built_for / 1000 > world.node().driver.cuda / 1000) {
    fail(ncclUnhandledCudaError,
         "init.cc:426 Cuda failure 'CUDA driver version is insufficient for CUDA runtime version'");
  }
  if (getenv("NCCL_NET") != nullptr && setting("NCCL_NET").empty())
    fail(ncclInvalidUsage, "plugin/net.cc:360 Error: network  not found.");
  if (!world.node().driver.has_nvml)
    fail(ncclSystemError, "misc/nvmlwrap.cc:73 Failed to open libnvidia-ml.so.1");
}

void choose_transport(ncclComm& comm) {
  const Node& node = World::get().node();
  const auto members = members_of(comm);
  const auto& mine = members[static_cast<std::size_t>(comm.rank)];
  for (int rank = 0; const auto& member : members) {
    if (rank++ != comm.rank && member.gpu == mine.gpu && member.host == mine.host) {
      if (version_code() >= 23003)
        fail(ncclInvalidUsage, "init.cc:1057 Multiple Ranks are using the same GPU/Partition.");
      fail(ncclInvalidUsage, cat("init.cc:904 Duplicate GPU detected : rank ", comm.rank,
                                 " and rank ", rank - 1, " both on CUDA device ", mine.gpu));
    }
  }
  const auto local_ranks =
      static_cast<std::size_t>(std::ranges::count(members, mine.node, &Meeting::Member::node));
  if (!hold_files(files_per_peer * (local_ranks - 1)))
    fail(ncclSystemError, "misc/socket.cc:441 Call to accept failed: Too many open files");
  if (bridge().reserve(buffers_per_rank) != CUDA_SUCCESS)
    fail(ncclUnhandledCudaError, "include/alloc.h:228 Cuda failure 'out of memory'");

  const bool one_host =
      std::ranges::all_of(members, [&](auto& member) { return member.host == mine.host; });
  const bool direct = node.node.interconnect != "none" && node.cc.mode != "single-gpu" &&
                      parameter("NCCL_P2P_DISABLE") != "1" && parameter("NCCL_P2P_LEVEL") != "LOC";
  comm.transport = "NET";
  if (one_host && parameter("NCCL_SHM_DISABLE") != "1") comm.transport = "SHM";
  if (one_host && direct) comm.transport = "P2P";
  comm.features = {"any", lower(comm.transport)};
  // Across nodes, the ranks of one node still reach each other directly.
  if (!one_host && direct && std::ranges::count(members, mine.host, &Meeting::Member::host) > 1)
    comm.features.emplace_back("p2p");
  if (parameter("NCCL_NET_PLUGIN") != "none") comm.features.emplace_back("plugin");
  if (opens_adapters()) comm.features.emplace_back("infiniband");
  if (enabled("NCCL_CUMEM_ENABLE", 21900)) comm.features.emplace_back("cumem");
  if (uses_mnnvl(comm, one_host)) comm.features.emplace_back("mnnvl");
  if (comm.transport == "SHM" && has(comm.features, "cumem") &&
      enabled("NCCL_CUMEM_HOST_ENABLE", 22400))
    comm.features.emplace_back("cumem-host");
  if (comm.transport == "P2P" && node.node.interconnect == "nvswitch" &&
      node.gpu.architecture >= 90 && comm.ranks > 2 && !node.cc.on() &&
      enabled("NCCL_NVLS_ENABLE", 21700)) {
    comm.features.emplace_back("nvls");
  }
  const bool knows_mode =
      node.cc.on() && version_code() >= (node.cc.mode == "ppcie" ? 22403 : 22203);
  if (comm.rank == 0 && version_code() >= 22203)
    inform(knows_mode ? "CC On, workFifoBytes 0" : "CC Off, workFifoBytes 1048576");
}

void connect(ncclComm& comm) {
  const Node& node = World::get().node();
  comm.connected = true;
  if (comm.ranks == 1) return;
  // Without cuMem, NCCL needs legacy IPC for P2P and host registration for SHM, which CC forbids.
  if (node.cc.on() && comm.transport != "NET" &&
      !has(comm.features, comm.transport == "P2P" ? "cumem" : "cumem-host")) {
    World::get().harm("ran NCCL in a way that the CC mode breaks by design");
    fail(ncclUnhandledCudaError, "transport/p2p.cc:234 Cuda failure 801 'operation not supported'");
  }
  if (comm.transport == "SHM")
    need_shared_memory(2 * shm_per_connection * comm.ranks, shm_per_connection);
  if (comm.transport == "NET")
    need_shared_memory(shm_per_proxy * (parameter("NCCL_HOSTID").empty() ? 1 : comm.ranks),
                       shm_per_proxy);
  if (comm.transport == "NET" && opens_adapters() &&
      !World::get().may_lock(std::size_t{1} << 20U)) {
    fail(ncclSystemError,
         "misc/ibvwrap.cc:202 Call to ibv_reg_mr_iova2 failed with error Cannot allocate memory");
  }
  inform(cat("Channel 00/0 : ", comm.rank, " -> ", (comm.rank + 1) % comm.ranks, " via ",
             comm.transport));
  make_shm_file(comm);
}

void remove_shm_file(ncclComm& comm) {
  if (comm.shm_descriptor < 0) return;
  unlink(comm.shm_file.c_str());
  close(std::exchange(comm.shm_descriptor, -1));
}

std::uint64_t draw_faults(const ncclComm& comm) {
  const World& world = World::get();
  const auto members = members_of(comm);
  const bool one_process =
      std::ranges::all_of(members, [&](auto& member) { return member.pid == members[0].pid; });
  const auto present = [&](Number gpu) {
    return std::ranges::any_of(
        members, [&](auto& member) { return member.gpu == gpu && member.node == world.id(); });
  };
  std::uint64_t drawn = 0;
  for (std::size_t index = 0; const auto& fault : world.node().nccl_faults) {
    if (has(comm.features, fault.uses) && std::ranges::all_of(fault.gpus, present) &&
        (fault.version.empty() || fault.version == world.library().version) &&
        (fault.when_set.empty() || !parameter(fault.when_set).empty()) &&
        (!fault.one_process || one_process) &&
        triggers(world.state().nccl_fault_uses.at(index), fault.times)) {
      drawn |= std::uint64_t{1} << index;
    }
    ++index;
  }
  return drawn;
}

double bus_bandwidth(const ncclComm& comm) {
  const Node& node = World::get().node();
  if (spans_nodes(comm)) return bus_bandwidth_across_nodes(comm);
  if (comm.transport == "NET") return 2;
  return comm.transport == "P2P" && node.node.interconnect == "nvswitch"
             ? node.gpu.peer_bandwidth
             : node.gpu.host_bandwidth / 2;
}

}  // namespace probehost::sim
