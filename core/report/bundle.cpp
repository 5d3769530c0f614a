#include "report/bundle.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <ctime>
#include <format>
#include <memory>

#include "model/inventory.hpp"
#include "model/report_json.hpp"
#include "report/documents.hpp"
#include "report/text.hpp"
#include "report/tsv.hpp"

namespace host {
namespace {

Labels files_of(const Report& report) {
  Labels files{{"report.txt", render_text(report, {.with_inventory = true})},
               {"report.json", render_json(report)},
               {"report.html", render_html(report)},
               {"versions.tsv", tsv_row({"software", "version"})},
               {"counters.tsv", tsv_row({"probe", "name", "value", "unit", "labels"})}};
  std::string& inventory = files["inventory.tsv"];
  for (const auto& row : inventory_table(report)) inventory += tsv_row(row);
  for (const auto& [name, version] : versions_of(report))
    files["versions.tsv"] += tsv_row({name, version});
  const auto without_logs = files.size();
  for (const auto& probe : report.probes) {
    for (const auto& metric : probe.metrics)
      files["counters.tsv"] += tsv_row(fields_of(probe, metric));
    for (const auto& [name, value] : probe.facts) {
      const auto* lines = std::get_if<Strings>(&value);
      // A plugin chooses the name, and it must not lead out of the folder.
      if (!is_log(name) || lines == nullptr || !is_identifier(name.substr(0, name.size() - 4)))
        continue;
      files[name].clear();
      for (const auto& line : *lines) files[name] += printable(line) + '\n';
    }
  }
  if (files.size() == without_logs) files["logs.txt"] = "unknown: this run recorded no log\n";
  return files;
}

la_ssize_t append_to(archive* /*writer*/, void* bytes, const void* more, std::size_t size) {
  static_cast<std::string*>(bytes)->append(static_cast<const char*>(more), size);
  return static_cast<la_ssize_t>(size);
}

}  // namespace

std::string render_bundle(const Report& report) {
  std::string bytes;
  const std::unique_ptr<archive, decltype(&archive_write_free)> writer(archive_write_new(),
                                                                       archive_write_free);
  const auto check = [&](la_ssize_t status) {
    if (status < 0) throw std::runtime_error(archive_error_string(writer.get()));
  };
  check(archive_write_set_format_ustar(writer.get()));
  check(archive_write_add_filter_gzip(writer.get()));
  check(archive_write_set_bytes_in_last_block(writer.get(), 1));
  check(archive_write_open(writer.get(), &bytes, nullptr, append_to, nullptr));
  for (const auto& [name, content] : files_of(report)) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), std::format("probehost-report/{:.99}", name).c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_mtime(entry.get(), std::time(nullptr), 0);
    archive_entry_set_size(entry.get(), std::ssize(content));
    check(archive_write_header(writer.get(), entry.get()));
    check(archive_write_data(writer.get(), content.data(), content.size()));
  }
  check(archive_write_close(writer.get()));
  return bytes;
}

}  // namespace host
