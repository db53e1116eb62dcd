# shellcheck shell=bash
# Writes the relocatable tree dist/opforge, its tarball, and the wheel.
source tools/dev/lib/environment.sh

need_packages build
need_python
install_python
if command -v javac >/dev/null; then
  client/java/build.sh dist/opforge
else
  echo "Skipped the Java client: there is no javac." >&2
fi
version=$(dist/opforge/bin/opforge --version)
tarball="dist/opforge-${version#opforge }-linux-$(uname -m).tar.gz"
tar -C dist --sort=name --owner=0 --group=0 --numeric-owner -czf "$tarball" opforge
rm -f dist/opforge-*.whl
OPFORGE_LAID_OUT=$PWD/dist/python hatchling build --target wheel --directory dist >/dev/null
say "Wrote dist/opforge, $tarball and" dist/opforge-*.whl
