// Runs any executable as a probe.
#include <probehost/plugin.hpp>

#include "conventions.hpp"
#include "program.hpp"

namespace probehost {
namespace command {
namespace {

constexpr std::size_t evidence_lines = 10;
constexpr std::size_t longest_message = 300;

Strings evidence_of(const std::string& command, const Exit& exit) {
  const Strings lines = split(exit.last_output, "\n");
  Strings evidence{"ran: " + command};
  for (auto i = lines.size() - std::min(lines.size(), evidence_lines); i < lines.size(); ++i) {
    evidence.push_back("output: " + lines[i]);
  }
  return evidence;
}

/// A Nagios check says it first. Any other program says last why it gave up.
std::string message_of(const Exit& exit, const NagiosOutput& nagios) {
  const Strings lines = split(exit.last_output, "\n");
  const std::string message =
      nagios.message.empty() && !lines.empty() ? lines.back() : nagios.message;
  return message.size() > longest_message
             ? message.substr(0, message.rfind(' ', longest_message)).substr(0, longest_message) +
                   "..."
             : message;
}

Scope scope_of(const Probe& probe) {
  const std::string scope = probe.param("scope").text();
  if (scope == "node") return Scope::node;
  return scope == "environment" ? Scope::environment : Scope::application;
}

std::string code_suffix(const Probe& probe) {
  const std::string code = probe.param("code").text();
  if (code.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string::npos)
    throw std::runtime_error(
        cat("params.code is '", code, "'; use lower-case letters, digits, - and _"));
  return code.empty() ? "" : "." + code;
}

void run(const Probe& probe) {
  const bool is_nagios = probe.param("convention").text() == "nagios";
  const Outcomes outcomes(is_nagios, probe.param("outcomes").list());
  const std::string suffix = code_suffix(probe);
  const Strings argv = probe.param("argv").list();
  Strings words;
  for (const auto& argument : argv) words.push_back(shell_word(argument));
  const std::string command = join(words, " ");

  // A check that cannot blame the node by failing cannot do so by hanging either.
  probe.step({.name = "run " + command,
              .stall_code = scope_of(probe) == Scope::node ? "command.stalled" + suffix : ""});
  const Exit exit = run_program(argv);
  probe.set_fact("command.exit_status", exit.status);
  const NagiosOutput nagios = is_nagios ? read_nagios(exit.first_output) : NagiosOutput{};
  for (const auto& [name, value, unit] : nagios.measurements) probe.metric(name, value, unit);

  const std::string outcome = outcomes.of(exit.status);
  const std::string message = message_of(exit, nagios);
  if (outcome == "pass")
    return probe.summary(nagios.message.empty() ? command + " succeeded" : message);
  const std::string status = cat(" exited with status ", exit.status);
  const std::string said =
      message.empty() ? cat(command, status, ".") : cat(message, " (", words.front(), status, ")");
  if (outcome == "skip") throw Skip(said);
  if (outcome == "error") throw std::runtime_error(said);
  const std::string own = probe.param("message").text();
  probe.report({.code = cat("command.", outcome == "warn" ? "warned" : "failed", suffix),
                .summary = own.empty() ? said : own,
                .evidence = evidence_of(command, exit),
                .severity = outcome == "warn" ? Severity::warn : Severity::fail,
                .fix = probe.param("fix").text(),
                .scope = scope_of(probe)});
}

}  // namespace
}  // namespace command

Plugin describe_plugin() {
  return {
      .name = "command",
      .version = PLUGIN_VERSION,
      .description = "Runs a site's own check, and judges by its exit status",
      .params =
          {{.name = "argv",
            .type = Type::list,
            .help = "The program and its arguments. No shell is involved.",
            .required = true},
           {.name = "convention",
            .default_value = "exit",
            .help = "With exit, 0 passes and any other status fails. With nagios, 1 warns, 2 fails "
                    "and any other is an error, and performance data become metrics.",
            .choices = {"exit", "nagios"}},
           {.name = "outcomes",
            .type = Type::list,
            .help =
                "Exit statuses that mean something else, such as 1=warn, 10-19=error or 77=skip. "
                "The status other stands for all that neither the convention nor this list names.",
            .comma_separated = true},
           {.name = "scope",
            .default_value = "node",
            .help = "Whose fault a failure is. Only node drains the node.",
            .choices = {"node", "environment", "application"}},
           {.name = "code",
            .help = "A name that ends this check's finding codes, as disk does in "
                    "command.failed.disk."},
           {.name = "message",
            .help = "What a failure or a warning means. Empty is the check's own message."},
           {.name = "fix",
            .type = Type::text,
            .help = "What to tell the user when the command fails."}},
      .catalogue =
          {{.code = "failed",
            .scope = Scope::node,
            .title = "A site's check failed.",
            .cause = "The command named in the profile exited with a status that means a failure.",
            .fix = "Read the command's output, then run it yourself on this node."},
           {.code = "warned",
            .scope = Scope::node,
            .title = "A site's check gave a warning.",
            .cause = "The command named in the profile exited with a status that means a warning.",
            .fix = "Read the command's output, then run it yourself on this node."},
           {.code = "stalled",
            .scope = Scope::node,
            .title = "A site's check did not finish.",
            .cause = "The command named in the profile was still running at its deadline, as it "
                     "would be on a dead mount or device.",
            .fix = "Run the command yourself to see what it waits for. If it is only slow, raise "
                   "the probe's timeout."}},
      .run = command::run};
}

}  // namespace probehost
