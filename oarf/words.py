"""Counts, lists and names as messages, pages and tables write them."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable
from typing import Any

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# For encodings that lack the signs of our formulas, as cp1252 does.
PLAIN_SIGNS = {
    **{"−": "-", "–": "-", "×": "*", "÷": "/", "±": "+/-", "²": "^2", "⁺": "+", "√": "sqrt"},
    **{"≤": "<=", "≥": ">=", "≠": "!=", "…": "...", "λ": "lambda", "\u00a0": " "},
}


def counted(count: int, noun: str) -> str:
    """``1 order``, ``1,200 orders``."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Iterable[object], most: int = 5) -> str:
    """``a, b and c``; of a longer list, the first ``most`` and how many more there are."""
    shown = [*map(str, names)]
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def rounded(value: float, digits: int) -> float:
    """The value with so many significant digits."""
    return float(f"{value:.{digits}g}")


def spaced(name: str) -> str:
    """``WorkRemaining`` becomes ``work remaining``."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()


def spreadsheet_safe(cell: Any) -> Any:
    """A cell of a CSV file. A spreadsheet would run a text that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell


def shell_word(value: object, windows: bool = os.name == "nt") -> str:
    """A path or a name as one argument of a printed command, which can be pasted into a shell.

    cmd.exe knows only double quotes, so these are used wherever sh reads them alike.
    """
    text = str(value)
    if re.fullmatch(r"[\w./:+\\-]+" if windows else r"[\w./:+-]+", text):
        return text
    if not windows:
        return shlex.quote(text) if re.search(r'[$`!"\\]', text) else f'"{text}"'
    # cmd.exe expands %NAME% even within quotes, and a backslash would escape the next quote.
    pieces = text.split("%") if text.count("%") > 1 else [text]
    escaped = (re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", piece) for piece in pieces)
    return "^%".join(f'"{piece}"' if piece else "" for piece in escaped) or '""'
