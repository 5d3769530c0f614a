// The Xids that a GPU's driver logs. The numbers are named in nverror.h of NVIDIA's open kernel
// modules, and the actions follow NVIDIA's catalogue of Xid errors.
#include "log_table.hpp"

namespace probehost::lab {
namespace {

Xid xid(std::vector<int> numbers, Action action, const char* text, Strings keywords = {}) {
  return {.numbers = std::move(numbers),
          .meaning = {.text = text, .action = action},
          .keywords = std::move(keywords)};
}

Xid with_fix(Xid row, const char* fix) {
  row.meaning.fix = fix;
  return row;
}

Variant variant(const char* name, Wording wording, Action action, const std::string& text) {
  return {.name = name, .wording = std::move(wording), .meaning = {.text = text, .action = action}};
}

std::vector<Xid> application_xids() {
  const char* debug =
      "That alone says nothing of the node. Restart the application, and run it under "
      "compute-sanitizer if the error returns.";
  const auto bug = [&](std::vector<int> numbers, const char* text, Strings keywords = {}) {
    return with_fix(xid(std::move(numbers), Action::restart, text, std::move(keywords)), debug);
  };
  std::vector<Xid> all{
      bug({13}, "a kernel faulted, most often through the application's own bug", {"719"}),
      bug({31}, "a kernel used a bad address, most often through the application's own bug",
          {"719"}),
      bug({43}, "the driver stopped an application's work after a fault of its own", {"719"}),
      bug({11, 25, 32}, "an application's stream of commands was not valid"),
      bug({69}, "the graphics engine was given a command that it does not accept"),
      with_fix(
          xid({45, 174}, Action::none, "the driver cleaned up after a process that was stopped"),
          "Nothing, if the job was killed or Fabric Manager was stopped. If another Xid comes just "
          "before it, follow that one."),
      with_fix(xid({137}, Action::none, "a peer GPU refused an access over NVLink"),
               "The link needs nothing. Look for a bad address in the application's peer copies.")};
  for (auto& row : all) row.applications_own = true;
  return all;
}

std::vector<Xid> engine_xids() {
  return {xid({8}, Action::restart, "an application's work made no progress, and was stopped"),
          xid({39,  40,  41,  70,  71,  72,  75,  76,  77,  85,
               126, 127, 128, 129, 130, 131, 132, 133, 134, 135},
              Action::restart, "a copy engine faulted"),
          xid({60}, Action::restart, "the video processor faulted"),
          xid({68, 83, 84, 88, 89, 96, 97, 98}, Action::restart, "a video decoder faulted"),
          xid({82, 99, 100, 101, 102, 103, 104, 105}, Action::restart, "a JPEG decoder faulted"),
          xid({86, 139}, Action::restart, "an optical flow engine faulted"),
          xid({80}, Action::restart, "commands reached the GPU with a wrong checksum"),
          xid({44}, Action::none, "the graphics engine faulted while it changed contexts"),
          xid({66, 67}, Action::none, "the driver made an access that the GPU does not allow"),
          xid({141}, Action::none, "CUDA's fast way of submitting work had an error"),
          xid({152, 153}, Action::none, "the deep learning accelerator faulted or timed out"),
          with_fix(xid({142}, Action::inspect, "a video encoder faulted"),
                   "Send the vendor the file that this writes:\n  sudo nvidia-bug-report.sh"),
          xid({46}, Action::reset, "the GPU stopped working through its commands", {"702"}),
          xid({109}, Action::reset, "a change of contexts did not finish",
              {"702", "nvml-10", "nvml-16"}),
          xid({158}, Action::reset, "the GPU timed out, and cannot go on", {"702"})};
}

std::vector<Xid> memory_xids() {
  const Strings ecc{"214"};
  Xid contained =
      xid({94}, Action::watch, "an uncorrectable ECC error was contained to one application", ecc);
  // "D-RST: Yes" asks for a reset too, once the other MIG instances have drained.
  contained.variants = {variant("reset", {.pattern = "RST: Yes"}, Action::reset,
                                "an uncorrectable ECC error was contained, but needs a reset")};
  Xid uncontained =
      xid({95}, Action::reset, "an uncorrectable ECC error could not be contained", ecc);
  uncontained.variants = {
      variant("no-reset", {.pattern = "RST: No", .unless = "RST: Yes"}, Action::watch,
              "an uncorrectable ECC error was not contained, but the driver asks for no reset")};
  return {
      contained,
      uncontained,
      xid({48}, Action::reset, "memory had an uncorrectable ECC error", ecc),
      xid({171}, Action::watch, "the uncorrectable error of an Xid 48 was in DRAM", ecc),
      xid({172}, Action::watch, "the uncorrectable error of an Xid 48 was in SRAM", ecc),
      xid({140}, Action::reset, "the driver could not deal with an uncorrectable ECC error", ecc),
      with_fix(xid({63}, Action::none, "a faulty row of memory is to be remapped", ecc),
               "Nothing now. The row is replaced at the GPU's next reset."),
      xid({64}, Action::reset, "a faulty row of memory could not be remapped", ecc),
      xid({92}, Action::none, "memory has many errors that ECC corrects", ecc),
      xid({156}, Action::reset, "a faulty part of the GPU is to be replaced by a spare"),
      xid({157}, Action::none, "a faulty part of the GPU has no spare to replace it"),
      xid({160}, Action::none, "a faulty channel of memory is to be replaced by a spare"),
      xid({161}, Action::none, "a faulty channel of memory has no spare to replace it"),
      xid({168}, Action::inspect, "errors in a protected region leave the GPU less memory"),
      xid({175}, Action::inspect, "the GPU's memory system had an error")};
}

std::vector<Xid> firmware_xids() {
  const Strings hang{"702", "nvml-10", "nvml-16"};
  return {
      xid({37, 38}, Action::none, "the GPU's firmware reported an error, and went on"),
      xid({61}, Action::inspect, "the power controller stopped at a breakpoint", hang),
      xid({62}, Action::reset, "the power controller halted", hang),
      xid({169}, Action::inspect, "the security controller halted"),
      xid({119}, Action::reset, "the GPU's firmware did not answer the driver in time", hang),
      xid({120}, Action::reset, "the GPU's firmware crashed", hang),
      xid({143}, Action::reset, "the GPU failed to start", hang),
      xid({110}, Action::reset, "the GPU locked itself after a security fault"),
      xid({151}, Action::reboot, "a confidential guest could not change its keys"),
      with_fix(xid({78}, Action::inspect, "a virtual GPU could not start"),
               "Install versions of the host's and the guest's vGPU drivers that work together."),
      xid({93}, Action::none, "the InfoROM is written more often than planned"),
      xid({106, 107}, Action::none, "the BMC asked for a test message"),
      with_fix(xid({54}, Action::inspect, "the GPU lacks its auxiliary power", {"nvml-8"}),
               "Power the node off and check the GPU's power cables."),
      xid({162}, Action::none, "power smoothing is on again"),
      xid({163}, Action::none, "power smoothing is off for now"),
      xid({164}, Action::none, "the circuit that smooths power is near the end of its life"),
      with_fix(xid({165}, Action::inspect, "the circuit that smooths power is worn out"),
               "Jobs may go on. If the site relies on power smoothing, ask the vendor for a "
               "replacement.")};
}

/// Their lines read "UNIT Fatal XC0 i0 Link 00 (intrInfo errorStatus ...)", or "Nonfatal".
Xid nvlink5_xid(int number, const std::string& part) {
  return {.numbers = {number},
          .meaning = {.text = cat("NVLink had a fatal error in ", part), .action = Action::reset},
          .keywords = {"220", "xid-74"},
          .variants = {variant("nonfatal", {.pattern = " Non*fatal "}, Action::none,
                               cat("NVLink had a nonfatal error in ", part))}};
}

std::vector<Xid> link_xids() {
  const Strings nvlink{"220", "xid-74"};
  Xid routing = nvlink5_xid(145, "its routing layer");
  // Some of its nonfatal errors end an application too.
  routing.as_cause = {.text = "NVLink had an error in its routing layer",
                      .action = Action::inspect};
  Xid port = nvlink5_xid(149, "a port");
  // Bits 20 to 25 of intrInfo say why the link went down. NVIDIA ignores 0x26 and 0x28.
  port.variants.push_back(variant("ignored", {.pattern = "NETIR_LINK_*(0x?[26ae][68]????? "},
                                  Action::none,
                                  "an NVLink went down for a reason that needs no reset"));
  return {with_fix(
              xid({74}, Action::inspect, "an NVLink had an error", nvlink),
              "Look at the links:\n  nvidia-smi nvlink -s\nIf a link is down or the error repeats, "
              "drain the node and reset its GPUs; if it then returns, the board needs repair."),
          xid({136}, Action::reset, "an NVLink failed to train", nvlink),
          nvlink5_xid(144, "its interface to the GPU"),
          routing,
          nvlink5_xid(146, "its transaction layer"),
          nvlink5_xid(147, "its TREX unit"),
          nvlink5_xid(148, "its link controller"),
          port,
          nvlink5_xid(150, "its management processor"),
          xid({155}, Action::reset, "software took an NVLink down", nvlink),
          xid({166}, Action::inspect, "an NVLink carried traffic before its encryption was set up"),
          xid({170}, Action::inspect, "an encrypted NVLink had a security error"),
          xid({121}, Action::none, "the link to the Grace CPU corrected an error"),
          with_fix(xid({159}, Action::inspect, "a request to the Grace CPU failed"),
                   "If nvidia-uvm has logged a fatal error too, drain the node and reset the GPU."),
          xid({173}, Action::inspect, "the link to the Grace CPU failed"),
          with_fix(xid({79}, Action::reboot, "the GPU fell off the bus", {"xid-79"}),
                   "Drain the node and reboot it, with the power off in between. If it happens "
                   "again, check the GPU's seating, power and cooling."),
          xid({167}, Action::inspect, "a request over PCIe timed out"),
          xid({176}, Action::inspect, "the PCIe link has many errors that it corrects")};
}

/// "GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)".
Xid recovery_action_xid() {
  Xid row = xid({recovery_xid}, Action::inspect,
                "the recovery action that the GPU needs has changed", {"nvml-16"});
  row.variants = {
      variant("none", {.pattern = " to 0x0 "}, Action::none, "the GPU no longer needs a recovery"),
      variant("reset", {.pattern = " to 0x[14] "}, Action::reset, "the driver asks for a reset"),
      variant("reboot", {.pattern = " to 0x2 "}, Action::reboot,
              "the driver asks for a reboot of the node"),
      variant("peers", {.pattern = " to 0x3 "}, Action::stop_peer_traffic,
              "the driver asks for an end to peer traffic"),
      variant("imex", {.pattern = " to 0x5 "}, Action::recover_imex,
              "the driver asks for a recovery of the IMEX domain")};
  return row;
}

}  // namespace

const std::vector<Xid>& known_xids() {
  static const std::vector<Xid> all = [] {
    std::vector<Xid> rows{recovery_action_xid()};
    for (const auto part : {application_xids, engine_xids, memory_xids, firmware_xids, link_xids})
      extend(rows, part());
    return rows;
  }();
  return all;
}

}  // namespace probehost::lab
