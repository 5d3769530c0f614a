// Writes what `exec` has kept of a failed job to files, for triage and for the user.
#pragma once

#include "job.hpp"

namespace host {

/// A new folder in the first temporary folder that takes one. Empty if none does.
std::string make_folder();

/// "the job exited with status 1." Triage knows this sentence.
std::string ending_of(const JobEnd& end);

/// Returns the files, which are in another folder if `folder` is full. Empty if all places are.
Strings save_output(const JobEnd& end, const std::string& folder);

}  // namespace host
