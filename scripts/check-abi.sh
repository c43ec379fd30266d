#!/bin/bash
# The checks of the C interface that need more than Rust and a C compiler. It installs the Debian packages for them.
# Usage: scripts/check-abi.sh              runs them
#        scripts/check-abi.sh --refresh    records additions to the ABI in tests/c/baseline
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/common.sh
need_packages abigail-tools cmake g++ git locales make mono-mcs mono-runtime pkg-config python3 valgrind

baseline=tests/c/baseline
samples=$PWD/tests/measure/samples
abi_version=$(sed -n 's/^#define ROIRISK_ABI_VERSION //p' include/roirisk.h)

# Builds $scratch/FOLDER/libroirisk.so with debug information, debug assertions and the forced panic.
# Usage: build_checked FOLDER RUSTC_OPTION...
build_checked() {
  RUSTC_BOOTSTRAP=1 cargo rustc -q --locked --lib --no-default-features --features test-panic,images,parameters \
    --crate-type cdylib --target-dir target/checked -- -Cdebuginfo=2 -Cstrip=none "${@:2}"
  install -D target/checked/debug/libroirisk.so "$scratch/$1/libroirisk.so"
}

describe_abi() {
  abidw --no-corpus-path --no-show-locs --no-architecture "$scratch/checked/libroirisk.so" | python3 scripts/public_abi.py
}

compare_abi() {
  describe_abi >"$scratch/libroirisk.abi"
  quietly abidiff "$@" $baseline/libroirisk.abi "$scratch/libroirisk.abi"
}

refresh_baseline() {
  exports_of "$scratch/checked/libroirisk.so" | grep -vx roirisk_test_panic >"$scratch/exports.txt"
  if [ -e $baseline/exports.txt ]; then
    compare_abi --no-added-syms
    cmp -s "$scratch/exports.txt" $baseline/exports.txt || [ "$abi_version" -gt "$(cat $baseline/version.txt)" ] ||
      fail "functions were added, so raise ROIRISK_ABI_VERSION"
  fi
  [ -e $baseline/roirisk.h ] || cp include/roirisk.h $baseline
  cp "$scratch/exports.txt" $baseline
  echo "$abi_version" >$baseline/version.txt
  describe_abi >$baseline/libroirisk.abi
}

check_archive() {
  local library=$prefix/lib/libroirisk.so documents=$prefix/share/doc/roirisk
  check_size "$library"
  exports_of "$library" | diff $baseline/exports.txt - || fail "the exports changed; see docs/packaging.md"
  [ "$abi_version" = "$(cat $baseline/version.txt)" ] || fail "the ABI version changed; run $0 --refresh"
  objdump -p "$library" >"$scratch/headers"
  grep -q 'SONAME *libroirisk\.so\.1$' "$scratch/headers" || fail "the soname is not libroirisk.so.1"
  if grep NEEDED "$scratch/headers" | grep -vE ' (lib(c|m|dl|pthread|gcc_s)\.so|ld-linux)'; then
    fail "the library needs more than the system's own"
  fi
  grep -q '^nalgebra v' "$documents/crates-in-library.txt" || fail "the list of crates lacks nalgebra"
  ! grep -E '^(clap|rayon) ' "$documents/crates-in-library.txt" || fail "the library links too much"
  quietly ls "$documents"/LICENSE-{MIT,APACHE} "$documents"/licences/clap-*/LICENSE*
  sed -n '2,$s/ v\([^ ]*\).*/-\1/p' "$documents/crates-in-library.txt" | while read -r crate; do
    [ -d "$documents/licences/$crate" ] || fail "the archive lacks the licence of $crate"
  done
}

check_scoring_only() {
  check_size "$1" 2000000
  exports_of "$1" | diff <(grep -vE '^roirisk_(dicom|report)_' $baseline/exports.txt) - ||
    fail "the library that only scores has other exports"
}

# Usage: check_consumer NAME CMAKE_OPTION...
check_consumer() {
  local build=$scratch/$1
  quietly cmake -S tests/c/consumer -B "$build" "${@:2}"
  quietly cmake --build "$build" --parallel 2
  for host in host_c host_static; do "$build/$host" "$lung_model" | diff "$scratch/expected" -; done
  "$build/host_cpp" "$lung_model" | sed -n 1,6p | diff "$scratch/expected" -
  [ "$(exports_of "$build/libplugin.so")" = plugin_abi_version ] || fail "the static plugin exports our symbols"
}

check_pkg_config() {
  local flags
  flags=$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs roirisk)
  # pkg-config escapes the space in the path for a shell.
  eval "cc -pthread examples/c/score_patient.c $flags -o \"\$scratch/host\""
  LD_LIBRARY_PATH=$prefix/lib "$scratch/host" "$lung_model" >"$scratch/expected"
  grep -q 'risk 0\.' "$scratch/expected" || fail "the C host printed no risk"
}

check_dotnet() {
  local compile=(mcs -warnaserror -warn:4 -langversion:7.2)
  "${compile[@]}" -target:library -doc:"$scratch/Roirisk.xml" -nowarn:1591 bindings/dotnet/Roirisk/*.cs \
    -out:"$scratch/Roirisk.dll"
  "${compile[@]}" -r:"$scratch/Roirisk.dll" bindings/dotnet/Example/*.cs -out:"$scratch/example.exe"
  "${compile[@]}" -r:"$scratch/Roirisk.dll" bindings/dotnet/Tests/*.cs -out:"$scratch/tests.exe"
  LD_LIBRARY_PATH=$prefix/lib mono "$scratch/example.exe" "$lung_model" | diff "$scratch/expected" -
  LD_LIBRARY_PATH=$prefix/lib silent mono tests.exe "$samples" "${kept_models[@]}" "$lung_model"
}

# Usage: compile_probe NAME OPTION...
compile_probe() {
  cc -std=gnu11 -O1 "${warnings[@]/-Wpedantic/-Wall}" -pthread -Iinclude "tests/c/probes/$1.c" tests/c/probes/heap.c \
    -o "$scratch/$1" "${@:2}"
}

if [ "${1-}" = --refresh ]; then
  build_checked checked
  refresh_baseline
  exit
fi

# Link-time optimisation uses one core, so these two are built meanwhile.
(
  build_checked checked
  build_checked sanitized -Zsanitizer=address
) &
checked_builds=$!

step "the release archive, unpacked elsewhere"
unpack_release
check_archive
link_released=(-L"$prefix/lib" -lroirisk -Wl,-rpath,"$prefix/lib")
lung_model=$scratch/lung.model
quietly "$prefix/bin/roirisk" train examples/data/lidc_nodules.csv --method shared -o "$lung_model"

step "consumers: pkg-config, find_package, FetchContent and C#"
check_pkg_config
check_consumer found -DCMAKE_PREFIX_PATH="$prefix"
check_consumer fetched -DROIRISK_URL="$(snapshot_url)" -DROIRISK_TARGET_DIR="$PWD/target/archive/cargo" \
  -DROIRISK_SCORING_ONLY=ON
check_scoring_only "$(find "$scratch/fetched" -name libroirisk.so.1)"
check_dotnet

step "the C tests on the released library, and under a comma locale"
compile_promises cc "$scratch/promises" "${link_released[@]}"
localedef -i de_DE -f UTF-8 "$scratch/de_DE.UTF-8"
silent env LOCPATH="$scratch" LC_ALL=de_DE.UTF-8 ./promises arguments,results,guest,imaging,study,locale \
  "${kept_models[@]}"

wait $checked_builds
step abidiff
compare_abi

step "a million scorings with each model, and a thousand unloadings"
compile_probe footprint tests/c/support/support.c "${link_released[@]}"
silent ./footprint 1000000 "${kept_models[@]}"
compile_probe unload -ldl
silent ./unload 1000 "$prefix/lib/libroirisk.so" "$lung_model"
compile_probe unload -ldl -DROIRISK_TEST_PANIC
RUST_BACKTRACE=1 silent ./unload 100 "$scratch/checked/libroirisk.so" "$lung_model"

step valgrind
silent valgrind -q --error-exitcode=1 --leak-check=full --show-leak-kinds=all --errors-for-leak-kinds=all \
  ./promises arguments,results,imaging,study "${kept_models[@]}"
c++ -std=c++17 "${warnings[@]}" -pthread -Iinclude tests/c/dicom.cpp -o "$scratch/dicom" "${link_released[@]}"
silent valgrind -q --error-exitcode=1 --leak-check=full ./dicom "$samples" "${kept_models[0]}"

step "AddressSanitizer, and a forced panic"
compile_promises cc "$scratch/promises" -fsanitize=address,undefined -fno-sanitize-recover -DROIRISK_TEST_PANIC \
  -L"$scratch/sanitized" -lroirisk -Wl,-rpath,"$scratch/sanitized"
silent ./promises arguments,model-file,results,guest,imaging,study,panic "${kept_models[@]}"

step "all passed"
