#include "report/redact.hpp"

#include <algorithm>
#include <common/hostlist.hpp>
#include <common/pattern.hpp>
#include <format>
#include <utility>

#include "base/files.hpp"
#include "report/secrets.hpp"

namespace host {
namespace {

std::string literal(const std::string& text) {
  std::string pattern;
  for (const char letter : text)
    pattern += std::string_view(R"(\.^$|()[]{}*+?)").contains(letter) ? std::string{'\\', letter}
                                                                      : std::string(1, letter);
  return pattern;
}

Secrets secrets_of(const Report& report, const Strings& variables) {
  Secrets secrets;
  secrets.learn(variables);
  for (const auto& [id, settings] : report.merged_profile.probes) {
    for (const auto& [name, value] : settings.env) secrets.learn(name, value);
    for (const auto& [name, value] : settings.params) {
      if (const auto* text = std::get_if<std::string>(&value)) secrets.learn(name, *text);
      if (const auto* words = std::get_if<Strings>(&value)) secrets.learn(*words);
    }
  }
  return secrets;
}

class Redactor {
 public:
  Redactor(const Report& report, const Strings& variables)
      : m_secrets(secrets_of(report, variables)) {
    add("uuid", R"([0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12})");
    add("serial", R"((?i)\bserial([ _-]?(number|no\.?))?\s*[:=]\s*\K[\w-]{4,})");
    for (const auto& [id, labels] : report.subjects) {
      if (labels.contains("serial") && labels.at("serial").size() > 3)
        add("serial", std::format(R"((?<![\w<-]){}(?!\w))", literal(labels.at("serial"))));
    }
    add("address", R"((?i)guid[ :=]{1,4}\K(0x)?[0-9a-f]{12,16}\b)");
    // MAC, InfiniBand and IPv6 addresses, then IPv4. PCI addresses identify nobody and are kept.
    add("address",
        R"((?i)(?<![\w])(([0-9a-f]{1,4}:){1,6}(:[0-9a-f]{1,4}){1,6}|([0-9a-f]{1,4}:){3,19}[0-9a-f]{1,4})(?![\w:]|\.\d))");
    add("address",
        R"((?<![\w.])(?<!so\.)(25[0-5]|2[0-4]\d|1?\d?\d)(\.(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3}(?!\w|\.\w))");
    if (const std::string home = environment("HOME"); home.size() > 1)
      add("home", literal(home) + R"((?![\w.-]))");
    add("home", R"((/[\w.-]{1,64}){0,6}/(home\d*|[Uu]sers)/[^/\s:'"]+|(?<![\w.-])/root(?![\w.-]))");
    add("user", R"(, of user \K[^\s)]+)");
    Strings hosts{report.host.name};
    for (const auto& [id, labels] : report.subjects) {
      if (labels.contains("host")) hosts.push_back(labels.at("host"));
    }
    for (const auto& waiver : report.waivers) {
      for (const auto& name : waiver.gpus) {
        if (name.size() > 3) add("serial", literal(name));
      }
      for (const auto& host : common::expand_hosts(waiver.hosts).value_or(Strings{})) {
        if (waiver.reason.contains(host)) hosts.push_back(host);
      }
    }
    for (const auto& host : hosts) {
      const std::string name = host.substr(0, host.find('.'));
      if (!name.empty())
        add("host", std::format(R"((?<![A-Za-z0-9<]){}(\.[\w-]+)*(?![A-Za-z0-9]))", literal(name)));
    }
    // Other hosts, where NCCL, nccl-tests, pdsh and syslog put their names.
    add("host",
        R"((?<![\w.<-])[\w.-]{1,255}+(?=:\d+:\d+ \[|<\d+>|: Test |: [\w.-]{1,255}+:\d+:\d+ \[))");
    add("host", R"(\d\d:\d\d:\d\d\S{0,20} \K[\w.-]{1,255}(?= kernel:))");
    // A list of hosts, as Slurm writes it.
    add("host", R"((?<![\w.<-])[A-Za-z][\w.-]{0,255}+\[\d+[,-][\d,-]+\])");
  }

  void operator()(std::string& text) {
    m_secrets.hide(text);
    for (const auto& [kind, pattern] : m_patterns) {
      auto& numbers = m_numbers[kind];
      text = pattern.replace(text, [&](const std::string& found) {
        return std::format("<{}-{}>", kind,
                           numbers.try_emplace(lower(found), numbers.size() + 1).first->second);
      });
    }
  }
  void operator()(Strings& texts) { std::ranges::for_each(texts, std::ref(*this)); }
  void operator()(Value& value) {
    if (auto* text = std::get_if<std::string>(&value)) (*this)(*text);
    if (auto* words = std::get_if<Strings>(&value)) {
      hide_flag_values(*words);
      (*this)(*words);
    }
  }
  template <class Item>
  void operator()(std::map<std::string, Item>& table) {
    for (auto& [key, item] : table) {
      if (m_secrets.is_secret_name(key)) {
        hide_whole(item);
      } else {
        (*this)(item);
      }
    }
  }
  void all(auto&... parts) { ((*this)(parts), ...); }

 private:
  static void hide_whole(std::string& text) {
    if (!text.empty()) text = Secrets::placeholder;
  }
  static void hide_whole(Value& value) {
    if (auto* text = std::get_if<std::string>(&value)) hide_whole(*text);
    if (auto* texts = std::get_if<Strings>(&value)) {
      for (auto& text : *texts) hide_whole(text);
    }
  }

  /// In a command's arguments, the word after a flag such as --token.
  void hide_flag_values(Strings& words) const {
    for (std::size_t i = 1; i < words.size(); ++i) {
      const std::string& flag = words[i - 1];
      if (flag.starts_with('-') && !flag.contains('=') && m_secrets.is_secret_name(flag))
        hide_whole(words[i]);
    }
  }

  void add(const char* kind, const std::string& pattern) {
    m_patterns.emplace_back(kind, common::Pattern::compile(pattern).value());
  }

  Secrets m_secrets;
  std::vector<std::pair<std::string, common::Pattern>> m_patterns;
  std::map<std::string, std::map<std::string, std::size_t>> m_numbers;
};

void redact_probe(ProbeResult& probe, Redactor& hide) {
  hide.all(probe.plugin, probe.reason, probe.summary, probe.facts, probe.not_covered, probe.output);
  for (auto& [name, value] : probe.facts) {
    if (name.contains("serial")) value = "<serial>";
  }
  for (auto& metric : probe.metrics) hide.all(metric.name, metric.labels);
  for (auto& series : probe.series) hide.all(series.name, series.labels);
  for (auto& step : probe.steps) hide(step.name);
  hide(probe.left_out);
  for (auto& finding : probe.findings) {
    hide.all(finding.summary, finding.evidence, finding.fix, finding.subjects);
    if (finding.waived) hide(finding.waived->reason);
  }
}

}  // namespace

Report redacted(Report report, const Strings& variables) {
  Redactor hide(report, variables);
  hide.all(report.host.name, report.summary, report.cut_short, report.merged_profile.files,
           report.merged_profile.description);
  for (auto [id, labels] : std::exchange(report.subjects, {})) {
    std::string hidden = id;
    hide.all(hidden, labels);
    if (labels.contains("serial")) labels["serial"] = "<serial>";
    report.subjects[hidden] = labels;
  }
  for (auto& probe : report.probes) redact_probe(probe, hide);
  for (auto& waiver : report.waivers) {
    // Its lists may name other nodes and their parts, which no pattern knows.
    if (!waiver.hosts.empty()) waiver.hosts = "<hosts>";
    std::ranges::replace_if(
        waiver.gpus, [](const std::string& name) { return name.size() > 3; }, "<part>");
    hide(waiver.reason);
  }
  for (auto& [id, settings] : report.merged_profile.probes)
    hide.all(settings.plugin, settings.env, settings.params);
  if (auto& triage = report.triage) {
    hide.all(triage->log, triage->line, triage->conclusion, triage->advice, triage->warnings);
    for (auto& cause : triage->likely_causes) hide.all(cause.title, cause.fix);
    for (auto& culprit : triage->culprits) {
      hide(culprit.evidence);
      if (culprit.host) hide(*culprit.host);
    }
  }
  return report;
}

}  // namespace host
