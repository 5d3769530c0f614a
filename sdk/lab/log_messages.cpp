// The lines without a number, from NVIDIA's driver, Fabric Manager and the rest of the kernel.
#include "log_table.hpp"

namespace probehost::lab {
namespace {

/// The driver's own have the codes of cuda-init's findings.
std::vector<Message> refusals() {
  return {
      {.code = "no-address-space",
       .topic = Topic::refusal,
       .wordings = {{.pattern = "This PCI I/O region assigned to your NVIDIA device is invalid"},
                    {.pattern = "NVRM: BAR? is 0M @ 0x0"},
                    {.pattern = "NVRM: FATAL: Failed to re-allocate BAR1"}},
       .meaning = {.text = "the GPU was given no PCI address space",
                   .action = Action::reboot,
                   .fix = "In the node's firmware, switch the 64-bit PCI window on (Above 4G "
                          "Decoding); a guest needs a window large enough for its GPUs.\nIf it is "
                          "on, boot with pci=realloc=off, or else with pci=realloc."}},
      {.code = "firmware-missing",
       .topic = Topic::refusal,
       // The driver runs without the files that only decode the firmware's own log.
       .wordings = {{.pattern = "Direct firmware load for nvidia/[0-9]*/gsp*.bin failed",
                     .unless = "/gsp_log"},
                    {.pattern = "RmFetchGspRmImages: No firmware image found"}},
       .meaning = {.text = "the driver's firmware file is missing",
                   .action = Action::inspect,
                   .fix = "Reinstall the driver's firmware for this version, so that "
                          "/lib/firmware/nvidia/VERSION holds its gsp files. Then rebuild the "
                          "initramfs and load the driver again."}},
      {.code = "needs-open-module",
       .topic = Topic::refusal,
       .wordings = {{.pattern = "requires use of the NVIDIA open kernel modules"}},
       .meaning = {.text = "the GPU needs the open kernel module, not the proprietary one",
                   .action = Action::inspect,
                   .fix = "Install the driver's open kernel modules, as in the package "
                          "nvidia-open, and reboot."}},
      {.code = "needs-proprietary-module",
       .topic = Topic::refusal,
       .wordings = {{.pattern = " system is not supported by open"},
                    {.pattern = "vGPU host system is not supported by"}},
       .meaning = {.text = "the GPU needs the proprietary kernel module, not the open one",
                   .action = Action::inspect,
                   .fix = "Install the driver with its proprietary kernel modules, and reboot. The "
                          "open ones support Turing and later."}},
      {.code = "gpu-unsupported",
       .topic = Topic::refusal,
       .wordings = {{.pattern = "installed in this system is not supported by the"},
                    {.pattern = "supported through the NVIDIA * Legacy drivers"}},
       .meaning = {.text = "this version of the driver does not support the GPU",
                   .action = Action::inspect,
                   .fix = "Install a driver that lists this GPU: a newer one for a new model, or "
                          "an older branch for an old one."}},
      // These lines do not say which module the kernel refused.
      {.code = unsigned_module,
       .topic = Topic::refusal,
       .wordings = {{.pattern = "Loading of unsigned module is rejected"},
                    {.pattern = "Loading of module with * is rejected"},
                    {.pattern = "unsigned module loading is restricted"}},
       .meaning =
           {.text = "the kernel refused a module that is not signed with a key it trusts",
            .action = Action::inspect,
            .fix =
                "Install the distribution's signed NVIDIA modules. Or sign yours and enrol the key "
                "with mokutil --import, or switch Secure Boot off.\nThen:\n  sudo modprobe nvidia"},
       .keywords = {"nvml-9"}}};
}

/// Newer kernels write "Uncorrectable" and "Correctable" for "Uncorrected" and "Corrected".
std::vector<Message> pcie_messages() {
  const char* reseat = "reseat the card and its riser, or try another slot.";
  return {{.code = "pcie",
           .topic = Topic::pcie,
           .wordings = {{.pattern = "Bus Error: severity=Uncorrect", .unless = "(Non-Fatal)"},
                        {.pattern = "AER: *Uncorrect* (Fatal) error"},
                        {.pattern = "Surprise Down Error"},
                        {.pattern = "DPC: containment event"}},
           .meaning = {.text = "a PCIe link had an uncorrected, fatal error",
                       .action = Action::reset,
                       .fix = cat("Drain the node and reboot it. If the error returns, ", reseat)},
           .keywords = {"xid-79"}},
          {.code = "pcie-nonfatal",
           .topic = Topic::pcie,
           .wordings = {{.pattern = "Bus Error: severity=Uncorrect* (Non-Fatal)"},
                        {.pattern = "AER: *Uncorrect* (Non-Fatal) error"}},
           .meaning = {.text = "a PCIe link lost a request, but stayed up",
                       .action = Action::inspect,
                       .fix = cat("Jobs may go on. If it repeats, ", reseat)},
           .keywords = {"xid-79"}},
          {.code = "pcie-corrected",
           .topic = Topic::pcie,
           .wordings = {{.pattern = "Bus Error: severity=Correct"}},
           .meaning = {.text = "a PCIe link corrected an error"}},
          {.code = "pcie-recovered",
           .topic = Topic::pcie_recovered,
           .wordings = {{.pattern = "AER: [Dd]evice recovery successful"}},
           .meaning = {.text = "the kernel has reset a PCIe link, and its devices work again"}}};
}

std::vector<Message> driver_messages() {
  return {// The driver probes the GPUs between these two lines.
          {.code = "driver-loads",
           .topic = Topic::driver_loads,
           .wordings = {{.pattern = "Nvlink Core is being initialized"}},
           .meaning = {.text = "the driver starts to load"}},
          {.code = "driver-loaded",
           .topic = Topic::driver_loaded,
           .wordings = {{.pattern = "NVRM: loading NVIDIA"}},
           .meaning = {.text = "the driver has loaded"}},
          {.code = "gpu-lost",
           .topic = Topic::gpu,
           .wordings = {{.pattern = "has fallen off the bus"},
                        {.pattern = "fallen off the bus and is not responding"}},
           .meaning = {.text = "the GPU fell off the bus", .action = Action::reboot}},
          {.code = "uvm-fatal",
           .wordings = {{.pattern = "encountered global fatal error"}},
           .meaning = {.text = "nvidia_uvm has had a fatal error, and takes no more work",
                       .action = Action::reboot},
           .keywords = {"999"}},
          {.code = "nvlink-discovery",
           .wordings = {{.pattern = "postRxDetLinkMask failed"},
                        {.pattern = "Failed to update Rx Detect Link mask"}},
           .meaning = {.text = "the driver could not find out where a GPU's NVLinks lead",
                       .action = Action::inspect,
                       .fix = "Look at the links:\n  nvidia-smi nvlink -s\nIf links are down or it "
                              "hangs, drain the node and reboot it."},
           .keywords = {"xid-74"}},
          {.code = "switch-count",
           .wordings = {{.pattern = "detected number of NVSwitches don't match"}},
           .meaning = {.text = "Fabric Manager has exited, since an NVSwitch is missing",
                       .action = Action::inspect,
                       .fix = "Count the switches:\n  lspci -d 10de:\nPower the node off and on. "
                              "If one stays away, the board needs repair."},
           .keywords = {"802"}}};
}

std::vector<Message> other_messages() {
  return {
      {.code = "adapter-power",
       .wordings = {{.pattern = "Detected insufficient power on the PCIe slot"}},
       .meaning = {.text = "a network adapter's slot offers less power than the adapter may need",
                   .action = Action::inspect,
                   .fix = "If the adapter's ports are up at full speed, nothing. Otherwise raise "
                          "the slot's power limit in the firmware, or use another slot."}},
      {.code = "adapter-heat",
       .wordings = {{.pattern = "Cable error, High Temperature"}},
       .meaning = {.text = "the module in a network adapter's port is too hot",
                   .action = Action::inspect,
                   .fix = "Check the airflow at the adapter. If its port stays down, replace the "
                          "module or cable."}},
      {.code = "peermem-context",
       .wordings = {{.pattern = "ERROR detected invalid context"}},
       .meaning = {.text =
                       "nvidia-peermem was asked to free GPU memory that was already released"}},
      {.code = "nccl-segfault",
       .wordings = {{.pattern = "segfault at * in libnccl.so"}},
       .meaning = {.text = "a process crashed inside NCCL",
                   .action = Action::restart,
                   .fix = "Test that NCCL in the job's environment:\n  probehost --only "
                          "nccl-allreduce\nIf it passes, look at what the application gave it."},
       .keywords = {"nccl-1", "nccl-3"}},
      {.code = "cuda-segfault",
       .wordings = {{.pattern = "segfault at * in libcuda.so"}},
       .meaning = {.text = "a process crashed inside the driver's libcuda",
                   .action = Action::restart,
                   .fix = "Test that library in the job's environment:\n  probehost --only "
                          "cuda-init\nIf it passes, look at what the application gave it."},
       .keywords = {"999"}}};
}

}  // namespace

const std::vector<Message>& known_messages() {
  static const std::vector<Message> all = [] {
    std::vector<Message> rows;
    for (const auto part : {refusals, pcie_messages, driver_messages, other_messages})
      extend(rows, part());
    return rows;
  }();
  return all;
}

Strings signatures_of(std::string_view code) {
  const auto message = std::ranges::find(known_messages(), code, &Message::code);
  if (message == known_messages().end()) throw std::logic_error(cat("no message is ", code));
  Strings signatures;
  for (const auto& wording : message->wordings) signatures.push_back(wording.signature());
  return signatures;
}

}  // namespace probehost::lab
