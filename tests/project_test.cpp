// Rules that hold for the project as a whole.
#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <probehost/files.hpp>
#include <set>

#include "support/report.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;
using probehost::list_folder;
using probehost::read_file;

const fs::path source = PROBEHOST_SOURCE_DIR;

}  // namespace

TEST_CASE("the page of findings is what the catalogues give") {
  const Exit exit = run({{installed("bin/probehost"), "explain", "*", "--markdown"}});
  REQUIRE(exit.out.size() > 10'000);
  INFO("run ./dev docs");
  CHECK(read_file(source / "docs/findings.md").ends_with(exit.out));
}

TEST_CASE("the page of metrics lists what the probes report, with units and labels") {
  std::set<std::string> reported;
  std::vector<Report> reports{Cluster({"hgx-h100-ib", "hgx-h100-ib"}).report(1)};
  for (const auto* node :
       {"hgx-h100-ib --fault host-memory-errors", "hgx-b200", "h100 --set gpu.architecture=70"})
    reports.push_back(simulate(node, "--set gpu-compute.params.duration=600ms"));
  for (const auto& report : reports) {
    for (const auto& probe : report.probes) {
      for (const auto& metric : probe.metrics) {
        Strings words{probe.id, metric.name};
        if (!metric.unit.empty()) words.push_back(metric.unit);
        for (const auto& [label, value] : metric.labels) words.push_back(label);
        reported.insert(probehost::join(words, " "));
      }
    }
  }
  std::set<std::string> listed;
  std::string probe;
  for (const auto& line : probehost::split(read_file(source / "docs/metrics.md"), "\n")) {
    if (line.starts_with("## ")) probe = line.substr(3);
    if (probe.empty() || !line.starts_with("| `")) continue;
    const std::string without_meaning = line.substr(0, line.rfind(" | "));
    listed.insert(cat(probe, " ", probehost::join(probehost::split(without_meaning, "|`, "), " ")));
  }
  CHECK(listed == reported);
}

TEST_CASE("every shipped profile is valid") {
  for (const auto& name : list_folder(installed("share/probehost/profiles"))) {
    const Exit exit = run({{installed("bin/probehost"), "check", name}});
    INFO(exit.err);
    CHECK(exit.status == 0);
  }
}

TEST_CASE("the core knows no GPU, and plugins know no core") {
  const auto includes = [](const std::string& folder) {
    std::string lines;
    for (const auto& file : fs::recursive_directory_iterator(source / folder)) {
      for (const auto& line : probehost::split(read_file(file.path()), "\n"))
        lines += line.starts_with("#include") ? line + "\n" : "";
    }
    return lines;
  };
  for (const auto* part : {"cuda", "nvml", "nccl", "probehost/gpu"})
    CHECK_FALSE(contains(includes("core"), part));
  for (const auto& line : probehost::split(includes("plugins") + includes("sdk/lab"), "\n")) {
    INFO(line);
    CHECK_FALSE(contains(line, "<core/"));
    CHECK_FALSE((contains(line, "\"") && contains(line, "/")));
  }
}

TEST_CASE("what is shipped needs only glibc") {
  Strings files{installed("bin/probehost"), installed("bin/probehost-sim"),
                installed("libexec/probehost-tools")};
  for (const auto* folder : {"lib/probehost/plugins/", "lib/probehost/sim/"}) {
    for (const auto& name : list_folder(installed(folder)))
      files.push_back(installed(folder + name));
  }
  REQUIRE(files.size() >= 12);
  const Strings glibc{"linux-vdso", "libc", "libm", "libdl", "libpthread", "librt", "statically"};
  for (const auto& file : files) {
    const Exit exit = run({{"ldd", file}});
    REQUIRE(exit.status == 0);
    for (const auto& line : probehost::split(exit.out, "\n")) {
      INFO(file << ": " << line);
      CHECK((contains(line, "ld-linux") ||
             probehost::has(glibc, probehost::split(line, ". ").front())));
    }
  }
}

}  // namespace test
