// The inventory, the bundle, the terminal's last screen, and what scripts get.
#include <catch2/catch_test_macros.hpp>

#include "support/report.hpp"
#include "support/terminal.hpp"

namespace test {
namespace {

using probehost::split;

/// The lines of a terminal of 80 by 24, with all that has scrolled off it.
Strings screen_of(const std::string& node) {
  Strings argv = simulator(node);
  probehost::extend(argv, probehost({}));
  return split(run_on_terminal(argv, {"NO_COLOR=1"}, 80, 24), "\r\n");
}

}  // namespace

TEST_CASE("a quick run's report has the inventory in each format that can hold it") {
  const Scratch scratch;
  const std::string file =
      scratch.write("r.json", simulate("hgx-h100-ib", "--profile quick").exit.out);
  CHECK(contains(scratch.read("r.json"), R"("fabric_manager.version": "580.178.04")"));
  for (const auto* extension : {"txt", "json", "tsv", "md", "html", "prom"}) {
    INFO(extension);
    run({probehost(
        {"report", file, "-v", "--output", scratch.path(cat("new/folder/r.", extension))})});
    const std::string text = scratch.read(cat("new/folder/r.", extension));
    for (const auto* fact :
         {"1650000000107", "692-2G520-0200-000", "96.00.DA.00.0C", "MT0000X00007",
          "MCX75310AAS-NEAT", "28.39.1002", "fabric_manager.version", "2.28.3", "580.178.04"})
      CHECK(contains(text, fact));
  }
}

TEST_CASE("a bundle holds what a ticket asks for, and obeys --redact") {
  const Scratch scratch;
  const auto unpack = [&](const std::string& flags, const std::string& name) {
    simulate("remap-failed --fault recent-xid --set env.PROBEHOST_NODE_NAME=rack7node2",
             cat("--only gpu-health --output ", scratch.path("t.tar.gz"), flags));
    return run({{"tar", "-xzOf", scratch.path("t.tar.gz"), "probehost-report" + name}}).out;
  };
  CHECK(contains(unpack("", "/report.txt"), "The serial number of GPU 3 is 1650000000103."));
  CHECK(contains(unpack("", "/report.html"), "rack7node2"));
  CHECK(contains(unpack("", "/inventory.tsv"), "GPU 3\t"));
  CHECK(contains(unpack("", "/counters.tsv"), "\tecc_uncorrected\t1\t"));
  CHECK(contains(unpack("", "/kernel.log"), "NVRM: Xid"));
  const std::string all = unpack(" --redact", "");
  CHECK(contains(all, "NVRM: Xid"));
  for (const auto* secret : {"rack7node2", "16500000001", "GPU-03000000"})
    CHECK_FALSE(contains(all, secret));
}

TEST_CASE("at 80 by 24 the verdict and its fix are on the last screen") {
  for (const auto* node :
       {"nvle-peers-fail", "old-compat", "remap-pending", "gpu-corrupts-peers"}) {
    INFO(node);
    const Strings lines = screen_of(node);
    const auto verdict =
        std::ranges::find_if(lines, [](auto& line) { return contains(line, "Verdict:"); });
    CHECK(lines.end() - verdict < 24);
    CHECK(std::any_of(verdict, lines.end(), [](auto& line) { return line.starts_with("fix "); }));
  }
}

TEST_CASE("commands stand whole, with real values, and GPUs are given as ranges") {
  CHECK(probehost::has(screen_of("remap-pending"), "sudo nvidia-smi -r -i 3"));
  CHECK(screen_of("old-compat").back().starts_with("export LD_LIBRARY_PATH=/"));
  CHECK(probehost::has(screen_of("nvle-peers-fail"), "on    GPUs 0-7"));
  CHECK(probehost::has(screen_of("few-files"), "ulimit -n hard"));
}

TEST_CASE("a symptom of a symptom names the root cause as the one to fix") {
  Strings named = screen_of("gpu-off-the-bus");
  std::erase_if(named, [](const auto& line) { return !line.starts_with("from "); });
  CHECK(named == Strings(2, "from  cuda-init.gpu-lost, which is the one to fix"));
}

TEST_CASE("no built-in fix has a command for root inside a sentence") {
  for (const auto* query : {"*", "errors.*"}) {
    const std::string text = run({{installed("bin/probehost"), "explain", query}}).out;
    REQUIRE(text.size() > 10'000);
    for (const auto& line : split(text, "\n")) {
      INFO(line);
      CHECK((!contains(line, "sudo ") || line.starts_with("sudo ") ||
             line.starts_with("fix       sudo ") || line.starts_with("cause ")));
    }
  }
}

TEST_CASE("a command gives JSON, and refuses a format or a file that it lacks") {
  for (const auto* command : {"list", "list command", "explain 802", "check quick", "--dry-run"}) {
    INFO(command);
    CHECK(run({probehost(words(cat(command, " --format json")))}).out.starts_with("{"));
    CHECK(run({probehost(words(cat(command, " --format tsv")))}).status == 2);
  }
  CHECK(run({probehost(words("list --output x.json"))}).status == 2);
  const Exit invalid = run({probehost(words("check absent --format json"))});
  CHECK(invalid.status == 2);
  CHECK(contains(invalid.out, R"("valid": false)"));
}

TEST_CASE("a command's help shows only its own flags") {
  const auto help = [](const char* command) { return run({probehost({command, "--help"})}).out; };
  for (const auto* command : {"new-plugin", "list", "explain", "report", "diff"})
    CHECK_FALSE(contains(help(command), "--gpus"));
  CHECK(contains(help("triage"), "--gpus"));
  CHECK(contains(help("report"), "--slow-below"));
}

TEST_CASE("a plugin runs without a profile, with the probes that it needs") {
  const std::string plain = installed("lib/probehost/test-plugins/plain.so");
  CHECK(simulate("h100", "--plugin " + plain).statuses() == "pass");
  CHECK(simulate("h100", "--only plain --plugin-dir " + installed("lib/probehost/test-plugins"))
            .probe("plain")
            .status == "pass");
  CHECK(simulate("h100", "--profile quick --plugin " + plain).probes.size() == 5);
  const Report memory = simulate("h100", cat("--set gpu-memory.params.percent=5 --plugin ",
                                             installed("lib/probehost/plugins/gpu-memory.so")));
  CHECK(memory.statuses() == "pass pass");
  CHECK(memory.probes.front().id == "cuda-init");
  CHECK(run({probehost({"--plugin", "absent.so"})}).status == 2);
}

}  // namespace test
