#pragma once

#include "support/process.hpp"

namespace test {

/// All that a command writes to a terminal of that size.
std::string run_on_terminal(const Strings& argv, Strings env, unsigned short columns = 100,
                            unsigned short rows = 40);

}  // namespace test
