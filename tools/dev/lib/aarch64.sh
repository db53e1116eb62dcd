# shellcheck shell=bash
# Cross-building for aarch64 on Debian, and running the result. Source environment.sh first.

# Unpacks Debian's arm64 libraries in the folder $1. Apt keeps its lists there too, so this needs no
# root, and the system gains no second architecture.
unpack_aarch64_libraries() {
  local package packages apt=(
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
    -o Dir::State="$1/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$1/apt"
  )
  mapfile -t packages < <(grep -v '^#' tools/dev/packages/aarch64-libraries.txt)
  mkdir -p "$1/apt/lists/partial"
  # A source of another vendor may fail, so only the download decides.
  "${apt[@]}" update >&2 || true
  env -C "$1/apt" "${apt[@]}" download "${packages[@]}" >&2 || return
  for package in "$1"/apt/*.deb; do dpkg-deb --extract "$package" "$1" || return; done
  rm -rf "$1/apt"
}

# Fills the folder $1 with the cross tools under the names by which Bazel looks for them, and with
# the script `run`. The arm64 libraries are under $2.
write_aarch64_tools() {
  local tool libraries=$2/usr/lib/aarch64-linux-gnu:$2/lib/aarch64-linux-gnu
  mkdir -p "$1"
  for tool in ar cpp dwp gcov ld nm objcopy objdump strip; do
    ln -sf "/usr/bin/aarch64-linux-gnu-$tool" "$1/$tool"
  done
  printf '#!/bin/sh\nexec aarch64-linux-gnu-gcc "$@" -L%q -Wl,-rpath-link,%q\n' \
    "${libraries%:*}" "$libraries" >"$1/gcc"
  printf '#!/bin/sh\nexec qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=%q "$@"\n' \
    "$libraries" >"$1/run"
  chmod +x "$1/gcc" "$1/run"
}

# Makes bazel() build for aarch64, and exports OPFORGE_EMULATOR, a program that runs what it builds.
use_aarch64() {
  local root
  [[ "$(package_source)" == debian ]] ||
    die "cross-building needs Debian 12's packages. On an Arm machine, run ./dev dist with no target."
  need_packages build aarch64
  root="$CACHE/aarch64/$(sha256sum <tools/dev/packages/aarch64-libraries.txt | cut -c1-8)"
  mkdir -p "$CACHE/aarch64"
  (
    flock 9
    [[ ! -e "$root/complete" ]] || exit 0
    say "Unpacking Debian's arm64 libraries in $root"
    rm -rf "$root"
    unpack_aarch64_libraries "$root" && write_aarch64_tools "$root/tools" "$root" &&
      touch "$root/complete"
  ) 9>"$root.lock" || die "could not download Debian's arm64 libraries"
  export OPFORGE_EMULATOR=$root/tools/run OPFORGE_CUDA=0
  AARCH64_LIBRARIES=$root/usr/lib/aarch64-linux-gnu
  # shellcheck disable=SC2034 # bazel() reads it.
  BAZEL_OUTPUT_BASE="$CACHE/aarch64/bazel-$(pwd | sha256sum | cut -c1-8)"
  BAZEL_OPTIONS+=(
    --config=aarch64 --symlink_prefix=/
    --repo_env=CC="$root/tools/gcc" --repo_env=PATH="$root/tools:/usr/bin:/bin"
    --repo_env=OPFORGE_LIBRARY_DIR="$AARCH64_LIBRARIES"
  )
}

# Runs the core's unit tests under the emulator. Call use_aarch64 first, and source reports.sh.
aarch64_tests() {
  echo "Skipped on aarch64: HasItsThreadsAgainAfterAFork, as qemu 7.2 aborts if a forked" \
    "process starts a thread." >&2
  bazel_tests aarch64 --run_under="$OPFORGE_EMULATOR" --build_tests_only --test_timeout=1200 \
    --test_arg=--gtest_filter=-*.HasItsThreadsAgainAfterAFork \
    //framework/... //loader/... //runtime/... //tests/core/... //user_ops/...
}
