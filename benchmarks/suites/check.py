"""How long `opforge check` takes."""

import json
import statistics

from harness import ROOT, Bench


def measure(bench: Bench) -> None:
    plugin = bench.build_plugin(ROOT / "user_ops" / "nearest_k.cc")
    seconds = bench.best({"OpForge": lambda: bench.wall_seconds(bench.opforge, "check", plugin)}, 3)
    bench.record("Check NearestK", "s", seconds, "under 5", seconds["OpForge"] < 5)

    ops = json.loads(bench.run(bench.opforge, "inspect", "--standard", "--json"))["ops"]
    each = [
        bench.wall_seconds(bench.opforge, "check", "--standard", "--op", op["name"]) for op in ops
    ]
    for name, value in ("median", statistics.median(each)), ("slowest", max(each)):
        bench.record(f"Check a standard op, {name}", "s", {"OpForge": value}, "under 5", value < 5)
