#include <probehost/gpu/node.hpp>
#include <probehost/gpu/select.hpp>

namespace probehost::gpu {

void report(const Probe& probe, std::vector<Finding> findings) {
  if (!findings.empty() && in_container()) {
    for (const auto& entry : describe_plugin().catalogue) {
      for (auto& finding : findings) {
        const Scope scope = finding.scope == Scope::from_catalogue ? entry.scope : finding.scope;
        if (finding.code != entry.code || scope != Scope::node) continue;
        const std::string fix = finding.fix.empty() ? entry.fix : finding.fix;
        // A command starts a line of its own.
        finding.fix =
            "This is a container: only the host's operator can repair it. Send them this "
            "report.\nOn the host:" +
            cat(starts_with(fix, "  ") ? "\n" : " ", fix);
      }
    }
  }
  probe.report(findings);
}

}  // namespace probehost::gpu
