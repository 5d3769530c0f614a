#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>

#include "base/ownership.hpp"
#include "base/text.hpp"

namespace host {

enum class Command : std::uint8_t {
  run,
  list,
  check,
  explain,
  new_plugin,
  triage,
  report,
  diff,
  exec
};

/// A node that hangs must not hold the job, or its allocation, for ever.
inline constexpr const char* default_exec_timeout = "3m";

struct Options {
  Command command = Command::run;
  std::string subject;  // of list, explain or new-plugin
  Strings files;        // of report, diff or triage
  Strings job;          // the command of exec
  std::string before;
  Strings expect;
  std::optional<std::string> max_age;
  std::optional<std::string> slow_below;
  std::string noise = "10%";
  std::string folder;
  std::string foreground;
  std::string profile = "default";
  bool names_profile = false;
  Strings plugins;
  Strings only;
  Strings disable;
  Strings sets;
  Strings plugin_dirs;
  Strings outputs;
  Strings probe_variables;  // "NAME=VALUE", from the plan, so that --redact can hide their secrets
  std::optional<std::string> gpus;
  std::optional<std::string> timeout;
  std::string format = "text";
  std::string lock_wait = "60s";
  std::size_t jobs = 8;
  Ownership ownership = Ownership::warn;
  bool lock_optional = false;
  bool dry_run = false;
  bool markdown = false;
  bool in_c = false;
  bool no_run = false;
  bool redact = false;
  bool verbose = false;
};

/// The error is an exit code: help, the version or a mistake has been printed.
std::expected<Options, int> parse_options(int argc, const char* const* argv);

}  // namespace host
