// The expected actions are NVIDIA's, grouped by a model.
#include "gpu-health/rules.hpp"
#include "rules/support.hpp"

namespace probehost::health {
namespace {

using namespace test_rules;  // NOLINT(google-build-using-namespace)

constexpr double two_hours = 7200;
constexpr const char* reload = "NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64";
constexpr const char* fails = "fail recent-xid GPU-1";
constexpr const char* warns = "warn recent-xid GPU-1";
constexpr const char* noted = "info other-xids GPU-1";

std::string xid(int number, const std::string& text = "text", int gpu = 1) {
  return cat("NVRM: Xid (PCI:0000:1", gpu, ":00): ", number, ", ", text);
}

std::string sxid(int number, const std::string& text) {
  return cat("nvidia-nvswitch0: SXid (PCI:0000:c0:00.0): ", number, ", ", text);
}

std::string recovery(int from, int to) {
  return xid(154, cat("GPU recovery action changed from 0x", from, " (A) to 0x", to, " (B)"));
}

/// Three GPUs, each below a port of its own.
KernelRecord record_of(const Strings& lines, double age = 60) {
  std::vector<LogRecord> log;
  for (const auto& line : lines) log.push_back({.seconds = one_day - age, .text = line});
  KernelRecord record{.events = lab::read_events(log), .uptime = one_day, .window = 3600};
  for (const auto& gpu : h100s(3)) {
    record.gpus.push_back(
        {.gpu = gpu,
         .path = {{.address = cat("0000:00:0", gpu.index, ".0")}, {.address = gpu.pci}}});
  }
  return record;
}

std::string judged(const Strings& lines, double age = 60) {
  return brief(judge_log(record_of(lines, age)));
}

}  // namespace

TEST_CASE("an Xid that needs a reset fails, then warns, until a reset or a reload") {
  for (const int number :
       {46, 48, 62, 64, 79, 95, 109, 110, 119, 120, 136, 140, 143, 151, 155, 156, 158}) {
    INFO(number);
    CHECK(judged({xid(number)}) == fails);
    CHECK(judged({xid(number)}, two_hours) == warns);
    CHECK(judged({xid(number), reload}).empty());
    CHECK(judged({xid(number), recovery(1, 0)}).empty());
    CHECK(judged({reload, recovery(1, 0), xid(number)}).starts_with(fails));
  }
  CHECK(judged({xid(95, "text", 2), recovery(1, 0)}) == "fail recent-xid GPU-2");
  CHECK(judged({xid(95), recovery(3, 0)}).starts_with(fails));
}

TEST_CASE("an Xid that needs nothing or a restart of the application raises no alarm") {
  for (const int number :
       {8,   11,  13,  25,  31,  32,  37,  38,  39,  40,  41,  43,  44,  45,  60,  63,  66,
        67,  68,  69,  70,  71,  72,  75,  76,  77,  80,  82,  83,  84,  85,  86,  88,  89,
        92,  93,  96,  97,  98,  99,  100, 101, 102, 103, 104, 105, 106, 107, 121, 126, 127,
        128, 129, 130, 131, 132, 133, 134, 135, 137, 139, 141, 152, 153, 157, 160, 161, 999}) {
    INFO(number);
    CHECK(judged({xid(number)}) == noted);
    CHECK(judged({xid(number)}, two_hours).empty());
  }
  CHECK(judge_log(record_of({xid(31)})).at(0).scope == Scope::application);
  CHECK(judge_log(record_of({xid(63)})).at(0).scope == Scope::node);
}

TEST_CASE("an Xid that the GPU survives warns only within the window") {
  for (const int number : {54, 74, 78, 94, 142, 159}) {
    CHECK(judged({xid(number)}) == warns);
    CHECK(judged({xid(number)}, two_hours).empty());
  }
}

TEST_CASE("the rest of its line decides what some Xids need") {
  CHECK(judged({xid(94, "Contained: SM (0x1). RST: No, D-RST: No")}) == warns);
  CHECK(judged({xid(94, "Contained: SM (0x1). RST: No, D-RST: Yes")}) == fails);
  CHECK(judged({xid(95, "Uncontained: FBHUB. RST: Yes, D-RST: No")}) == fails);
  CHECK(judged({xid(95, "Uncontained: FBHUB. RST: No, D-RST: No")}) == warns);
  for (int number = 144; number <= 150; ++number) {
    CHECK(judged({xid(number, "UNIT Fatal   XC0 i0 Link 00 (0x00000001 0x00000002)")}) == fails);
    CHECK(judged({xid(number, "UNIT Nonfatal XC0 i0 Link 00 (0x00000004 0x00000100)")}) == noted);
  }
  const auto link_down = [](const char* word) {
    return judged(
        {xid(149, cat("NETIR_LINK_EVT Fatal XC0 i0 Link 00 (", word, " 0x02600000 0x0)"))});
  };
  for (const auto* word : {"0x026001c6", "0x02800011", "0x866001c6"})
    CHECK(link_down(word) == noted);
  for (const auto* word : {"0x025001c6", "0x036001c6", "0x00800011"})
    CHECK(link_down(word) == fails);
}

TEST_CASE("the last recovery action in the log counts") {
  for (const int action : {1, 2, 4}) CHECK(judged({recovery(0, action)}) == fails);
  for (const int action : {3, 5, 9}) CHECK(judged({recovery(0, action)}) == warns);
  CHECK(judged({recovery(0, 2), recovery(2, 0)}).empty());
  CHECK(judged({recovery(0, 4), recovery(4, 3)}) == warns);
  CHECK(judged({recovery(0, 3), recovery(3, 0)}) == noted);
}

TEST_CASE("a clean-up follows the Xid that caused it") {
  const auto after = [](int cause) {
    return xid(45, cat("pid=7, name=p, channel 0x2 caused by previous Xid ", cause));
  };
  CHECK(judged({after(149)}) == fails);
  CHECK(judged({after(145)}) == warns);
  CHECK(judged({after(31)}) == noted);
  CHECK_FALSE(contains(judged({xid(149, "NETIR Nonfatal XC0"), after(149)}), "recent-xid"));
}

TEST_CASE("the worst Xid of a GPU decides and is shown, and other GPUs keep their own severity") {
  const Findings findings = judge_log(
      record_of({xid(95, "RST: Yes"), xid(94), xid(94), xid(94), xid(74), xid(94, "text", 2)}));
  CHECK(brief(findings) == "fail recent-xid GPU-1; warn recent-xid GPU-2");
  CHECK(findings.at(0).evidence.at(1) == "kernel: " + xid(95, "RST: Yes"));
  CHECK(contains(findings.at(0).fix, "nvidia-smi -r"));
}

TEST_CASE("a lost GPU is read in each form that drivers write") {
  for (const Strings& lines : std::vector<Strings>{
           {"NVRM: Xid (0000:11:00): 79, GPU has fallen off the bus."},
           {"NVRM: Xid (PCI:0000:11:00 GPU-I:05 GPU-CI:01): 79, pid='<unknown>', name=<unknown>, "
            "x"},
           {"NVRM: GPU 0000:11:00.0: GPU has fallen off the bus."},
           {"NVRM: GPU at PCI:0000:11:00.0 has fallen off the bus."},
           {R"(NVRM: The NVIDIA GPU 0000:11:00.0\x0aNVRM: (PCI ID: 10de:2330) installed in this )"
            R"(system has\x0aNVRM: fallen off the bus and is not responding to commands.)"},
           {"NVRM: The NVIDIA GPU 0000:11:00.0", "NVRM: (PCI ID: 10de:2330) installed in this",
            "NVRM: fallen off the bus and is not responding to commands."}}) {
    INFO(lines.front());
    CHECK(judged(lines) == fails);
  }
  CHECK(judged({"NVRM: Xid (", "NVRM: Xid (PCI:zz): 79,", "SXid (): ,", ". has fallen off the bus"})
            .empty());
}

TEST_CASE("a GPU that is missing fails however old its Xid is, and a hidden one only warns") {
  const auto placed = [](Presence presence, double age) {
    KernelRecord record = record_of({xid(79), age > 60 ? reload : "other"}, age);
    record.gpus.at(1).presence = presence;
    return brief(judge_log(record));
  };
  CHECK(placed(Presence::gone, two_hours) == "fail gpu-gone GPU-1");
  CHECK(placed(Presence::silent, two_hours) == fails);
  CHECK(placed(Presence::hidden, 60) == warns);
}

TEST_CASE("a fatal SXid fails, then warns, until a reload") {
  std::vector<int> fatal{10003, 11001, 11009, 11013, 11018, 11019, 11020, 12001, 12002, 12020,
                         12022, 12024, 12025, 12026, 12027, 12030, 12031, 12032, 14017, 15001,
                         15006, 15009, 15010, 15012, 15013, 19047, 19048, 19054, 19056, 19058,
                         19060, 19061, 19063, 19064, 19066, 19067, 19069, 19070, 19084, 20034,
                         22003, 22011, 22012, 24004, 24005, 24006, 24007};
  for (int number = 23001; number <= 23017; ++number) fatal.push_back(number);
  for (const int number : fatal) {
    INFO(number);
    CHECK(judged({sxid(number, "Severity 1")}) == "fail switch-error");
    CHECK(judged({sxid(number, "Fatal, x")}, two_hours) == "warn switch-error");
    CHECK(judged({sxid(number, "Fatal, x"), reload}).empty());
  }
  for (const int number : {11004, 11012, 12028, 20001, 22013, 24003})
    CHECK(judged({sxid(number, "Non-fatal, x")}) == "info other-xids");
  CHECK(judged({sxid(10004, "Non-fatal, x")}) == "warn switch-error");
  CHECK(judged({sxid(28006, "Fatal, x")}) == "fail switch-error");
  CHECK(judged({sxid(28006, "Non-fatal, x")}) == "info other-xids");
  CHECK(judged({"detected NVSwitch fatal error 20034 on fid 0"}) == "fail switch-error");
}

TEST_CASE("a PCIe error counts for the GPU whose path it is on") {
  const auto error = [](const char* device, const char* severity) {
    return cat("pcieport ", device, ": PCIe Bus Error: severity=", severity, ", type=Link");
  };
  const std::string fatal = error("0000:00:01.0", "Uncorrected (Fatal)");
  CHECK(judged({fatal}) == "fail pcie-errors GPU-1");
  CHECK(judged({fatal}, two_hours) == "warn pcie-errors GPU-1");
  CHECK(judged({fatal, "pcieport 0000:00:01.0: AER: device recovery successful"}).empty());
  CHECK(judged({error("0000:11:00.0", "Uncorrectable (Fatal)")}) == "fail pcie-errors GPU-1");
  CHECK(judged({error("0000:11:00.0", "Uncorrectable (Non-Fatal)")}) == "warn pcie-errors GPU-1");
  CHECK(judged({"pcieport 0000:00:09.0: AER: Uncorrected (Fatal) error received: 0000:12:00.0"}) ==
        "fail pcie-errors GPU-2");
  CHECK(judged({error("0000:00:09.0", "Uncorrected (Fatal)")}).empty());

  const std::string corrected = error("0000:11:00.0", "Correctable");
  CHECK(judged(Strings(101, corrected)).empty());
  CHECK(brief(judge_pcie(record_of(Strings(100, corrected)))).empty());
  CHECK(brief(judge_pcie(record_of(Strings(101, corrected)))) == "warn pcie-errors GPU-1");
}

TEST_CASE("the kernel's counts of PCIe errors are held to their limits") {
  const auto counted = [](const PcieDevice& port, double uptime) {
    KernelRecord record = record_of({});
    record.uptime = uptime;
    record.gpus.at(1).path.front() = port;
    return brief(judge_pcie(record));
  };
  CHECK(counted({.corrected = 1000}, 20).empty());
  CHECK(counted({.corrected = 1439}, one_day).empty());
  CHECK(counted({.corrected = 1441}, one_day) == "warn pcie-errors GPU-1");
  CHECK(counted({.uncorrected = 1}, one_day) == "warn pcie-errors GPU-1");
}

TEST_CASE("lines about other parts of the node warn or are noted") {
  for (const auto* line :
       {"NVRM: knvlinkDiscoverPostRxDetLinks_GH100: Getting peer0's postRxDetLinkMask failed!",
        "detected number of NVSwitches don't match with any supported system topology",
        "mlx5_core 0000:5c:00.0: Detected insufficient power on the PCIe slot (27W).",
        "Port module event[error]: module 0, Cable error, High Temperature"}) {
    CHECK(judged({line, line}) == "warn kernel-message");
    CHECK(judged({line}, two_hours).empty());
  }
  for (const auto* line :
       {"nvidia-peermem nv_get_p2p_free_callback:127 ERROR detected invalid context",
        "python[7]: segfault at 0 ip 7f sp 7f error 4 in libnccl.so.2[7f+d3]",
        "python[7]: segfault at 0 ip 7f sp 7f error 4 in libcuda.so.580[7f+d3]"})
    CHECK(judged({line}) == "info other-xids");
}

TEST_CASE("no number is in the table twice") {
  for (const auto* table : {&lab::known_xids(), &lab::known_sxids()}) {
    std::vector<int> numbers;
    for (const auto& row : *table) extend(numbers, row.numbers);
    std::ranges::sort(numbers);
    CHECK(std::ranges::adjacent_find(numbers) == numbers.end());
    CHECK(numbers.size() == (table == &lab::known_xids() ? 114 : 93));
  }
}

}  // namespace probehost::health
