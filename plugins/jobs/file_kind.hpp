// Tells a log from the other files in a job's folder.
#pragma once

#include <string_view>

namespace probehost::jobs {

/// How much of a file's start is enough to tell.
inline constexpr std::size_t head_bytes = std::size_t{64} << 10U;

/// Checkpoints, core files, libraries, images and the like.
bool is_binary(std::string_view name, std::string_view head);

/// Text that may quote an error which never happened: source code, documents, settings and data
/// sets.
bool is_other_text(std::string_view name, std::string_view head);

/// Whether a folder of this name holds only installed software or a repository's history.
bool is_software_folder(std::string_view name);

}  // namespace probehost::jobs
