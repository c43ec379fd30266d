#!/bin/sh
# Makes a release archive, and prints its path.
# Usage: scripts/release.sh [-DNAME=VALUE...]      docs/packaging.md lists the options.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
build=${ROIRISK_BUILD_DIR:-$root/target/archive}

# Starting afresh keeps an earlier run's options and files out of this archive. Cargo's work is kept.
rm -rf "$build/cmake"
cmake -S "$root" -B "$build/cmake" -DROIRISK_TARGET_DIR="$build/cargo" "$@" >&2
cmake --build "$build/cmake" --config Release --target package >&2
ls "$build"/cmake/roirisk-*
