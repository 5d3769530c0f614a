#!/usr/bin/env bash
# The commands in the README and the manual work, and print what the pages show.
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
need python3
unpack
cp "$source/tests/install/docs_commands.py" "$top"
as_user python3 "$top/docs_commands.py" "$prefix"/share/doc/probehost/{README.md,docs/*.md}
