"""A report, as the program has written it."""

from __future__ import annotations

import html
from dataclasses import dataclass, field, fields
from typing import Any


class Error(Exception):
    """probehost could not be run as asked. It is also the base of the other exceptions."""


class _Verdict(Error):
    def __init__(self, report: Report) -> None:
        # An exception is pickled by its arguments, as when it leaves a worker process.
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return f"{self.report.summary}\n\n{self.report.text.rstrip()}"


class Failure(_Verdict):
    """A probe failed. The message is the diagnosis, and `report` has the rest."""


class Inconclusive(_Verdict):
    """Nothing failed, but the node could not be tested. The message says why."""


@dataclass(frozen=True)
class Finding:
    """Something that a probe found. Its scope is "node", "environment" or "application"."""

    probe: str
    id: str
    code: str
    severity: str
    scope: str
    confidence: str
    summary: str
    evidence: list[str]
    fix: str
    subjects: list[str]
    caused_by: str | None
    waived: dict[str, str] | None


@dataclass(frozen=True)
class Culprit:
    """A rank that stands out from the rest of its job."""

    rank: int
    host: str | None
    gpu: int | None
    what: str
    confidence: str
    evidence: list[str]


def _fields_of(kind: type, record: dict[str, Any]) -> dict[str, Any]:
    return {one.name: record[one.name] for one in fields(kind)}


@dataclass(frozen=True)
class Report:
    """`data` is the whole JSON report, and `text` and `html` are its renderings."""

    data: dict[str, Any] = field(repr=False)
    text: str = field(repr=False)
    html: str = field(repr=False)

    @property
    def verdict(self) -> str:
        """One of "pass", "warn", "fail" and "inconclusive"."""
        return str(self.data["verdict"])

    @property
    def summary(self) -> str:
        return str(self.data["summary"])

    @property
    def root_causes(self) -> list[str]:
        """The codes of the failures that no other finding explains, the likeliest first."""
        return list(self.data["root_causes"])

    @property
    def findings(self) -> list[Finding]:
        return [
            Finding(**_fields_of(Finding, {**finding, "probe": probe["id"]}))
            for probe in self.data["probes"]
            for finding in probe["findings"]
        ]

    @property
    def culprits(self) -> list[Culprit]:
        """Empty unless the report is a triage's."""
        found = (self.data["triage"] or {}).get("culprits", [])
        return [Culprit(**_fields_of(Culprit, culprit)) for culprit in found]

    @property
    def conclusion(self) -> str | None:
        """What a triage makes of the job's failure. The verdict is only about the node."""
        triage = self.data["triage"]
        return str(triage["conclusion"]) if triage else None

    def raise_for_failure(self, *, inconclusive_ok: bool = False) -> None:
        """Raises Failure if a probe failed, and Inconclusive if the node could not be tested."""
        if self.verdict == "fail":
            raise Failure(self)
        if self.verdict == "inconclusive" and not inconclusive_ok:
            raise Inconclusive(self)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<probehost.Report {self.verdict}: {self.conclusion or self.summary}>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's style out of the notebook.
        style = "width: 100%; height: 36em; border: 0; resize: vertical"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
