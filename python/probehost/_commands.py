"""Runs the probehost program for the calling interpreter."""

from __future__ import annotations

import importlib.metadata
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Union

from probehost._report import Error, Report

PathName = Union[str, "os.PathLike[str]"]
Setting = Union[PathName, int, float, bool, Sequence[Union[PathName, int]]]


def _program() -> str:
    """That of this package's own wheel, whatever is on the PATH."""
    for file in importlib.metadata.files("probehost") or []:
        if file.parts[-2:] == ("bin", "probehost") and os.path.isfile(str(file.locate())):
            return str(file.locate())
    raise Error(
        "the probehost program is missing. Install the package again, into an environment or with"
        " --prefix or --user: `pip install --target` leaves a part of it out."
    )


def _listed(argument: str, given: str | int | Iterable[str | int]) -> str:
    """To the program an empty list means all, which a caller who has filtered one does not want."""
    names = [given] if isinstance(given, (str, int)) else given
    text = ",".join(str(name) for name in names)
    if not text:
        raise Error(f"{argument} is empty. Leave it out to test all.")
    return text


def _flags(
    profile: PathName,
    gpus: str | int | Iterable[str | int] | None,
    settings: Mapping[str, Setting] | None,
    timeout: str | float | None,
) -> list[str]:
    flags = ["--profile", os.fspath(profile)]
    if gpus is not None:
        flags += ["--gpus", _listed("gpus", gpus)]
    for key, value in (settings or {}).items():
        if isinstance(value, (str, os.PathLike)):
            text = os.fspath(value)
        else:
            text = json.dumps(value, ensure_ascii=False, default=os.fspath)
        flags += ["--set", f"{key}={text}"]
    return flags if timeout is None else [*flags, "--timeout", str(timeout)]


def _report_of(arguments: list[str]) -> Report:
    # These two lead to this interpreter's packages, also where no environment is activated.
    search_path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
    env = {**os.environ, "VIRTUAL_ENV": sys.prefix, "PROBEHOST_PYTHON_PATH": search_path}
    with tempfile.TemporaryDirectory() as folder:
        text, page = Path(folder, "report.txt"), Path(folder, "report.html")
        outputs = [f"--output={str(path).replace('%', '%%')}" for path in (text, page)]
        done = subprocess.run(
            [_program(), "--format=json", *outputs, *arguments],
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        if not (done.stdout and page.exists()):
            raise Error(done.stderr.strip() or f"probehost ended with status {done.returncode}")
        if done.stderr:
            warnings.warn(done.stderr.strip(), stacklevel=3)
        return Report(json.loads(done.stdout), text.read_text("utf-8"), page.read_text("utf-8"))


def run(
    profile: PathName = "default",
    *,
    only: str | Iterable[str] | None = None,
    gpus: str | int | Iterable[str | int] | None = None,
    settings: Mapping[str, Setting] | None = None,
    timeout: str | float | None = None,
) -> Report:
    """Tests this node, with this interpreter's NCCL and CUDA packages.

    The arguments are the flags --profile, --only, --gpus, --set and --timeout. A node that fails
    gives a report too; only a mistake in the arguments raises Error.
    """
    flags = _flags(profile, gpus, settings, timeout)
    if only is not None:
        flags += ["--only", _listed("only", only)]
    return _report_of(flags)


def triage(
    paths: PathName | Iterable[PathName],
    *,
    test_node: bool = True,
    profile: PathName = "default",
    gpus: str | int | Iterable[str | int] | None = None,
    settings: Mapping[str, Setting] | None = None,
    timeout: str | float | None = None,
) -> Report:
    """Names the rank and the cause of a job's failure from its logs, dumps, folders or archives."""
    given = [paths] if isinstance(paths, (str, os.PathLike)) else paths
    names: list[str] = [os.fspath(path) for path in given]
    # A name that starts with a dash must not be read as a flag.
    files = [os.path.join(".", name) if name.startswith("-") else name for name in names]
    command = ["triage", *files] + ([] if test_node else ["--no-run"])
    return _report_of(_flags(profile, gpus, settings, timeout) + command)
