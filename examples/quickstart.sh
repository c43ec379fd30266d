#!/bin/sh
# Builds roirisk, trains on the lung nodules of every patient but one, and scores that patient from C.
# It needs Rust and a C compiler.
set -eu
cd "$(dirname "$0")/.."
built=$(mkdir -p "${CARGO_TARGET_DIR:-target}/release" && cd "${CARGO_TARGET_DIR:-target}/release" && pwd)
work=$built/quickstart
mkdir -p "$work"

cargo build --release --locked

# This patient's nodules are in examples/c/nodules.h.
grep -v '^LIDC-IDRI-0016,' examples/data/lidc_nodules.csv >"$work/training.csv"
"$built/roirisk" train "$work/training.csv" -o "$work/lung.model"

"${CC:-cc}" -pthread -Iinclude examples/c/score_patient.c -L"$built" -lroirisk -Wl,-rpath,"$built" -o "$work/score_patient"
printf '\nThe held-out patient, LIDC-IDRI-0016, scored from C:\n'
"$work/score_patient" "$work/lung.model"
printf '\nThe label that the radiologists'"'"' ratings give each nodule:\n'
awk -F, '$1 == "LIDC-IDRI-0016" { print $2 "  label " $6 }' examples/data/lidc_nodules.csv

printf '\nThe same patient from the command, once a biopsy has found n4 benign:\n'
awk -F, 'NR == 1 { print $0 ",known" } $1 == "LIDC-IDRI-0016" { print $0 "," ($2 == "n4" ? 0 : "") }' \
  examples/data/lidc_nodules.csv >"$work/biopsied.csv"
"$built/roirisk" score "$work/lung.model" "$work/biopsied.csv" 2>/dev/null |
  awk -F, 'NR > 1 { printf "%s  label %s  risk %.3f  %s\n", $2, $3, $4, $7 }'
