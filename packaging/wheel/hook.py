"""Puts an installed tree of probehost into the wheel, so that pip lays it out under its prefix."""

import os
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class InstalledTree(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        tree = Path(os.environ["PROBEHOST_TREE"])
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-manylinux_2_28_{os.environ['PROBEHOST_MACHINE']}"
        build_data["shared_scripts"] = {str(file): file.name for file in (tree / "bin").iterdir()}
        build_data["shared_data"] = {
            str(folder): folder.name for folder in tree.iterdir() if folder.name != "bin"
        }
