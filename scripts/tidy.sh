#!/usr/bin/env bash
# Runs clang-tidy on the C and C++ files named on stdin (NUL-separated); headers are checked through
# them. Files that the build compiles as one unit are checked as one. A unit is passed over if it has
# passed before, in any checkout, with the same headers, flags and settings.
#   usage: tidy.sh TOOLCHAIN CACHE
set -euo pipefail

export toolchain=$1 cache=$2
mkdir -p "$cache"
deps=$(mktemp)
export deps
trap 'rm -f "$deps"' EXIT
ninja -C build -t deps >"$deps"

# The project's own files that a source includes, from the build's record.
headers_of() {
  awk -v object="${1##*/}.o:" '
    /^[^ ]/ { inside = substr($1, length($1) - length(object) + 1) == object; next }
    inside && NF { print $1 }' "$deps" | sed "s|^\.\./|$PWD/|" | grep "^$PWD/" | sort -u
}

tidy() {
  local key output
  key=$({
    echo "$toolchain $1"
    grep -F -- "/$1\"" build/compile_commands.json
    headers_of "$1" | xargs -d '\n' cat .clang-tidy scripts/tidy.sh "$1"
  } | sed "s|$PWD||g" | sha256sum | cut -c1-32)
  [[ -e $cache/$key ]] && return
  if ! output=$(clang-tidy -p build --quiet --extra-arg=-Wno-everything \
    --extra-arg="--gcc-toolchain=$toolchain" \
    --extra-arg="--sysroot=$toolchain/x86_64-conda-linux-gnu/sysroot" "$1" 2>&1); then
    echo "$output"
    return 1
  fi
  touch "$cache/$key"
}

mapfile -t unity_files < <(grep -o '"file": ".*/Unity/[^"]*' build/compile_commands.json | sed "s|.*\"$PWD/||")

units() {
  local file
  while IFS= read -rd '' file; do
    grep -lZF -- "\"$PWD/$file\"" "${unity_files[@]}" || printf '%s\0' "$file"
  done | sort -zu
}

export -f headers_of tidy
# shellcheck disable=SC2016 # the inner shell expands it
grep -zE '\.(c|cpp)$' | units | xargs -0 -n 1 -P "$(nproc)" bash -c 'tidy "$1"' tidy
