// The stand-in for libnccl. Its choices and its log lines follow the source of NCCL 2.28.
#pragma once

#include <nccl.h>

#include <span>

#include "model/bridge.hpp"
#include "model/world.hpp"

namespace probehost::sim {

constexpr std::size_t most_ranks = 256;

/// How a rank reaches other nodes.
struct Uplink {
  /// Of the adapter, or -1 for sockets.
  int adapter = -1;
  bool dead = false;
  bool flips = false;
  double rate = 0;  // in Gb/s
  /// These are hashes of the names of nodes.
  std::size_t own_name = 0;
  std::array<std::size_t, most_unreachable> unreachable{};
};

/// Memory that all ranks of a communicator map, on whichever simulated node they run.
struct Meeting {
  struct Member {
    int gpu = 0;
    int pid = 0;
    std::size_t node = 0;
    /// The node, as NCCL_HOSTID disguises it.
    std::size_t host = 0;
    Uplink uplink{};
    /// Set by a node's first rank: which of that node's NCCL faults it has drawn.
    std::uint64_t faults = 0;
    SharedMemory input{};
  };
  std::array<Member, most_ranks> members;
  std::atomic<std::uint64_t> arrivals;
};

/// Thrown inside a call, and returned from it.
struct NcclRefusal {
  ncclResult_t result;
};

}  // namespace probehost::sim

struct ncclComm {
  probehost::sim::Meeting* meeting = nullptr;
  int rank = 0;
  int ranks = 0;
  int gpu = 0;
  std::uint64_t rounds = 0;
  std::string transport{};  // "P2P", "SHM" or "NET"
  probehost::Strings features{};
  bool connected = false;
  /// It is open from `connect` until the first collective has begun.
  std::string shm_file{};
  int shm_descriptor = -1;
};

namespace probehost::sim {

/// An NCCL variable, from the environment or the node's /etc/nccl.conf.
std::string parameter(const std::string& name);
int version_code();
void inform(const std::string& text);
/// `line` starts with the place in NCCL's source.
[[noreturn]] void fail(ncclResult_t result, const std::string& line);

inline std::span<const Meeting::Member> members_of(const ncclComm& comm) {
  return std::span(comm.meeting->members).first(static_cast<std::size_t>(comm.ranks));
}

/// The first rank on this rank's node.
inline const Meeting::Member& first_on_node(const ncclComm& comm) {
  return *std::ranges::find(members_of(comm), World::get().id(), &Meeting::Member::node);
}

/// It also logs the choice.
Uplink choose_uplink(int gpu);
bool spans_nodes(const ncclComm& comm);
/// Fails or hangs if the nodes cannot reach each other. Returns whether data is spoiled on its way.
bool cross_network(const ncclComm& comm);
double bus_bandwidth_across_nodes(const ncclComm& comm);

const Bridge& bridge();
/// What must hold before any rank can start: the network, the CUDA version and NVML.
void check_prerequisites();
/// Once every rank has taken its member.
void choose_transport(ncclComm& comm);
/// At the first collective, when NCCL makes its buffers.
void connect(ncclComm& comm);
/// Once all ranks are connected, NCCL removes its file in shared memory.
void remove_shm_file(ncclComm& comm);
/// Draws the faults whose conditions the communicator meets, as bits.
std::uint64_t draw_faults(const ncclComm& comm);
double bus_bandwidth(const ncclComm& comm);

}  // namespace probehost::sim
