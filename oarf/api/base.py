"""One shop: its ontology, what is derived from that, and the rules kept beside it."""

from __future__ import annotations

import copy
import logging
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from oarf.reasoning.stored.beside import COMPANIONS, companion_path, is_outdated, sources
from oarf.sim.errors import OarfError
from oarf.words import shell_word

if TYPE_CHECKING:
    from oarf.evaluation.evidence import Evidence
    from oarf.ontologies.ontology import Ontology
    from oarf.ontologies.querying import Answer
    from oarf.plant.tables import TableOptions
    from oarf.reasoning.checking import Summary
    from oarf.reasoning.classes import Classes
    from oarf.reasoning.derivation.beliefs import Belief
    from oarf.reasoning.derivation.results import Derivation
    from oarf.reasoning.stored.rewards_file import RewardsFile
    from oarf.reasoning.stored.shelf import Shelf
    from oarf.sim.objective import Objective, Pattern
    from oarf.sim.rule import Policy
    from oarf.sim.shop import Shop

log = logging.getLogger(__name__)

T = TypeVar("T")


class Base:
    """A shop file, read when first needed. ``orders`` is a table that replaces the shop's orders.

    ``options`` say how to read that table, or else the shop's own.
    The shop file is read once. The rewards and rules beside it are read again when they change.
    """

    def __init__(self, path: Path | str, orders: Path | str | None = None, **options: Any) -> None:
        self.path = Path(path)
        self.orders = None if orders is None else Path(orders)
        self._options = {name: value for name, value in options.items() if value}
        self._in_memory = False
        self._read: dict[str, tuple[object, Any]] = {}
        if self.path.suffix.lower() in (".csv", ".xlsx"):
            raise OarfError(
                f"{self.path} is a table, and a shop is an ontology. Make one from it with: "
                f"oarf import {shell_word(self.path)} --into DIR"
            )
        stem, _, kind = self.path.stem.rpartition(".")
        if stem and kind in COMPANIONS:
            raise OarfError(
                f"{self.path}: a name like this is kept for the {kind} that oarf writes. Give the "
                f"shop's own file, such as {self.path.with_name(stem + '.ttl')}."
            )

    @cached_property
    def ontology(self) -> Ontology:
        """The shop's files and the vocabulary, with all that follows from them."""
        from oarf.reasoning.inference import infer

        infer(self._stated)
        return self._stated

    @cached_property
    def shop(self) -> Shop:
        """The frozen shop that simulators run."""
        from oarf.reasoning.floor import read_shop

        if self.orders is None:
            return self._own_shop
        return read_shop(self._valid, self.orders, **self._options)

    @property
    def objective(self) -> Objective:
        """What rules are judged by, read from the rewards file, which is derived if need be."""
        return self._derived.objective

    @property
    def current(self) -> Policy:
        """The rule that the shop uses today."""
        return self._shelf.current()

    @property
    def rule_names(self) -> list[str]:
        """The names of the learned rules and of those in the shop file."""
        return self._shelf.names

    @property
    def files(self) -> list[Path]:
        """The files that the shop is read from or kept in, which no output may replace."""
        beside = map(self._beside, COMPANIONS)
        return [*sources(self.ontology), *beside, *filter(None, [self.orders])]

    def policy(self, name: str | None = None) -> Policy:
        """The current rule, a textbook rule, or a rule individual such as ``learned``.

        ``SPT+LeastWork`` or ``SPT,LeastWork`` joins rules for different kinds of decision.
        """
        return self.current if name is None else self._shelf.policy(name)

    def evidence(self, name: str = "learned") -> Evidence | None:
        """What testing found about a learned rule; None if there is no such rule."""
        return self._shelf.evidence(name)

    def is_stale(self, name: str = "learned") -> bool:
        """Whether the shop or its objective has changed since a rule was learned."""
        return self._shelf.is_stale(name)

    def store_rule(self, policy: Policy, evidence: Evidence | None = None) -> Path:
        """Write a policy under its name into the rules file, and return that file's path."""
        from oarf.reasoning.stored.rules_file import store

        # This also compiles the objective's classes, so that the rule can name them.
        learned_for = self._shop_digest()
        store(self._classes, policy, evidence, learned_for)
        return self._beside("rules")

    def derive(self, fresh: bool = False) -> Derivation:
        """Derive priorities, constraints and rewards, and write them unless they were edited.

        With ``fresh``, edited rewards are set aside under another name and derived again.
        """
        from oarf.sim.figures import check_load

        check_load(self.shop)
        if self._in_memory:
            return self._rewards().in_memory()
        return self._rewards().start_afresh() if fresh else self._rewards().current()

    def check(self, dl: bool = False) -> Summary:
        """Raise an OarfError for any mistake in the shop, its rewards or its rules."""
        from oarf.reasoning.checking import summarise

        summary = summarise(self.shop, self._logged_period)
        if summary.decisions:
            self._read["rewards"] = self._stamp("rewards"), self._rewards().current(write=False)
            self._shelf.check()
        if dl:
            from oarf.reasoning.hermit import check_with_hermit

            check_with_hermit(self.ontology)
        return summary

    def query(self, query: str | Path, seconds: float = 30.0) -> Answer:
        """Answer SPARQL text, a file of it or a stored query, over all the shop's files."""
        from oarf.ontologies import querying
        from oarf.reasoning.stored.whole import with_companions

        if not self._in_memory:
            self._refresh_rewards()
        whole = with_companions(self._stated, self._rewards().fresh if self._in_memory else None)
        answer = querying.query(whole, query, seconds)
        if not answer and not self._beside("rewards").exists():
            log.warning("Nothing is derived yet. Run: oarf derive %s", shell_word(self.path))
        return answer

    def _with_table(self, orders: Path | str | None, **options: Any) -> Self:
        """The shop with another table of orders, or with its own read by other options."""
        if orders is None and not any(options.values()):
            return self
        return type(self)(self.path, orders or self.orders, **options)

    def _table_options(self, **options: Any) -> TableOptions:
        """How a table is read: by these options, and else as the shop's own were imported."""
        from oarf.reasoning.floor.tables import table_options

        return table_options(self.ontology, **options)

    def copy(self) -> Self:
        """A twin that can be given other beliefs without changing this one."""
        twin = copy.copy(self)
        twin._read = dict(self._read)
        return twin

    @cached_property
    def _stated(self) -> Ontology:
        """The same graph as ``ontology``, for callers that need nothing inferred in it."""
        from oarf.ontologies.reading import read

        return read(self.path)

    @cached_property
    def _valid(self) -> Ontology:
        from oarf.reasoning.validation import validate

        validate(self.ontology)
        return self.ontology

    @cached_property
    def _own_shop(self) -> Shop:
        from oarf.reasoning.floor import read_shop

        return read_shop(self._valid, **(self._options if self.orders is None else {}))

    @cached_property
    def _history_file(self) -> Path | None:
        from oarf.ontologies.terms import OARF

        for shop in self.ontology.instances(OARF.Shop):
            if name := self.ontology.text(shop, OARF.historyFile):
                (value,) = self.ontology.held(shop, OARF.historyFile)
                path = self.ontology.file_named((shop, OARF.historyFile, value))
                if not path.is_file():
                    raise self.ontology.error(
                        shop,
                        f"has the oarf:historyFile {name!r}, but there is no file {path}. Put it "
                        "there, or remove the line.",
                        OARF.historyFile,
                    )
                return path
        return None

    @cached_property
    def _logged_period(self) -> tuple[float, float] | None:
        """From the first to the last report of the history, if the shop runs its orders."""
        if self.orders is not None or self.shop.orders is None or self._history_file is None:
            return None
        from oarf.plant.history.logged import logged_period

        return logged_period(self._history_file, self.shop)

    @cached_property
    def _classes(self) -> Classes:
        """Scales come from the shop's own orders, so that another table is judged by the same."""
        from oarf.reasoning.classes import Classes
        from oarf.reasoning.derivation.beliefs import read_beliefs
        from oarf.reasoning.names import Names
        from oarf.sim.figures import figures

        if self.orders is not None:
            try:
                figures(self._own_shop)
                read_beliefs(own := Classes(Names(self.ontology, self._own_shop)))
                return own
            except OarfError:
                # Only the table that was passed has the orders, or a column that a class needs.
                pass
        return Classes(Names(self.ontology, self.shop))

    @property
    def _derived(self) -> Derivation:
        return self._kept("rewards", self._derive_if_possible)

    def _rewards(self, beliefs: list[Belief] | None = None) -> RewardsFile:
        from oarf.ontologies.terms import OARF
        from oarf.reasoning.derivation.beliefs import read_beliefs
        from oarf.reasoning.derivation.stages import derive
        from oarf.reasoning.stored.rewards_file import RewardsFile

        classes = self._classes
        patterns: tuple[Pattern, ...] = ()
        if self._beside("patterns").exists() or self.ontology.instances(OARF.Pattern):
            from oarf.reasoning.stored.patterns_file import read_patterns

            patterns = read_patterns(classes)
        return RewardsFile(classes, derive(classes, beliefs or read_beliefs(classes), patterns))

    def _derive_if_possible(self) -> Derivation:
        rewards = self._rewards()
        if self._in_memory:
            return rewards.in_memory()
        try:
            return rewards.current(write=self.orders is None or self._classes.shop is not self.shop)
        except OSError as error:
            log.warning("%s cannot be written (%s).", self._beside("rewards"), error.strerror)
            return rewards.current(write=False)

    def _refresh_rewards(self) -> None:
        if self._beside("rewards").exists() and is_outdated(self._stated):
            try:
                _ = self._derived
            except OarfError as error:
                log.warning("%s may be stale: %s", self._beside("rewards").name, error)

    @property
    def _shelf(self) -> Shelf:
        from oarf.reasoning.stored.shelf import Shelf

        return self._kept("rules", lambda: Shelf(self._classes, self._shop_digest))

    def _shop_digest(self) -> str:
        from oarf.reasoning.stored.rules_file import shop_digest

        return shop_digest(self._classes.shop, self.objective)

    def _beside(self, kind: str) -> Path:
        return companion_path(self.path, kind)

    def _stamp(self, kind: str) -> object:
        paths = map(self._beside, {"rewards": ("rewards", "patterns")}.get(kind, (kind,)))
        return [path.read_bytes() if path.exists() else None for path in paths]

    def _kept(self, kind: str, read: Callable[[], T]) -> T:
        """What ``read`` made of a file, read again if the file has changed."""
        if kind not in self._read or self._read[kind][0] != self._stamp(kind):
            found = read()
            self._read[kind] = self._stamp(kind), found
        return self._read[kind][1]
