// A simulated RDMA adapter, which has one port.
#pragma once

#include "model/keys.hpp"

namespace probehost::sim {

constexpr int most_adapters = 32;
constexpr std::size_t most_unreachable = 8;

struct Adapter {
  std::string name{};  // empty is mlx5_N, or rdmapN for EFA
  std::string kind = "infiniband";
  std::string board = "MT_0000000838";
  std::string firmware = "28.39.1002";
  std::string serial{};  // empty is one that goes by its card
  std::string part_number = "MCX75310AAS-NEAT";
  double rate = 400;
  std::string state = "active";
  bool near_gpu = true;
  Number function = 0;
  bool virtual_function = false;
  bool switch_management = false;
  bool default_route = false;
  bool device_node = true;
  bool has_address = true;
  Number link_downed = 0;
  Number pcie_width = 16;
  Strings grows{};
  std::string loopback = "ok";
  std::string gpu_memory = "ok";
  std::string network = "ok";
  double speed = 0.25;
  Strings unreachable{};

  [[nodiscard]] bool active() const { return state == "active"; }
  /// What it carries to other nodes, in Gb/s.
  [[nodiscard]] double network_rate() const { return rate * (network == "slow" ? speed : 1); }

  void keys(auto&& visit) {
    SIM_KEY(name), SIM_CHOICE(kind, "infiniband", "roce", "efa"), SIM_KEY(board), SIM_KEY(firmware);
    SIM_KEY(rate), SIM_CHOICE(state, "active", "down", "init", "absent"), SIM_KEY(near_gpu);
    SIM_KEY(function), SIM_KEY(virtual_function), SIM_KEY(switch_management);
    SIM_KEY(default_route), SIM_KEY(device_node), SIM_KEY(has_address), SIM_KEY(link_downed);
    SIM_KEY(pcie_width), SIM_KEY(grows), SIM_CHOICE(loopback, "ok", "fails", "flips", "hangs");
    SIM_CHOICE(gpu_memory, "ok", "fails", "flips", "slow");
    SIM_CHOICE(network, "ok", "dead", "flips", "slow"), SIM_KEY(speed), SIM_KEY(unreachable);
    SIM_KEY(serial), SIM_KEY(part_number);
  }
};

}  // namespace probehost::sim
