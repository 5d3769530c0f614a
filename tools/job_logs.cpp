#include "job_logs.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <format>
#include <map>

namespace host {
namespace {

using TextsByName = std::map<std::string, std::string>;

Strings temporary_places() { return {environment("TMPDIR"), "/tmp", "/dev/shm"}; }

std::string make_folder_in(const std::string& place) {
  std::string folder = resolve_path(place + "/probehost-exec-XXXXXX");
  return !place.empty() && mkdtemp(folder.data()) != nullptr ? folder : "";
}

/// Triage passes over a file that starts as binary data or is full of control bytes. It must read
/// this one, whatever the job has written into it.
std::string error_log(const JobEnd& end) {
  std::string text = end.errors ? end.errors->kept() : "";
  std::erase_if(text, [](unsigned char byte) {
    return byte < ' ' && (byte < '\a' || byte > '\r') && byte != '\x1b';
  });
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  text.insert(0, "probehost: the job has started.\n");
  return std::move(text) + "probehost: " + ending_of(end) + "\n";
}

/// Writes all of them, or leaves none.
SavedFiles write_logs(const TextsByName& logs, const std::string& folder) {
  if (folder.empty()) return std::unexpected("no temporary folder can be made");
  Strings files;
  for (const auto& [name, text] : logs) {
    const std::string path = std::format("{}/{}", folder, name);
    if (const auto written = replace_file(path, text); !written) {
      for (const auto& file : files) unlink(file.c_str());
      return std::unexpected(written.error());
    }
    files.push_back(path);
  }
  return files;
}

}  // namespace

std::string make_folder() {
  for (const auto& place : temporary_places()) {
    if (std::string folder = make_folder_in(place); !folder.empty()) return folder;
  }
  return {};
}

std::string ending_of(const JobEnd& end) {
  return WIFSIGNALED(end.status)
             ? std::format("the job died of signal {} ({}).", WTERMSIG(end.status),
                           strsignal(WTERMSIG(end.status)))
             : std::format("the job exited with status {}.", WEXITSTATUS(end.status));
}

SavedFiles save_output(const JobEnd& end, const std::string& folder) {
  TextsByName logs;
  logs[end.output ? "stderr.log" : "output.log"] = error_log(end);
  if (std::string output = end.output ? end.output->kept() : ""; !output.empty())
    logs["stdout.log"] = std::move(output);
  SavedFiles first_try = write_logs(logs, folder);
  if (first_try) return first_try;
  for (const auto& place : temporary_places()) {
    const std::string other = make_folder_in(place);
    if (SavedFiles files = write_logs(logs, other)) return files;
    rmdir(other.c_str());
  }
  return first_try;
}

}  // namespace host
