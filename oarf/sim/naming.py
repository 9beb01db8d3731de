"""Looks up the names that a user passes."""

from collections.abc import Collection

from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError, did_you_mean

MOST_LISTED = 20


def known(name: str, what: str, names: Collection[str]) -> str:
    """Return ``name`` if it is one of ``names``."""
    if name not in names:
        choices = f" Use one of: {', '.join(names)}." if 0 < len(names) <= MOST_LISTED else ""
        raise OarfError(f"There is no {what} {name!r}.{did_you_mean(str(name), names)}{choices}")
    return name


def spelling(name: str) -> str:
    """What ``Work Remaining``, ``work_remaining`` and ``WorkRemaining`` have in common."""
    return "".join(filter(str.isalnum, name.casefold()))


def kind_of(kind: int | str) -> Decision:
    if isinstance(kind, str):
        return Decision[known(kind.title(), "kind of decision", [d.term for d in Decision]).upper()]
    return Decision(kind)
