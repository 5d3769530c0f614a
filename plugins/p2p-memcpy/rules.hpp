// Pure functions from the measured copies to findings.
#pragma once

#include "measure.hpp"

namespace probehost::p2p {

using Findings = std::vector<Finding>;

/// In the evidence of one finding.
inline constexpr std::size_t most_copies_shown = 4;

/// In GB/s; zero is none.
struct Floors {
  double host = 0;
  double peer = 0;
};

/// "GPU 0 to GPU 3 by engine".
std::string describe(const Observed& seen, const Copy& copy);

/// "Peer copies with GPU 3".
std::string copies_of(const lab::Blame& blamed, const std::vector<Gpu>& gpus);

/// Wrong data, errors and hangs.
Findings judge_controls(const Observed& seen);
Findings judge_pairs(const Observed& seen);
/// Why plain peer access may fail under encrypted NVLink, likeliest first.
Strings encrypted_nvlink_candidates(const Observed& seen);
bool has_old_firmware(const Observed& seen);
std::string encrypted_nvlink_fix(bool old_firmware);

Findings judge_speed(const Observed& seen, Floors floors);

std::vector<Entry> catalogue();
std::map<std::string, Strings> signatures();

}  // namespace probehost::p2p
