"""The options of the neural methods, checked once."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from oarf.agents.neural.rewards import FORMS
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.naming import kind_of, known
from oarf.sim.rule import Rule
from oarf.sim.textbook import textbook

Q_LEARNERS = ("fitted-q", "dqn", "double-dqn", "dueling-dqn")
LEARNERS = (*Q_LEARNERS, "ppo", "trpo")

LEAVES, MOST_LEAVES = 62, 1000


@dataclass(frozen=True)
class Options:
    """``steps`` is the number of decisions to train on, and ``network`` the file to save to.

    Each of ``learners`` is ``KIND=METHOD`` or ``KIND=TEXTBOOK_RULE``. With no ``purity``, the tree
    is as small as it can be at next to no cost.
    """

    steps: int | None = None
    device: str = "cpu"
    reward: str | None = None
    trial: bool = False
    learners: tuple[str, ...] = ()
    leaves: int = LEAVES
    purity: float | None = None
    refine: bool = False
    resume: bool = False
    network: Path | None = None

    def __post_init__(self) -> None:
        if self.steps is not None and not 1 <= self.steps < 1e12:
            raise OarfError(f"A learner cannot train for {self.steps} steps; give 1 or more.")
        if not 2 <= self.leaves <= MOST_LEAVES:
            raise OarfError(f"A tree cannot have {self.leaves} leaves; give 2 to {MOST_LEAVES}.")
        if self.purity is not None and not 0.5 < self.purity <= 1:
            raise OarfError(f"The purity is {self.purity}; make it above 0.5 and at most 1.")
        if self.reward is not None:
            known(self.reward, "form of reward", FORMS)
        if self.resume and self.trial:
            raise OarfError("A resumed learner keeps its reward and inputs; leave out the trial.")
        if self.resume and not (self.network and Path(self.network).exists()):
            raise OarfError(
                f"There is no checkpoint {self.network or 'file'} to resume; learn afresh."
            )

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Options:
        names = [one.name for one in fields(cls)]
        if name := min(given.keys() - names, default=None):
            raise OarfError(f"Neural methods have no option {name!r}.{did_you_mean(name, names)}")
        return cls(**{name: value for name, value in given.items() if value is not None})

    def assigned(self) -> tuple[dict[Decision, str], dict[Decision, Rule]]:
        """The learners and the fixed rules that ``learners`` gives to kinds of decision."""
        methods: dict[Decision, Any] = {}
        rules: dict[Decision, Any] = {}
        for entry in [self.learners] if isinstance(self.learners, str) else self.learners:
            kind, choice = _read(entry)
            taken = methods if isinstance(choice, str) else rules
            if kind in taken:
                raise OarfError(f"{entry} is the second of its sort for {kind.term}; give one.")
            taken[kind] = choice
        return methods, rules


def _read(entry: str) -> tuple[Decision, str | Rule]:
    word, equals, name = (part.strip() for part in entry.partition("="))
    if not equals:
        raise OarfError(f"{entry!r} is not KIND=METHOD or KIND=RULE, such as Routing=ppo.")
    kind = kind_of(word)
    if name.lower() in LEARNERS:
        return kind, name.lower()
    try:
        rule = textbook(name).rules[0]
    except OarfError as error:
        raise OarfError(f"{entry}: {error} The learners are {', '.join(LEARNERS)}.") from None
    if rule.decides != kind:
        raise OarfError(f"{entry}: {name} decides {rule.decides.question}, not {kind.question}.")
    return kind, rule
