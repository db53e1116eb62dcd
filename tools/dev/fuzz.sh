# shellcheck shell=bash
# Takes SECONDS [TARGET...], and fuzzes each parser for that long. Keeps what it finds in .cache/fuzz.
source tools/dev/lib/environment.sh

[[ "${1:-}" =~ ^[1-9][0-9]*$ ]] || die "usage: ./dev fuzz SECONDS [TARGET...]"
need_packages build develop
targets=("${@:2}")
((${#targets[@]})) ||
  mapfile -t targets < <(bazel query 'tests(//tests/fuzz:targets)' | cut -d: -f2)

failed=()
for target in "${targets[@]}"; do
  say "Fuzzing $target for $1 s"
  FUZZ_SECONDS=$1 FUZZ_FOLDER="$PWD/.cache/fuzz/$target" \
    bazel run --config=fuzz "//tests/fuzz:$target" || failed+=("$target")
done
((${#failed[@]} == 0)) || die "these failed, and .cache/fuzz has their inputs: ${failed[*]}"
