// Puts into the report what tells one GPU from another.
#pragma once

#include <probehost/gpu/inventory.hpp>

namespace probehost::lab {

/// Gives each GPU's subject its serial number, part number, VBIOS and InfoROM version, and sets the
/// fact driver.version. What a GPU does not have is left out.
void publish_identities(const Probe& probe, const gpu::Inventory& inventory);

}  // namespace probehost::lab
