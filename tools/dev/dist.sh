# shellcheck shell=bash
# Writes the relocatable tree dist/opforge and its tarball.
source tools/dev/lib/environment.sh

need_packages build
install_tree
version=$(dist/opforge/bin/opforge --version)
tarball="dist/opforge-${version#opforge }-linux-$(uname -m).tar.gz"
tar -C dist --sort=name --owner=0 --group=0 --numeric-owner -czf "$tarball" opforge
say "Wrote dist/opforge and $tarball"
