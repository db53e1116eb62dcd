# shellcheck shell=bash
# Writes the relocatable tree dist/opforge, its tarball, and the wheel. Or --abi3, --target aarch64.
source tools/dev/lib/environment.sh
source tools/dev/lib/aarch64.sh

# write_tarball FOLDER MACHINE: packs FOLDER/opforge, and prints the tarball's path.
write_tarball() {
  local tarball
  tarball="$1/opforge-$(sed -n 's/^VERSION = "\(.*\)"$/\1/p' version.bzl)-linux-$2.tar.gz"
  tar -C "$1" --sort=name --owner=0 --group=0 --numeric-owner -czf "$tarball" opforge &&
    echo "$tarball"
}

# Makes the wheel of the package that lay_out_python has put in the folder $1.
write_wheel() {
  rm -f "$1"/opforge-*.whl
  OPFORGE_LAID_OUT=$PWD/$1/python hatchling build --target wheel --directory "$1" >/dev/null
}

for_this_machine() {
  local tarball
  need_python
  install_python
  if command -v javac >/dev/null; then
    client/java/build.sh dist/opforge
  else
    echo "Skipped the Java client: there is no javac." >&2
  fi
  tarball=$(write_tarball dist "$(uname -m)")
  write_wheel dist
  say "Wrote dist/opforge, $tarball and" dist/opforge-*.whl
}

# The stable ABI is that of the oldest Python that it serves.
for_stable_abi() {
  local python
  need_packages cluster
  python=$(conda_python 3.12)
  use_requirements tools/dev/requirements.txt "$python"
  OPFORGE_PYTHON=$(type -P python)
  export OPFORGE_PYTHON
  unset PYTHONPATH
  lay_out_python "$PWD/dist/abi3"
  write_wheel dist/abi3
  say Wrote dist/abi3/opforge-*.whl
}

for_aarch64() {
  local tarball
  use_aarch64
  bazel run //tools/dist:install -- "$PWD/dist/aarch64/opforge"
  tarball=$(write_tarball dist/aarch64 aarch64)
  say "Wrote dist/aarch64/opforge and $tarball"
}

case "$*" in
  "") build=for_this_machine ;;
  --abi3) build=for_stable_abi ;;
  "--target aarch64" | --target=aarch64) build=for_aarch64 ;;
  *) die "dist: takes nothing, --abi3 or --target aarch64, but got '$*'" ;;
esac
need_packages build
"$build"
