# shellcheck shell=bash
# Writes a static library for inference, with only the ops that the given graphs need.
source tools/dev/lib/environment.sh
source tools/dev/lib/aarch64.sh

# The arguments are paths from where the user stands.
make_library() {
  env -C "$OPFORGE_CALLER" /usr/bin/python3 -B "$PWD/tools/static/make_library.py" "$@"
}

[[ "$(package_source)" == debian ]] || die "the static library needs Debian 12's static Abseil"
need_packages build python
answer=$(make_library --check "$@")
if [[ "$answer" != target=* ]]; then
  echo "$answer" # This is the help.
  exit
fi

# This machine's command reads the graphs.
work=$PWD/.cache/static
bazel run //tools/dist:install -- "$work/opforge"
libraries=/usr/lib/$(uname -m)-linux-gnu
if [[ "$answer" == target=aarch64 && "$(uname -m)" != aarch64 ]]; then
  use_aarch64
  libraries=$AARCH64_LIBRARIES
fi
bazel build //tools/static:objects
bazel aquery --output=jsonproto --noinclude_artifacts 'mnemonic(CppCompile, //plugins/standard/...)' \
  >"$work/actions.json"
listing=$(bazel info bazel-bin)/tools/static/objects.txt
make_library "$work/opforge" "$listing" "$work/actions.json" "$libraries" "$@"
