// What a fleet's view and diff find between the reports of simulated nodes.
#include <catch2/catch_test_macros.hpp>
#include <probehost/files.hpp>

#include "support/report.hpp"

namespace test {
namespace {

const std::string released = PROBEHOST_SOURCE_DIR "/tests/released/0.1/reports/pass/report.json";

/// Returns the report's path.
std::string save(const Scratch& folder, const std::string& host, const std::string& changes = "",
                 const std::string& only = "gpu-health,gpu-memory,host-health") {
  return folder.write(
      host + ".json",
      simulate(cat("workstation --set node.adapters=1 --set env.PROBEHOST_NODE_NAME=", host, " ",
                   changes),
               "--only " + only)
          .exit.out);
}

/// With each run of white space as one space.
std::string view(const Strings& arguments) {
  return probehost::join(probehost::split(run({probehost(arguments)}).out, " \n"), " ");
}

}  // namespace

TEST_CASE("a fleet names the part with the odd firmware, and the straggler") {
  const Scratch folder;
  save(folder, "a");
  save(folder, "b", "--set gpus.2.vbios=96.00.74.00.01 --set adapter.firmware=28.1.1");
  save(folder, "c", "--set gpus.1.memory_bandwidth=700");
  save(folder, "d", "--set jobs=[{gpus=[3],memory_mib=30000}]");
  const std::string text = view({"report", folder.path()});
  INFO(text);
  CHECK(contains(text, "GPU vbios 96.00.74.00.01 b (GPU 2)"));
  CHECK(contains(text, "adapter firmware 28.1.1 b 28"));
  CHECK(contains(text, "fill_bandwidth gpu=1"));
  CHECK(contains(text, " d GPU 3 is busy"));
  CHECK_FALSE(contains(view({"report", folder.path(), "--slow-below", "50%"}), "Slower"));
  CHECK(run({probehost({"report", folder.path(), "--slow-below", "0.9"})}).status == 2);
  for (const auto* format : {"html", "tsv", "prometheus", "json", "markdown"}) {
    INFO(format);
    const std::string other = view({"report", folder.path(), released, "--format", format});
    for (const auto* fact : {"96.00.74.00.01", "fill_bandwidth gpu=1", "simulated-pass"})
      CHECK(contains(other, fact));
  }
}

TEST_CASE("a fleet's table has a row for each node, and no formula") {
  const Scratch folder;
  save(folder, "=1+1");
  save(folder, "b");
  const Strings rows = probehost::split(
      run({probehost({"report", folder.path(), "--expect", "c", "--format", "tsv"})}).out, "\n");
  REQUIRE(rows.size() == 4);
  CHECK(rows[1].starts_with("'=1+1\tpass\t"));
  CHECK(rows[3].starts_with("c\tinconclusive\t"));
  for (const auto* text : {"=cmd()", "@sum", "-1+2", R"(\"=1\")", " +x"}) {
    const Report report = run_profile(
        cat("[probes.scripted]\nparams.fail = ['cause']\nparams.text = \"", text, "\""));
    CHECK(contains(
        run({probehost({"report", folder.write("r", report.exit.out), "--format", "tsv"})}).out,
        "\tfail\t'"));
  }
}

TEST_CASE("diff shows findings, swapped parts, versions and rates") {
  const Scratch before;
  const Scratch after;
  save(before, "a", "--set gpus.3.health.remap_failed=true");
  save(after, "a",
       "--set gpus.3.serial=N123 --set driver.version=590.1.2 --set gpus.0.memory_bandwidth=700");
  for (const auto* host : {"same", "gone"}) save(before, host);
  save(after, "same");
  const std::string text = view({"diff", before.path(), after.path()});
  INFO(text);
  for (const auto* line :
       {"on 2 of 3 nodes", "went gpu-health.memory-worn-out on GPU 3: fail", "swapped GPU 3 was",
        "serial N123", "driver.version: 580.178.04 -> 590.1.2", "fill_bandwidth gpu=0",
        "gone went its report"})
    CHECK(contains(text, line));
  const auto status = [](const Strings& arguments) { return run({probehost(arguments)}).status; };
  CHECK(status({"diff", before.path(), after.path()}) == 1);
  CHECK(status({"diff", before.path("same.json"), after.path("same.json")}) == 0);
  CHECK(status({"diff", before.path("same.json"), after.path()}) == 2);
  CHECK(status({"diff", before.path("same.json"), after.path("none.json")}) == 2);
  CHECK(status({"diff", before.path()}) == 2);
  CHECK(status({"diff", before.path(), after.path(), "--format", "html"}) == 2);
}

TEST_CASE("a rate may move as much as its probe says that it varies") {
  const Scratch folder;
  const auto with_rate = [&](const std::string& rate) {
    return save(folder, rate, "--set node.virtual_machine=true --set gpu.host_bandwidth=" + rate,
                "p2p-memcpy");
  };
  const std::string before = with_rate("25");
  CHECK_FALSE(
      contains(view({"diff", before, with_rate("21"), "--format", "json"}), "host_bandwidth"));
  CHECK(contains(view({"diff", before, with_rate("15"), "--format", "json"}), "host_bandwidth"));
}

TEST_CASE(
    "diff does not call a finding gone that was not tested, nor what a release lacks changed") {
  const Scratch folder;
  CHECK(contains(view({"diff", save(folder, "a", "--set gpus.3.health.remap_failed=true"),
                       save(folder, "b", "", "gpu-memory")}),
                 "memory-worn-out on GPU 3: fail -> not tested"));
  const std::string text =
      view({"diff", released, folder.write("w.json", simulate("workstation").exit.out)});
  INFO(text);
  CHECK_FALSE(contains(text, "swapped"));
  CHECK(text.find("GPU 0 serial") > text.find("unknown"));
}

}  // namespace test
