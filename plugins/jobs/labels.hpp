// Who wrote a line, by the labels that launchers and libraries put in front of it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace probehost::jobs {

/// What a line or a file's name tells of a process. A number that it does not tell is -1.
struct Writer {
  int rank = -1;   // global
  int task = -1;   // of srun or mpirun; it counts nodes if another launcher runs inside it
  int local = -1;  // among the ranks of one launcher
  int pid = -1;
  std::string host{};
  /// The rank in some process group. It is global only in the default group.
  int group_rank = -1;

  auto operator<=>(const Writer&) const = default;
  /// Takes what it lacks from `other`.
  void fill_from(const Writer& other);
  [[nodiscard]] bool names_a_process() const {
    return rank >= 0 || task >= 0 || local >= 0 || pid >= 0;
  }
};

struct Labelled {
  Writer writer;
  std::string_view text;  // what follows the labels
  /// It has the "[rank3]: " that PyTorch puts on an exception which nothing caught.
  bool uncaught = false;
  bool in_pod = false;
};

Labelled read_labels(std::string_view line);

/// Where another rank's output begins in the middle of this line; its size if none does.
std::size_t end_of_first_writer(std::string_view line);

/// A line of a container runtime's log: "TIME stdout|stderr F|P TEXT".
struct RuntimeLine {
  bool is_stderr = false;
  bool is_partial = false;  // the next line of that stream goes on with it
  std::string_view text;
};
std::optional<RuntimeLine> as_runtime_line(std::string_view line);

/// What a file's path says of its lines.
struct PathLabels {
  Writer writer{};
  int attempt = -1;
  std::string job{};  // Slurm's id
  /// The folder of one launcher's files, if it writes one for each rank.
  std::string launcher_folder{};
  bool in_pod = false;
};
PathLabels read_path(const std::string& path);

/// A number that can be a rank or a PID; -1 for any other text.
int to_number(std::string_view digits);
/// Whether the text can be a host's name or address, and is safe in a command.
bool is_host_name(std::string_view text);
/// The text if it can be a host's name, or else nothing.
inline std::string host_from(std::string_view text) {
  return is_host_name(text) ? std::string(text) : "";
}

}  // namespace probehost::jobs
