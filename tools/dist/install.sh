#!/usr/bin/env bash
# Run by `bazel run //tools/dist:install -- FOLDER`. Copies the files that differ, so that cached
# plugin builds find the rest untouched, and removes what an earlier run left that is now gone.
set -euo pipefail
[[ $# == 1 && $1 == /* ]] || { echo "usage: install ABSOLUTE_FOLDER" >&2 && exit 2; }
destination=$1
manifest=$destination/share/opforge/installed-files.txt
cd ../tree

mkdir -p "${manifest%/*}"
files=$(find -L . -type f | LC_ALL=C sort)
if [[ -f "$manifest" ]]; then
  LC_ALL=C comm -23 "$manifest" <(echo "$files") | (cd "$destination" && xargs -r -d '\n' rm -f)
fi
# A changed file is removed and not overwritten, as a running process may have it mapped.
diff -rq . "$destination" | sed -n 's/^Files \(.*\) and .* differ$/\1/p' |
  (cd "$destination" && xargs -r -d '\n' rm -f) || true
cp -RL --no-clobber --no-preserve=mode . "$destination"
chmod +x "$destination"/bin/* "$destination"/lib/*.so
echo "$files" >"$manifest"
