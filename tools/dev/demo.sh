# shellcheck shell=bash
# Builds the core, then compiles an op, loads it into a program and runs it in a graph.
source tools/dev/lib/environment.sh

# Shows a command as a person would type it, then runs it.
step() {
  say "$1"
  echo "\$ $2" >&2
  eval "$2"
}

need_packages build
say "Building the library and the opforge command into dist/opforge"
install_tree

export PATH="$PWD/dist/opforge/bin:$PATH"
rm -rf dist/demo
mkdir dist/demo
cp user_ops/my_op.cc examples/demo/demo.cc dist/demo
cd dist/demo || exit

step "Compiling the op in user_ops/my_op.cc to a plugin, in dist/demo" \
  'opforge build my_op.cc -o my_op.so'
step "Generating its wrapper header, my_op.h" \
  'opforge gen --lang cc my_op.so -o .'
step "Compiling examples/demo/demo.cc, which is not linked against the op" \
  'opforge flags --cflags --libs | xargs g++ demo.cc -o demo'
step "Running it: it loads the plugin, builds a graph and runs the graph" \
  './demo my_op.so'
