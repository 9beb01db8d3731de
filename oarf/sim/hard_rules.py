"""Hard rules: the choices that no agent is offered, and those that come before all others."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal

from oarf.sim.errors import Place, StalledError
from oarf.sim.formulas import Formula, Is, leaves

# What a hard rule can ask with ``Is``, beside the order, its product, its source and the machine.
STEP, SECOND = "step number", "second resource"


@dataclass(frozen=True)
class HardRule:
    """No machine starts a step while ``test`` holds for the two. A running step is not stopped.

    One that ``goes_first`` forbids nothing by itself: while some candidates of a decision pass its
    test, no others are offered. It compares orders, or machines if it is ``of`` those.
    ``reason`` is the statement that it comes from.
    """

    name: str = field(compare=False)
    test: Formula
    goes_first: bool = False
    of: Literal["order", "machine"] = "order"
    reason: str = field(default="", compare=False)
    place: Place = field(default=Place(), compare=False)

    def __str__(self) -> str:
        return f"the hard rule {self.name!r}" + (f" ({self.place})" if self.place.file else "")

    def asks(self, attribute: str) -> bool:
        return any(isinstance(one, Is) and one.attribute == attribute for one in leaves(self.test))


def nowhere_to_go(who: str, rules: Collection[HardRule], machines: Iterable[str]) -> StalledError:
    """The error for a step, such as ``step 20 of order 7``, that no machine may take."""
    verb = "keep" if len(rules) > 1 else "keeps"
    return StalledError(
        f"{who[0].upper()}{who[1:]} has nowhere to go: {' and '.join(map(str, rules))} {verb} it "
        f"off {' and '.join(machines)}.",
        "Narrow the rule, or give the step another machine.",
    )
