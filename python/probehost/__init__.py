"""Tells whether a GPU job's failure is the node's fault, and what to do.

Each call runs the probehost program in another process, so CUDA is never started in this one.
"""

from probehost._commands import run, triage
from probehost._report import Culprit, Error, Failure, Finding, Inconclusive, Report

__all__ = ["Culprit", "Error", "Failure", "Finding", "Inconclusive", "Report", "run", "triage"]
