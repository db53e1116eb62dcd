"""One module for each suite. Its `measure(bench)` records the rows."""
