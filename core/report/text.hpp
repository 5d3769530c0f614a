#pragma once

#include "report/formats.hpp"

namespace host {

/// For people. The verdict and its fix come last, and fit on the terminal's last screen.
std::string render_text(const Report& report, const Rendering& how);

}  // namespace host
