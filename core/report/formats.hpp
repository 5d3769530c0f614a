#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/report.hpp"
#include "report/page.hpp"

namespace host {

inline constexpr int exit_pass = 0;
inline constexpr int exit_fail = 1;
inline constexpr int exit_usage = 2;
inline constexpr int exit_inconclusive = 3;

struct Rendering {
  Terminal terminal;
  bool verbose = false;
  bool with_inventory = false;
};

int exit_code(Verdict verdict);

struct Format {
  std::string_view name;
  std::string_view extension;
  std::string (*render)(const Report&, const Rendering&);
  int (*exit_code)(const Report&) = [](const Report& report) {
    const bool only_read_a_log = report.triage && report.probes.empty();
    return only_read_a_log ? exit_pass : host::exit_code(report.verdict);
  };
};

/// Only a file can take this one.
inline constexpr std::string_view bundle_format = "bundle";

std::span<const Format> formats();
/// The names that --format takes.
Strings printable_formats();
const Format* format_named(std::string_view name);
/// By the file's extension.
const Format* format_for(const std::string& path);

}  // namespace host
