# Installs what the demonstration needs and builds the plugin. demo.sh and tests/orthanc/run source it, from bash.
# It exports ROIRISK_BUILD, the folder of the library and the command, and ROIRISK_ORTHANC, the cache of the rest.

example=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$example/../.." && pwd)
target=$(cd "$root" && realpath -m "${CARGO_TARGET_DIR:-target}")
export ROIRISK_ORTHANC=$target/orthanc
ohif_version=3.12.10

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

refresh_package_lists() {
  [ -n "${lists_are_fresh:-}" ] || as_root apt-get update -qq
  lists_are_fresh=yes
}

# Takes dependencies as Debian's control files write them.
need_packages() {
  local plan
  if plan=$(apt-get satisfy --simulate --no-install-recommends "$@" 2>&1) && ! grep -q '^Inst ' <<<"$plan"; then
    return
  fi
  refresh_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive apt-get satisfy -y -qq --no-install-recommends "$@"
}

# Takes a command, and the package that has it.
need_command() {
  command -v "$1" >/dev/null || need_packages "$2"
}

need_python_packages() {
  "$ROIRISK_ORTHANC/venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile -r "$1"
}

# Runs a function in an empty folder, which gets its name in the cache only once the function has succeeded.
cached() {
  local folder=$ROIRISK_ORTHANC/$1
  [ ! -d "$folder" ] || return 0
  rm -rf "$folder.partial" && mkdir -p "$folder.partial"
  pushd "$folder.partial" >/dev/null
  "$2"
  popd >/dev/null
  mv "$folder.partial" "$folder"
}

# Installing Debian's package would start a service that listens on every interface, so it is only unpacked.
unpack_orthanc() {
  refresh_package_lists
  apt-get download -qq -o APT::Sandbox::User="$(id -un)" orthanc orthanc-dev orthanc-dicomweb
  for package in *.deb; do
    dpkg-deb --extract "$package" .
    dpkg-deb --field "$package" Depends | tr , '\n' | awk 'NF && $1 !~ /^orthanc/ { $1 = $1; print }' >>dependencies
  done
  rm ./*.deb
}

unpack_ohif() {
  need_command npm npm
  tar -xzf "$(npm pack --silent "@ohif/app@$ohif_version")" --strip-components=2 --exclude=ort package/dist
  rm ./*.tgz
}

command -v apt-get >/dev/null || { echo "This needs Debian 12; docs/orthanc.md says how to build by hand." >&2; exit 1; }
cached debian unpack_orthanc
mapfile -t dependencies <"$ROIRISK_ORTHANC/debian/dependencies"
need_packages "${dependencies[@]}" g++ make libjsoncpp-dev iproute2
need_command cmake cmake
cached "ohif-$ohif_version" unpack_ohif
ln -sfn "ohif-$ohif_version" "$ROIRISK_ORTHANC/ohif"
if [ ! -x "$ROIRISK_ORTHANC/venv/bin/pip" ]; then
  python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
  python3 -m venv "$ROIRISK_ORTHANC/venv"
fi
need_python_packages "$example/requirements.txt"

if [ -z "${ROIRISK_BUILD:-}" ]; then
  (cd "$root" && cargo build --locked)
  ROIRISK_BUILD=$target/debug
fi
ROIRISK_BUILD=$(realpath "$ROIRISK_BUILD")
export ROIRISK_BUILD
cmake --log-level=WARNING -S "$example/plugin" -B "$ROIRISK_ORTHANC/plugin" \
  -DROIRISK_INCLUDE_DIR="$root/include" -DROIRISK_LIBRARY="$ROIRISK_BUILD/libroirisk.so" \
  -DORTHANC_INCLUDE_DIR="$ROIRISK_ORTHANC/debian/usr/include" >/dev/null
cmake --build "$ROIRISK_ORTHANC/plugin"
export PYTHONPATH=$example PATH=$PATH:/usr/sbin
