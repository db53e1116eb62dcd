# shellcheck shell=bash
# Runs the benchmarks. Arguments go to benchmarks/run.py.
source tools/dev/lib/environment.sh
source tools/dev/lib/peers.sh

need_packages build develop
need_python
need_peers
need_onnx_converter
install_python
python benchmarks/run.py "$@"
