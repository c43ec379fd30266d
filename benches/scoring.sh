#!/bin/bash
# Times each method through C and C++ on the lung nodules, and prints a Markdown table.
# To time ONNX Runtime and LightGBM in the same run:
#   micromamba create -y -p "$PEERS" -c conda-forge 'onnxruntime-cpp=*=*cpu*' 'liblightgbm=*=*cpu*'
#   pip install scikit-learn skl2onnx lightgbm
#   PEERS=$PEERS benches/scoring.sh
set -euo pipefail
cd "$(dirname "$0")/.."
table=examples/data/lidc_nodules.csv
built=$(realpath -m "${CARGO_TARGET_DIR:-target}/release")
work=$built/bench-scoring
mkdir -p "$work"
cargo build --release --locked

models=()
for method in auto lda lda-bayes naive-bayes qda shared additive separable; do
  models+=("$work/$method.model")
  "$built/roirisk" train $table --method $method -o "$work/$method.model" >"$work/log" 2>&1 || {
    cat "$work/log" >&2
    exit 1
  }
done

peer_options=()
if [ -n "${PEERS-}" ]; then
  python3 benches/c/train_peers.py $table "$work"
  models+=("$work/lda.onnx" "$work/default.lightgbm")
  peer_options=(-DWITH_PEERS -isystem "$PEERS/include" -isystem "$PEERS/include/onnxruntime/core/session"
    -L"$PEERS/lib" -Wl,-rpath,"$PEERS/lib" -lonnxruntime -l_lightgbm)
fi

c++ -std=c++17 -O2 -Wall -Wextra -Werror -Iinclude benches/c/scoring.cpp -o "$work/scoring" \
  -L"$built" -Wl,-rpath,"$built" -lroirisk "${peer_options[@]}"
"$work/scoring" $table "${models[@]}"
