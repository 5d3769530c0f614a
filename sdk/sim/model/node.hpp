// A simulated node.
#pragma once

#include "model/adapter.hpp"
#include "model/hardware.hpp"

namespace probehost::sim {

struct Machine {
  Number gpus = 1;
  std::string interconnect = "none";
  Number switches = 0;
  bool infiniband = false;
  Number adapters = 0;
  bool has_verbs = true;
  std::string gpudirect = "dma-buf";
  bool container = false;
  bool virtual_machine = false;
  bool wsl = false;
  std::string guest = "none";
  std::string iommu = "off";
  bool acs = false;
  Number shm_kib = Number{64} << 20U;
  Number max_tasks = 0;
  std::string mps = "off";
  Number mps_clients = 48;
  Strings daemons{};
  Strings modules{};
  Strings kernel_log{};
  Number kernel_log_age_s = 60;
  Number uptime_s = 864'000;
  bool nvlink_rack = false;

  void keys(auto&& visit) {
    SIM_KEY(gpus), SIM_CHOICE(interconnect, "none", "pcie", "nvlink", "nvswitch"),
        SIM_KEY(switches);
    SIM_KEY(infiniband), SIM_KEY(container), SIM_KEY(virtual_machine), SIM_KEY(wsl);
    SIM_CHOICE(guest, "none", "tdx", "sev-snp"),
        SIM_CHOICE(iommu, "off", "identity", "DMA", "DMA-FQ");
    SIM_KEY(acs), SIM_KEY(shm_kib), SIM_KEY(max_tasks), SIM_CHOICE(mps, "off", "running", "dead");
    SIM_KEY(mps_clients), SIM_KEY(daemons), SIM_KEY(modules), SIM_KEY(kernel_log);
    SIM_KEY(kernel_log_age_s), SIM_KEY(uptime_s), SIM_KEY(adapters), SIM_KEY(has_verbs);
    SIM_CHOICE(gpudirect, "dma-buf", "peermem", "none"), SIM_KEY(nvlink_rack);
  }
};

struct Driver {
  std::string version = "580.178.04";
  Number cuda = 13000;
  std::string module = "loaded";
  std::string module_on_disk{};   // empty is `version`
  std::string library_version{};  // empty is `version`
  bool has_libcuda = true;
  bool has_nvml = true;
  bool uvm = true;

  void keys(auto&& visit) {
    SIM_KEY(version), SIM_KEY(cuda), SIM_CHOICE(module, "loaded", "unloaded", "absent");
    SIM_KEY(module_on_disk), SIM_KEY(library_version), SIM_KEY(has_libcuda), SIM_KEY(has_nvml);
    SIM_KEY(uvm);
  }
};

struct Fabric {
  std::string state = "none";
  std::string manager = "absent";
  std::string manager_version{};  // empty is the driver's
  Number mode = 0;

  void keys(auto&& visit) {
    SIM_CHOICE(state, "none", "not-started", "in-progress", "completed");
    SIM_CHOICE(manager, "absent", "stopped", "running"), SIM_KEY(manager_version), SIM_KEY(mode);
  }
};

struct Confidential {
  std::string mode = "off";
  bool ready = false;
  bool devtools = false;
  bool kernel_crypto = true;
  std::string evidence = "good";
  std::string key{};
  std::string chain{};

  [[nodiscard]] bool on() const { return mode != "off"; }
  void keys(auto&& visit) {
    SIM_CHOICE(mode, "off", "single-gpu", "ppcie", "nvle"), SIM_KEY(ready), SIM_KEY(devtools);
    SIM_KEY(kernel_crypto), SIM_CHOICE(evidence, "good", "replayed", "tampered", "oversized");
    SIM_KEY(key), SIM_KEY(chain);
  }
};

struct Gpu {
  std::string name = "NVIDIA H100 80GB HBM3";
  Number pci_id = 0x2330;
  Number architecture = 90;
  std::string vbios = "96.00.DA.00.0C";
  std::string serial{};  // empty is one that goes by its index; "none" is a card without any
  std::string part_number = "692-2G520-0200-000";
  std::string inforom_version = "G520.0200.00.05";
  Number memory_mib = 81079;
  Number context_mib = 525;
  Number nvlinks = 0;
  double memory_bandwidth = 3190;
  double host_bandwidth = 41;
  double peer_bandwidth = 0;
  std::string state = "ok";
  std::string compute_mode = "default";
  bool persistence = true;
  bool mig = false;
  Number mig_instances = 0;
  Number fabric_status = 0;
  Number fabric_health = 0;
  bool integrated = false;
  Number largest_allocation_mib = 0;
  bool numa_node = false;
  Number cached_mib = 0;
  Pcie pcie{};
  Health health{};
  Load load{};

  void keys(auto&& visit) {
    SIM_KEY(name), SIM_KEY(pci_id), SIM_KEY(architecture), SIM_KEY(vbios), SIM_KEY(memory_mib);
    SIM_KEY(context_mib), SIM_KEY(nvlinks), SIM_KEY(memory_bandwidth), SIM_KEY(host_bandwidth);
    SIM_KEY(peer_bandwidth);
    SIM_CHOICE(state, "ok", "lost", "refused", "absent", "hidden", "excluded", "nouveau",
               "vfio-pci");
    SIM_CHOICE(compute_mode, "default", "exclusive", "prohibited"), SIM_KEY(persistence);
    SIM_KEY(mig), SIM_KEY(mig_instances), SIM_KEY(fabric_status), SIM_KEY(fabric_health);
    SIM_KEY(integrated), SIM_KEY(largest_allocation_mib), SIM_KEY(pcie), SIM_KEY(health);
    SIM_KEY(load), SIM_KEY(serial), SIM_KEY(part_number), SIM_KEY(inforom_version);
    SIM_KEY(numa_node), SIM_KEY(cached_mib);
  }
};

struct Latency {
  double scale = 1;
  Number init_ms = 100;
  Number context_ms = 100;
  Number nccl_ms = 340;

  void keys(auto&& visit) {
    SIM_KEY(scale), SIM_KEY(init_ms), SIM_KEY(context_ms), SIM_KEY(nccl_ms);
  }
};

/// The system's libnccl.
struct Nccl {
  std::string version = "2.28.3";  // empty for none
  Number cuda = 0;                 // zero is the driver's

  void keys(auto&& visit) { SIM_KEY(version), SIM_KEY(cuda); }
};

/// A copy of a library. The node's own are added to those that its description lists.
struct Library {
  std::string kind = "cuda";
  std::string path{};
  std::string link{};  // a name for it in the same folder
  std::string version{};
  Number cuda = 0;
  bool on_path = false;

  void keys(auto&& visit) {
    SIM_CHOICE(kind, "cuda", "cuda-compat", "cuda-stub", "nvml", "nccl", "verbs", "empty"),
        SIM_KEY(path);
    SIM_KEY(link), SIM_KEY(version), SIM_KEY(cuda), SIM_KEY(on_path);
  }
};

/// Someone else's process.
struct Job {
  Number pid = 4242;
  Numbers gpus{};
  Number memory_mib = 0;
  Number mig_instance = 0;
  std::string slurm_job{};

  void keys(auto&& visit) {
    SIM_KEY(pid), SIM_KEY(gpus), SIM_KEY(memory_mib), SIM_KEY(mig_instance), SIM_KEY(slurm_job);
  }
};

/// What happens to data on its way.
struct LinkFault {
  std::string with = "peers";
  Numbers gpus{};
  bool one_way = false;
  std::string does = "zeros";
  Number code = 700;
  double speed = 0.5;
  Number times = 0;

  void keys(auto&& visit) {
    SIM_CHOICE(with, "peers", "host", "itself", "kernels", "other-contexts"), SIM_KEY(gpus),
        SIM_KEY(one_way);
    SIM_CHOICE(does, "zeros", "drops", "flips", "hangs", "error", "slow"), SIM_KEY(code);
    SIM_KEY(speed), SIM_KEY(times);
  }
};

/// What a function of CUDA or NVML does instead of its work.
struct CallFault {
  std::string name{};
  Numbers gpus{};
  std::string does = "error";
  Number code = 999;
  std::string when_set{};
  Number from_process = 0;
  bool in_children = false;
  Number times = 0;

  void keys(auto&& visit) {
    SIM_KEY(name), SIM_KEY(gpus),
        SIM_CHOICE(does, "error", "hangs", "crashes", "killed", "suspended"), SIM_KEY(code);
    SIM_KEY(when_set), SIM_KEY(from_process), SIM_KEY(in_children), SIM_KEY(times);
  }
};

/// What NCCL does in a communicator that meets all of these conditions.
struct NcclFault {
  std::string uses = "any";
  Numbers gpus{};
  Number from_bytes = 0;
  std::string version{};
  std::string when_set{};
  bool one_process = false;
  std::string does = "error";
  Number result = 1;
  std::string log{};
  Number times = 0;

  void keys(auto&& visit) {
    SIM_CHOICE(uses, "any", "p2p", "shm", "nvls", "cumem", "cumem-host", "plugin", "infiniband",
               "mnnvl"),
        SIM_KEY(gpus);
    SIM_KEY(from_bytes), SIM_KEY(version), SIM_KEY(when_set), SIM_KEY(one_process);
    SIM_CHOICE(does, "error", "hangs", "flips", "logs"), SIM_KEY(result), SIM_KEY(log),
        SIM_KEY(times);
  }
};

struct Node {
  std::string description{};
  Machine node{};
  Driver driver{};
  Fabric fabric{};
  Confidential cc{};
  Gpu gpu{};
  Adapter adapter{};
  Latency latency{};
  Nccl nccl{};
  std::vector<Library> libraries{};
  std::vector<Job> jobs{};
  std::vector<LinkFault> link_faults{};
  std::vector<CallFault> call_faults{};
  std::vector<NcclFault> nccl_faults{};
  std::vector<MemoryFault> memory_faults{};
  std::vector<SmFault> sm_faults{};
  Table env{};
  Table limits{};
  Table files{};
  Table symlinks{};
  Strings remove{};
  Strings forbid{};
  /// `gpu` with each one's own changes.
  std::vector<Gpu> gpus{};
  /// The same of `adapter`.
  std::vector<Adapter> adapters{};

  void keys(auto&& visit) {
    SIM_KEY(description), SIM_KEY(node), SIM_KEY(driver), SIM_KEY(fabric), SIM_KEY(cc),
        SIM_KEY(gpu);
    SIM_KEY(latency), SIM_KEY(nccl), SIM_KEY(libraries), SIM_KEY(jobs), SIM_KEY(link_faults);
    SIM_KEY(call_faults), SIM_KEY(nccl_faults), SIM_KEY(env), SIM_KEY(limits), SIM_KEY(files);
    SIM_KEY(symlinks), SIM_KEY(remove), SIM_KEY(forbid), SIM_KEY(memory_faults), SIM_KEY(sm_faults);
    SIM_KEY(gpus), SIM_KEY(adapter), SIM_KEY(adapters);
  }
};

constexpr int most_gpus = 16;

/// How the launcher hands a node to the libraries.
std::string to_bytes(Node node);
Node from_bytes(std::string_view bytes);

/// "0000:1b:00.0".
std::string address_of(int gpu);
std::string uuid_of(int gpu);
std::string uuid_of(int gpu, int mig_instance);
/// The first adapter of the card that holds this one.
int card_of(const Node& node, int adapter);
/// The GPU that shares a PCIe switch with the adapter, or -1. The cards take the GPUs in order.
int gpu_near(const Node& node, int adapter);

}  // namespace probehost::sim
