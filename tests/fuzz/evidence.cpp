// A GPU's attestation report, followed by its chain of certificates.
#include "confidential-compute/evidence.hpp"

#include "fuzz/target.hpp"

void fuzz(std::string_view input) {
  using namespace probehost::cc;  // NOLINT(google-build-using-namespace)
  // The seed's chain is sound and leads to this root, but its key has signed nothing.
  static const std::string root = host::environment("EVIDENCE_ROOT");
  require(!root.empty(), "EVIDENCE_ROOT is set");

  const std::string_view bytes = input.substr(0, input.find("-----BEGIN"));
  std::string nonce;
  if (const auto report = parse_report(bytes)) {
    require(report->signed_part.size() + report->signature.size() == bytes.size(),
            "the signature covers all the rest");
    nonce = report->nonce;
  }
  const Evidence evidence{nonce, std::string(bytes), std::string(input.substr(bytes.size()))};
  require(!check_evidence(evidence, root).empty(), "forged evidence is refused");
}
