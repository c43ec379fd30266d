#!/bin/sh
# Runs a command in a network of its own, which has only a loopback interface.
# Orthanc 1.10 listens on every interface, whatever its settings say.
set -eu
options=--net
[ "$(id -u)" = 0 ] || options="--net --map-root-user"
if ! unshare $options true; then
  echo "A private network could not be made; allow unprivileged user namespaces, or run this as root." >&2
  exit 1
fi
exec unshare $options sh -c 'ip link set lo up && exec "$@"' sh "$@"
