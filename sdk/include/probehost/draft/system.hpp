// Draft: more of what /proc and /sys say of the node. None of it needs CUDA.
#pragma once

#ifndef PROBEHOST_USE_DRAFTS
#error "Drafts may change in any release. Define PROBEHOST_USE_DRAFTS to use them."
#endif

#include <probehost/system.hpp>

namespace probehost::sys {

/// Where a device sits on the PCI bus.
struct PciPosition {
  Strings bridges{};      // from the root down
  Strings acs_bridges{};  // those that redirect peer traffic; only root can see that
  std::string iommu{};    // the type of its domain, when that translates addresses
  std::string numa_node{};
};

PciPosition pci_position(const std::string& address);
/// Whether the two sit behind one PCIe switch.
bool share_a_switch(const PciPosition& one, const PciPosition& other);

/// The names of the interfaces that are up and have an address.
Strings network_interfaces();
/// The size of /dev/shm in bytes.
std::uint64_t shm_size();

/// The folders of this process's control group and of those above it, from the inside out.
Strings control_groups(const std::string& controller);
/// The host's available memory in bytes, or the limit of a control group if that is less.
std::uint64_t memory_limit();

}  // namespace probehost::sys
