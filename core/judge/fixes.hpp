// Fits a finding's fix to the parts that it blames.
#pragma once

#include "model/report.hpp"

namespace host {

/// In a command, the name of a subject's label in capitals becomes its value, as in "-i INDEX". A
/// fix that speaks of replacing a part gains its serial number.
void complete_fix(const Report& report, Finding& finding);

}  // namespace host
