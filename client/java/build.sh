#!/usr/bin/env bash
# Usage: build.sh TREE
# Adds java/opforge.jar, its sources and its native library to an installed tree, unless they are
# there and up to date. It is not Bazel's job, so that nothing else needs a JDK's headers.
set -euo pipefail
[[ $# == 1 && -x "$1/bin/opforge" ]] || { echo "usage: $0 dist/opforge" >&2 && exit 2; }
tree=$(readlink -f "$1")
jdk=$(readlink -f "$(type -P javac)") || { echo "The Java client needs JDK 17 or later." >&2 && exit 1; }
jdk=${jdk%/bin/javac}
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir "$work/sources" "$work/java"
cp -R opforge "$work/sources"
# Const takes Java values, so Scope has it.
"$tree/bin/opforge" gen --lang java --standard --skip Const --namespace opforge -o "$work/sources"
digest=$(cat build.sh jni/* "$work"/sources/opforge/* "$tree"/include/opforge/{plugin_abi.h,c/*} | sha256sum)
[[ "$(cat "$tree/java/.digest" 2>/dev/null)" != "$digest" ]] || exit 0

"$jdk/bin/javac" --release 17 -Xlint:all -Xdoclint:all,-missing -Werror -d "$work/classes" -h "$work" \
  "$work"/sources/opforge/*.java
echo "Automatic-Module-Name: opforge" >"$work/manifest"
"$jdk/bin/jar" -cfm "$work/java/opforge.jar" "$work/manifest" -C "$work/classes" .
"$jdk/bin/jar" -cf "$work/java/opforge-sources.jar" -C "$work/sources" .
# -Wmissing-declarations finds a function that differs from its declaration in Native.java.
g++ -std=c++17 -O2 -shared -fPIC -fvisibility=hidden -Wall -Wextra -Wmissing-declarations -Werror \
  -I"$work" -I"$tree/include" -isystem "$jdk/include" -isystem "$jdk/include/linux" jni/*.cc \
  -o "$work/java/libopforge_jni.so" -s -L"$tree/lib" -lopforge -Wl,-z,defs,-rpath,\$ORIGIN/../lib:\$ORIGIN
echo "$digest" >"$work/java/.digest"
rm -rf "$tree/java"
mv "$work/java" "$tree/java"
