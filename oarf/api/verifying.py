"""Verifying schedules, and learning from the good ones."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oarf.api.base import Base
from oarf.sim.errors import OarfError
from oarf.words import shell_word

if TYPE_CHECKING:
    from oarf.reasoning.stored.patterns_file import StoredPattern
    from oarf.sim.objective import Constraint
    from oarf.sim.orders import Orders
    from oarf.sim.rule import Policy
    from oarf.sim.schedule import Schedule
    from oarf.verify.claim import Claim
    from oarf.verify.result import Verification

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Mining:
    """All the ``patterns`` that the ``file`` holds after mining."""

    schedules: int
    file: Path
    patterns: tuple[StoredPattern, ...]


def _of_any_table(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.get(name) for name in ("dates", "decimal", "encoding")}


class Verifying(Base):
    def verify(
        self,
        schedule: Path | str | Schedule,
        orders: Path | str | None = None,
        coq: bool = False,
        program: Path | str | None = None,
        **options: Any,
    ) -> Verification:
        """Check a schedule table, a ``.mljss`` program or a ``Schedule`` against the shop.

        The result is false if the schedule cannot be run. With ``coq``, a certificate is written
        beside the schedule and checked. ``program`` is where to write the schedule as ML_JSS.
        ``options`` say how to read the table of ``orders``, or else the schedule.
        """
        from oarf.verify.files import verify_claim, verify_file

        if orders is not None and not isinstance(schedule, Path | str):
            raise OarfError("A Schedule holds its own orders; verify it without a table.")
        if orders is not None and not self._draws_orders():
            twin = self._with_table(orders, **options)
            return twin.verify(schedule, None, coq, program, **_of_any_table(options))
        program_to, limits = Path(program) if program else None, self._limits()
        if isinstance(schedule, Path | str):
            path, table, reading = (
                Path(schedule),
                self._table(orders),
                self._table_options(**options),
            )
            return verify_file(self.shop, path, table, limits, reading, coq, program_to)
        certificate = self.path.with_name(f"{self.path.stem}.certificate.v") if coq else None
        return verify_claim(self.shop, self._claim(schedule), limits, certificate, program_to)

    def mine(
        self,
        schedules: Iterable[Path | str | Schedule],
        orders: Path | str | None = None,
        least_confidence: float | None = None,
        least_support: int | None = None,
        **options: Any,
    ) -> Mining:
        """Verify past schedules, and store their patterns beside the shop."""
        from oarf.reasoning.stored.patterns_file import store_patterns
        from oarf.verify.mining import found, patterns

        if orders is not None and not self._draws_orders():
            twin, general = self._with_table(orders, **options), _of_any_table(options)
            return twin.mine(schedules, None, least_confidence, least_support, **general)
        given = [schedules] if isinstance(schedules, Path | str) else schedules
        claims = [self._claim(one, orders, **options) for one in given]
        # Drawn orders share their numbers from run to run, and nothing else.
        is_table = (self.shop.orders is not None or orders is not None) and not self.shop.resample
        mined = patterns.mine(
            self.shop,
            claims,
            found.LEAST_CONFIDENCE if least_confidence is None else least_confidence,
            found.LEAST_SUPPORT if least_support is None else least_support,
            pairs=is_table,
            attributes=self._classes.names.attributes,
        )
        if not mined:
            log.warning("No pattern stands out from chance; more schedules may show one.")
        return Mining(len(claims), store_patterns(self._classes, mined), self.patterns)

    @property
    def patterns(self) -> tuple[StoredPattern, ...]:
        """The stored patterns, the surest first."""
        from oarf.reasoning.stored.patterns_file import stored_patterns

        return tuple(stored_patterns(self._classes))

    @property
    def mined_policy(self) -> Policy | None:
        """The patterns that are switched on, as a rule; None if they make none."""
        from oarf.reasoning.stored.patterns_file import starting_policy

        return starting_policy(self._classes)

    def policy(self, name: str | None = None) -> Policy:
        if name != "mined" or name in self.rule_names:
            return super().policy(name)
        if (policy := self.mined_policy) is None:
            remedy = f"Run: oarf mine {shell_word(self.path)} SCHEDULE.csv"
            raise OarfError("No pattern makes a rule yet.", remedy)
        return policy

    def agreement(
        self,
        schedules: Iterable[Path | str | Schedule],
        orders: Path | str | None = None,
        **options: Any,
    ) -> float:
        """The share of the schedules' contested choices that the patterns predict."""
        from oarf.verify.mining.patterns import agreement

        claims = [self._claim(one, orders, **options) for one in schedules]
        return agreement(self.shop, self.policy("mined"), claims)

    def _claim(
        self, schedule: Path | str | Schedule, orders: Path | str | None = None, **options: Any
    ) -> Claim:
        from oarf.sim.figures import figures
        from oarf.verify.claim import Claim
        from oarf.verify.files import read_schedule
        from oarf.verify.reading import RunRecords

        if not isinstance(schedule, Path | str):
            return Claim(schedule, is_sample=figures(self.shop).is_random)
        records = RunRecords(
            self.shop, Path(schedule), self._table(orders), self._table_options(**options)
        )
        return read_schedule(records)[0]

    def _table(self, orders: Path | str | None) -> Path | Orders | None:
        """The orders that the user asked for, which a shop loaded with them has read already."""
        if orders is not None:
            return Path(orders)
        return None if self.orders is None else self.shop.orders

    def _draws_orders(self) -> bool:
        """Whether the shop makes up its own orders, so that it is whole without a table."""
        from oarf.ontologies.terms import OARF

        stated = self.ontology
        makes = stated.pairs(OARF.generates) or stated.instances(OARF.Market)
        return bool(makes) and not stated.pairs(OARF.orderFile)

    def _limits(self) -> list[Constraint]:
        """The limits that the shop states. Nothing is written, and no belief is needed."""
        from oarf.ontologies.terms import OARF

        if not (self.ontology.instances(OARF.Limit) or self.ontology.pairs(OARF.targetUtilisation)):
            return []
        from oarf.reasoning.derivation.constraints import constraints

        deduced = constraints(self._classes)
        return [one.constraint for one in deduced if not one.settled]
