"""Prints the README's table of times as a bar chart, which is kept in docs/headline.svg."""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

README = Path(__file__).resolve().parents[2] / "README.md"
COLOURS = ["#2b6cb0", "#a0aec0", "#dd9a4b"]
WIDTH, LEFT, LONGEST_BAR, LINE = 640, 110, 340, 18


def first_table(markdown: str) -> list[list[str]]:
    """Returns the cells of the first table, without the rule below its heading."""
    table = re.split(r"\n(?!\|)", markdown[markdown.index("\n|") + 1 :])[0]
    heading, _, *rows = table.replace("`", "").splitlines()
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in (heading, *rows)]


def svg_lines(heading: list[str], rows: list[list[str]]) -> Iterator[str]:
    times = [[float(cell.replace(",", "")) for cell in row[1:]] for row in rows]
    scale = LONGEST_BAR / max(map(max, times))
    height = LINE * (len(rows) * len(heading) + 2)
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="12">'
    )
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield f'<text x="{LEFT}" y="{LINE}">{escape(heading[0])}. Shorter is faster.</text>'
    for index, row in enumerate(rows):
        top = LINE * (index * len(heading) + 2)
        yield f'<text x="{LEFT - 8}" y="{top + 30}" text-anchor="end">{escape(row[0])}</text>'
        for place, time in enumerate(times[index]):
            y, length = top + place * LINE, round(time * scale)
            label = escape(f"{row[place + 1]}  {heading[place + 1]}")
            yield f'<rect x="{LEFT}" y="{y}" width="{length}" height="15" fill="{COLOURS[place]}"/>'
            yield f'<text x="{LEFT + length + 6}" y="{y + 12}">{label}</text>'
    yield "</svg>"


if __name__ == "__main__":
    names, *figures = first_table(README.read_text().partition("## Speed")[2])
    print(*svg_lines(names, figures), sep="\n")
