"""Runs the suites in benchmarks/suites against dist/opforge. Start it with ./dev bench."""

import argparse
import dataclasses
import importlib
import json
import os
import tempfile
from pathlib import Path

from harness import Bench


def main() -> None:
    known = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("[a-z]*.py"))
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(known)}; all by default")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    parser.add_argument("--chart", type=Path, help="also draw those with peers in this SVG file")
    arguments = parser.parse_args()
    for name in set(arguments.suites) - set(known):
        parser.error(f"there is no suite '{name}'; there are {', '.join(known)}")

    with tempfile.TemporaryDirectory(prefix="opforge-bench-") as scratch:
        os.environ["OPFORGE_CACHE_DIR"] = f"{scratch}/cache"
        bench = Bench(Path(scratch))
        for name in arguments.suites or known:
            print(f"\n== {name}", flush=True)
            importlib.import_module(f"suites.{name}").measure(bench)
        report = arguments.json or bench.scratch / "rows.json"
        rows = [dataclasses.asdict(row) for row in bench.rows]
        report.write_text(json.dumps(rows, indent=2) + "\n")
        if arguments.chart:
            chart = Path(__file__).with_name("chart.py")
            bench.run(bench.peers_python, chart, report, arguments.chart)


if __name__ == "__main__":
    main()
