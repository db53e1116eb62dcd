"""A Ray on this machine alone, for the examples. On a Ray cluster, call `ray.init()` instead."""

import os
import sys
from pathlib import Path

import ray

ROOT = Path(__file__).resolve().parents[2]


def start() -> None:
    """Ray listens on every interface, so first restart the program in a loopback-only network."""
    if "OPFORGE_LOOPBACK_ONLY" not in os.environ:
        script = ROOT / "tools/dev/lib/loopback_only.sh"
        os.execv(script, [str(script), sys.executable, *sys.argv])
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init("local", num_cpus=3, object_store_memory=100 << 20, include_dashboard=False)
