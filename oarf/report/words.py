"""Numbers and measures as the page writes them."""

from __future__ import annotations

import math
import re

from oarf.agents.evidence import Estimate
from oarf.sim.objective import MEASURABLE, Measure
from oarf.sim.properties import PROPERTIES

_UNITS = {"second": "s", "minute": "min", "hour": "h", "day": "d"}


def amount(value: float) -> str:
    """Three digits, or all those before the point."""
    if not math.isfinite(value):
        return "–"
    decimals = min(max(2 - math.floor(math.log10(abs(value))), 0), 6) if abs(value) > 1e-7 else 0
    return f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", "−")


def percent(share: float, signed: bool = False) -> str:
    if not math.isfinite(share):
        return "–"
    decimals = int(abs(share) < 0.0995 or 0.99 < share < 1) if abs(share) >= 0.0005 else 0
    value = round(100 * share, decimals) + 0.0
    return f"{value:{'+' * (signed and value != 0)},.{decimals}f}%".replace("-", "−")


def interval(gain: Estimate) -> str:
    if gain.low is None or gain.high is None:
        return ""
    return f"{percent(gain.low)} to {percent(gain.high)}"


def sign_of(gain: Estimate) -> str:
    """Whether a gain is surely above 0, surely below, or neither."""
    low, high = (gain.mean if end is None else end for end in (gain.low, gain.high))
    return "good" if low > 1e-9 else "bad" if high < -1e-9 else "unsure"


def label(about: str) -> str:
    """``WorkRemaining`` becomes ``work remaining``; a user's own attribute stays as it is."""
    known = about in PROPERTIES or about in MEASURABLE
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", about).lower() if known else about


def measure_name(measure: Measure) -> str:
    plain = {("LateShare", "Mean"): "late orders", ("WaitingTime", "Maximum"): "longest wait"}
    text = str(measure)
    if name := plain.get((measure.about, measure.statistic)):
        text = name + text.partition(measure.about)[2]
    for about in filter(None, (measure.about, measure.weighted_by)):
        text = text.replace(about, label(about), 1)
    return text.replace("weighted by order weight", "(weighted)")


def measured(value: float, measure: Measure, time_unit: str) -> str:
    kind = MEASURABLE[measure.about].unit
    if kind == "share" and measure.statistic != "Total" and not measure.weighted_by:
        return percent(value)
    return duration(value, time_unit) if kind == "time" else amount(value)


def duration(value: float, time_unit: str) -> str:
    return f"{amount(value)}\u00a0{_UNITS[time_unit]}" if math.isfinite(value) else "–"


def listed(names: list[str], most: int = 3) -> str:
    shown = names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def rule_called(name: str, opening: bool = False) -> str:
    """A rule's name as part of a sentence, or at its ``opening``."""
    text = "the learned rule" if name == "learned" else name
    return text.capitalize() if opening and text != name else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
