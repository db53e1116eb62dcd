# shellcheck shell=bash
# Writes the headers' reference to dist/docs/reference. A public name with no comment fails it.
source tools/dev/lib/environment.sh

need_packages python develop
python3 tools/reference/write_reference.py dist/docs/reference
say "Wrote dist/docs/reference/index.html"
