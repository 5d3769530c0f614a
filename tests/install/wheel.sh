#!/usr/bin/env bash
# pip installs the wheel, and builds the same files from a git URL. Each goes into a fresh environment,
# without any index.
#   usage: wheel.sh wheel|git
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
need "${PROBEHOST_TEST_PYTHON:-the Python of ./dev package}/python" git
wheel=$(echo "$BUILD"/packages/*"$(uname -m)".whl)
export PROBEHOST_LOCK_FILE=$top/lock PYTHONDONTWRITEBYTECODE=1
"$PROBEHOST_TEST_PYTHON/python" -m venv --system-site-packages "$top/venv"
if [[ $1 == wheel ]]; then
  "$top/venv/bin/pip" install --quiet --no-index "$wheel"
else
  PATH=$build_path "$top/venv/bin/pip" install --quiet --no-index --no-cache-dir "git+$(source_as_repository)"
fi

files_of_wheel() { "$top/venv/bin/python" -m zipfile -e "$wheel" "$top/unpacked" && cd "$top"/unpacked/*.data/data && find . -type f; }
(files_of_wheel) >files
[[ $(wc -l <files) -gt 300 ]]
while read -r file; do [[ -e $top/venv/$file ]] || fail "$file is not installed"; done <files
[[ $("$top/venv/bin/pip" show probehost) == *$'Requires: \n'* ]]

PATH=$top/venv/bin:$PATH
probehost-sim h100 --set latency.scale=0 -- probehost
status=0
probehost-sim fabric-manager-stopped -- probehost exec -- python -c 'raise RuntimeError("CUDA error: system not yet initialized")' \
  2>errors || status=$?
[[ $status -eq 1 && $(cat errors) == *"Fabric Manager is not running"* ]]
python -m pytest --quiet -p no:cacheprovider "$source/python/tests"

# pip drops lib/ from a --target folder, and the plugins with it. The message must name the cause.
pip install --quiet --no-index --target "$top/target" "$wheel"
if PYTHONPATH=$top/target "$PROBEHOST_TEST_PYTHON/python" -c 'import probehost; probehost.run()' 2>errors; then
  fail "an install without plugins passed"
fi
[[ $(cat errors) == *"pip install --target"* ]]
