// The files of /sys and /dev for RDMA adapters, in the forms that Linux gives them.
#include <format>

#include "launcher/root.hpp"

namespace probehost::sim {
namespace {

const Adapter& adapter_at(const Node& node, int index) {
  return node.adapters.at(static_cast<std::size_t>(index));
}

std::string pci_folder(const Node& node, int index) {
  const int card = card_of(node, index);
  const int gpu = gpu_near(node, index);
  return std::format("{}/0000:{:02x}:00.{}", bridge_of(gpu >= 0 ? gpu : most_gpus + (card % 15)),
                     0xa0 + card, adapter_at(node, index).function);
}

/// Vital Product Data: the product's name, the read-only fields, and the end tag.
std::string vpd_of(const Adapter& adapter, int card) {
  const auto resource = [](char tag, const std::string& body) {
    return cat(tag, static_cast<char>(body.size() & 255U), static_cast<char>(body.size() >> 8U),
               body);
  };
  const auto field = [](const char* keyword, const std::string& value) {
    return cat(keyword, static_cast<char>(value.size()), value);
  };
  const std::string serial =
      adapter.serial.empty() ? std::format("MT0000X{:05}", card) : adapter.serial;
  return resource('\x82', "Simulated adapter") +
         resource('\x90', field("PN", adapter.part_number + "  ") + field("SN", serial) +
                              (adapter.switch_management ? field("VA", "SMDL=SW_MNG") : "")) +
         '\x78';
}

void write_device(const Root& root, const Node& node, int index) {
  const Adapter& adapter = adapter_at(node, index);
  const std::string folder = pci_folder(node, index);
  const bool efa = adapter.kind == "efa";
  write_pci(root, {.folder = folder,
                   .vendor = efa ? 0x1d0fU : 0x15b3U,
                   .id = efa ? 0xefa1 : 0x1021,
                   .kind = adapter.kind == "infiniband" ? 0x020700U : 0x020000U,
                   .driver = efa ? "efa" : "mlx5_core"});
  root.write(folder + "/max_link_width", "16\n");
  root.write(folder + "/current_link_width", cat(adapter.pcie_width, "\n"));
  if (!efa && !adapter.virtual_function)
    root.write(folder + "/vpd", vpd_of(adapter, card_of(node, index)));
  if (adapter.virtual_function && card_of(node, index) != index)
    root.link(folder + "/physfn", root.at(pci_folder(node, card_of(node, index))));
  if (adapter.kind == "roce") root.write(cat(folder, "/net/eth", index, "/mtu"), "9000\n");
  root.link(cat("/sys/class/infiniband/", adapter.name, "/device"), root.at(folder));
}

/// Each address is there for both versions of RoCE, and the link-local one comes first.
void write_gids(const Root& root, const std::string& port, const Adapter& adapter, int index) {
  const std::string empty = "0000:0000:0000:0000:0000:0000:0000:0000";
  for (int entry = 0; entry < 6; ++entry) {
    std::string address = empty;
    if (entry < 2) address = std::format("fe80:0000:0000:0000:0000:0000:0000:{:04x}", index + 1);
    if (entry / 2 == 1 && adapter.has_address)
      address = std::format("0000:0000:0000:0000:0000:ffff:0a{:02x}:0001", index);
    root.write(cat(port, "/gids/", entry), address + "\n");
    if (address == empty) continue;
    root.write(cat(port, "/gid_attrs/types/", entry),
               entry % 2 == 0 ? "IB/RoCE v1\n" : "RoCE v2\n");
    root.write(cat(port, "/gid_attrs/ndevs/", entry), cat("eth", index, "\n"));
  }
}

void write_port(const Root& root, const Adapter& adapter, int index) {
  const std::string port = cat("/sys/class/infiniband/", adapter.name, "/ports/1");
  const Table states{{"active", "4: ACTIVE"}, {"init", "2: INIT"}, {"down", "1: DOWN"}};
  const Table layers{{"infiniband", "InfiniBand"}, {"roce", "Ethernet"}, {"efa", "Unknown"}};
  const bool down = adapter.state == "down";
  root.write(port + "/state", states.at(adapter.state) + "\n");
  root.write(port + "/phys_state", down ? "2: Polling\n" : "5: LinkUp\n");
  root.write(port + "/rate",
             down ? "10 Gb/sec (4X SDR)\n" : std::format("{} Gb/sec (4X NDR)\n", adapter.rate));
  root.write(port + "/link_layer", layers.at(adapter.kind) + "\n");
  if (adapter.kind == "roce") write_gids(root, port, adapter, index);
  if (adapter.kind == "efa") return root.write(port + "/hw_counters/rx_drops", "0\n");
  for (const auto* name :
       {"link_error_recovery", "symbol_error", "local_link_integrity_errors",
        "excessive_buffer_overrun_errors", "port_rcv_errors", "port_rcv_data", "port_xmit_wait"})
    root.write(cat(port, "/counters/", name), "0\n");
  root.write(port + "/counters/link_downed", cat(adapter.link_downed, "\n"));
}

}  // namespace

void write_adapters(const Root& root, const Node& node) {
  for (int index = 0; index < node.node.adapters; ++index) {
    const Adapter& adapter = adapter_at(node, index);
    if (adapter.state == "absent") continue;
    const std::string folder = "/sys/class/infiniband/" + adapter.name;
    write_device(root, node, index);
    write_port(root, adapter, index);
    root.write(folder + "/board_id", adapter.board + "\n");
    if (adapter.kind != "efa") root.write(folder + "/hca_type", "MT4129\n");
    root.write(folder + "/fw_ver", adapter.firmware + "\n");
    root.write(folder + "/node_type", "1: CA\n");
    root.write(cat("/sys/class/infiniband_verbs/uverbs", index, "/ibdev"), adapter.name + "\n");
    if (adapter.device_node) root.write(cat("/dev/infiniband/uverbs", index), "");
    if (!adapter.default_route) continue;
    root.write("/proc/net/route",
               cat("Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\n", "eth", index,
                   "\t00000000\t0100000A\t0003\t0\t0\t0\t00000000\n"));
  }
  if (node.node.adapters > 0 && node.node.gpudirect == "peermem")
    root.write("/sys/module/nvidia_peermem/version", node.driver.version + "\n");
}

}  // namespace probehost::sim
