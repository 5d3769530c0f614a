#include "cli/options.hpp"

#include <CLI/CLI.hpp>
#include <format>
#include <iostream>

#include "cli/output.hpp"

namespace host {
namespace {

/// One value for each use of the flag, so that it cannot swallow a command's name.
CLI::Option* add_repeated(CLI::App& app, const std::string& name, Strings& values,
                          const std::string& kind, const std::string& help) {
  return app
      .add_option_function<std::string>(
          name, [&values](const std::string& value) { values.push_back(value); }, help)
      ->trigger_on_parse()
      ->type_name(kind);
}

void add_flags(CLI::App& app, Options& options) {
  app.option_defaults()->take_last();
  app.add_option("--profile", options.profile, "The profile to use (default: default)")
      ->type_name("NAME|FILE");
  add_repeated(app, "--plugin", options.plugins, "FILE.so",
               "Run this plugin and what it needs; with --profile, add it to that");
  add_repeated(app, "--only", options.only, "IDS",
               "Run these probes and what they need; takes commas and globs");
  add_repeated(app, "--disable", options.disable, "IDS", "Switch these probes off");
  add_repeated(app, "--set", options.sets, "ID.KEY=VALUE",
               "Change a probe; KEY is a probe key, params.NAME or env.NAME");
  add_repeated(app, "--plugin-dir", options.plugin_dirs, "DIR", "Look for plugins here first");
  app.add_option("--gpus", options.gpus, "Test only these GPUs: indices, UUIDs or PCI addresses")
      ->type_name("LIST");
  app.add_option("--format", options.format, "What stdout gets: " + join(printable_formats(), ", "))
      ->type_name("FMT");
  add_repeated(app, "--output", options.outputs, "FILE",
               "Also write the report here, in the format of the extension; %h is the host, and "
               ".tar.gz is a bundle for a ticket");
  app.add_flag("--redact", options.redact,
               "Hide secrets, host names, UUIDs, serials, addresses and home folders");
  app.add_option("--jobs", options.jobs, "Run at most N probes at once (default: 8)")
      ->check(CLI::Range(1, 256).description(""))
      ->type_name("N");
  app.add_option("--timeout", options.timeout, "A limit on the whole run, such as 90s or 2m")
      ->type_name("DURATION");
  app.add_option("--lock-wait", options.lock_wait,
                 "How long to wait for another run on this node (default: 60s)")
      ->type_name("DURATION");
  app.add_flag("--lock-optional", options.lock_optional,
               "After that wait, run anyway, so that no user can hold this run off");
  app.add_flag_callback(
      "--strict-ownership", [&options] { options.ownership = Ownership::strict; },
      "Refuse a plugin, profile or library that another user can change");
  app.add_option("--foreground", options.foreground,
                 "Run one probe in this process, without deadlines, for a debugger")
      ->type_name("ID");
  app.add_flag("--dry-run", options.dry_run, "Print the order of the probes and run nothing");
  app.add_flag("-v,--verbose", options.verbose, "Log each step; show facts and metrics");
}

void add_commands(CLI::App& app, Options& options) {
  const auto add = [&](Command command, const std::string& name, const std::string& help) {
    const bool gives_verdict = command == Command::triage || command == Command::report;
    return app.add_subcommand(name, help)
        ->fallthrough()
        ->footer(gives_verdict ? app.get_footer() : "")
        ->callback([&options, command] { options.command = command; });
  };
  add(Command::list, "list", "Show plugins and profiles, or one plugin's parameters")
      ->add_option("PLUGIN", options.subject, "A plugin's name or file");
  add(Command::check, "check", "Validate a profile and print it merged, or validate a plugin")
      ->add_option("PROFILE", options.profile, "A profile's name or file, or a plugin's .so file");
  auto* explain = add(Command::explain, "explain", "Explain a finding code or an error number");
  explain->add_option("CODE", options.subject, "A code, a glob of codes, or an error such as 802")
      ->required();
  explain->add_flag("--markdown", options.markdown, "Write Markdown");
  auto* triage = add(Command::triage, "triage",
                     "Name the rank and the cause of a job's failure, and test the node for it");
  triage->add_option("PATH", options.files, "Logs, dumps, folders or tar archives, or - for stdin")
      ->required()
      ->take_all();
  triage->add_flag("--no-run", options.no_run, "Only read the job's files");
  auto* exec = add(Command::exec, "exec", "Run a job, and triage it if it fails");
  exec->usage("probehost exec [OPTIONS] -- COMMAND...")->footer("The exit status is the job's.");
  exec->add_option("--before", options.before,
                   "Run this profile first, and start the job unless it fails")
      ->type_name("PROFILE");
  auto* report = add(Command::report, "report", "Render a saved report, or several as a fleet");
  report->add_option("FILE", options.files, "JSON reports, or folders of them")
      ->required()
      ->take_all();
  add_repeated(*report, "--expect", options.expect, "HOSTLIST",
               "Name those of these hosts that have no report");
  report
      ->add_option("--max-age", options.max_age,
                   "In a fleet, an older report is stale and no pass (default: 24h; 0 is no limit)")
      ->type_name("DURATION");
  report
      ->add_option(
          "--slow-below", options.slow_below,
          "In a fleet, name the nodes with a rate below this share of the median (default: 90%)")
      ->type_name("PERCENT");
  auto* diff = add(Command::diff, "diff", "Show what changed between two reports, or two folders");
  diff->add_option("PATHS", options.files, "The old report or folder, and then the new one")
      ->required()
      ->take_all();
  diff->add_option("--noise", options.noise, "A rate that moved by less is the same (default: 10%)")
      ->type_name("PERCENT");
  diff->footer("Exit status: 0 no difference, 1 some, 2 bad usage.");
  auto* scaffold = add(Command::new_plugin, "new-plugin", "Write a working plugin project");
  scaffold->add_option("NAME", options.subject, "Lower-case letters, digits, - and _")->required();
  scaffold->add_option("DIR", options.folder, "A new or empty folder (default: NAME)");
  scaffold->add_flag("--c", options.in_c, "In C rather than C++");
  app.require_subcommand(0, 1);
}

/// What a command takes of a run's flags and formats. The other flags are accepted and ignored, as
/// released scripts expect.
struct Uses {
  Strings flags;
  Strings formats;  // empty for all
};

std::optional<Uses> uses_of(const std::string& command) {
  const std::map<std::string, Uses> all{
      {"list", {.flags = {"--profile", "--plugin-dir"}, .formats = {"text", "json"}}},
      {"check",
       {.flags = {"--profile", "--plugin", "--only", "--disable", "--set", "--plugin-dir", "--gpus",
                  "--timeout", "--strict-ownership"},
        .formats = {"text", "json"}}},
      {"explain",
       {.flags = {"--profile", "--plugin-dir"}, .formats = {"text", "json", "markdown"}}},
      {"triage",
       {.flags = {"--profile", "--disable", "--set", "--plugin-dir", "--gpus", "--output",
                  "--redact", "--timeout", "--lock-wait", "--strict-ownership", "--verbose"}}},
      {"exec",
       {.flags = {"--profile", "--disable", "--set", "--plugin-dir", "--gpus", "--output",
                  "--redact", "--timeout", "--lock-wait"}}},
      {"report", {.flags = {"--output", "--redact", "--verbose"}}},
      {"diff", {.flags = {"--output"}, .formats = {"text", "json", "markdown"}}},
      {"new-plugin", {.formats = {"text"}}}};
  return all.contains(command) ? std::optional(all.at(command)) : std::nullopt;
}

/// The first word that names a command, and is not the value of a flag.
Strings::const_iterator find_command(const CLI::App& app, const Strings& words) {
  const auto before = std::ranges::adjacent_find(words, [&](const auto& last, const auto& word) {
    const auto* flag = app.get_option_no_throw(last);
    return app.get_subcommand_no_throw(word) != nullptr &&
           (flag == nullptr || flag->get_items_expected_min() == 0);
  });
  return before == words.end() ? before : before + 1;
}

std::string command_of(const CLI::App& app) {
  return app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name();
}

void hide_other_flags(CLI::App& app) {
  const auto uses = uses_of(command_of(app));
  if (!uses) return;
  const bool is_exec = command_of(app) == "exec";
  for (auto* option : app.get_options()) {
    if (is_exec && option->get_name() == "--format") {
      option->description("The format of the answer, which goes to stderr");
    } else if (is_exec && option->get_name() == "--timeout") {
      option->description(
          std::format("A limit on the test and on the triage, never on the job (default: {})",
                      default_exec_timeout));
    } else if (option->get_name() == "--format" && uses->formats.size() != 1) {
      if (!uses->formats.empty())
        option->description("What stdout gets: " + join(uses->formats, ", "));
    } else if (!contains(uses->flags, option->get_name())) {
      option->group("");
    } else if (option->get_name() == "--output" && !uses->formats.empty()) {
      option->description("Also write it here, in the format of the extension");
    }
  }
}

/// Empty unless a format or a file is asked for that the command would not give.
std::string unserved_output(const Options& options, std::string command) {
  auto uses = uses_of(command);
  if (!uses && (options.dry_run || !options.foreground.empty())) {
    command = options.dry_run ? "--dry-run" : "--foreground";
    uses = {.flags = {"--output"},
            .formats = options.dry_run ? Strings{"text", "json"} : Strings{"text"}};
  }
  if (!uses) return {};
  if (!uses->formats.empty() && !contains(uses->formats, options.format))
    return std::format("{} has no format '{}'; it gives {}", command, options.format,
                       join(uses->formats, ", "));
  if (!options.outputs.empty() && !contains(uses->flags, "--output"))
    return command + " takes no --output; it writes to stdout";
  if (options.redact && options.command == Command::diff)
    return "diff takes no --redact; redact the two reports first";
  return {};
}

std::string unexpected_argument(const CLI::App& app, const std::string& argument) {
  Strings valid;
  if (argument.starts_with('-')) {
    for (const auto* option : app.get_options()) valid.push_back(option->get_name());
  } else {
    for (const auto* command : app.get_subcommands({})) valid.push_back(command->get_name());
  }
  const std::string word = argument.substr(0, argument.find('='));
  return "unexpected argument '" + argument + "'" +
         (word.ends_with(".toml") ? "; did you mean --profile " + word + "?"
                                  : suggest(word, valid));
}

}  // namespace

std::expected<Options, int> parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Tells whether a GPU job's failure is this node's fault, and what to do.",
               "probehost");
  app.set_version_flag("--version", "probehost " PROBEHOST_VERSION);
  app.footer("Exit status: 0 pass or warn, 1 fail, 2 bad usage or profile, 3 inconclusive.");
  app.allow_extras();
  app.get_formatter()->right_column_width(49);
  add_flags(app, options);
  add_commands(app, options);

  // What follows "exec ... --" is the job's, whatever it looks like.
  const Strings words(argv, argv + argc);
  const auto command = find_command(app, words);
  const bool is_exec = command != words.end() && *command == "exec";
  const auto dashes = is_exec ? std::ranges::find(command, words.end(), "--") : words.end();
  if (dashes != words.end()) options.job.assign(dashes + 1, words.end());

  std::string mistake;
  try {
    app.parse(static_cast<int>(dashes - words.begin()), argv);
    Strings extra = app.remaining(true);
    std::erase(extra, "--");
    if (options.command == Command::exec && options.job.empty()) {
      mistake = "exec takes the job's command after --, as in: probehost exec -- python train.py";
    } else if (!extra.empty()) {
      mistake = unexpected_argument(app, extra.front());
    } else {
      mistake = unserved_output(options, command_of(app));
    }
    options.names_profile = app.count("--profile") > 0 || options.profile != Options().profile;
  } catch (const CLI::Success& request) {
    hide_other_flags(app);
    return std::unexpected(app.exit(request));
  } catch (const CLI::ParseError& error) {
    mistake = error.what();
  }
  if (mistake.empty()) return options;
  std::cerr << "probehost: " << printable(mistake) << "\nSee probehost --help.\n";
  return std::unexpected(usage_exit(options));
}

}  // namespace host
