# shellcheck shell=bash
# Runs tests/interop against the real frameworks, less the slow tests, or what pytest's arguments choose.
source tools/dev/lib/environment.sh
source tools/dev/lib/peers.sh

need_packages build develop
need_python
need_peers
RAY_PYTHON=$(use_requirements tools/dev/ray.txt && type -P python)
export RAY_PYTHON
install_python
install_simulator
(($#)) || set -- -m 'not slow' tests/interop
"$PEERS_PYTHON" -m pytest --junitxml=.cache/test-reports/interop.xml "$@"
