// What `exec` knows of a Python job: its environment, and PyTorch's flight recorder.
#pragma once

#include <ctime>

#include "base/text.hpp"

namespace host {

/// The variables under which the node is to be tested: those that a leading `env` gives the job
/// or takes from it, and the Python environment that its program lies in.
Strings variables_of_job(const Strings& argv);

/// The variables that switch the flight recorder on and send its dumps to `folder`, other than
/// those that the user has set. `folder` may be empty.
Strings recorder_variables(const Strings& argv, const std::string& folder);

/// The dumps that were written since `started`, to `folder` or to the user's own place.
Strings find_dumps(const Strings& argv, const std::string& folder, std::time_t started);

}  // namespace host
