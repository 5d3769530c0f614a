// Writes what `exec` has kept of a failed job to files, for triage and for the user.
#pragma once

#include <expected>

#include "job.hpp"

namespace host {

/// A new folder in the first temporary folder that takes one. Empty if none does.
std::string make_folder();

/// "the job exited with status 1." Triage knows this sentence.
std::string ending_of(const JobEnd& end);

using SavedFiles = std::expected<Strings, std::string>;

/// The files are in another folder if `folder` is full. If no place takes them, the error says why
/// `folder` did not.
SavedFiles save_output(const JobEnd& end, const std::string& folder);

}  // namespace host
