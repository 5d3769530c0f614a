// Each fault gives one diagnosis, and the right one.
#include <probehost/files.hpp>

#include "plugins/cases.hpp"
#include "support/named_test.hpp"
#include "support/report.hpp"

namespace test {
namespace {

void check_case(const Case& expected) {
  const Report report = simulate(expected.node, expected.quick_arguments());
  INFO(report.exit.err);
  REQUIRE(report.alarms() == Strings{expected.code});
  const Finding& finding = report.finding(expected.code);
  const std::string text = cat(finding.summary, "\n", finding.evidence, "\n", finding.fix);
  INFO(text);
  CHECK(cat(finding.severity, " ", finding.scope, " ", finding.confidence) == expected.judgement);
  CHECK(finding.place == expected.place);
  CHECK(contains(text, expected.says));
  CHECK_FALSE(finding.fix.empty());
  const bool fails = finding.severity == "fail";
  CHECK(report.root_causes == (fails ? Strings{expected.code} : Strings{}));
  CHECK(report.exit.status == (fails ? 1 : 0));
}

const bool faults_added = [] {
  for (const Case& one : cases()) {
    const bool with_profile = contains(one.arguments, "--profile");
    add_test(
        cat(one.code, " on ", one.node, with_profile ? ", with a profile" : ""),
        [one] { check_case(one); }, contains(one.arguments, "burn-in") ? "[slow]" : "");
  }
  return true;
}();

}  // namespace

TEST_CASE("every shipped fault has a case") {
  for (const auto& file : probehost::list_folder(installed("share/probehost/sim/faults"))) {
    const std::string name = file.substr(0, file.find('.'));
    INFO(name);
    const auto uses = [&](const Case& one) { return probehost::has(words(one.node), name); };
    // A job is no fault of the node, and a rail's fault shows only between nodes.
    CHECK((std::ranges::any_of(cases(), uses) || name == "busy" || name.starts_with("rail-")));
  }
}

TEST_CASE("the application's own module is told from the node") {
  const Scratch scratch;
  const auto load = [](const std::string& file) {
    return simulate("h100", "--profile quick --set cuda-init.params.module=" + file);
  };
  const auto ptx = [&](const std::string& version) {
    return scratch.write("a.ptx", cat(".version ", version, "\n.target sm_70\n.address_size 64\n"));
  };
  CHECK(load(installed("lib/probehost/test-plugins/sm_70.cubin")).root_causes ==
        Strings{"cuda-init.no-kernel-image"});
  CHECK(load(ptx("9.1")).root_causes == Strings{"cuda-init.ptx-too-new"});
  CHECK(load(ptx("9.0")).verdict == "pass");
  CHECK(load(scratch.write("a.txt", "text")).finding("cuda-init.module-unloadable").scope ==
        "application");
  CHECK(load("/nonexistent").verdict == "inconclusive");
}

TEST_CASE("without a driver, what depends on it is blocked") {
  const Report report = simulate("no-driver");
  CHECK(report.gpu_statuses() == "skip skip fail blocked blocked blocked blocked blocked");
  CHECK(report.exit.status == 1);
}

TEST_CASE("NCCL's failure is linked to the link that explains it") {
  const Report report = simulate("nvle-peers-fail");
  const Finding& symptom = report.finding("nccl-allreduce.failed");
  CHECK(symptom.caused_by == report.finding("p2p-memcpy.encrypted-nvlink").id);
  CHECK(contains(symptom.evidence, "700"));
}

TEST_CASE("the candidates for broken encrypted NVLink follow the evidence") {
  const auto first = [](const std::string& more) {
    const Report report = simulate("nvle-peers-fail " + more, "--only p2p-memcpy --gpus 0,1");
    return probehost::text_after(report.finding("p2p-memcpy.encrypted-nvlink").evidence,
                                 "candidate 1, unconfirmed:");
  };
  CHECK(contains(first(""), "before the fabric had completed"));
  CHECK(contains(first("--fault cc-devtools"), "devtools"));
  CHECK(contains(first("--fault cc-old-vbios"), "firmware"));
  const Scratch scratch;
  CHECK(contains(
      first("--fault " +
            scratch.write("log.toml",
                          "node.kernel_log = ['NVRM: Successfully locked remap table and MSE']")),
      "partition"));
}

TEST_CASE("two bad GPUs are two findings") {
  const Scratch scratch;
  const Report report = simulate(
      "gpu-corrupts-peers --fault " + scratch.write("f.toml", "[[link_faults]]\ngpus = [6]"),
      "--only p2p-memcpy");
  const auto& findings = report.probe("p2p-memcpy").findings;
  REQUIRE(findings.size() == 2);
  CHECK(std::min(findings[0].place, findings[1].place) == "3");
  CHECK(std::max(findings[0].place, findings[1].place) == "6");
}

TEST_CASE("reruns keep to their budget, and say so") {
  const Report report =
      simulate("nvls-stale", "--only nccl-allreduce --set nccl-allreduce.params.rerun_budget=0s");
  const Finding& finding = report.finding("nccl-allreduce.failed");
  CHECK(finding.confidence == "possible");
  CHECK(contains(finding.evidence, "the time for reruns ran out"));
  CHECK(
      contains(finding.evidence, "ranks 0, 1, 2, 3, 4, 5, 6, 7: transport/nvls.cc:244 NCCL WARN"));
}

TEST_CASE("no rerun breaks the rules of a CC mode") {
  const Scratch scratch;
  const std::string fault = scratch.write("f.toml", "[[nccl_faults]]");
  for (const auto* node : {"hgx-h100-ppcie", "hgx-b200-tdx", "h100-cc"}) {
    const Report report = simulate(cat(node, " --fault ", fault), "--only nccl-allreduce");
    CHECK(report.exit.status == 1);
    for (const auto* name : {"NVLS", "CUMEM", "P2P_DISABLE"})
      CHECK_FALSE(contains(report.finding("nccl-allreduce.failed").evidence, name));
  }
}

TEST_CASE("no probe attaches confidential GPUs that nothing holds") {
  for (const auto* id : {"gpu-health", "cuda-init", "p2p-memcpy", "gpu-memory", "nccl-allreduce",
                         "multi-process-sharing"}) {
    const Scratch scratch;
    const Report alone = simulate("cc-no-persistence",
                                  "--profile " + scratch.write("p.toml", cat("[probes.", id, "]")));
    CHECK(alone.exit.status == 3);
    CHECK(contains(alone.probe(id).reason, "nvidia-persistenced"));
  }
  CHECK(simulate_allowing_harm("cc-no-persistence",
                               "--profile quick --set cuda-init.params.allow_detach=true")
            .exit.status == 125);
}

TEST_CASE("bad words are counted page by page, wherever they are") {
  const Scratch scratch;
  // The context takes the first 525 MiB.
  const std::string faults = scratch.write("f.toml", R"(memory_faults = [
      { at_mib = 1549, words = 64, does = "aliases", onto_mib = 3000 },
      { at_mib = 66061, words = 7, does = "aliases", onto_mib = 70000 }])");
  const Report report = simulate("h100 --fault " + faults, "--only gpu-memory");
  const Finding& finding = report.finding("gpu-memory.bad-words");
  INFO(finding.evidence);
  CHECK(contains(finding.evidence, "71 words wrong"));
  CHECK(contains(finding.evidence, "from byte 0x40000000 (1 GiB)"));
  CHECK(contains(finding.evidence, "64 in the 2 MiB page that holds byte 0x400000fc"));
  CHECK(contains(finding.evidence, "7 in the 2 MiB page that holds byte 0x1000000018"));
}

TEST_CASE("a bit that is stuck either way is found") {
  for (const auto* way : {"stuck-high", "stuck-low"}) {
    for (const int bit : {0, 13, 31}) {
      const Report report =
          simulate(cat("h100 --set memory_faults=[{at_mib=77000,does='", way, "',bit=", bit, "}]"),
                   "--only gpu-memory --set gpu-memory.params.patterns=1");
      CHECK(contains(report.finding("gpu-memory.bad-words").summary, "1 wrong word"));
    }
  }
}

TEST_CASE("an Xid is read in each form that drivers write") {
  for (const auto* place : {"PCI:0000:1b:00", "PCI:0000:1b:00 GPU-I:05 GPU-CI:00", "0000:1b:00"}) {
    const Scratch scratch;
    const std::string log =
        cat("node.kernel_log = ['NVRM: Xid (", place, "): 94, pid=7, Contained']");
    const Report report =
        simulate("h100 --fault " + scratch.write("f.toml", log), "--only gpu-health");
    CHECK(report.finding("gpu-health.recent-xid").place == "0");
  }
}

TEST_CASE("pairs that there was no time for are no pass") {
  const Report report = simulate("workstation", "--only p2p-memcpy --set p2p-memcpy.timeout=999ms");
  CHECK(report.probe("p2p-memcpy").status == "error");
  CHECK(contains(report.probe("p2p-memcpy").reason, "time"));
}

}  // namespace test
