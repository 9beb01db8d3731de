"""The errors that a user can mend. Anything else is a bug and keeps its traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class OarfError(ValueError):
    """Bad input or a failed check. The message gives the place, the cause and a remedy."""


class StalledError(OarfError):
    """A run that cannot go on: a deadlock, or a step that no machine will ever take."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return `` Did you mean X?`` for the nearest known name, or nothing if none is near."""
    by_lower_case = {other.lower(): other for other in known}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[nearest[0]]}?" if nearest else ""
