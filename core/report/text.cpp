#include "report/text.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "judge/verdict.hpp"
#include "judge/waivers.hpp"
#include "model/inventory.hpp"
#include "report/documents.hpp"

namespace host {
namespace {

constexpr std::size_t status_width = 9;
constexpr std::size_t output_lines_shown = 6;

std::string upper(std::string_view name) {
  std::string text(name);
  for (char& letter : text) letter = static_cast<char>(letter - 'a' + 'A');
  return text;
}

Style style_of(std::string_view name) {
  if (name == "pass") return Style::green;
  if (name == "fail") return Style::red;
  return name == "warn" || name == "error" || name == "inconclusive" ? Style::yellow : Style::dim;
}

std::string metric_text(const Metric& metric) {
  Strings labels;
  for (const auto& [key, value] : metric.labels) labels.push_back(std::format("{}={}", key, value));
  return std::format("{} {:.6g} {}  {}", metric.name, metric.value, metric.unit, join(labels, " "));
}

/// The finding whose fix ends the report: the first root cause, or on a terminal the first warning.
const Finding* main_finding(const Report& report, Terminal terminal) {
  if (const auto roots = root_findings(report); !roots.empty()) return roots.front().finding;
  const auto warnings = deciding_findings(report);
  return warnings.empty() || terminal.rows == 0 || report.triage ? nullptr : warnings.front();
}

class TextReport {
 public:
  TextReport(const Report& report, const Rendering& how, bool ends_briefly)
      : m_report(report),
        m_page(how.terminal),
        m_verbose(how.verbose),
        m_lists_parts(how.verbose || how.with_inventory),
        m_ends_briefly(ends_briefly),
        m_roots(root_findings(report)),
        m_main(main_finding(report, how.terminal)) {
    for (const auto& probe : report.probes) m_id_width = std::max(m_id_width, probe.id.size());
    m_page.rest(std::format("probehost {} on {}, profile {}", m_report.host.version,
                            m_report.host.name, m_report.profile),
                Style::dim);
    m_page.blank();
    write_triage(true);
    for (const auto& probe : m_report.probes) {
      if (!m_report.triage || probe.status != Status::disabled) write_probe(probe);
    }
    if (m_lists_parts) write_inventory();
    write_other_findings();
    // What to do comes last: a root cause's fix, or else the triage's advice.
    if (!m_roots.empty()) write_triage(false);
    const std::size_t before_verdict = m_page.rows();
    if (!m_report.probes.empty() || !m_report.triage) write_verdict();
    m_verdict_rows = m_page.rows() - before_verdict;
    if (m_roots.empty()) write_triage(false);
  }

  [[nodiscard]] const std::string& text() const { return m_page.text(); }
  [[nodiscard]] std::size_t verdict_rows() const { return m_verdict_rows; }

 private:
  void write_inventory() {
    const auto rows = inventory_table(m_report);
    m_page.blank().rest("Inventory", Style::bold);
    for (const auto& row : rows | std::views::drop(1)) {
      Strings fields{row[1]};
      for (std::size_t i = 2; i < row.size(); ++i)
        fields.push_back(rows.front()[i] + ": " + row[i]);
      label(row.front(), join(fields, "; "));
    }
    for (const auto& [name, version] : versions_of(m_report)) label(name, version);
  }

  void write_other_findings() {
    for (const auto& probe : m_report.probes) {
      for (const auto& finding : probe.findings) {
        if ((m_main == &finding && !m_ends_briefly) || is_only_a_note(finding)) continue;
        m_page.blank();
        write_finding(probe, finding);
      }
    }
    for (const auto& expired : m_roots.empty() ? Strings{} : expired_waivers(m_report.waivers))
      m_page.blank().rest(expired, Style::yellow);
  }

  [[nodiscard]] bool is_only_a_note(const Finding& finding) const {
    return finding.severity == Severity::info && !finding.waived && !m_verbose;
  }

  void label(std::string_view name, std::string_view text) {
    m_page.cell("", Style::plain, status_width).cell(name, Style::dim, name.size() + 2).rest(text);
  }

  void write_probe(const ProbeResult& probe) {
    const bool ran = probe.status != Status::blocked && probe.status != Status::disabled;
    const auto status = name_of(probe.status);
    m_page.cell(upper(status), style_of(status), status_width)
        .cell(probe.id, Style::bold, m_id_width)
        .cell(std::format("{:>8}  ", ran ? format_elapsed(probe.duration_ms) : ""), Style::dim)
        .rest(probe.reason.empty() ? probe.summary : probe.reason);
    for (const auto& gap : probe.not_covered) label("not covered", gap);
    for (const auto& finding : probe.findings) {
      if (is_only_a_note(finding)) label("note", finding.summary);
    }
    for (const int pid : probe.unkillable_pids) {
      label("left behind",
            std::format("process {} is stuck in the kernel and cannot be killed", pid));
    }
    if (m_verbose) {
      for (const auto& [name, value] : probe.facts) {
        if (!is_log(name)) label("fact", name + " = " + to_text(value));
      }
      for (const auto& metric : probe.metrics) label("metric", metric_text(metric));
    }
    if (m_verbose || probe.status == Status::error) write_output(probe.output);
  }

  void write_output(const std::string& output) {
    Strings lines = split(output, '\n');
    if (!m_verbose) {
      const auto hidden = lines.size() - std::min(lines.size(), output_lines_shown);
      lines.erase(lines.begin(), lines.begin() + static_cast<std::ptrdiff_t>(hidden));
      for (auto& line : lines) line = std::string(clip(line, 200));
    }
    if (!lines.empty()) label("output", join(lines, "\n"));
  }

  void write_finding(const ProbeResult& probe, const Finding& finding, bool briefly = false) {
    const auto standing = standing_of(finding);
    m_page.cell(upper(standing) + " ", style_of(standing), 6)
        .cell(probe.id, Style::bold, probe.id.size() + 2)
        .rest(finding.summary);
    for (const auto& [name, lines] : fields_of(m_report, finding)) {
      if (briefly && name != "fix") continue;
      m_page.cell("", Style::plain, 6).cell(name + " ", Style::dim, 6).rest(join(lines, "\n"));
    }
  }

  /// The fields of the triage that belong above the probes, or those that belong below them.
  void write_triage(bool above) {
    if (!m_report.triage) return;
    if (!above) m_page.blank();
    for (const auto& [name, lines] : fields_of(*m_report.triage)) {
      if (above != contains({"log", "line", "error", "culprit", "seen"}, name)) continue;
      // The verdict gives the fix of a cause that fails the run.
      if (name.starts_with("cause") && !m_roots.empty() && m_report.triage->outcome == "reproduced")
        continue;
      m_page.cell(name, Style::dim, status_width)
          .rest(join(lines, "\n"),
                name == "result" || name == "culprit" ? Style::bold : Style::plain);
    }
    if (above && !m_report.probes.empty()) m_page.blank();
  }

  void write_verdict() {
    const auto verdict = name_of(m_report.verdict);
    m_page.blank()
        .cell("Verdict: ", Style::bold)
        .cell(upper(verdict), style_of(verdict))
        .cell(std::format(" in {}. ", format_elapsed(m_report.duration_ms)));
    std::string meaning = attribution(m_report);
    if (m_roots.empty()) {
      m_page.rest(m_report.summary + (meaning.empty() ? "" : "\n" + meaning));
    } else {
      if (m_roots.size() > 1) meaning += std::format(" The first of {} causes:", m_roots.size());
      m_page.rest(meaning, Style::bold);
    }
    for (const auto& probe : m_report.probes) {
      for (const auto& finding : probe.findings) {
        if (&finding == m_main) write_finding(probe, finding, m_ends_briefly);
      }
    }
  }

  const Report& m_report;
  Page m_page;
  bool m_verbose;
  bool m_lists_parts;
  /// The main finding is given in full above the verdict, and only its fix below.
  bool m_ends_briefly;
  std::vector<ProbeFinding> m_roots;
  const Finding* m_main;
  std::size_t m_verdict_rows = 0;
  std::size_t m_id_width = 0;
};

}  // namespace

std::string render_text(const Report& report, const Rendering& how) {
  const TextReport full(report, how, false);
  // The shell's prompt takes a row or two.
  const bool fits = how.terminal.rows == 0 || full.verdict_rows() < how.terminal.rows;
  return fits ? full.text() : TextReport(report, how, true).text();
}

}  // namespace host
