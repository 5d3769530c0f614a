// Hardware faults in a pasted dmesg, nvidia-smi or service log that the kernel's table lacks.
// A fault that a node survives is a wrapper, so that a later, lasting one outranks it.
#include "tables.hpp"

namespace probehost::errors {
namespace {

std::vector<Entry> host_entries() {
  return {{.code = "host-memory-fault",
           .scope = Scope::node,
           .title = "The host's RAM has had an uncorrectable error.",
           .fix = "Drain the node. Find the DIMM with ras-mc-ctl --errors or in the BMC's event "
                  "log, and replace it.",
           .signatures = {R"(EDAC \w+: \d+ UE )", "Uncorrected hardware memory error",
                          "due to hardware memory corruption",
                          R"(Memory failure: 0x\w+: (?:recovery action|Sending SIGBUS))"}},
          {.code = "hardware-error",
           .scope = Scope::node,
           .title = "The firmware reported a hardware error that it could not correct, in a CPU, "
                    "the memory or a PCIe device.",
           .fix = "Drain the node, and read the BMC's event log (ipmitool sel elist) for the part. "
                  "Reseat or replace it.",
           // The third bit of a bank's status says that the error was not corrected.
           .signatures =
               {R"(Machine Check: \w+ Bank \d+: [abef][0-9a-f]{15})",
                R"(\[Hardware Error\]: +(?:event severity|Error \d+, type): (?:fatal|recoverable))",
                R"(\[Hardware Error\]: (?:Uncorrected|System Fatal|Deferred error))",
                "Kernel panic - not syncing: Fatal (?:hardware error|[Mm]achine check|local "
                "machine check)"}},
          {.code = "pcie-link-down",
           .scope = Scope::node,
           .title = "A PCIe slot lost its link, so the card in it dropped off the bus.",
           .fix = "Unless a card was unplugged on purpose, drain the node and power it off and on. "
                  "If it returns, reseat the card, its riser and its power cables.",
           .keywords = {"xid-79"},
           .signatures = {R"(pciehp:? .{0,60}Slot\([^)]*\): (?:Link Down|Power fault))",
                          "(?:nvidia|vfio-pci) \\S+ (?:Unable to|can't) change power state from "
                          "D3\\w* to D0.{0,40}inaccessible"},
           .log_role = LogRole::wrapper},
          {.code = "overheated",
           .scope = Scope::node,
           .title = "A part of the node overheated, and was shut down.",
           .fix = "Drain the node. Check its fans, heat sinks and inlet temperature (ipmitool sdr) "
                  "before it runs jobs again.",
           .signatures = {"(?i)critical temperature reached",
                          R"(HARDWARE PROTECTION shutdown \(Temperature)",
                          "High temperature on sensors with bit set"}},
          {.code = "cpu-lockup",
           .scope = Scope::node,
           .title = "A CPU was stuck in the kernel, mostly in a driver, or since a hypervisor did "
                    "not run it.",
           .fix = "Read the call trace that follows for the module. If it repeats or the node "
                  "hangs, drain and reboot it, and update that driver.",
           .keywords = {"kernel-log"},
           .signatures = {"BUG: soft lockup - CPU", "Watchdog detected hard LOCKUP"},
           .log_role = LogRole::wrapper},
          {.code = "task-blocked",
           .scope = Scope::environment,
           .title = "A process was stuck in the kernel for minutes, mostly on a file system that "
                    "does not answer or in the GPU's driver.",
           .fix = "Read the call trace that follows. If it names nfs or lustre, check that server; "
                  "if it names nvidia, look for an Xid, and reboot the node.",
           .keywords = {"kernel-log"},
           .signatures = {R"(blocked for more than \d+ seconds)"},
           .log_role = LogRole::wrapper},
          {.code = "adapter-link",
           .scope = Scope::node,
           .title = "A network adapter's cable or transceiver is faulty, or the adapter has "
                    "stopped sending.",
           .fix = "Check the port with mlxlink or ethtool. If jobs use it, drain the node, and "
                  "reseat or replace the cable.",
           .signatures = {R"(Port module event\[error\]: .{0,40}Cable error(?!, High Temp))",
                          R"(NETDEV WATCHDOG: .{0,60}transmit queue \d+ timed out)",
                          "TX timeout detected"},
           .log_role = LogRole::wrapper},
          {.code = "disk-fault",
           .scope = Scope::node,
           .title = "A local disk or its file system is failing.",
           .fix = "Drain the node, and check the disk with smartctl -a or nvme smart-log. Replace "
                  "it, or repair the file system.",
           .signatures = {R"((?:I/O|critical medium) error, dev (?:nvme|sd|vd|md))",
                          R"(EXT4-fs error \(device (?!loop))", "Remounting filesystem read-only",
                          R"(XFS \(\S+ (?:Corruption|metadata I/O error))",
                          "controller is down; will reset"},
           .log_role = LogRole::wrapper}};
}

std::vector<Entry> gpu_entries() {
  return {
      {.code = "gpu-power-cable",
       .scope = Scope::node,
       .title = "A GPU's power cable is loose or missing.",
       .fix = "Power the node off, and reseat every power connector of that GPU. Check that the "
              "power supply is large enough.",
       .keywords = {"nvml-8"},
       .signatures = {"does not have the necessary power cables connected",
                      "(?i)power down and connect the PCIe power cable",
                      "external power cables? (?:are|is) not (?:properly )?attached"}},
      {.code = "smi-unreadable",
       .scope = Scope::node,
       .title = "nvidia-smi cannot read a GPU's sensors, so that GPU or its firmware has stopped "
                "answering.",
       .fix = "Look for an Xid in dmesg. Drain the node, and reset the GPU or power the node off "
              "and on; if it returns, check the GPU's power, cooling and seating.",
       .keywords = {"nvml-15", "nvml-16", "kernel-log"},
       // One field alone, such as the fan's or the power's, is also a sensor that the driver lacks.
       .signatures = {R"(\|.{0,40}ERR!.{0,60}ERR!)", R"(\| ?ERR!.{0,30} N/A +/ +N/A )",
                      R"(\[GPU requires reset\])"},
       .log_role = LogRole::wrapper},
      {.code = "gpu-throttled",
       .scope = Scope::node,
       .title = "The hardware slows a GPU down, because of heat or of the node's power supply.",
       .fix = "Read this under load:\n  nvidia-smi -q -d TEMPERATURE,PERFORMANCE\nCheck the fans, "
              "the airflow and the power supplies.",
       .signatures = {"HW (?:Thermal |Power Brake )?Slowdown +: Active"},
       .log_role = LogRole::wrapper},
      {.code = "remapping-pending",
       .scope = Scope::node,
       .title = "A GPU has found faulty memory, and replaces it only at its next reset.",
       .fix = "Drain the node and reset the GPU:\n  sudo nvidia-smi --gpu-reset\nIf the counts "
              "keep rising, have the GPU replaced.",
       .keywords = {"214"},
       .signatures = {"Pending Page (?:Blacklist|Retirement) +: Yes", R"(^\s*Pending +: Yes)",
                      "DCGM_FR_PENDING_(?:ROW_REMAP|PAGE_RETIREMENTS)"},
       .log_role = LogRole::wrapper},
      {.code = "remapping-failed",
       .scope = Scope::node,
       .title = "A GPU's faulty memory can no longer be repaired.",
       .fix = "Drain the node, and have the GPU replaced.",
       .keywords = {"214"},
       .signatures = {"Remapping Failure Occurred +: Yes", "SRAM Threshold Exceeded +: Yes",
                      "DCGM_FR_ROW_REMAP_FAILURE"}},
      {.code = "nvlinks-inactive",
       .scope = Scope::environment,
       .title = "A GPU has no active NVLink. That is normal for a card without a bridge, and a "
                "fault on an SXM board.",
       .fix = "On an SXM board, look for an Xid in dmesg, drain the node, and reset the GPUs or "
              "reboot. On PCIe cards with a bridge, reseat it.",
       .keywords = {"xid-74"},
       .signatures = {"(?i)information as all links are inactive"},
       .log_role = LogRole::wrapper},
      {.code = "burn-in-failed",
       .scope = Scope::node,
       .title = "A GPU computed wrong results in a stress test.",
       .fix = "Drain the node. Remove any overclocking and check the cooling; if the errors stay, "
              "have the GPU replaced.",
       .keywords = {"214"},
       .signatures = {R"(GPU \d+: FAULTY)"}},
      {.code = "no-nvswitch",
       .scope = Scope::environment,
       .title = "Fabric Manager finds no NVSwitch, and only boards that have them need it.",
       .fix = "On PCIe cards, even with NVLink bridges, disable the service. On an HGX or DGX "
              "board, check that lspci shows the switches, and that they are passed through to a "
              "guest; B200 and later need nvlsm.",
       .keywords = {"802"},
       .signatures = {"NVSwitch driver failed with error.{0,40}Nothing to do"}},
      {.code = "fabric-manager-setup",
       .scope = Scope::node,
       .title = "Fabric Manager does not start, since its configuration or a part that it needs is "
                "wrong or missing.",
       .fix =
           "Use the fabricmanager.cfg and topology files of the installed version, and check that "
           "each path in it exists. B200 and later boards also need nvlsm and the module ib_umad.",
       .keywords = {"802"},
       .signatures = {"fabric manager config file item: .{0,60}invalid",
                      "failed to open (?:fabric )?topology file",
                      R"(Kernel module \W{0,2}ib_umad\W{0,2} has not been loaded)"}},
      {.code = "fabric-manager-failed",
       .scope = Scope::node,
       .title = "Fabric Manager could not bring the NVLink fabric up.",
       .fix = "Only boards with NVSwitches need it, so on PCIe cards disable the service. "
              "Otherwise read /var/log/fabricmanager.log, and check that its version is exactly "
              "the driver's. If links fail to train, drain the node and power it off and on; if "
              "that stays, the board needs repair.",
       .keywords = {"802", "nvswitch"},
       .signatures = {R"(Job for nvidia-fabricmanager\.service failed)",
                      "(?i)Failed to start .{0,40}NVIDIA fabric manager",
                      R"(nvidia-fabricmanager\.service: Failed with result)",
                      "NVLink (?:initialization|training) failed for",
                      "failed to (?:train|initialize) .{0,40}(?:trunk|access) (?:NVLink|link)",
                      "NVSwitch failure detected and degraded mode",
                      "nv-fabricmanager .{0,100}failed! Exit code",
                      "failed to (?:configure|initialize) (?:all the available )?(?:GPUs|NVSwitch)",
                      "failed to acquire required privileges to access NVSwitch"},
       .log_role = LogRole::wrapper},
      {.code = "dcgm-failed",
       .scope = Scope::node,
       .title = "DCGM's checks found a fault in a GPU or its links.",
       .fix = "Stop the node's jobs, reset the GPU and run dcgmi diag -r 3 again. If it still "
              "fails, keep the node drained and send nvidia-bug-report.sh to the vendor.",
       .keywords = {"214", "xid-74", "kernel-log"},
       .signatures = {"DCGM_FR_(?:VOLATILE_DBE|FAULTY_MEMORY|MEMORY_MISMATCH|UNCONTAINED)",
                      "DCGM_FR_NVLINK_(?:DOWN|ERROR)",
                      R"((?:GPU Memory|Memtest|Diagnostic|Page Retirement/Row Remap) +\| Fail - )",
                      "volatile double-bit ECC error"},
       .log_role = LogRole::wrapper}};
}

}  // namespace

std::vector<Entry> hardware_entries() {
  std::vector<Entry> entries = host_entries();
  extend(entries, gpu_entries());
  return entries;
}

}  // namespace probehost::errors
