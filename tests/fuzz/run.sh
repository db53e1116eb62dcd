#!/usr/bin/env bash
# usage: run.sh FUZZER SEED...
# As a test, it tries the same inputs each time. With FUZZ_SECONDS, it searches afresh for that long,
# and keeps its corpus and any input that fails in FUZZ_FOLDER.
set -euo pipefail
fuzzer=$(realpath "$1")
folder=${FUZZ_FOLDER:-$TEST_UNDECLARED_OUTPUTS_DIR}
corpus=${FUZZ_FOLDER:-$TEST_TMPDIR}/corpus
mkdir -p "$corpus"
cp -f "${@:2}" "$corpus"
extent=(-seed=1 -runs=20000)
[[ -z "${FUZZ_SECONDS:-}" ]] || extent=(-max_total_time="$FUZZ_SECONDS")

# A tensor above this size is out of memory, which is an answer. For `new` it is a finding.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=32:quarantine_size_mb=16
cd "$corpus"
exec "$fuzzer" "${extent[@]}" -timeout=30 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
  -artifact_prefix="$folder/" .
