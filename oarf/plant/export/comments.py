"""Words that the exports share."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable

FAULT = "names an unknown machine or status, or lacks its order or duration."


def commented(mark: str, lines: Iterable[str]) -> str:
    """Lines as a comment. No character of a user's name can end it."""
    result = []
    for line in lines:
        plain = "".join(c if c.isprintable() else " " for c in line)
        # Python takes "coding: x" in a comment at the top for the file's encoding.
        plain = plain.replace("coding:", "coding :").replace("coding=", "coding =")
        indent = " " * (len(plain) - len(plain.lstrip()) + 2 * plain.startswith(" "))
        result += textwrap.wrap(plain, 96, subsequent_indent=indent) or [""]
    return "\n".join(f"{mark} {line}".rstrip() for line in result)
