"""A one-node run from Go and from Java: what it costs, and whether memory stays flat."""

import functools
import os
from collections.abc import Callable
from pathlib import Path

from harness import DIST, ROOT, TWICE, Bench, Word

HERE = ROOT / "benchmarks"
Ask = Callable[[str], float]


def go_worker(bench: Bench) -> list[Word]:
    program = bench.scratch / "run_costs"
    build = ["go", "build", "-buildvcs=false", "-o", str(program)]
    bench.run("env", "-C", HERE / "go", *build, env={"PKG_CONFIG_PATH": f"{DIST}/lib/pkgconfig"})
    return [program]


def java_worker(bench: Bench) -> list[Word]:
    bench.run(ROOT / "client/java/build.sh", DIST)
    jar = DIST / "java/opforge.jar"
    bench.run("javac", "-cp", jar, "-d", bench.scratch, HERE / "RunCosts.java")
    # With all of the heap resident from the start, any growth is native memory's.
    heap = ["-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch"]
    return ["java", *heap, "-cp", f"{jar}:{bench.scratch}", "RunCosts"]


def growth_in_mib(ask: Ask) -> float:
    statm = Path(f"/proc/{int(ask('pid 0'))}/statm")
    before = int(statm.read_text().split()[1])
    ask("serve 1000000")
    return (int(statm.read_text().split()[1]) - before) * os.sysconf("SC_PAGE_SIZE") / 2**20


def measure(bench: Bench) -> None:
    plugin = bench.build_plugin(TWICE)
    with (
        bench.worker(*go_worker(bench), plugin) as go,
        bench.worker(*java_worker(bench), plugin) as java,
    ):
        workers = {"Go": go, "Java": java}

        def nanoseconds(request: str) -> dict[str, float]:
            turns = {who: functools.partial(ask, request) for who, ask in workers.items()}
            return bench.best(turns, rounds=400)

        ns = nanoseconds("run 1000")
        bench.record("Run of a one-node graph", "ns", ns, "at most 2000", max(ns.values()) <= 2000)
        ns = nanoseconds("serve 1000")
        bench.record("The same, with making the input and reading the output", "ns", ns)
        mib = {who: growth_in_mib(ask) for who, ask in workers.items()}
        bench.record("Growth over a million of those", "MiB", mib, "under 4", max(mib.values()) < 4)
