"""Runs the commands in the manual, and checks the output that it shows for them.

usage: docs_commands.py PAGE...

A `console` block holds commands that start with "$ ", each followed by lines of its output. Every
such line must be in the real output, where numbers, temporary folders and line breaks may differ and
"..." stands for any text. A block whose first line is a comment that names a file, as "# site.toml"
does, is written to that file. Each page has a folder of its own, and probehost must be on the PATH.
Commands that need a GPU, a cluster or root belong in `sh` blocks, which are not run.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|//) ([\w-]+\.\w+)\n")
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
# probehost's own, for a pass, a failure and an inconclusive run.
EXPECTED_STATUSES = (0, 1, 3)


def plain(text: str) -> str:
    text = re.sub(r"/tmp/probehost-sim-\w+", "", text)
    text = re.sub(r"\b\d+(\.\d+)? m?s\b", "TIME", text)
    return re.sub(r"\d+(\.\d+)?", "0", " ".join(text.split()))


def problems_of(command: str, shown: str, folder: str) -> list[str]:
    done = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    output = plain(done.stdout)
    parts = [part for line in shown.splitlines() for part in line.split("...")]
    problems = [f"it does not print: {part.strip()}" for part in parts if plain(part) not in output]
    # A refusal is fine where the page shows it.
    if done.returncode not in EXPECTED_STATUSES and not (done.returncode == 2 and shown):
        problems.append(f"it exits with {done.returncode}")
    return [*problems, f"it prints:\n{done.stdout[-3000:]}"] if problems else []


def check(page: Path) -> bool:
    is_right = True
    with tempfile.TemporaryDirectory() as folder:
        for kind, text in BLOCK.findall(page.read_text()):
            if kind != "console" and (name := FILE_NAME.match(text)):
                Path(folder, name[1]).write_text(text)
            for command, shown in COMMAND.findall(text) if kind == "console" else []:
                problems = problems_of(command, shown, folder)
                print(f"{page.name}: $ {command}", *problems, sep="\n  ")
                is_right = is_right and not problems
    return is_right


if __name__ == "__main__":
    results = [check(Path(page)) for page in sys.argv[1:]]
    sys.exit(0 if results and all(results) else 1)
