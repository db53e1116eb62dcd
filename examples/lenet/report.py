"""A progress bar and a plot of the loss."""

import sys
from collections.abc import Sequence
from pathlib import Path


def show_progress(epoch: int, done: int, total: int, loss: float) -> None:
    """Redraws the progress bar on a terminal. Elsewhere it prints only the finished bar."""
    if done == total or (sys.stderr.isatty() and done % 10 == 0):
        bar = "#" * (30 * done // total)
        text = f"\repoch {epoch} [{bar:30}] {done}/{total} loss {loss:.3f}"
        print(text, end="\n" if done == total else "", file=sys.stderr, flush=True)


def plot_losses(losses: Sequence[float], path: Path) -> None:
    top = max(losses)
    points = " ".join(
        f"{60 + 560 * step / len(losses):.1f},{320 - 300 * loss / top:.1f}"
        for step, loss in enumerate(losses)
    )
    path.write_text(f"""\
<svg xmlns="http://www.w3.org/2000/svg" width="640" height="360" font-family="sans-serif">
<rect width="640" height="360" fill="white"/>
<path d="M60 20V320H620" fill="none" stroke="black"/>
<polyline points="{points}" fill="none" stroke="steelblue"/>
<g text-anchor="end"><text x="54" y="25">{top:.2f}</text><text x="54" y="170">loss</text>
<text x="54" y="325">0</text><text x="620" y="342">step {len(losses)}</text></g>
</svg>
""")
