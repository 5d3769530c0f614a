#include "identity.hpp"

#include <probehost/files.hpp>

namespace probehost::net {
namespace {

// The large resources of the PCI specification. Each has a tag and a length of 16 bits.
constexpr unsigned name_tag = 0x82;
constexpr unsigned read_only_tag = 0x90;
constexpr std::size_t vpd_header_bytes = 3;
/// Both come first, and the card gives only four bytes for each request.
constexpr std::size_t bytes_read = 512;

unsigned byte_at(std::string_view bytes, std::size_t index) {
  return static_cast<unsigned char>(bytes[index]);
}

/// Takes a header and its `length` bytes off `bytes`, and returns the latter.
std::string_view take(std::string_view& bytes, std::size_t length) {
  const std::string_view body = bytes.substr(vpd_header_bytes, length);
  bytes.remove_prefix(vpd_header_bytes + body.size());
  return body;
}

std::string text_of(std::string_view field) { return trim(field.substr(0, field.find('\0'))); }

}  // namespace

Labels read_vpd(std::string_view bytes) {
  Labels labels;
  while (bytes.size() > vpd_header_bytes &&
         (byte_at(bytes, 0) == name_tag || byte_at(bytes, 0) == read_only_tag)) {
    const bool is_name = byte_at(bytes, 0) == name_tag;
    std::string_view body = take(bytes, byte_at(bytes, 1) | (byte_at(bytes, 2) << 8U));
    while (!is_name && body.size() >= vpd_header_bytes &&
           body.size() >= vpd_header_bytes + byte_at(body, 2)) {
      const std::string_view keyword = body.substr(0, 2);
      const std::string value = text_of(take(body, byte_at(body, 2)));
      if (keyword == "PN") labels["part_number"] = value;
      if (keyword == "SN") labels["serial"] = value;
    }
  }
  return labels;
}

void publish_identities(const Probe& probe, const Ports& ports) {
  std::map<std::string, Labels> cards;
  for (const auto& port : ports) {
    const auto [card, is_new] = cards.try_emplace(port.card());
    if (is_new && !port.pci.empty())
      card->second =
          read_vpd(read_file(on_node(cat("/sys/bus/pci/devices/", port.pci, "/vpd")), bytes_read));
    Labels labels = card->second;
    // Any user can read this name, so all reports of a node agree on it.
    labels["name"] = trim(
        cat(node_text(cat("/sys/class/infiniband/", port.adapter, "/hca_type")), " ", port.board));
    labels.insert({{"kind", "adapter"},
                   {"adapter", port.name()},
                   {"pci", port.pci},
                   {"firmware", port.firmware}});
    std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
    probe.subject(port.subject(), labels);
  }
}

}  // namespace probehost::net
