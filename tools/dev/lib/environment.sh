# shellcheck shell=bash
# What the ./dev commands share: messages, Bazel, and the tools that are installed on demand.

CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/opforge"
source tools/dev/lib/conda.sh

# What bazel() adds to each command that builds.
BAZEL_OPTIONS=()
[[ "$(uname -m)" != aarch64 ]] || BAZEL_OPTIONS=(--config=aarch64)

say() { printf '\n== %s\n' "$*" >&2; }

die() {
  echo "dev: $*" >&2
  exit 1
}

# Runs $BAZEL, or Debian's Bazel, in $BAZEL_OUTPUT_BASE if that is set.
# Version 7 needs options that Debian's does not know.
bazel() {
  local binary startup=()
  binary=$(type -P "${BAZEL:-/usr/bin/bazel}") || die "there is no Bazel at ${BAZEL:-/usr/bin/bazel}"
  if [[ "$("$binary" --version)" == "bazel 7."* ]]; then
    startup=(--nosystem_rc --bazelrc="$PWD/tools/dev/bazel7.bazelrc")
    # conda-forge's launcher splits arguments at spaces, so it is bypassed. The real program needs
    # the Java that came with it, and finds its libraries only from this output root.
    if [[ -x "$binary-real" ]]; then
      binary+=-real
      startup+=(--server_javabase="${binary%/*/*}/lib/jvm" --output_user_root="${binary%/*/*}/share/bazel")
    fi
  fi
  [[ -z "${BAZEL_OUTPUT_BASE:-}" ]] || startup+=(--output_base="$BAZEL_OUTPUT_BASE")
  case "$1" in
    aquery | build | info | run | test) set -- "$1" "${BAZEL_OPTIONS[@]}" "${@:2}" ;;
  esac
  "$binary" "${startup[@]}" "$@"
}

# Prints the Debian packages of the named lists in tools/dev/packages that are not installed.
missing_packages() {
  local list package
  for list in "$@"; do
    while read -r package; do
      [[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" == installed* ]] ||
        echo "$package"
    done < <(grep -v '^#\|^$' "tools/dev/packages/$list.txt")
  done
}

# Prints where the dependencies come from: debian or conda. $OPFORGE_PACKAGES overrides the choice.
package_source() {
  if [[ -n "${OPFORGE_PACKAGES:-}" ]]; then
    echo "$OPFORGE_PACKAGES"
  elif ! grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
    echo conda
  elif ((EUID != 0)) && ! command -v sudo >/dev/null && conda_client >/dev/null &&
    [[ -n "$(missing_packages build)" ]]; then
    echo conda
  else
    echo debian
  fi
}

# Installs what is missing of the named lists in tools/dev/packages.
need_packages() {
  local missing as_root=()
  case "$(package_source)" in
    conda)
      need_conda_packages "$@"
      return
      ;;
    debian) ;;
    *) die "OPFORGE_PACKAGES must be debian or conda, but is '$OPFORGE_PACKAGES'" ;;
  esac
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null ||
      die "as root, run: apt-get install ${missing[*]}"$'\n'"Without root, put micromamba on PATH" \
        "and set OPFORGE_PACKAGES=conda, which installs in $CACHE."
    as_root=(sudo)
  fi
  say "Installing missing Debian packages: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Prints the interpreter from which virtual environments are made.
base_python() {
  if [[ "$(package_source)" == conda ]]; then
    conda_python 3.11
  else
    echo /usr/bin/python3
  fi
}

# Puts a virtual environment with the packages of a requirements file first on PATH. It is named by
# the file's content, so checkouts share it and an edit makes a new one. A second argument names
# another interpreter for it.
use_requirements() {
  local requirements=$1 python venv
  python=${2:-$(base_python)} || exit
  venv="$CACHE/venv/$(sha256sum <"$requirements" | cut -c1-16)"
  [[ "$python" == /usr/bin/python3 ]] || venv+="-$(basename "${python%/bin/python}")"
  mkdir -p "$CACHE/venv"
  (
    flock 9
    [[ ! -e "$venv/complete" ]] || exit 0
    say "Installing the Python packages of $requirements in $venv"
    "$python" -m venv --clear "$venv"
    "$venv/bin/pip" install -q --disable-pip-version-check -r "$requirements"
    touch "$venv/complete"
  ) 9>"$venv.lock"
  export PATH="$venv/bin:$PATH"
}

# Bazel compiles the Python package for this environment, which it finds through the link when it
# is run by hand.
need_python() {
  need_packages python cluster
  use_requirements tools/dev/requirements.txt
  OPFORGE_PYTHON=$(type -P python)
  export OPFORGE_PYTHON
  mkdir -p .cache
  ln -sfn "${OPFORGE_PYTHON%/bin/python}" .cache/venv
}

# Prints the path of a program that Debian lacks, given as NAME=VERSION, installing it from
# conda-forge on first use. Fails when no conda client is installed.
conda_program() {
  local prefix="$CACHE/conda/${1/=/-}" client
  if [[ ! -x "$prefix/bin/${1%=*}" ]]; then
    client=$(conda_client) || return 1
    say "Installing $1 from conda-forge in $prefix"
    "$client" create -q -y -p "$prefix" --override-channels -c conda-forge "$1" >&2 ||
      die "could not install $1"
  fi
  echo "$prefix/bin/${1%=*}"
}

find_buildifier() { conda_program buildifier=8.5.1 || type -P buildifier; }

# Exports ONNXRUNTIME_INCLUDE_DIR, unless it is set, with the C headers that Debian lacks. They come
# from conda-forge. Fails when they cannot be had.
need_onnxruntime_headers() {
  local package=onnxruntime-cpp=1.24.2 prefix client
  [[ -z "${ONNXRUNTIME_INCLUDE_DIR:-}" ]] || return 0
  prefix="$CACHE/conda/${package/=/-}"
  mkdir -p "$CACHE/conda"
  (
    flock 9
    [[ ! -e "$prefix/complete" ]] || exit 0
    client=$(conda_client) || exit 1
    say "Installing $package from conda-forge in $prefix"
    rm -rf "$prefix"
    "$client" create -q -y -p "$prefix" --no-deps --override-channels -c conda-forge \
      "$package=*_cpu" >&2 && touch "$prefix/complete"
  ) 9>"$prefix.lock" || [[ -e "$prefix/complete" ]] || return 1
  export ONNXRUNTIME_INCLUDE_DIR="$prefix/include/onnxruntime/core/session"
}

# Without the CUDA plugin and gRPC, which the demo does not need.
install_tree() { bazel run //tools/dist:install -- "$PWD/dist/opforge"; }

# Makes the folder $1, with links to the Python package's sources. Each bridge is a subpackage.
link_python_sources() {
  local folder name
  rm -rf "$1"
  mkdir -p "$1"
  cp -Rs "$PWD"/client/python/{opforge,_opforge_command.py} "$1"
  for folder in "$PWD"/bridges/*/python; do
    name=$(basename "${folder%/python}")
    cp -Rs "$folder" "$1/opforge/${name/#common/_bridge}"
  done
}

# Lays out the Python package for $OPFORGE_PYTHON in $1/python, mostly as links to its sources and
# to the tree $1/opforge, which it installs first.
lay_out_python() {
  local package=$1/python/opforge part
  need_onnxruntime_headers ||
    echo "Skipped the ONNX Runtime bridge: its headers need a conda client, or a folder" \
      "named in ONNXRUNTIME_INCLUDE_DIR." >&2
  bazel run //tools/dist:install_all -- "$1/opforge"
  bazel build //client/python/native:all //tools/dist/portable:lower_versions
  install bazel-bin/tools/dist/portable/lower_versions "$1"
  link_python_sources "$1/python"
  for part in bin include lib share; do ln -s "../../opforge/$part" "$package/$part"; done
  install -m 755 bazel-bin/client/python/native/_core.so "$package"
  "$package/bin/opforge" gen --lang python --standard --name standard -o "$1/python"
  mv "$1/python/standard/__init__.py" "$package/ops.pyi"
  rmdir "$1/python/standard"
}

# Installs dist/opforge and dist/python, and lets Python find the latter. Call need_python first.
install_python() {
  unset PYTHONPATH
  lay_out_python "$PWD/dist"
  export PYTHONPATH="$PWD/dist/python"
}

# Puts the plugin with the simulated GPUs where the tests look for it.
install_simulator() {
  bazel build //plugins/cuda/simulator:simulator.so
  install bazel-bin/plugins/cuda/simulator/simulator.so dist
}
