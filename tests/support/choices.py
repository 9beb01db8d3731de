"""Every choice that can come up in the hand-worked shop of ``beliefs``."""

from itertools import product as combinations
from typing import NamedTuple

from oarf.sim.formulas import Is, evaluate
from oarf.sim.hard_rules import STEP


class Choice(NamedTuple):
    product: str
    step: str
    position: str
    machine: str
    weight: int
    machines_down: int
    order: str

    def says(self, leaf):
        """The truth of a word such as ``gear``, ``lathe2``, ``rush`` or ``down``."""
        words = {"rush": self.weight >= 3, "down": self.machines_down}
        return words.get(leaf.name, leaf.name in (self.product, self.machine, self.order))

    def read(self, leaf):
        is_gear = self.product == "gear"
        if isinstance(leaf, Is):
            texts = self._asdict() | {STEP: self.position, "tier": "gold" if is_gear else "plain"}
            return (texts | {"source": "home" if is_gear else "export"})[
                leaf.attribute
            ] == leaf.text
        numbers = {"OrderWeight": self.weight, "MachinesDown": self.machines_down}
        return (numbers | {"margin": 2 if is_gear else 6})[leaf.name]


def choices(shop):
    return [
        Choice(product.name, step.name, f"{step.position:g}", machine.name, *more)
        for product in shop.products
        for step in product.steps
        for way in step.alternatives
        for machine in shop.members[way.resource]
        for more in combinations((1, 3), (0, 1), ("order17", "other"))
    ]


def is_banned(shop, choice):
    return any(evaluate(rule.test, choice.read) for rule in shop.hard_rules if not rule.goes_first)
