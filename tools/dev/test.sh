# shellcheck shell=bash
# Runs the unit tests, then tests/ on dist/opforge. --all adds every slow check.
source tools/dev/lib/environment.sh
source tools/dev/lib/aarch64.sh
source tools/dev/lib/reports.sh

all=false
if [[ "${1:-}" == --all ]]; then
  all=true
  shift
fi

need_packages build develop
need_python
rm -f "$REPORTS"/*
failed=()

# Other arguments choose among the tests in tests/, as pytest reads them, and skip the rest.
(($#)) || bazel_tests default //... || failed+=(Bazel)

if $all && (($# == 0)); then
  for sanitizer in address thread; do
    sanitized_tests "$sanitizer" //... || failed+=("$sanitizer sanitizer")
  done
  bazel_tests fuzz --config=fuzz //tests/fuzz:targets || failed+=(fuzzers)
  if [[ "$(package_source)" == debian && "$(uname -m)" == x86_64 ]]; then
    (use_aarch64 && aarch64_tests) || failed+=(aarch64)
  else
    echo "Skipped aarch64: the cross build needs Debian 12 on x86-64." >&2
  fi
  if bazel7=$(conda_program bazel=7.7.1); then
    BAZEL=$bazel7 bazel_tests bazel7 //... || failed+=("Bazel 7")
    BAZEL=$bazel7 bazel shutdown
  else
    echo "Skipped Bazel 7: it comes from conda-forge, and no conda client is installed." >&2
  fi
fi

say "Tests of the installed product"
install_python
install_simulator
$all || set -- -m 'not slow' "$@"
pytest --junitxml="$REPORTS/pytest.xml" "$@" || failed+=(pytest)

summarize "${failed[@]}"
