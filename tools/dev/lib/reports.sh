# shellcheck shell=bash
# Running tests so that their cases can be counted. Source environment.sh first.

REPORTS=.cache/test-reports
mkdir -p "$REPORTS"

# bazel_tests NAME ARGUMENT...: runs `bazel test`, and keeps its report under that name.
bazel_tests() {
  say "Bazel tests ($1)"
  bazel test --keep_going --build_event_json_file="$PWD/$REPORTS/$1.json" "${@:2}"
}

# sanitized_tests address|thread TARGET...: the first includes the checks for undefined behaviour.
sanitized_tests() {
  local options=(--config=tsan --test_tag_filters=-notsan)
  [[ "$1" == thread ]] || options=(--config=asan --config=ubsan "--test_tag_filters=-noasan,-noubsan")
  bazel_tests "$1" --build_tests_only "${options[@]}" "${@:2}"
}

# Ends with the line "N passed, N failed". Its arguments are the steps that have failed.
summarize() {
  (($# == 0)) || echo "Failed: $*" >&2
  python3 tools/dev/lib/count_tests.py "$REPORTS" $#
  (($# == 0))
}
