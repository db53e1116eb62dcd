"""Names for ops in a framework that cannot unregister a name."""

import itertools
from collections.abc import Hashable


class Names:
    """Gives an op the same name for as long as its signature stays the same, across reloads."""

    def __init__(self) -> None:
        self._claimed: dict[tuple[str, Hashable], str] = {}
        self._taken: set[str] = set()

    def claim(self, op: str, signature: Hashable, stem: str) -> tuple[str, bool]:
        """Gives `stem`, or "stem_v2" and so on if that is taken, and says whether it is new."""
        if (op, signature) in self._claimed:
            return self._claimed[op, signature], False
        candidates = itertools.chain([stem], (f"{stem}_v{n}" for n in itertools.count(2)))
        name = next(name for name in candidates if name not in self._taken)
        self._taken.add(name)
        self._claimed[op, signature] = name
        return name, True
