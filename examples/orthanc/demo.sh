#!/bin/bash
# Starts Orthanc and OHIF with a synthetic study and a model trained on simulated patients. Takes --port N.
set -euo pipefail
source "$(dirname "$0")/prepare.sh"
exec "$ROIRISK_ORTHANC/venv/bin/python" -m demo "$@"
