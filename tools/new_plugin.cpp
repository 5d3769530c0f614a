#include <filesystem>
#include <format>

#include "base/destination.hpp"
#include "cli/installed.hpp"
#include "cli/setup.hpp"
#include "commands.hpp"
#include "report/formats.hpp"

namespace host {
namespace {

namespace fs = std::filesystem;

/// The templates are working projects with this name.
constexpr std::string_view placeholder = "my-probe";
constexpr std::size_t largest_template = std::size_t{1} << 20;

std::string replaced(std::string text, std::string_view part, std::string_view with) {
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + with.size()))
    text.replace(at, part.size(), with);
  return text;
}

std::string shell_word(const std::string& text) {
  const auto plain = [](char letter) {
    return is_identifier(std::string{'a', letter}) || letter == '/' || letter == '.';
  };
  return std::ranges::all_of(text, plain) ? text : "'" + replaced(text, "'", R"('\'')") + "'";
}

void check_request(const Options& options, const std::string& folder, Problems& problems) {
  const std::string& name = options.subject;
  // CMake keeps these names for its own targets.
  const Strings reserved{"all", "clean", "help", "install", "test", "package"};
  if (!is_identifier(name) || name != lower(name) || name.starts_with("lib") ||
      name.starts_with("probehost") || contains(reserved, name)) {
    problems.add(
        {"new-plugin"},
        std::format(
            "'{}' cannot name a plugin: use lower-case letters, digits, - and _, not starting with "
            "lib or probehost, and none of {}",
            name, join(reserved, ", ")));
  } else if (Problems absent; !installed_plugins(options, name, absent).empty()) {
    problems.add({"new-plugin"}, std::format("a plugin named '{}' is installed already", name));
  }
  if (std::error_code error; fs::exists(folder, error) &&
                             (!fs::is_directory(folder, error) || !fs::is_empty(folder, error))) {
    problems.add({"new-plugin"},
                 std::format("'{}' is there already, and is no empty folder", folder));
  }
}

std::expected<void, std::string> write_project(const Options& options, const std::string& folder) {
  std::error_code error;
  const fs::directory_iterator files(shipped(options.in_c ? "templates/c" : "templates/cpp"),
                                     error);
  if (error) return std::unexpected("this install has no templates");
  if (auto made = make_folders(folder); !made) return made;
  for (const auto& file : files) {
    const auto written =
        read_file(file.path(), largest_template).and_then([&](const std::string& text) {
          return replace_file(fs::path(folder) / file.path().filename(),
                              replaced(text, placeholder, options.subject));
        });
    if (!written) return written;
  }
  return {};
}

}  // namespace

int new_plugin_command(const Options& options) {
  const std::string folder = options.folder.empty() ? options.subject : options.folder;
  Problems problems;
  check_request(options, folder, problems);
  if (const auto written =
          problems.empty() ? write_project(options, folder) : std::expected<void, std::string>{};
      !written) {
    problems.add({"new-plugin"}, std::format("cannot write '{}': {}", folder, written.error()));
  }
  if (print_problems(problems)) return exit_usage;

  const std::string prefix = directory_of(directory_of(real_path("/proc/self/exe")));
  Page page({});
  page.rest(std::format("Wrote the plugin {}. To build, test and run it:", options.subject))
      .blank();
  for (const auto& command :
       Strings{"cd " + shell_word(folder),
               "cmake -S . -B build -DCMAKE_PREFIX_PATH=" + shell_word(prefix),
               "cmake --build build", "ctest --test-dir build",
               shell_word(prefix + "/bin/probehost") + " --profile profile.toml"}) {
    page.cell("  ").rest(command);
  }
  return print(page.text(), exit_pass);
}

}  // namespace host
