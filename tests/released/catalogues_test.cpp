// The built-in plugins keep a release's finding codes and parameters.
#include "released/releases.hpp"

namespace test {
namespace {

using probehost::split;

void check_codes(const Release& release) {
  std::map<std::string, Strings> explained;  // the lines that explain all of a plugin's codes
  for (const auto& row : release.rows("codes.txt")) {
    const std::string& code = row.at(0);
    const std::string plugin = split(code, ".").front();
    if (!explained.contains(plugin))
      explained[plugin] =
          split(run({{installed("bin/probehost"), "explain", plugin + ".*"}}).out, "\n");
    INFO(code);
    CHECK(probehost::has(explained[plugin], code));
  }
}

/// A row's default, limits and choices as TOML, with values that any parameter of its type takes.
Strings values_of(const Strings& row) {
  const std::string& type = row.at(2);
  const bool quoted = type != "bool" && type != "integer" && type != "real";
  Strings values;
  for (const auto& value : Strings(row.begin() + 3, row.end()))
    values.push_back(quoted ? cat("'", value, "'") : value);
  if (type == "bool") probehost::extend(values, {"true", "false"});
  if (type == "real") values.emplace_back("1.5");
  if (type == "text") values.emplace_back("'any text'");
  if (type == "list") values.emplace_back("['0', '1']");
  return values;
}

/// What `list` says of a parameter's type: the first word below its name.
std::string type_in(const std::string& listing, const std::string& name) {
  const auto start = listing.find(cat("\n  ", name, " "), listing.find("\nParameters"));
  if (start == std::string::npos) return {};
  const std::string terms = split(listing.substr(start), "\n").at(1);
  return contains(terms, " | ") ? "choice" : split(terms, ", ").front();
}

void check_parameters(const Release& release) {
  std::map<std::string, std::string> listings;
  std::string profile;
  int probes = 0;
  for (const auto& row : release.rows("parameters.tsv")) {
    const std::string& plugin = row.at(0);
    if (!listings.contains(plugin))
      listings[plugin] = run({{installed("bin/probehost"), "list", plugin}}).out;
    INFO(plugin << " " << row.at(1));
    CHECK(type_in(listings[plugin], row.at(1)) == row.at(2));
    // A probe that is disabled has its values checked, but needs none for its other parameters.
    for (const auto& value : values_of(row)) {
      profile += cat("[probes.p", ++probes, "]\nenabled = false\nplugin = '", plugin, "'\nparams.",
                     row.at(1), " = ", value, "\n");
    }
  }
  const Scratch scratch;
  const Exit exit = run({{installed("bin/probehost"), "check",
                          scratch.write("all.toml", profile + "[probes.cuda-init]")}});
  INFO(exit.err);
  CHECK(exit.status == 0);
}

const bool catalogues_added = for_each_release([](const Release& release) {
  release.add_test("each finding code is explained", [=] { check_codes(release); });
  release.add_test("each parameter keeps its type and takes its values",
                   [=] { check_parameters(release); });
});

}  // namespace
}  // namespace test
