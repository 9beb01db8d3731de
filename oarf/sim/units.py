"""Units of time, and durations that name their own: ``90 min``, ``1 day 2:30``, ``PT1H30M``."""

from __future__ import annotations

import re
from fractions import Fraction

# The units in which a shop may count its time.
SECONDS_IN = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
SYMBOLS = {"second": "s", "minute": "min", "hour": "h", "day": "days"}
DEFAULT_UNIT = "minute"
# Months and years are left out, as they have no fixed length.
SECONDS_IN_ANY: dict[str, int | Fraction] = {
    **SECONDS_IN,
    "millisecond": Fraction(1, 1000),
    "week": 7 * 86400,
}

_WORDS = {
    "millisecond": "ms msec millisecond milliseconds",
    "second": "s sec secs second seconds sek sekunde sekunden seconde secondes",
    "minute": "m min mins minute minutes minuten",
    "hour": "h hr hrs hour hours std stunde stunden heure heures",
    "day": "d day days tag tage jour jours",
    "week": "w wk wks week weeks woche wochen semaine semaines",
}
UNIT_NAMED = {word: unit for unit, words in _WORDS.items() for word in words.split()}
TIME_HINT = 'Write a time in weeks, days, h, min or s, such as "1 h 30 min".'

_AMOUNT = r"[0-9]{1,18}(?:[.,][0-9]{1,18})?|\.[0-9]{1,18}"
_PART = re.compile(rf"({_AMOUNT})\s*([^\W\d_]+)\.?(?:[\s,]|and\b)*")
_CLOCK = re.compile(
    r"(?:(?P<day>[0-9]{1,18})(?: |\.(?=..:..:)))?(?P<hour>[0-9]{1,18}):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9](?:[.,][0-9]{1,18})?))?"
)
_ISO = re.compile(
    rf"P(?=.)(?:0+Y)?(?:0+M)?(?:(?P<week>{_AMOUNT})W)?(?:(?P<day>{_AMOUNT})D)?"
    rf"(?:T(?=.)(?:(?P<hour>{_AMOUNT})H)?(?:(?P<minute>{_AMOUNT})M)?(?:(?P<second>{_AMOUNT})S)?)?"
)
_GROUPED = re.compile(r"(?<![0-9.,:])[1-9][0-9]{0,2},[0-9]{3}(?![0-9])")


def seconds_in(text: str, clock_needs_seconds: bool = False) -> Fraction | None:
    """The exact length of a spelt duration, or None if the text is not one.

    ``1:30`` is hours and minutes, or None where no header could say otherwise and so the
    ``clock_needs_seconds``. ``1,500 h`` is None, as its comma could mean two things.
    """
    if clock_needs_seconds and re.fullmatch(r"[\s+-]*[0-9]+:[0-9]+\s*", text):
        return None
    text = text.strip().replace("−", "-")
    sign, text = -1 if text.startswith("-") else 1, re.sub(r"^[+-]\s*", "", text)
    if iso := _ISO.fullmatch(text):
        amounts = {unit: amount for unit, amount in iso.groupdict().items() if amount}
    else:
        amounts = _amounts(text)
        if not amounts or _GROUPED.search(text):
            return None
    parts = (Fraction(n.replace(",", ".")) * SECONDS_IN_ANY[unit] for unit, n in amounts.items())
    return sign * sum(parts, Fraction())


def _amounts(text: str) -> dict[str, str]:
    """The amount of each unit in a text; nothing if part of it is left over or repeats a unit."""
    found, at = [], 0
    while (part := _PART.match(text, at)) and part[2].lower() in UNIT_NAMED:
        found.append((UNIT_NAMED[part[2].lower()], part[1]))
        at = part.end()
    rest = text[at:]
    if clock := _CLOCK.fullmatch(rest):
        found += [(unit, amount) for unit, amount in clock.groupdict().items() if amount]
    elif found and found[-1][0] == "hour" and re.fullmatch("[0-5][0-9]", rest):
        found.append(("minute", rest))
    elif rest:
        return {}
    return dict(found) if len(dict(found)) == len(found) else {}
