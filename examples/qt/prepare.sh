# What the panel's and the Sight module's scripts share. They source it from bash, at the project's root.
# ROIRISK_BUILD may name a folder that already holds the library and the command.
. scripts/common.sh
cache=$(realpath -m "${CARGO_TARGET_DIR:-target}")/desktop
export ROIRISK_SYNTHETIC=$scratch/synthetic
need_packages cmake fonts-dejavu-core g++ make python3-venv qtbase5-dev

if [ -z "${ROIRISK_BUILD:-}" ]; then
  cargo build --quiet --locked
  ROIRISK_BUILD=$cache/../debug
fi
ROIRISK_BUILD=$(realpath -m "$ROIRISK_BUILD")
[ -x "$cache/venv/bin/pip" ] || python3 -m venv "$cache/venv"
quietly "$cache/venv/bin/pip" install --no-compile -r examples/orthanc/requirements.txt

# Usage: build EXAMPLE CMAKE_OPTION...
build() {
  quietly cmake -S "examples/$1" -B "$cache/$1" -DCMAKE_CXX_FLAGS="${warnings[*]}" \
    -DROIRISK_INCLUDE_DIR="$PWD/include" -DROIRISK_LIBRARY="$ROIRISK_BUILD/libroirisk.so" "${@:2}"
  quietly cmake --build "$cache/$1" --parallel "$(nproc)"
}

simulate() {
  PYTHONPATH=examples/orthanc "$cache/venv/bin/python" examples/qt/synthetic.py "$ROIRISK_BUILD/roirisk" \
    "$ROIRISK_SYNTHETIC"
}
