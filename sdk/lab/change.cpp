#include "change.hpp"

namespace probehost::lab {
namespace {

Change without(const Strings& names) {
  Strings settings;
  for (const auto& name : names) {
    // Only CUDA's own variables may enter a report with their values.
    const bool reportable = name.starts_with("CUDA_");
    settings.push_back(reportable ? cat(name, "=", variable(name).value_or("")) : name);
  }
  Strings words;
  for (const auto& name : names) words.push_back(shell_word(name));
  return {.description = cat("with ", join(names), " unset"),
          .finding = {.code = "environment-variable",
                      .summary = cat("CUDA fails because of ", join(settings), "."),
                      .fix = "unset " + join(words, " ")},
          .env = names};
}

}  // namespace

Change on_top_of(const Change& base, Change change) {
  change.env.insert(change.env.begin(), base.env.begin(), base.env.end());
  extend(change.lifted, base.lifted);
  if (change.library.empty()) change.library = base.library;
  return change;
}

Change all_of(Changes parts, const std::string& description, const Finding& finding) {
  if (parts.size() == 1) return parts.front();
  Change whole{.description = description, .finding = finding};
  for (const auto& part : parts) whole = on_top_of(part, whole);
  whole.parts = std::move(parts);
  return whole;
}

Strings suspect_variables() {
  Strings kept{"CUDA_VISIBLE_DEVICES", "CUDA_MPS_PIPE_DIRECTORY",
               // These only name a toolkit.
               "CUDA_VERSION", "CUDA_HOME", "CUDA_PATH"};
  if (has(Strings{"PCI_BUS_ID", "FASTEST_FIRST"}, variable("CUDA_DEVICE_ORDER")))
    kept.emplace_back("CUDA_DEVICE_ORDER");
  Strings names = variables_from("CUDA_");
  std::erase_if(names, [&](const std::string& name) { return has(kept, name); });
  if (!variable("LD_PRELOAD").value_or("").empty()) names.emplace_back("LD_PRELOAD");
  return names;
}

Changes unsetting(const Strings& names) {
  if (names.empty()) return {};
  Changes singles;
  for (const auto& name : names) singles.push_back(without({name}));
  const Change whole = without(names);
  return {all_of(singles, whole.description, whole.finding)};
}

Change lifting(const sys::Limit& limit, const std::string& code) {
  return {.description = cat("with ", limit.command(), " at its hard limit"),
          .finding = {.code = code,
                      .summary = cat("A limit is too low for CUDA: ", limit.text(), "."),
                      .fix = cat("Raise it in the shell or job script that starts the job:\n  ",
                                 limit.command(), " hard"),
                      .scope = Scope::environment},
          .lifted = {limit.resource}};
}

std::vector<sys::Limit> finite_limits() {
  using enum sys::Resource;
  std::vector<sys::Limit> limits;
  for (const auto resource : {address_space, data, open_files, processes}) {
    if (const auto limit = sys::limit_on(resource); limit.soft != sys::Limit::none)
      limits.push_back(limit);
  }
  return limits;
}

}  // namespace probehost::lab
