#!/usr/bin/env bash
# Runs a command in a network namespace that has only loopback. Ray and TensorFlow's server listen on
# every interface and look outward, so nothing here starts them otherwise. Exits with 77, and says
# why, where no such namespace can be made.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
isolate=(unshare --net)
((EUID == 0)) || isolate+=(--map-root-user)
if ! why=$("${isolate[@]}" ip link set lo up 2>&1); then
  echo "Cannot make a network namespace with only loopback: $why" >&2
  exit 77
fi
export OPFORGE_LOOPBACK_ONLY=1
exec "${isolate[@]}" sh -c 'ip link set lo up && exec "$@"' sh "$@"
