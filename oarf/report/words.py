"""Numbers and measures as the page writes them."""

from __future__ import annotations

import math
from dataclasses import dataclass

from oarf.evaluation.evidence import Estimate
from oarf.sim.figures import figures
from oarf.sim.objective import MEASURABLE, Measure
from oarf.sim.properties import PROPERTIES
from oarf.sim.shop import SECONDS_IN, Shop
from oarf.words import spaced

_SYMBOLS = {"second": "s", "minute": "min", "hour": "h", "day": "days"}


@dataclass(frozen=True)
class Unit:
    """The unit in which the page shows times. ``size`` is its length in the shop's own."""

    name: str
    size: float = 1.0


def unit_for(shop: Shop) -> Unit:
    """The shop's unit, or a longer one if an order's work comes to ten of those or more."""
    sizes = {name: seconds / SECONDS_IN[shop.time_unit] for name, seconds in SECONDS_IN.items()}
    longer = [name for name, size in sizes.items() if 1 < size <= figures(shop).mean_work / 10]
    name = max(longer, key=sizes.__getitem__, default=shop.time_unit)
    return Unit(name, sizes[name])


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
    if gain.low is None or gain.high is None or gain.high - gain.low < 1e-12:
        return ""
    return f"{percent(gain.low)} to {percent(gain.high)}"


def sign_of(gain: Estimate) -> str:
    """Whether a gain is surely above 0, surely below, or neither."""
    low, high = (gain.mean if end is None else end for end in (gain.low, gain.high))
    return "good" if low > 1e-9 else "bad" if high < -1e-9 else "unsure"


def label(about: str) -> str:
    """``WorkRemaining`` becomes ``work remaining``; a user's own attribute stays as it is."""
    known = about in PROPERTIES or about in MEASURABLE
    return spaced(about) if known else about


def measure_name(measure: Measure) -> str:
    plain = {("LateShare", "Mean"): "late orders", ("WaitingTime", "Maximum"): "longest wait"}
    text = str(measure)
    if name := plain.get((measure.about, measure.statistic)):
        text = name + text.partition(measure.about)[2]
    for about in filter(None, (measure.about, measure.weighted_by)):
        text = text.replace(about, label(about), 1)
    return text.replace("weighted by order weight", "(weighted)")


def measured(value: float, measure: Measure, unit: Unit) -> str:
    kind = MEASURABLE[measure.about].unit
    if kind == "share" and measure.statistic != "Total" and not measure.weighted_by:
        return percent(value)
    return duration(value, unit) if kind == "time" else amount(value)


def duration(value: float, unit: Unit) -> str:
    return (
        f"{amount(value / unit.size)}\u00a0{_SYMBOLS[unit.name]}" if math.isfinite(value) else "–"
    )


def rule_called(name: str, opening: bool = False) -> str:
    """A rule's name as part of a sentence, or at its ``opening``."""
    text = "the learned rule" if name == "learned" else name
    return text.capitalize() if opening and text != name else text
