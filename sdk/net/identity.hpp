// Puts into the report what tells one RDMA adapter from another.
#pragma once

#include <probehost/probe.hpp>

#include "ports.hpp"

namespace probehost::net {

/// The part number and the serial number in a card's Vital Product Data, as the labels
/// part_number and serial.
Labels read_vpd(std::string_view bytes);

/// Makes a subject of each port. Only root may read the serial and part numbers.
void publish_identities(const Probe& probe, const Ports& ports);

}  // namespace probehost::net
