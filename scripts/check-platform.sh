#!/bin/bash
# Builds the library's archive for another platform, runs the C tests there, and compares its exact risks with this
# machine's. It runs on x86-64 Debian, and installs what it needs; windows and aarch64 also use micromamba.
# Usage: scripts/check-platform.sh glibc-2.17 | windows | aarch64 | cargo-install
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/common.sh

tools=$PWD/target/platforms
groups=arguments,results,guest,imaging,study
mkdir -p "$tools"

# Usage: conda_packages FOLDER PACKAGE...
conda_packages() { [ -d "$1" ] || quietly micromamba create -y -p "$1" -c conda-forge --no-deps "${@:2}"; }

# Usage: unpack_library TARGET CMAKE_OPTION...
unpack_library() {
  step "the archive for $1"
  ROIRISK_BUILD_DIR=$tools/$1 unpack_release -DROIRISK_WITH_COMMAND=OFF -DROIRISK_TARGET="$1" "${@:2}"
}

# Its arguments run the C tests on the platform.
test_and_compare() {
  step "the C tests"
  silent "$@" "$groups" "${kept_models[@]}"
  # `cargo test` damages every kept model. Under an emulator that takes too long, and the checks are the same for each.
  silent "$@" model-file "${kept_models[0]}"
  "$@" print-risks "${kept_models[@]}" | tr -d '\r' >"$scratch/theirs"

  step "this machine's risks"
  unpack_release -DROIRISK_WITH_COMMAND=OFF
  compile_promises cc "$scratch/native" -L"$prefix/lib" -lroirisk -Wl,-rpath,"$prefix/lib"
  "$scratch/native" print-risks "${kept_models[@]}" | paste - "$scratch/theirs" | awk '
    $1 !~ /^[0-9]/ || $2 !~ /^[0-9]/ { unread++ }
    { gap = $1 > $2 ? $1 - $2 : $2 - $1; if (gap > worst) worst = gap }
    END { printf "%d risks differ by at most %g\n", NR, worst; exit !(NR > 0 && !unread && worst <= 1e-9) }' ||
    fail "the risks differ"
}

check_old_glibc() {
  need_packages python3-venv
  local zig=$tools/zig/bin
  [ -x "$zig/cargo-zigbuild" ] || { python3 -m venv "$tools/zig" && "$zig/pip" install -q cargo-zigbuild ziglang; }
  PATH=$zig:$PATH unpack_library x86_64-unknown-linux-gnu.2.17 -DROIRISK_BUILDER="$zig/cargo-zigbuild"
  check_size "$prefix/lib/libroirisk.so"
  local newest
  newest=$(objdump -T "$prefix/lib/libroirisk.so" | grep -o 'GLIBC_[0-9.]*' | sort -uV | tail -1)
  echo "the newest symbol is from $newest"
  [ "$(printf '%s\n' "$newest" GLIBC_2.17 | sort -V | tail -1)" = GLIBC_2.17 ] || fail "that is too new"

  # The tests run on the real glibc 2.17 of conda-forge's CentOS 7 sysroot.
  conda_packages "$tools/centos" sysroot_linux-64=2.17
  local old=$tools/centos/x86_64-conda-linux-gnu/sysroot
  compile_promises cc "$scratch/promises" --sysroot="$old" -B"$old/usr/lib64" -L"$old/lib64" -L"$old/usr/lib64" \
    -L"$prefix/lib" -lroirisk -Wl,-rpath-link,"$old/lib64"
  test_and_compare "$old/lib64/ld-2.17.so" --inhibit-cache --library-path "$old/lib64:$prefix/lib" "$scratch/promises"
}

check_windows() {
  need_packages gcc-mingw-w64-x86-64-win32 wine wine64
  local target=x86_64-pc-windows-gnu compiler=x86_64-w64-mingw32-gcc
  if [ -d "$(rustc --print target-libdir --target $target)" ]; then
    unpack_library $target -DCMAKE_SYSTEM_NAME=Windows
  else
    # Without rustup's build of the standard library for the target, it is compiled from source.
    local toolchain=$tools/windows-toolchain version
    version=$(rustc -V | cut -d' ' -f2)
    conda_packages "$toolchain-$version" rust-src="$version"
    toolchain=$toolchain-$version
    [ -x "$toolchain/bin/rustc" ] || cp -a "$(rustc --print sysroot)"/{bin,lib} "$toolchain"
    mkdir -p "$toolchain/lib/rustlib/$target/lib"
    for object in rsbegin rsend; do
      RUSTC_BOOTSTRAP=1 "$toolchain/bin/rustc" -O --target $target --emit=obj \
        -o "$toolchain/lib/rustlib/$target/lib/$object.o" "$toolchain/lib/rustlib/src/rust/library/rtstartup/$object.rs"
    done
    RUSTC=$toolchain/bin/rustc RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=std,panic_unwind \
      unpack_library $target -DCMAKE_SYSTEM_NAME=Windows -DROIRISK_CARGO="$toolchain/bin/cargo"
  fi
  check_size "$prefix/bin/roirisk.dll"
  sed -n 's/^  //p' "$prefix/lib/roirisk.def" | LC_ALL=C sort | diff tests/c/baseline/exports.txt -
  x86_64-w64-mingw32-objdump -p "$prefix/bin/roirisk.dll" | sed -n 's/^\t\[ *[0-9]*\] \([a-zA-Z_][a-zA-Z0-9_]*\)$/\1/p' |
    LC_ALL=C sort | diff tests/c/baseline/exports.txt -

  step "CMake consumers"
  quietly cmake -S tests/c/consumer -B "$scratch/consumer" -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=$compiler \
    -DCMAKE_PREFIX_PATH="$prefix" -DC_ONLY=ON
  quietly cmake --build "$scratch/consumer"

  cp "$prefix/bin/roirisk.dll" "$scratch"
  # Windows gives every thread the stack size in the program's header.
  compile_promises $compiler "$scratch/promises.exe" "$prefix/lib/libroirisk.dll.a" -static -Wl,--stack,262144
  $compiler -shared "${warnings[@]}" tests/c/probes/wine_random.c -o "$scratch/bcryptprimitives.dll" -ladvapi32
  export WINEPREFIX=$tools/wine WINEDEBUG=-all
  quietly wine wineboot --init
  groups+=,locale
  test_and_compare wine "$scratch/promises.exe"
}

check_aarch64() {
  need_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
  local target=aarch64-unknown-linux-gnu compiler=aarch64-linux-gnu-gcc rustc=rustc
  if [ ! -d "$(rustc --print target-libdir --target $target)" ]; then
    local toolchain=$tools/aarch64-toolchain
    [ -d "$toolchain" ] ||
      quietly micromamba create -y -p "$toolchain" -c conda-forge rust=1.94.0 rust-std-$target=1.94.0
    rustc=$toolchain/bin/rustc
  fi
  RUSTC=$rustc CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=$compiler CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc \
    unpack_library $target
  check_size "$prefix/lib/libroirisk.so"
  compile_promises $compiler "$scratch/promises" -L"$prefix/lib" -lroirisk -Wl,-rpath,"$prefix/lib"
  test_and_compare qemu-aarch64 -L /usr/aarch64-linux-gnu "$scratch/promises"
}

check_cargo_install() {
  step "cargo install --git"
  # Dependencies are kept between runs. Our own crate is not, since Cargo would take an older build of it for fresh.
  local kept=(--locked --target-dir "$tools/install")
  quietly cargo clean "${kept[@]}" --release --package roirisk
  quietly cargo install "${kept[@]}" --git "$(snapshot_url)" --root "$scratch/installed" roirisk
  grep -q 'Compiling roirisk' "$scratch/output" || fail "the fetched source was not compiled"
  quietly "$scratch/installed/bin/roirisk" inspect "${kept_models[0]}"
}

need_packages cmake git make
case ${1-} in
  glibc-2.17) check_old_glibc ;;
  windows) check_windows ;;
  aarch64) check_aarch64 ;;
  cargo-install) check_cargo_install ;;
  *) fail "choose glibc-2.17, windows, aarch64 or cargo-install" ;;
esac
step "all passed"
