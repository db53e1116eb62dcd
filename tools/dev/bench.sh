# shellcheck shell=bash
# Runs the benchmarks. Arguments go to benchmarks/run.py.
source tools/dev/lib/environment.sh

need_packages build develop
need_python
install_tree
python benchmarks/run.py "$@"
