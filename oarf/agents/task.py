"""What every method of learning is given, and what it gives back."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from oarf.evaluation.budget import Budget
from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.versions import FORM_NAMES
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.rule import Policy

Progress = Callable[[float, str], None]  # the share that is done, and what is going on


@dataclass(frozen=True)
class Settings:
    """How to learn. The budget is ``seconds``, or else ``runs``, which repeats exactly.

    ``inputs`` restricts what rules may read. ``decisions`` restricts the kinds of decision that are
    learned, and ``machines`` where sequencing is. ``options`` belong to the method. The budget
    goes to one ``form`` of rule; with ``all``, mostly to the full one and partly to the others.
    """

    method: str = "search"
    seconds: float = 60.0
    runs: int | None = None
    seed: int = 0
    test_runs: int | None = None  # 300, or fewer if runs are long
    most_terms: int = 20
    inputs: tuple[str, ...] = ()
    decisions: tuple[Decision, ...] = ()
    machines: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    form: str = field(default="full", repr=False)  # the keys of stored sweeps come from the repr

    def __post_init__(self) -> None:
        if self.form not in ("all", *FORM_NAMES):
            raise OarfError(f"There is no form {self.form!r}; choose {', '.join(FORM_NAMES)}.")
        for name, value, least in (
            ("seconds", self.seconds, 0.1),
            ("runs", 1 if self.runs is None else self.runs, 1),
            ("seed", self.seed, 0),
            ("test runs", 2 if self.test_runs is None else self.test_runs, 2),
            ("most terms", self.most_terms, 1),
        ):
            if not least <= value < 1e15:
                raise OarfError(f"The {name} of learning is {value}; make it {least} or more.")
        if self.machines and self.decisions and Decision.SEQUENCING not in self.decisions:
            raise OarfError("--machines says where sequencing is learned; add it to --decisions.")

    @property
    def is_timed(self) -> bool:
        return self.runs is None and self.options.get("steps") is None


@dataclass(frozen=True)
class Task:
    """``evaluator`` holds the shop and objective. The runs that rules are judged on are not for
    methods.

    ``baseline`` is the best textbook combination, which also takes the decisions that a method
    leaves open. ``starts`` are rules to begin from. A method aims to end after the seconds of its
    ``settings``, and has to before its ``budget`` is spent. It looks at ``stop`` often, and once
    that is set it returns the best that it has.
    """

    evaluator: Evaluator
    settings: Settings
    decisions: tuple[Decision, ...]
    baseline: Policy
    starts: tuple[Policy, ...] = ()
    progress: Progress = lambda share, text: None
    stop: threading.Event = field(default_factory=threading.Event)
    budget: Budget = field(default_factory=Budget)


@dataclass(frozen=True)
class Learned:
    """A method's rule, not yet tested. The other fields go into its ``Evidence``.

    ``unconstrained`` is the best rule found with the limits left aside, if that is another one.
    ``forms`` holds the short rule and the card, and ``simpler`` the rule's pruned versions.
    """

    policy: Policy
    runs: int
    simpler: tuple[Policy, ...] = ()
    unconstrained: Policy | None = None
    curve: tuple[tuple[int, float], ...] = ()
    facts: tuple[tuple[str, float], ...] = ()
    trials: tuple[tuple[str, float], ...] = ()
    notes: tuple[str, ...] = ()
    forms: Mapping[str, Policy] = field(default_factory=dict)


Method = Callable[[Task], Learned]
