#include "python_job.hpp"

#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <span>

#include "base/files.hpp"

namespace host {
namespace {

/// PyTorch has renamed two of the variables. It still reads the old names, but warns of them.
struct Names {
  const char* older;
  const char* newer;
};
constexpr Names buffer_size{.older = "TORCH_NCCL_TRACE_BUFFER_SIZE",
                            .newer = "TORCH_FR_BUFFER_SIZE"};
constexpr Names dump_file{.older = "TORCH_NCCL_DEBUG_INFO_TEMP_FILE",
                          .newer = "TORCH_FR_DUMP_TEMP_FILE"};
constexpr Names dump_on_timeout{.older = "TORCH_NCCL_DUMP_ON_TIMEOUT",
                                .newer = "TORCH_NCCL_DUMP_ON_TIMEOUT"};
constexpr std::pair first_with_newer_names(2, 8);

/// The job's value of a variable. As in `env`, the last word about it counts.
std::string value_of(const char* name, const Strings& own) {
  const std::string start = std::string(name) + "=";
  for (const auto& one : own | std::views::reverse) {
    if (one == name) return {};
    if (one.starts_with(start)) return one.substr(start.size());
  }
  return environment(name);
}

std::string value_of(Names names, const Strings& own) {
  const std::string newer = value_of(names.newer, own);
  return newer.empty() ? value_of(names.older, own) : newer;
}

/// Above the `bin` folder that holds the program. Links are not followed, since a virtual
/// environment's Python is one.
std::string prefix_of(const std::string& program, const Strings& own) {
  if (program.contains('/')) return directory_of(directory_of(resolve_path(program)));
  for (const auto& folder : split(value_of("PATH", own), ':')) {
    const std::string path = resolve_path(program, folder);
    if (is_file(path)) return directory_of(directory_of(path));
  }
  return {};
}

bool has_newer_names(const Strings& own) {
  std::string prefix = value_of("VIRTUAL_ENV", own);
  if (prefix.empty()) prefix = value_of("CONDA_PREFIX", own);
  if (prefix.empty()) prefix = prefix_of("python3", own);
  if (prefix == "/usr") prefix = "/usr/local";
  glob_t found{};
  glob((prefix + "/lib/python3*/*-packages/torch-[0-9]*-info").c_str(), 0, nullptr, &found);
  std::pair<int, int> version;
  for (const std::string_view path : std::span(found.gl_pathv, found.gl_pathc)) {
    const std::string_view number = path.substr(path.rfind("torch-") + 6);
    const char* dot = std::from_chars(number.begin(), number.end(), version.first).ptr;
    std::from_chars(dot + 1, number.end(), version.second);
  }
  globfree(&found);
  return version >= first_with_newer_names;
}

}  // namespace

Strings variables_of_job(const Strings& argv) {
  Strings own;
  auto word = argv.begin();
  if (stem_of(*word) == "env") {
    for (++word; argv.end() - word >= 2 && *word == "-u"; word += 2) own.push_back(word[1]);
    for (; word != argv.end() && word->contains('=') && !word->starts_with('-'); ++word)
      own.push_back(*word);
  }
  // A launcher such as mpirun may come from another environment than the one that is active.
  if (word == argv.end() ||
      !(word->contains('/') || word->starts_with("python") || *word == "torchrun"))
    return own;
  const std::string prefix = prefix_of(*word, own);
  if (is_file(prefix + "/pyvenv.cfg") || is_directory(prefix + "/conda-meta"))
    own.push_back("VIRTUAL_ENV=" + prefix);
  return own;
}

Strings recorder_variables(const Strings& argv, const std::string& folder) {
  const Strings own = variables_of_job(argv);
  if (value_of(buffer_size, own) == "0") return {};
  const bool is_newer = has_newer_names(own);
  Strings variables;
  const auto add = [&](Names names, const std::string& value) {
    if (value_of(names, own).empty())
      variables.push_back(std::string(is_newer ? names.newer : names.older) + "=" + value);
  };
  add(buffer_size, "2000");
  add(dump_on_timeout, "1");
  if (!folder.empty()) add(dump_file, folder + "/trace_");
  return variables;
}

Strings find_dumps(const Strings& argv, const std::string& folder, std::time_t started) {
  std::string start = value_of(dump_file, variables_of_job(argv));
  if (start.empty()) start = folder + "/trace_";
  const std::string place = start.substr(0, start.rfind('/') + 1);
  Strings dumps;
  for (const auto& name : stems_in(place + ".", "")) {
    struct stat status{};
    const std::string path = place + name;
    const bool has_rank = path.starts_with(start) && path.size() > start.size() &&
                          path.find_first_not_of("0123456789", start.size()) == std::string::npos;
    if (has_rank && stat(path.c_str(), &status) == 0 && status.st_mtime >= started)
      dumps.push_back(resolve_path(path));
  }
  return dumps;
}

}  // namespace host
