"""Short ways to write hard rules, and random ones for the shops of ``random_cases``."""

from dataclasses import replace

import numpy as np

from oarf.sim.formulas import Is, parse, replaced
from oarf.sim.hard_rules import SECOND, STEP, HardRule

_KINDS = {"second": SECOND, "step": STEP}


def never(text, **more):
    def renamed(leaf):
        is_short = isinstance(leaf, Is) and leaf.attribute in _KINDS
        return Is(_KINDS[leaf.attribute], leaf.text) if is_short else leaf

    return HardRule(text, replaced(parse(text), renamed), **more)


def first(text, of="order"):
    return never(text, goes_first=True, of=of)


def under(shop, *rules):
    return replace(shop, hard_rules=rules)


WHO = ("product == 'red'", "product == 'blue'", "OrderWeight > 2", "Duration > 2", "step == '2'")
# Some leave a step nowhere to go, which a run must then say.
WHERE_OR_WHEN = (
    "machine == 'm2'",
    "machine == 'm3' and Clock < 40",
    "machine == 'm2' and mod(Clock, 10) >= 6",
    "mod(Clock, 24) >= 16",
    "mod(Clock + Duration, 12) <= 3",
    "second == 'bob' and mod(Clock, 7) < 3",
    "second == 'ann'",
    "m0.IsDown > 0",
    "TimeInQueue < 1.5",
    "TimeUntilDue > 12",
    "machine == 'm2' and WorkInProgress > 3",
    "Duration + 1 > TimeLeftInShift",
)


def random_hard_rules(seed):
    rng = np.random.default_rng([seed, 2])
    bans = [f"{rng.choice(WHO)} and {rng.choice(WHERE_OR_WHEN)}" for _ in range(rng.integers(1, 4))]
    rules = [never(text.replace("", "")) for text in bans]
    if rng.random() < 0.5:
        rules.append(first(str(rng.choice([*WHO, "Slack < 0"]))))
    if rng.random() < 0.2:
        rules.append(first("machine == 'm3' or machine == 'bob'", "machine"))
    return tuple(rules)
