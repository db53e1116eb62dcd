# shellcheck shell=bash
# Builds the manual's site, with the headers' reference, in dist/docs. --serve then serves it.
source tools/dev/lib/environment.sh

[[ "$*" == "" || "$*" == --serve ]] || die "usage: ./dev docs [--serve]"

need_packages python develop
use_requirements tools/dev/docs.txt
python tools/reference/write_reference.py .cache/reference
NO_MKDOCS_2_WARNING=1 mkdocs build # The variable hides the theme's notice about its successor.
python tools/site/check_offline.py dist/docs
say "Wrote dist/docs/index.html. Its search needs a web server, such as ./dev docs --serve."
(($# == 0)) || exec python -m http.server --bind 127.0.0.1 --directory dist/docs
