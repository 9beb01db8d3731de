"""Notes, and the errors that a user can mend. Any other error is a bug and keeps its traceback."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches


@dataclass(frozen=True, order=True)
class Place:
    """Where something stands in the user's files. A field is empty or 0 if it is not known.

    ``term`` names what is at fault, such as ``:lathe1``. Messages print the rest.
    """

    file: str = ""
    line: int = 0
    row: int = 0
    term: str = ""
    column: int = 0
    header: str = ""  # of a table's column

    def __str__(self) -> str:
        line = "".join(f":{number}" for number in (self.line, self.column) if number)
        header = f", column {self.header!r}" if self.header else ""
        return self.file + (f", row {self.row}" if self.row else line) + header


@dataclass(frozen=True)
class Message:
    """A note or an error, which prints as ``place: cause remedy``, with ``details`` below.

    A remedy that starts in lower case continues the sentence of its cause.
    """

    cause: str
    remedy: str = ""
    place: Place = Place()
    details: tuple[Message, ...] = ()

    def __str__(self) -> str:
        gap = "; " if self.remedy[:1].islower() else " "
        text = gap.join(filter(None, [self.cause, self.remedy.strip()]))
        lines = [f"{self.place}: {text}" if self.place.file else text, *map(str, self.details)]
        return "\n  ".join(lines)


class OarfError(ValueError):
    """Bad input or a failed check. ``message`` holds its place, cause and remedy."""

    def __init__(self, cause: str | Message, remedy: str = "", place: Place | None = None) -> None:
        if not isinstance(cause, Message):
            cause = Message(cause, remedy, place or Place())
        self.message = cause
        super().__init__(str(self.message))

    def at(self, place: Place, context: str = "") -> OarfError:
        """The same error with a place, and with a ``context`` before its cause."""
        cause = f"{context} {self.message.cause}" if context else self.message.cause
        return OarfError(replace(self.message, cause=cause, place=place))


@dataclass(frozen=True)
class Part:
    """A part of a shop. ``kind`` is its class in the vocabulary; it prints as ``Step 'turn'``."""

    kind: str
    name: str = ""
    called: str = ""  # how to print it instead

    def __str__(self) -> str:
        return self.called or f"{self.kind} {self.name!r}"

    def error(self, says: str, remedy: str = "") -> PartError:
        error = PartError(f"{self} {says}", remedy)
        error.part = self
        return error


class PartError(OarfError):
    """A fault in one ``part`` of a shop. Whoever read the shop can look up where that stands."""

    part: Part


class StalledError(OarfError):
    """A run that cannot go on: a deadlock, or a step that no machine will ever take."""


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that is most like ``name``, if any is near."""
    by_lower_case = {other.lower(): other for other in known}
    close = get_close_matches(name.lower(), by_lower_case, n=1)
    return by_lower_case[close[0]] if close else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return `` Did you mean X?`` for the nearest known name, or nothing if none is near."""
    meant = nearest(name, known)
    return f" Did you mean {meant}?" if meant else ""
