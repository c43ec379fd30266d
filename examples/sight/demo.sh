#!/bin/bash
# Starts Sight Viewer with the panel, on a synthetic study and a model of simulated patients. It installs what it needs.
# Usage: demo.sh [MODEL [STUDY_FOLDER]]
set -euo pipefail
model=${1:+$(realpath -m "$1")} study=${2:+$(realpath "$2")}
cd "$(dirname "$0")/../.."
. examples/sight/prepare.sh
# Sight writes its logs where it is started.
cd "$cache"
sh sight/start "${model:-$ROIRISK_SYNTHETIC/perfusion.model}" "${study:-$ROIRISK_SYNTHETIC/study}"
