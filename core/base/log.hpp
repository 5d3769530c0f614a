// The log, on stderr. Writing to it never waits: a reader that has stopped must not stop the clock
// of a run.
#pragma once

#include <string_view>

#include "base/units.hpp"

namespace host {

/// Details are shown only when `verbose`.
void start_log(bool verbose);
void log_detail(std::string_view text);
void log_notice(std::string_view text);
/// Shows text that is worth nothing later, such as a progress line, if the reader is keeping up.
void log_passing(std::string_view bytes);
/// Waits for the reader to take what it has not yet. What is left at `deadline` is dropped.
void flush_log(Millis deadline);

}  // namespace host
