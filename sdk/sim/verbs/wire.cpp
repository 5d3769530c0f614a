// What a work request does, at the end that posts it and at the end that answers it.
#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <random>
#include <utility>

#include "model/bridge.hpp"
#include "verbs/objects.hpp"

namespace probehost::sim {
namespace {

/// Of a port's rate, after the protocol's own share.
constexpr double useful_share = 0.96;
constexpr std::size_t routing_header_bytes = 40;
constexpr std::uint32_t queue_pairs_of_a_node = 0x1000;

/// A write's data follows it.
struct Request {
  std::uint32_t from = 0;
  ibv_ah_attr path{};
  std::array<char, 128> node{};
  bool loopback = false;
  ibv_wr_opcode operation = IBV_WR_RDMA_WRITE;
  ibv_sge target{};
};

/// A read's data follows it.
struct Reply {
  ibv_wc_status status = IBV_WC_RETRY_EXC_ERR;
  double rate = 0;
  std::array<char, 128> node{};
};

std::array<char, 128> own_name() {
  std::array<char, 128> name{};
  World::name().copy(name.data(), name.size() - 1);
  return name;
}

const Bridge* cuda_bridge() {
  void* const cuda = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  return static_cast<const Bridge*>(cuda != nullptr ? dlsym(cuda, bridge_symbol) : nullptr);
}

/// Binds or connects. The name is in no file system, and goes with its socket.
bool at_socket_of(std::uint32_t queue_pair, int socket,
                  int (*call)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  cat("probehost-sim-qp-", queue_pair).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

bool put(int socket, const void* data, std::size_t bytes) {
  return bytes == 0 || std::cmp_equal(send(socket, data, bytes, MSG_NOSIGNAL), bytes);
}

bool get(int socket, void* data, std::size_t bytes) {
  return bytes == 0 || std::cmp_equal(recv(socket, data, bytes, MSG_WAITALL), bytes);
}

/// Null unless all of the piece lies in a region of this queue pair's domain.
const Region* region_of(const QueuePair& queue_pair, const ibv_sge& piece) {
  const std::scoped_lock lock(Verbs::get().mutex);
  const auto found = Verbs::get().regions.find(piece.lkey);
  if (found == Verbs::get().regions.end()) return nullptr;
  const Region* region = found->second;
  const bool inside =
      piece.addr >= region->start && piece.addr + piece.length <= region->start + region->length;
  return inside && region->pd == queue_pair.pd ? region : nullptr;
}

void copy(const Region& region, const ibv_sge& piece, std::string& data, bool into_region) {
  data.resize(piece.length);
  if (region.gpu_address != 0) {
    const std::uint64_t address = region.gpu_address + (piece.addr - region.start);
    into_region ? cuda_bridge()->write(address, data.data(), data.size())
                : cuda_bridge()->read(address, data.data(), data.size());
    return;
  }
  char* const memory = static_cast<char*>(region.addr) + (piece.addr - region.start);
  if (into_region) {
    data.copy(memory, data.size());
  } else {
    data.assign(memory, piece.length);
  }
}

void flip_a_bit(std::string& data) {
  if (!data.empty()) data[data.size() / 2] ^= 0x10;
}

bool has_address(const VerbsDevice& device, const ibv_ah_attr& path) {
  return path.is_global != 0
             ? path.grh.dgid.global.interface_id == device.gid(0).global.interface_id
             : path.dlid == device.lid();
}

/// No subnet manager keeps the nodes' LIDs apart, so two may be the same. The upper bits of a queue
/// pair's number therefore name its node too.
std::uint32_t node_number() {
  return 1 + static_cast<std::uint32_t>((World::get().id() >> 32U) % 0xfff);
}

bool is_loopback(const QueuePair& queue_pair) {
  return queue_pair.attributes.dest_qp_num / queue_pairs_of_a_node == node_number() &&
         has_address(device_of(queue_pair.context), queue_pair.attributes.ah_attr);
}

/// What the adapter does to this traffic: one of the values of its `loopback` or `network`.
const std::string& fault_of(const Adapter& adapter, bool loopback) {
  return loopback ? adapter.loopback : adapter.network;
}

bool carries(const Adapter& adapter, bool loopback) {
  return adapter.active() && fault_of(adapter, loopback) != "dead" &&
         fault_of(adapter, loopback) != "fails";
}

double rate_of(const Adapter& adapter, bool loopback) {
  return (loopback ? adapter.rate : adapter.network_rate()) *
         static_cast<double>(adapter.pcie_width) / 16;
}

Reply answer(const QueuePair& queue_pair, const Request& request, std::string& data) {
  const std::scoped_lock lock(Verbs::get().mutex);
  const VerbsDevice& device = device_of(queue_pair.context);
  const Adapter& adapter = device.spec();
  Reply reply{.rate = rate_of(adapter, request.loopback), .node = own_name()};
  // A packet that is not for this queue pair is dropped without a word.
  const bool listens = queue_pair.state == IBV_QPS_RTR || queue_pair.state == IBV_QPS_RTS;
  if (!listens || queue_pair.attributes.dest_qp_num != request.from ||
      !has_address(device, request.path) || !carries(adapter, request.loopback) ||
      has(adapter.unreachable, request.node.data()))
    return reply;
  const bool writes = request.operation == IBV_WR_RDMA_WRITE;
  const Region* region = region_of(queue_pair, request.target);
  reply.status = IBV_WC_REM_ACCESS_ERR;
  if (region == nullptr ||
      (region->access & (writes ? IBV_ACCESS_REMOTE_WRITE : IBV_ACCESS_REMOTE_READ)) == 0)
    return reply;
  const std::string on_gpu = region->gpu_address != 0 ? adapter.gpu_memory : "ok";
  reply.status = on_gpu == "fails" ? IBV_WC_REM_OP_ERR : IBV_WC_SUCCESS;
  if (on_gpu == "slow") reply.rate *= adapter.speed;
  if (writes && (on_gpu == "flips" || fault_of(adapter, request.loopback) == "flips"))
    flip_a_bit(data);
  if (reply.status == IBV_WC_SUCCESS) copy(*region, request.target, data, writes);
  return reply;
}

void respond(const QueuePair& queue_pair) {
  for (int peer = 0; (peer = accept4(queue_pair.listener, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;
       close(peer)) {
    Request request;
    if (!get(peer, &request, sizeof request)) continue;
    const bool writes = request.operation == IBV_WR_RDMA_WRITE;
    std::string data(writes ? request.target.length : 0, '\0');
    if (!get(peer, data.data(), data.size())) continue;
    const Reply reply = answer(queue_pair, request, data);
    (void)(put(peer, &reply, sizeof reply) && (writes || put(peer, data.data(), data.size())));
  }
}

Reply ask(std::uint32_t queue_pair, const Request& request, std::string& data) {
  const int peer = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool writes = request.operation == IBV_WR_RDMA_WRITE;
  Reply reply;
  bool answered = at_socket_of(queue_pair, peer, connect) && put(peer, &request, sizeof request) &&
                  put(peer, data.data(), writes ? data.size() : 0) &&
                  get(peer, &reply, sizeof reply);
  if (answered && !writes && reply.status == IBV_WC_SUCCESS)
    answered = get(peer, data.data(), data.size());
  close(peer);
  return answered ? reply : Reply{};
}

Reply transfer(const QueuePair& queue_pair, const ibv_send_wr& work) {
  const Adapter& adapter = device_of(queue_pair.context).spec();
  const ibv_sge& local = *work.sg_list;
  const Region* region = region_of(queue_pair, local);
  if (region == nullptr) return {.status = IBV_WC_LOC_PROT_ERR};
  const Request request{
      .from = queue_pair.qp_num,
      .path = queue_pair.attributes.ah_attr,
      .node = own_name(),
      .loopback = is_loopback(queue_pair),
      .operation = work.opcode,
      .target = {
          .addr = work.wr.rdma.remote_addr, .length = local.length, .lkey = work.wr.rdma.rkey}};
  if (fault_of(adapter, request.loopback) == "hangs") hang();
  if (!carries(adapter, request.loopback)) return {};
  std::string data;
  copy(*region, local, data, false);
  Reply reply = ask(queue_pair.attributes.dest_qp_num, request, data);
  if (!request.loopback && has(adapter.unreachable, reply.node.data())) return {};
  reply.rate = std::min(reply.rate, rate_of(adapter, request.loopback));
  if (reply.status == IBV_WC_SUCCESS && work.opcode == IBV_WR_RDMA_READ)
    copy(*region, local, data, true);
  return reply;
}

void complete(ibv_cq* queue, const QueuePair& queue_pair, std::uint64_t id, ibv_wc_status status) {
  const std::scoped_lock lock(Verbs::get().mutex);
  CompletionQueue::Item item{.stamp = static_cast<std::uint64_t>(queue_pair.nanoseconds)};
  item.completion.wr_id = id;
  item.completion.status = status;
  item.completion.vendor_err = status == IBV_WC_RETRY_EXC_ERR ? 129 : 0;
  item.completion.qp_num = queue_pair.qp_num;
  queue_of(queue).items.push_back(item);
}

/// Only to a queue pair of this process. A datagram that cannot be delivered is dropped.
Reply send_datagram(const QueuePair& queue_pair, const ibv_send_wr& work) {
  const std::scoped_lock lock(Verbs::get().mutex);
  const Adapter& adapter = device_of(queue_pair.context).spec();
  const Region* source = region_of(queue_pair, *work.sg_list);
  if (source == nullptr) return {.status = IBV_WC_LOC_PROT_ERR};
  const auto found = Verbs::get().queue_pairs.find(work.wr.ud.remote_qpn);
  if (found != Verbs::get().queue_pairs.end() && !found->second->receives.empty() &&
      carries(adapter, true)) {
    QueuePair& receiver = *found->second;
    auto [id, piece] = receiver.receives.front();
    receiver.receives.pop_front();
    std::string data;
    copy(*source, *work.sg_list, data, false);
    if (adapter.loopback == "flips") flip_a_bit(data);
    const Region* target = region_of(receiver, piece);
    const bool fits = target != nullptr && piece.length >= data.size() + routing_header_bytes;
    piece = {.addr = piece.addr + routing_header_bytes, .length = work.sg_list->length};
    if (fits) copy(*target, piece, data, true);
    complete(receiver.recv_cq, receiver, id, fits ? IBV_WC_SUCCESS : IBV_WC_LOC_LEN_ERR);
  }
  return {.status = IBV_WC_SUCCESS, .rate = adapter.rate};
}

bool repeats(const ibv_send_wr& work, const ibv_send_wr* last) {
  return last != nullptr && work.opcode == IBV_WR_RDMA_WRITE && last->opcode == work.opcode &&
         last->sg_list == work.sg_list && last->wr.rdma.rkey == work.wr.rdma.rkey &&
         last->wr.rdma.remote_addr == work.wr.rdma.remote_addr;
}

void count_errors(const Adapter& adapter) {
  for (const auto& counter : adapter.grows) {
    const std::string file = World::get().path(
        cat("/sys/class/infiniband/", adapter.name, "/ports/1/counters/", counter));
    const auto count = to_integer(trim(read_file(file))).value_or(0);
    std::ofstream(file) << count + 1 << '\n';
  }
}

}  // namespace

bool is_gpu_memory(std::uint64_t address, std::size_t bytes) {
  SharedMemory shared;
  return cuda_bridge() != nullptr && cuda_bridge()->share(address, bytes, &shared) == CUDA_SUCCESS;
}

bool start_responder(QueuePair& queue_pair) {
  queue_pair.listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::random_device random;
  for (int tries = 0; tries < 16; ++tries) {
    queue_pair.qp_num =
        (node_number() * queue_pairs_of_a_node) + (random() % queue_pairs_of_a_node);
    if (!at_socket_of(queue_pair.qp_num, queue_pair.listener, bind)) continue;
    if (listen(queue_pair.listener, 8) != 0) break;
    queue_pair.responder = std::thread(respond, std::cref(queue_pair));
    return true;
  }
  close(queue_pair.listener);
  return false;
}

void stop_responder(QueuePair& queue_pair) {
  shutdown(queue_pair.listener, SHUT_RDWR);
  queue_pair.responder.join();
  close(queue_pair.listener);
}

int post_send(ibv_qp* handle, ibv_send_wr* first, ibv_send_wr** refused) {
  auto& queue_pair = object_of<QueuePair>(handle);
  const bool datagrams = queue_pair.qp_type == IBV_QPT_UD;
  count_errors(device_of(queue_pair.context).spec());
  Reply reply;
  const ibv_send_wr* last = nullptr;
  for (auto* work = first; work != nullptr; last = work, work = work->next) {
    const bool is_rdma = work->opcode == IBV_WR_RDMA_WRITE || work->opcode == IBV_WR_RDMA_READ;
    if (queue_pair.state < IBV_QPS_RTS || work->num_sge != 1 || is_rdma == datagrams) {
      *refused = work;
      return EINVAL;
    }
    if (queue_pair.state == IBV_QPS_ERR) {
      reply.status = IBV_WC_WR_FLUSH_ERR;
    } else if (!repeats(*work, last)) {
      reply = datagrams ? send_datagram(queue_pair, *work) : transfer(queue_pair, *work);
    }
    if (reply.status == IBV_WC_RETRY_EXC_ERR) {
      const ibv_qp_attr& set = queue_pair.attributes;
      World::get().delay((Number{4096} << set.timeout) * (set.retry_cnt + 1) / 1'000'000);
    }
    if (reply.status == IBV_WC_SUCCESS) {
      queue_pair.nanoseconds += 8.0 * work->sg_list->length / (reply.rate * useful_share);
    } else {
      const std::scoped_lock lock(Verbs::get().mutex);
      queue_pair.state = IBV_QPS_ERR;
    }
    if (reply.status != IBV_WC_SUCCESS || (work->send_flags & IBV_SEND_SIGNALED) != 0)
      complete(queue_pair.send_cq, queue_pair, work->wr_id, reply.status);
  }
  return 0;
}

}  // namespace probehost::sim
