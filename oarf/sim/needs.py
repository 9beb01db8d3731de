"""What a step needs besides its machine, and the text that lists it.

``mould + setter (setup) + operator (1/3)`` lists second resources, and ``sheet (2) + hinge (4)``
lists material. Steps, orders and tables all hold this text, so one name alone is a whole list.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from enum import IntEnum
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from oarf.sim.errors import OarfError

_NUMBER = r"\d+(?:[.,]\d+)?(?:e-?\d+)?(?:\s*/\s*\d+|\s*%)?"
_SETUP = r"(?:for\s+)?(?:the\s+)?set-?up(?:\s+only)?"
_QUALIFIED = re.compile(
    rf"(?is)(?P<name>.+?)\s*\(\s*(?=\S)(?P<amount>{_NUMBER})?[\s,;]*(?P<setup>{_SETUP})?\s*\)"
)
_PLUS = re.compile(r'\s+\+\s+(?=(?:[^"]*"[^"]*")*[^"]*$)')  # outside quotes


class ShiftEnd(IntEnum):
    """What a step does when its shift ends. Where a step and its machine differ, the later wins."""

    PAUSES = 0
    UNINTERRUPTIBLE = 1  # it starts only if it is planned to end in time, and never pauses
    UNATTENDED = 2  # once it is set up, it runs on


class Need(NamedTuple):
    """So many places of a second resource or group, or so much of a material for each piece."""

    name: str
    amount: float = 1.0
    for_setup: bool = False

    def __str__(self) -> str:
        is_plain = not (_PLUS.search(self.name) or _QUALIFIED.fullmatch(self.name))
        name = self.name if is_plain else f'"{self.name}"'
        notes = [amount_text(self.amount)] * bool(self.amount != 1) + ["setup"] * self.for_setup
        return f"{name} ({', '.join(notes)})" if notes else name


def amount_in(text: str) -> float:
    """Read ``2``, ``0.5``, ``1/3`` or ``25%``."""
    top, _, bottom = text.replace(",", ".").replace("%", "/100").partition("/")
    try:
        amount = float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        amount = math.nan
    if not 0 < amount < math.inf:
        raise OarfError(f"{text!r} is no amount", "write one above 0, such as 2, 0.5 or 1/3.")
    return amount


def amount_text(amount: float) -> str:
    decimal, simple = f"{amount:.9g}", Fraction(amount).limit_denominator(100)
    if float(decimal) == amount:
        return decimal
    return str(simple) if float(simple) == amount else repr(amount)


@lru_cache(maxsize=4096)
def needs_in(text: str) -> tuple[Need, ...]:
    """The needs that a text lists. Those for the setup alone come last."""
    needs = []
    for item in filter(None, _PLUS.split(text)):
        found = _QUALIFIED.fullmatch(item)
        name = re.sub(r'(?s)^"(.*)"$', r"\1", found["name"] if found else item)
        amount = amount_in(found["amount"]) if found and found["amount"] else 1.0
        needs.append(Need(name, amount, bool(found and found["setup"])))
    return tuple(sorted(needs, key=lambda need: need.for_setup))


def needs_text(needs: Iterable[Need]) -> str:
    return " + ".join(map(str, sorted(needs, key=lambda need: need.for_setup)))


def names_in(text: str) -> list[str]:
    return [need.name for need in needs_in(text)]


def is_one_whole(text: str) -> bool:
    """Whether a text names at most one resource, of which it holds one place throughout."""
    return needs_in(text) in ((), (Need(text),))
