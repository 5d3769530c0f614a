// Communicators, groups and the all-reduce. A collective is done, on the CPU, before its call or
// its group returns.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <functional>
#include <utility>

#include "nccl/communicator.hpp"

using namespace probehost;       // NOLINT(google-build-using-namespace)
using namespace probehost::sim;  // NOLINT(google-build-using-namespace)

namespace {

constexpr const char* meeting_name = "probehost-sim-nccl";

/// Every rank finishes one phase before any rank begins the next.
struct Operation {
  ncclComm* comm;
  std::vector<std::function<void()>> phases;
};

struct Group {
  int depth = 0;
  std::vector<Operation> operations;
};

Group& group() {
  thread_local Group one;
  return one;
}

ncclResult_t guarded(const std::function<void()>& body) {
  try {
    body();
    return ncclSuccess;
  } catch (const NcclRefusal& refusal) {
    return refusal.result;
  }
}

void run_together(const std::vector<Operation>& operations) {
  for (std::size_t phase = 0; !operations.empty() && phase < operations.front().phases.size();
       ++phase) {
    for (const auto& [comm, phases] : operations) {
      phases.at(phase)();
      ++comm->rounds;
      ++comm->meeting->arrivals;
    }
    // As with NCCL, a rank that never comes leaves the others waiting for ever.
    for (const auto& [comm, phases] : operations) {
      // Many ranks that poll quickly would leave no CPU for those that they wait for.
      while (comm->meeting->arrivals < comm->rounds * static_cast<std::uint64_t>(comm->ranks))
        usleep(static_cast<useconds_t>(std::max(100, comm->ranks * comm->ranks)));
    }
  }
}

/// Each communicator's operations run in their order.
void run_group() {
  for (auto left = std::exchange(group().operations, {}); !left.empty();) {
    std::vector<Operation> first;
    for (auto& operation : std::exchange(left, {})) {
      const bool waits = std::ranges::contains(first, operation.comm, &Operation::comm);
      (waits ? left : first).push_back(std::move(operation));
    }
    run_together(first);
  }
}

void submit(Operation operation) {
  group().operations.push_back(std::move(operation));
  if (group().depth == 0) run_group();
}

/// An id names the open file of the process that made it.
Meeting* join_meeting(const ncclUniqueId& id) {
  const std::string path(std::data(id.internal),
                         strnlen(std::data(id.internal), sizeof id.internal));
  std::error_code gone;
  const bool is_ours = contains(std::filesystem::read_symlink(path, gone).string(), meeting_name);
  const int file = is_ours ? open(path.c_str(), O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) fail(ncclSystemError, "misc/socket.cc:50 socketStartConnect: Connect failed");
  void* const meeting = mmap(nullptr, sizeof(Meeting), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (meeting == MAP_FAILED) fail(ncclSystemError, "include/alloc.h:60 Failed to malloc");
  return static_cast<Meeting*>(meeting);
}

Meeting::Member& member_of(const ncclComm& comm) {
  return comm.meeting->members.at(static_cast<std::size_t>(comm.rank));
}

/// Applies the communicator's faults to a collective. Returns whether its data is to be spoiled.
bool apply_faults(const ncclComm& comm, std::size_t bytes) {
  bool flips = cross_network(comm);
  for (std::size_t index = 0; const auto& fault : World::get().node().nccl_faults) {
    if ((first_on_node(comm).faults >> index++ & 1U) == 0 || std::cmp_less(bytes, fault.from_bytes))
      continue;
    if (fault.does == "error") fail(static_cast<ncclResult_t>(fault.result), fault.log);
    if (fault.does == "hangs") hang();
    if (fault.does == "logs") inform(fault.log);
    flips = flips || fault.does == "flips";
  }
  return flips;
}

void check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  fail(ncclUnhandledCudaError,
       cat("enqueue.cc:1626 Cuda failure ", static_cast<int>(result),
           result == CUDA_ERROR_ILLEGAL_ADDRESS ? " 'an illegal memory access was encountered'"
                                                : ""));
}

}  // namespace

ncclResult_t ncclGetVersion(int* version) {
  if (version == nullptr) return ncclInvalidArgument;
  *version = version_code();
  return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  return guarded([&] {
    check_prerequisites();
    const int file = memfd_create(meeting_name, MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, sizeof(Meeting)) != 0)
      fail(ncclSystemError, "misc/socket.cc:441 Call to socket failed: Too many open files");
    *id = {};
    cat("/proc/", getpid(), "/fd/", file).copy(std::data(id->internal), sizeof id->internal - 1);
  });
}

ncclResult_t ncclCommInitRank(ncclComm_t* handle, int ranks, ncclUniqueId id, int rank) {
  return guarded([&] {
    if (rank < 0 || rank >= ranks || std::cmp_greater(ranks, most_ranks))
      fail(ncclInvalidArgument, "init.cc:1900 Invalid rank requested");
    check_prerequisites();
    const int gpu = bridge().current_gpu();
    if (gpu < 0)
      fail(ncclUnhandledCudaError, "init.cc:1 the simulator needs a current CUDA context");
    auto* const comm = *handle = new ncclComm{join_meeting(id), rank, ranks, gpu};
    const auto enrol = [comm] {
      member_of(*comm) = {
          .gpu = comm->gpu,
          .pid = getpid(),
          .node = World::get().id(),
          .host = World::get().id() + std::hash<std::string>{}(parameter("NCCL_HOSTID")),
          .uplink = choose_uplink(comm->gpu)};
    };
    const auto choose = [comm] {
      choose_transport(*comm);
      if (&first_on_node(*comm) != &member_of(*comm)) return;
      member_of(*comm).faults = draw_faults(*comm);
      World::get().delay(World::get().node().latency.nccl_ms);
    };
    submit({comm, {enrol, choose}});
  });
}

ncclResult_t ncclAllReduce(const void* input, void* output, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t comm, cudaStream_t stream) {
  return guarded([&] {
    if (comm == nullptr)
      fail(ncclInvalidArgument, "misc/argcheck.cc:30 AllReduce : comm argument is NULL");
    if (type != ncclFloat || operation != ncclSum || input == output) {
      fail(ncclInvalidArgument,
           "misc/argcheck.cc:1 the simulator sums floats, out of place, and does nothing else");
    }
    const std::size_t bytes = count * sizeof(float);
    const auto offer = [=] {
      if (!comm->connected) connect(*comm);
      check(bridge().share(reinterpret_cast<CUdeviceptr>(input), bytes, &member_of(*comm).input));
    };
    const auto reduce = [=] {
      std::vector<SharedMemory> inputs;
      for (int rank = 0; rank < comm->ranks; ++rank)
        inputs.push_back(comm->meeting->members.at(static_cast<std::size_t>(rank)).input);
      const Reduction job{inputs.data(),
                          comm->ranks,
                          reinterpret_cast<CUdeviceptr>(output),
                          bytes,
                          stream,
                          comm->transport == "P2P",
                          apply_faults(*comm, bytes),
                          bus_bandwidth(*comm)};
      remove_shm_file(*comm);
      check(bridge().reduce(&job));
    };
    submit({comm, {offer, reduce}});
  });
}

ncclResult_t ncclGroupStart() {
  ++group().depth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  return guarded([] {
    if (group().depth == 0)
      fail(ncclInvalidUsage, "group.cc:700 ncclGroupEnd: not in a group call.");
    if (--group().depth == 0) run_group();
  });
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  if (comm == nullptr) return ncclSuccess;
  remove_shm_file(*comm);
  munmap(comm->meeting, sizeof(Meeting));
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) { return ncclCommDestroy(comm); }
