"""What pip calls to build from a checkout. It gives the wheel that `./dev package` gives."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path


def _make(kind: str, folder: str) -> str:
    # pip isolates a build through these, which would hide the packaging tools from their Python.
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    made = subprocess.run(
        ["./dev", kind, folder], env=env, check=True, stdout=subprocess.PIPE, text=True
    )
    return Path(made.stdout.splitlines()[-1]).name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    return _make("wheel", wheel_directory)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    return _make("sdist", sdist_directory)
