# shellcheck shell=bash
# The compiler, the libraries and Bazel from conda-forge, installed in the user's cache. They serve
# on systems other than Debian 12, for users who cannot become root, and for releases.

conda_client() { type -P micromamba || type -P mamba || type -P conda; }

# Prints the packages of a list in tools/dev/packages/conda.
conda_packages() {
  local subdir=linux-64
  [[ "$(uname -m)" != aarch64 ]] || subdir=linux-aarch64
  sed "/^#/d; s/ .*//; s/@SUBDIR@/$subdir/" "tools/dev/packages/conda/$1.txt"
}

# conda_environment NAME FINISH PACKAGE...: prints the folder that holds the packages, installing
# them on first use. The function FINISH then gets the new folder.
conda_environment() {
  local prefix client
  prefix="$CACHE/conda/$1-$(echo "${@:3}" | sha256sum | cut -c1-8)"
  mkdir -p "$CACHE/conda"
  (
    flock 9
    [[ ! -e "$prefix/complete" ]] || exit 0
    client=$(conda_client) ||
      die "these packages come from conda-forge, but PATH has no micromamba, mamba or conda: ${*:3}"
    say "Installing from conda-forge in $prefix: ${*:3}"
    rm -rf "$prefix"
    "$client" create -y -p "$prefix" --override-channels -c conda-forge "${@:3}" >&2 &&
      "$2" "$prefix" && touch "$prefix/complete"
  ) 9>"$prefix.lock" || die "could not install the $1 environment"
  echo "$prefix"
}

# Copies each package's licences from the client's cache to where Debian would keep them.
file_notices() {
  local package debian_name record folder
  mkdir -p "$1/share/common-licenses"
  while read -r package debian_name; do
    [[ -n "$debian_name" ]] || continue
    record=("$1/conda-meta/${package%=*}"-[0-9]*.json)
    folder=$(sed -n 's/.*"extracted_package_dir": "\([^"]*\)".*/\1/p' "${record[0]}")/info/licenses
    mkdir -p "$1/share/doc/$debian_name"
    find "$folder" -type f -print0 | sort -z | xargs -0 cat >"$1/share/doc/$debian_name/copyright" ||
      return
    case "${package%=*}" in
      eigen) cp "$folder/COPYING.MPL2" "$1/share/common-licenses/MPL-2.0" || return ;;
      libabseil) cp "$folder/LICENSE" "$1/share/common-licenses/Apache-2.0" || return ;;
    esac
  done < <(grep -v '^#' tools/dev/packages/conda/libraries.txt)
}

# Makes bazel() and the tests use conda-forge's compiler and libraries.
use_conda_libraries() {
  local packages prefix
  # A nested ./dev inherits the variables below, but not the options.
  [[ "${BAZEL_OPTIONS[*]}" != *--repo_env=CC=* ]] || return 0
  mapfile -t packages < <(conda_packages libraries)
  prefix=$(conda_environment libraries file_notices "${packages[@]}") || exit
  BAZEL=${BAZEL:-$(conda_program bazel=7.7.1)} || die "could not install Bazel"
  export BAZEL OPFORGE_PREFIX=$prefix PATH="$prefix/bin:$PATH"
  BAZEL_OPTIONS+=(
    --repo_env=CC="$prefix/bin/gcc"
    --action_env=PATH="$prefix/bin:/usr/bin:/bin"
    --copt=-Wno-error # Only the warnings of Debian's compiler are kept in check.
    # Before glibc 2.34, threads and dlopen are in libraries of their own.
    --linkopt=-pthread --linkopt=-ldl --linkopt=-lrt
  )
}

# The stand-in for need_packages.
need_conda_packages() {
  local packages prefix
  use_conda_libraries
  [[ " $* " == *" develop "* ]] || return 0
  mapfile -t packages < <(conda_packages develop)
  prefix=$(conda_environment develop true "${packages[@]}") || exit
  export PATH="$OPFORGE_PREFIX/bin:$prefix/bin:$PATH"
}

# Prints the path of conda-forge's Python of this version.
conda_python() {
  local prefix
  prefix=$(conda_environment "python$1" true "python=$1") || exit
  echo "$prefix/bin/python"
}
