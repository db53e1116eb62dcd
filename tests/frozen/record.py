"""A record of what is public: a file of facts, one a line, which only ever gains lines."""

from collections.abc import Iterable
from pathlib import Path


class SurfaceError(AssertionError):
    """The product and its record differ."""


def hold(record: Path, facts: Iterable[str], *, add_new: bool = False) -> None:
    """Raises unless the recorded facts are `facts`. With `add_new`, it records new ones first."""
    promised, found = set(record.read_text().splitlines()), set(facts)
    lost, new = sorted(promised - found), sorted(found - promised)
    changes = "\n".join([*(f"- {fact}" for fact in lost), *(f"+ {fact}" for fact in new)])
    if lost:
        raise SurfaceError(
            f"{record.name}: what a release has promised is gone or has changed. Restore it, and "
            f"add the new form beside it (see docs/compatibility.md).\n{changes}"
        )
    if new and not add_new:
        raise SurfaceError(
            f"{record.name}: this is new, and would be public for ever. Hide it, or record it with "
            f"OPFORGE_UPDATE_FROZEN=1 ./dev test tests/frozen\n{changes}"
        )
    if new:
        record.write_text("".join(f"{fact}\n" for fact in sorted(found)))
