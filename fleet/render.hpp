#pragma once

#include "fleet.hpp"
#include "sections.hpp"

namespace host {

/// The names of the formats that a fleet has.
Strings fleet_formats();
std::string render_fleet(const Fleet& fleet, std::string_view format, Terminal terminal);

Document document_of(const Fleet& fleet);
/// By host, what it has that most others do not, as in "GPU vbios 96.00.74.00.01 (GPU 2)".
std::map<std::string, Strings> oddities_of(const Fleet& fleet);
/// "2600.0 GB/s against a median of 3188.0, in gpu-memory fill_bandwidth gpu=5".
std::string text_of(const Outlier::Slow& slow);

std::string render_json(const Fleet& fleet);
std::string render_html(const Fleet& fleet);
std::string render_tsv(const Fleet& fleet);
std::string render_prometheus(const Fleet& fleet);

}  // namespace host
