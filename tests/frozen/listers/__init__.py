"""Each lister takes a Product and gives the facts about one part of its surface, as lines.

A fact is worded so that a compatible change only adds lines, and any other takes one away.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Product(NamedTuple):
    root: Path  # The checkout.
    tree: Path  # What is installed.
    scratch: Path
    output_of: Callable[..., str]  # Runs a command, which must succeed.
