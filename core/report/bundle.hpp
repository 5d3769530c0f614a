#pragma once

#include "model/report.hpp"

namespace host {

/// A .tar.gz with all that a vendor's ticket asks for. Every file in it is made from the report.
std::string render_bundle(const Report& report);

}  // namespace host
