// The includes between the core's stages go one way, as core/CMakeLists.txt declares.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <map>

#include "base/files.hpp"

namespace host {
namespace {

namespace fs = std::filesystem;

const fs::path project = PROBEHOST_SOURCE_DIR;

Strings lines_in(const fs::path& file) { return split(read_file(file, 1U << 20U).value(), '\n'); }

struct Stage {
  std::string name;
  Strings uses;
};

/// In the order of their declaration.
std::vector<Stage> declared_stages() {
  constexpr std::string_view call = "add_stage(";
  std::vector<Stage> stages;
  for (const auto& line : lines_in(project / "core/CMakeLists.txt")) {
    if (!line.starts_with(call)) continue;
    const auto end = std::min(line.find(" LIBRARIES"), line.find(')'));
    Strings words = split(line.substr(0, end).substr(call.size()), ' ');
    std::erase(words, "USES");
    stages.push_back({.name = words.front(), .uses = {words.begin() + 1, words.end()}});
  }
  return stages;
}

/// For each file of `folder`, the first folder of each path that it includes.
std::multimap<std::string, std::string> included_folders(const fs::path& folder, char opening) {
  const std::string directive = std::string("#include ") + opening;
  std::multimap<std::string, std::string> found;
  for (const auto& file : fs::recursive_directory_iterator(folder)) {
    if (!file.is_regular_file()) continue;
    for (const auto& line : lines_in(file)) {
      if (line.starts_with(directive))
        found.emplace(file.path(), line.substr(0, line.find('/')).substr(directive.size()));
    }
  }
  return found;
}

}  // namespace

TEST_CASE("each folder of the core is a stage, and uses only stages declared before it") {
  Strings declared;
  for (const auto& [name, uses] : declared_stages()) {
    for (const auto& used : uses) {
      INFO(name << " uses " << used);
      CHECK(contains(declared, used));
    }
    declared.push_back(name);
  }
  Strings folders;
  for (const auto& entry : fs::directory_iterator(project / "core")) {
    if (entry.is_directory()) folders.push_back(entry.path().filename());
  }
  CHECK(std::ranges::is_permutation(folders, declared));
}

TEST_CASE("a stage includes only from itself and the stages that it uses") {
  const auto stages = declared_stages();
  REQUIRE_FALSE(stages.empty());
  for (const auto& [name, uses] : stages) {
    const auto includes = included_folders(project / "core" / name, '"');
    CHECK_FALSE(includes.empty());
    for (const auto& [file, folder] : includes) {
      INFO(file << " includes from " << folder);
      CHECK((folder == name || contains(uses, folder)));
    }
    for (const auto& [file, folder] : included_folders(project / "core" / name, '<')) {
      INFO(file << " includes from " << folder << " with angle brackets");
      CHECK_FALSE((folder == "core" || std::ranges::contains(stages, folder, &Stage::name)));
    }
  }
}

TEST_CASE("the common code includes nothing else of the project") {
  CHECK(included_folders(project / "common", '"').empty());
  for (const auto& [file, folder] : included_folders(project / "common", '<')) {
    INFO(file << " includes from " << folder);
    CHECK((folder == "common" || (folder != "probehost" && !is_directory(project / folder))));
  }
}

}  // namespace host
