"""ROWS.json CHART.svg: draws each time that has a peer, as a share of the fastest peer's."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from harness import Row

TICKS = [0.125, 0.25, 0.5, 1, 2, 4]
FASTER, SLOWER = "#2b6cb0", "#c05621"


def against_fastest_peer(row: Row) -> tuple[str, float]:
    times = {who: 1 / value if "/s" in row.unit else value for who, value in row.values.items()}
    ours = times["OpForge"]
    times = {who: time for who, time in times.items() if not who.startswith("OpForge")}
    peer = min(times, key=times.__getitem__)
    return peer, ours / times[peer]


def draw(rows: list[Row], path: Path) -> None:
    # Text stays text, and the same rows give the same bytes.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "opforge", "font.size": 9})
    figure, axes = plt.subplots(figsize=(9, 0.8 + 0.24 * len(rows)), layout="constrained")
    for place, row in enumerate(rows):
        peer, share = against_fastest_peer(row)
        axes.barh(place, share - 1, left=1, color=FASTER if share <= 1 else SLOWER)
        axes.annotate(f"  {share:.2f} of {peer}", (max(share, 1), place), va="center")
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick:g}" for tick in TICKS])
    axes.set_yticks(range(len(rows)), [row.name for row in rows])
    axes.set(xlim=(0.1, 12), ylim=(len(rows) - 0.4, -0.6))
    axes.set_xlabel("OpForge's time over the fastest peer's; left of 1 is faster")
    axes.minorticks_off()
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    every_row = [Row(**fields) for fields in json.loads(Path(sys.argv[1]).read_text())]
    draw([row for row in every_row if row.has_peers], Path(sys.argv[2]))
