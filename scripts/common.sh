# What the checks of the C interface share. Each sources this from the project's root.

warnings=(-Wall -Wextra -Wpedantic -Werror)
# As in tests/c/programs.rs.
kept_models=("$PWD"/tests/kept/format1-*.model "$PWD"/tests/kept/format2-{exponential,field}.model)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

step() { printf '== %3ds  %s\n' "$SECONDS" "$*"; }

fail() {
  echo "$0: $*" >&2
  exit 1
}

# Installs whichever of the named Debian packages are absent.
need_packages() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}

# Runs a command, and shows its output only if it fails.
quietly() {
  "$@" >"$scratch/output" 2>&1 || {
    cat "$scratch/output" >&2
    fail "failed: $*"
  }
}

# Makes a release archive with the given options, and unpacks it as $prefix, far from where it was built.
unpack_release() {
  local archive
  archive=$(scripts/release.sh "$@" 2>"$scratch/output") || fail "no archive: $(cat "$scratch/output")"
  prefix="$scratch/moved here"
  rm -rf "$prefix"
  (cd "$scratch" && cmake -E tar xf "$archive" && mv roirisk-* "$prefix")
  # Nothing may still lean on the folder that it was made in.
  rm -rf "$(dirname "$archive")/prefix"
}

# Usage: compile_promises COMPILER OUTPUT OPTION...
compile_promises() {
  "$1" -std=c11 -O1 -g "${warnings[@]}" -pthread -Iinclude tests/c/promises/*.c tests/c/support/support.c \
    -o "$2" "${@:3}" -lm
}

# Runs a command in the scratch folder. It must succeed and print nothing.
silent() {
  (cd "$scratch" && quietly "$@")
  [ ! -s "$scratch/output" ] || fail "$* printed: $(cat "$scratch/output")"
}

# The work tree as a Git repository of one commit, so that uncommitted changes are tested too.
snapshot_url() {
  mkdir "$scratch/repository"
  git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - |
    tar -x -C "$scratch/repository"
  (cd "$scratch/repository" && git init -q -b main && git add -A &&
    git -c user.name=test -c user.email=test@example.invalid commit -qm snapshot)
  echo "file://$scratch/repository"
}

# Usage: check_size FILE [LIMIT]
check_size() {
  local bytes limit=${2:-4000000}
  bytes=$(stat -L -c %s "$1")
  echo "$(basename "$1"): $bytes bytes"
  [ "$bytes" -lt "$limit" ] || fail "the library has $limit bytes or more"
}

exports_of() { nm -D --defined-only --format=just-symbols "$1" | LC_ALL=C sort; }
