# shellcheck shell=bash
# Runs the formatters' checks and the linters, on the given paths or all. --fix mends.
source tools/dev/lib/environment.sh
source tools/dev/lib/peers.sh

fix=false
paths=()
for argument in "$@"; do
  if [[ "$argument" == --fix ]]; then
    fix=true
  elif [[ -e "$argument" ]]; then
    paths+=("$argument")
  else
    die "lint: no such file or folder: $argument (usage: ./dev lint [--fix] [PATH...])"
  fi
done

need_packages build develop
need_python

mapfile -t files < <(
  git ls-files --cached --others --exclude-standard -- "${paths[@]}" |
    while read -r file; do [[ ! -f "$file" ]] || echo "$file"; done | grep -v '/golden/'
)
failed=()

# check PATTERN COMMAND...: runs the command on the files whose paths match the Perl pattern.
check() {
  local matching
  mapfile -t matching < <(printf '%s\n' "${files[@]}" | grep -P "$1")
  ((${#matching[@]})) || return 0
  say "${2##*/} ${*:3} (${#matching[@]} files)"
  "${@:2}" "${matching[@]}" || failed+=("${2##*/}")
}

# The installed headers are checked where Bazel compiles them, and some of them are Eigen's.
on_tree=(--flag=-fPIC --flag="-isystem$PWD/dist/opforge/include")

# tidy_on_tree OPTION... SOURCE...: for what is compiled against the installed headers.
tidy_on_tree() {
  install_tree &&
    python tools/dev/lib/clang_tidy.py --cache "$CACHE/clang-tidy" "${on_tree[@]}" "$@"
}

# Bazel gives each source's flags, and builds the generated headers that sources include. What
# the tests compile for themselves is checked against the installed headers.
clang_tidy() {
  local targets=//... actions=.cache/compile-actions.json
  if ((${#paths[@]})); then
    targets=$(bazel query --keep_going "same_pkg_direct_rdeps(set($*))" 2>/dev/null | xargs) || true
    # Bazel's execution root has only the folders that its targets use.
    targets+=" //benchmarks:sources //examples/matmul //tests/training:training_test"
  fi
  mkdir -p .cache
  need_onnxruntime_headers || true
  # shellcheck disable=SC2086 # $targets is a list.
  install_tree && bazel build --output_groups=compilation_prerequisites_INTERNAL_ $targets &&
    bazel aquery --output=jsonproto --noinclude_artifacts \
      "mnemonic(CppCompile, set($targets))" >"$actions" &&
    python tools/dev/lib/clang_tidy.py --actions "$actions" --cache "$CACHE/clang-tidy" \
      --execution-root "$(bazel info execution_root)" --unbuilt 'tests/|examples/|benchmarks/roi_|.*/portable/.*[.]c$' \
      "${on_tree[@]}" --flag=-Iplugins/cuda/simulator/include "$@"
}

tidy_with_frameworks() {
  local headers=("$(peers_prefix)"/lib/python*/site-packages/{jaxlib,torch,tvm_ffi}/include)
  if [[ -d "${headers[0]}" ]] && need_onnxruntime_headers; then
    headers+=("$(peers_prefix)/include" "$ONNXRUNTIME_INCLUDE_DIR")
    tidy_on_tree --flag=-I. "${headers[@]/#/--flag=-isystem}" "$@"
  else
    echo "Skipped: these need the frameworks' headers, which ./dev interop installs." >&2
  fi
}

# The sources that were written for PyTorch are checked against the stand-in for its headers.
tidy_extensions() {
  bazel run //tools/dist:install_all -- "$PWD/dist/opforge" &&
    python tools/dev/lib/clang_tidy.py --cache "$CACHE/clang-tidy" "${on_tree[@]}" \
      --flag="-isystem$PWD/dist/opforge/include/opforge/torch"{,/no_cuda} "$@"
}

tidy_jni() {
  local jdk
  jdk=$(readlink -f "$(type -P javac)") && jdk=${jdk%/bin/javac} &&
    javac -h .cache/jni -d .cache/jni -proc:none -sourcepath client/java client/java/opforge/Native.java &&
    tidy_on_tree --flag=-I.cache/jni --flag="-isystem$jdk/include"{,/linux} "$@"
}

# The package's types and layers are checked as a whole, whichever of its files are named.
python_package() {
  mypy --package opforge &&
    PYTHONPATH=.cache/python lint-imports --no-cache client/python/layers.ini
}

go_format() {
  ! $fix || gofmt -s -w "$@"
  local changes
  changes=$(gofmt -s -d "$@") && [[ -z "$changes" ]] && return
  echo "$changes"
  return 1
}

# These two need the wrappers that the build generates. Their tests are checked as they run.
go_vet() {
  local module
  install_tree || return
  for module in dist/opforge/go examples/go benchmarks/go; do
    PKG_CONFIG_PATH=$PWD/dist/opforge/lib/pkgconfig env -C "$module" go vet ./... || return
  done
}

javac_lint() {
  install_tree && client/java/build.sh dist/opforge &&
    javac -Xlint:all -Werror -cp dist/opforge/java/opforge.jar -d .cache/java \
      examples/java/*.java benchmarks/*.java
}

if $fix; then
  clang_format=(-i) ruff_format=() ruff_check=(--fix) buildifier=(-mode=fix -lint=fix)
else
  clang_format=(--dry-run -Werror) ruff_format=(--check) ruff_check=() buildifier=(-mode=check -lint=warn)
fi

check '\.(h|c|cc|cu|cuh|proto)$|(?<!/MyOp)\.java$' clang-format "${clang_format[@]}"
check '\.pyi?$' ruff format --quiet "${ruff_format[@]}"
check '\.pyi?$' ruff check --quiet "${ruff_check[@]}"
in_package='(client/python/opforge|bridges/\w+/python)/'
link_python_sources .cache/python
check "^$in_package.*\.pyi?$" python_package
check "^(?!$in_package|(.*/)?tests/)(?!.*(_test|/test_[^/]*|/conftest)\.py$).*\.py$" mypy
check '^(dev|\.ci/run|.*\.sh)$' shellcheck --external-sources
if program=$(find_buildifier); then
  # These warnings ask for loads from rule sets that are newer than Debian's.
  unwanted=-native-cc-info,-native-cc-common,-native-sh-test,-native-sh-binary,-native-proto
  check '(BUILD|WORKSPACE|\.bzl|\.bazel)$' "$program" "${buildifier[@]}" -warnings="$unwanted"
else
  echo "Skipped buildifier: neither it nor a conda client to fetch it is installed." >&2
fi
check '\.go$' go_format
$fix || check '\.go$' go_vet
$fix || check '\.java$' javac_lint
on_frameworks='bridges/jax/|benchmarks/(native/|tvm_)|examples/(aoti|onnxruntime)/|tests/interop/xla_'
# Debian's clang cannot read CUDA 12, so nvcc's warnings are all that .cu and .cu.cc files get.
extensions='(tests|examples)/extensions?/'
$fix || check "^(?!$on_frameworks|$extensions|client/java/jni/).*(?<!\.cu)\.cc?$" clang_tidy
$fix || check "^($on_frameworks).*\.cc$" tidy_with_frameworks
$fix || check "^$extensions.*\.cc$" tidy_extensions
$fix || check '^client/java/jni/.*\.cc$' tidy_jni

((${#failed[@]} == 0)) || die "lint failed: ${failed[*]}"
