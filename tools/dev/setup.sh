# shellcheck shell=bash
# Installs the Debian packages and the tools that are missing.
source tools/dev/lib/environment.sh

need_packages build develop
need_python
find_buildifier >/dev/null ||
  echo "Debian has no buildifier. Install it, or micromamba, for ./dev lint to check BUILD files." >&2
