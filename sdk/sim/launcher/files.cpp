// The files of /proc, /sys and /dev, in the forms that Linux and NVIDIA's kernel module give them.
#include <format>

#include "launcher/root.hpp"

namespace probehost::sim {
namespace {

/// With an ACS capability that is second in the list of extended ones.
std::string bridge_config(bool acs) {
  std::string config(4096, '\0');
  config.replace(0x100, 4, {1, 0, 1, 0x14});
  config.replace(0x140, 8, {0x0d, 0, 1, 0, 0x1f, 0, acs ? '\x1d' : '\0', 0});
  return config;
}

void write_gpu(const Root& root, const Node& node, int index) {
  const Gpu& gpu = node.gpus.at(static_cast<std::size_t>(index));
  if (gpu.state == "absent" || node.node.wsl) return;
  const bool ours =
      node.driver.module == "loaded" && gpu.state != "nouveau" && gpu.state != "vfio-pci";
  const std::string address = address_of(index);
  const std::string port = bridge_of(index);
  write_pci(root, {port, 0x8086, 0x352a, 0x060400, "pcieport", bridge_config(node.node.acs)});
  root.write(port + "/max_link_width", cat(gpu.pcie.slot_width, "\n"));
  PciDevice device{port + "/" + address, 0x10de, gpu.pci_id, 0x030200, ours ? "nvidia" : ""};
  if (gpu.state == "nouveau" || gpu.state == "vfio-pci") device.driver = gpu.state;
  if (gpu.state == "lost") device.config.assign(64, '\xff');
  write_pci(root, device);
  if (node.node.iommu != "off")
    root.write(device.folder + "/iommu_group/type", node.node.iommu + "\n");
  if (!ours || gpu.state == "hidden") return;
  root.write(cat("/dev/nvidia", index), "");
  root.write(
      "/proc/driver/nvidia/gpus/" + address + "/information",
      std::format("Model: \t\t {} (simulated)\nGPU UUID: \t {}\nBus Location: \t {}\nDevice Minor: "
                  "\t {}\nGPU Excluded:\t {}\n",
                  gpu.name,
                  gpu.state == "refused" ? std::string("GPU-").append(8, '?') : uuid_of(index),
                  address, index, gpu.state == "excluded" ? "Yes" : "No"));
}

void write_driver(const Root& root, const Node& node) {
  if (node.node.wsl) return root.write("/dev/dxg", "");
  const Driver& driver = node.driver;
  Strings modules = node.node.modules;
  std::string loaded;
  if (driver.module != "absent")
    root.program("/usr/sbin/modinfo",
                 driver.module_on_disk.empty() ? driver.version : driver.module_on_disk);
  if (driver.module == "loaded") {
    const auto attached = std::ranges::count_if(
        node.gpus, [](auto& gpu) { return gpu.persistence && gpu.state == "ok"; });
    loaded = cat("nvidia 14495744 ", attached + std::ssize(node.jobs) + (driver.uvm ? 1 : 0),
                 driver.uvm ? " nvidia_uvm," : " -", " Live 0x0\n");
    root.write("/sys/module/nvidia/version", driver.version + "\n");
    root.write("/proc/driver/nvidia/version",
               cat("NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  ", driver.version,
                   "  Release Build\n"));
    root.write("/dev/nvidiactl", "");
    if (driver.uvm) {
      modules.emplace_back("nvidia_uvm");
      root.write("/dev/nvidia-uvm", "");
    }
  }
  for (const auto& name : modules) loaded += name + " 65536 0 - Live 0x0\n";
  root.write("/proc/modules", loaded);
}

void write_daemons(const Root& root, const Node& node) {
  Strings daemons = node.node.daemons;
  const Fabric& fabric = node.fabric;
  if (fabric.manager == "running") daemons.emplace_back("nv-fabricmanager");
  if (fabric.manager != "absent" && !node.node.container) {
    root.program(
        "/usr/bin/nv-fabricmanager",
        "Fabric Manager version is : " +
            (fabric.manager_version.empty() ? node.driver.version : fabric.manager_version));
    root.write("/usr/share/nvidia/nvswitch/fabricmanager.cfg",
               cat("FABRIC_MODE=", fabric.mode, "\n"));
    if (node.gpu.architecture >= 100) root.write("/opt/nvidia/nvlsm/sbin/nvlsm", "");
  }
  if (node.node.mps != "off") root.write("/tmp/nvidia-mps/control", "");
  if (node.node.container) return root.write("/.dockerenv", "");
  for (int pid = 700; const auto& name : daemons)
    root.write(cat("/proc/", pid++, "/comm"), name.substr(0, 15) + "\n");
  for (const auto& job : node.jobs) {
    root.write(cat("/proc/", job.pid, "/comm"), "python3\n");
    if (!job.slurm_job.empty())
      root.write(cat("/proc/", job.pid, "/cgroup"), cat("0::/system.slice/slurmstepd.scope/job_",
                                                        job.slurm_job, "/step_0/user/task_0\n"));
  }
}

void write_kernel(const Root& root, const Node& node) {
  const Machine& machine = node.node;
  root.write("/proc/cpuinfo",
             cat("processor\t: 0\nflags\t\t: fpu", machine.virtual_machine ? " hypervisor" : "",
                 machine.guest == "tdx" ? " tdx_guest" : "", "\n"));
  if (machine.guest == "sev-snp") root.write("/dev/sev-guest", "");
  root.write(
      "/proc/crypto",
      cat("name         : sha256\n",
          node.cc.kernel_crypto ? "name         : ecdsa-nist-p384\nname         : ecdh-nist-p384\n"
                                : ""));
  root.write("/proc/self/mounts", cat("shm /dev/shm tmpfs rw,size=", machine.shm_kib, "k 0 0\n"));
  root.write("/proc/sys/kernel/random/boot_id", cat(std::hash<std::string>()(root.folder()), "\n"));
  root.write("/proc/self/cgroup", "0::/\n");
  root.write("/sys/fs/cgroup/pids.max", machine.max_tasks > 0 ? cat(machine.max_tasks) : "max");
  root.write("/sys/fs/cgroup/pids.events", "max 0\n");
  root.write("/proc/uptime", cat(machine.uptime_s, ".00 0.00\n"));
  const Number logged_at = std::max<Number>(0, machine.uptime_s - machine.kernel_log_age_s);
  std::string log = "6,0,0,-;Linux version (simulated)\n";
  for (int number = 1; const auto& line : machine.kernel_log)
    log += cat("3,", number++, ",", logged_at * 1'000'000, ",-;", line, "\n");
  if (!machine.container) root.write("/dev/kmsg", log);
}

}  // namespace

void write_pci(const Root& root, const PciDevice& device) {
  root.write(device.folder + "/vendor", std::format("{:#06x}\n", device.vendor));
  root.write(device.folder + "/device", std::format("{:#06x}\n", device.id));
  root.write(device.folder + "/class", std::format("{:#08x}\n", device.kind));
  root.write(device.folder + "/config", device.config);
  root.link("/sys/bus/pci/devices/" + split(device.folder, "/").back(), root.at(device.folder));
  if (device.driver.empty()) return;
  root.write("/sys/bus/pci/drivers/" + device.driver + "/bind", "");
  root.link(device.folder + "/driver", root.at("/sys/bus/pci/drivers/" + device.driver));
}

std::string bridge_of(int gpu) {
  return std::format("/sys/devices/pci0000:00/0000:00:{:02x}.0", gpu + 1);
}

void write_files(const Root& root, const Node& node) {
  for (int gpu = 0; gpu < node.node.gpus; ++gpu) write_gpu(root, node, gpu);
  for (int one = 0; one < node.node.switches; ++one) {
    write_pci(root, {std::format("/sys/devices/pci0000:00/0000:{:02x}:00.0", 0xc0 + one), 0x10de,
                     0x22a3, 0x068000, "nvidia-nvswitch"});
  }
  if (node.node.infiniband)
    write_pci(root,
              {"/sys/devices/pci0000:00/0000:e0:00.0", 0x15b3, 0x1021, 0x020700, "mlx5_core"});
  write_adapters(root, node);
  write_driver(root, node);
  write_daemons(root, node);
  write_kernel(root, node);
  root.write("/opt/venv/lib/python3.12/site-packages/README",
             "The node's active Python environment.\n");
  root.write("/run/probehost.lock", "");

  for (const auto& [path, text] : node.files) root.write(path, text);
  for (const auto& [path, target] : node.symlinks) root.link(path, target);
  for (const auto& path : node.remove) (void)root.clear(path);
  for (const auto& path : node.forbid) {
    std::filesystem::permissions(
        root.at(path), std::filesystem::perms::none,
        std::filesystem::perm_options::replace | std::filesystem::perm_options::nofollow);
  }
}

}  // namespace probehost::sim
