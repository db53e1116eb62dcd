# shellcheck shell=bash
# Runs the unit tests, then tests/ on dist/opforge. --all adds sanitizers, Bazel 7 and slow tests.
source tools/dev/lib/environment.sh

all=false
if [[ "${1:-}" == --all ]]; then
  all=true
  shift
fi

need_packages build develop
need_python
reports=.cache/test-reports
rm -rf "$reports"
mkdir -p "$reports"
failed=()

# Runs every Bazel test with the given options, and keeps their reports under the name $1.
bazel_tests() {
  local name=$1
  shift
  say "Bazel tests ($name)"
  bazel test --keep_going --build_event_json_file="$PWD/$reports/$name.json" "$@" //... ||
    failed+=("$name")
}

# Other arguments choose among the tests in tests/, as pytest reads them, and skip the rest.
(($#)) || bazel_tests default

if $all && (($# == 0)); then
  for sanitizer in asan ubsan tsan; do
    bazel_tests "$sanitizer" --config="$sanitizer" --build_tests_only \
      --test_tag_filters="-no$sanitizer"
  done
  if bazel7=$(conda_program bazel=7.7.1); then
    BAZEL=$bazel7 bazel_tests bazel7
    BAZEL=$bazel7 bazel shutdown
  else
    echo "Skipped Bazel 7: it comes from conda-forge, and no conda client is installed." >&2
  fi
fi

say "Tests of the installed product"
install_python
bazel build //plugins/cuda/simulator:simulator.so
install bazel-bin/plugins/cuda/simulator/simulator.so dist
$all || set -- -m 'not slow' "$@"
pytest --junitxml="$reports/pytest.xml" "$@" || failed+=(pytest)

((${#failed[@]} == 0)) || echo "Failed: ${failed[*]}" >&2
python tools/dev/lib/count_tests.py "$reports"
((${#failed[@]} == 0))
