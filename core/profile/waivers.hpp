// The [[waivers]] of a profile.
#pragma once

#include "profile/document.hpp"
#include "profile/profile.hpp"

namespace host {

void read_waivers(const Node& node, Profile& profile, Problems& problems);

/// A waiver's hosts may be written without their domain, and with `*`.
std::vector<Waiver> waivers_for(const Profile& profile, const std::string& host);

}  // namespace host
