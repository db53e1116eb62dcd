# shellcheck shell=bash
# Runs tests/interop against the real frameworks. Arguments choose among them, as pytest reads them.
source tools/dev/lib/environment.sh
source tools/dev/lib/peers.sh

need_packages build develop
need_python
need_peers
install_python
(($#)) || set -- tests/interop
"$PEERS_PYTHON" -m pytest --junitxml=.cache/test-reports/interop.xml "$@"
