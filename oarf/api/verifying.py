"""Verifying schedules, and learning from the good ones."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oarf.sim.errors import OarfError

if TYPE_CHECKING:
    from oarf.api.project import Project
    from oarf.sim.objective import Constraint
    from oarf.sim.orders import Orders
    from oarf.sim.schedule import Schedule
    from oarf.storage.patterns_file import StoredPattern
    from oarf.verify.claim import Claim
    from oarf.verify.result import Verification

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Mining:
    """All the ``patterns`` that the ``file`` holds after mining."""

    schedules: int  # how many were read
    file: Path
    patterns: tuple[StoredPattern, ...]


def _of_any_table(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.get(name) for name in ("dates", "decimal", "encoding")}


def verify(
    project: Project,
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
    if orders is not None and not _draws_orders(project):
        with_table = project.with_orders(orders, **options)
        return with_table.verify(schedule, None, coq, program, **_of_any_table(options))
    program_to, limits = Path(program) if program else None, _limits(project)
    if isinstance(schedule, Path | str):
        path, table, reading = (
            Path(schedule),
            _table(project, orders),
            project.model.table_options(**options),
        )
        return verify_file(project.shop, path, table, limits, reading, coq, program_to)
    certificate = project.path.with_name(f"{project.path.stem}.certificate.v") if coq else None
    return verify_claim(project.shop, _claim(project, schedule), limits, certificate, program_to)


def mine(
    project: Project,
    schedules: Iterable[Path | str | Schedule],
    orders: Path | str | None = None,
    least_confidence: float | None = None,
    least_support: int | None = None,
    **options: Any,
) -> Mining:
    """Verify past schedules, and store their patterns beside the shop."""
    from oarf.storage.patterns_file import store_patterns
    from oarf.verify.mining import found
    from oarf.verify.mining import patterns as mining

    if orders is not None and not _draws_orders(project):
        with_table, general = project.with_orders(orders, **options), _of_any_table(options)
        return with_table.mine(schedules, None, least_confidence, least_support, **general)
    given = [schedules] if isinstance(schedules, Path | str) else schedules
    claims = [_claim(project, one, orders, **options) for one in given]
    # Patterns between two orders need a table: drawn orders differ from run to run.
    is_table = (project.shop.orders is not None or orders is not None) and not project.shop.resample
    mined = mining.mine(
        project.shop,
        claims,
        found.LEAST_CONFIDENCE if least_confidence is None else least_confidence,
        found.LEAST_SUPPORT if least_support is None else least_support,
        pairs=is_table,
        attributes=project.model.classes.names.attributes,
    )
    if not mined:
        log.warning("No pattern stands out from chance; more schedules may show one.")
    return Mining(len(claims), store_patterns(project.model.classes, mined), project.patterns)


def patterns(project: Project) -> tuple[StoredPattern, ...]:
    """The stored patterns, the surest first."""
    from oarf.storage.patterns_file import stored_patterns

    return tuple(stored_patterns(project.model.classes))


def agreement(
    project: Project,
    schedules: Iterable[Path | str | Schedule],
    orders: Path | str | None = None,
    **options: Any,
) -> float:
    """The share of the schedules' contested choices that the patterns predict."""
    from oarf.verify.mining import patterns as mining

    claims = [_claim(project, one, orders, **options) for one in schedules]
    return mining.agreement(project.shop, project.policy("mined"), claims)


def _claim(
    project: Project,
    schedule: Path | str | Schedule,
    orders: Path | str | None = None,
    **options: Any,
) -> Claim:
    from oarf.sim.shop_statistics import shop_statistics
    from oarf.verify.claim import Claim
    from oarf.verify.files import read_schedule
    from oarf.verify.schedule_reader import RunRecords

    if not isinstance(schedule, Path | str):
        return Claim(schedule, is_sample=shop_statistics(project.shop).is_random)
    records = RunRecords(
        project.shop,
        Path(schedule),
        _table(project, orders),
        project.model.table_options(**options),
    )
    return read_schedule(records)[0]


def _table(project: Project, orders: Path | str | None) -> Path | Orders | None:
    """The orders that the user asked for, which a shop loaded with them has read already."""
    if orders is not None:
        return Path(orders)
    return None if project.model.orders is None else project.shop.orders


def _draws_orders(project: Project) -> bool:
    """Whether the shop makes up its own orders, so that it is whole without a table."""
    from oarf.ontologies.terms import OARF

    stated = project.ontology
    makes = stated.pairs(OARF.generates) or stated.instances(OARF.Market)
    return bool(makes) and not stated.pairs(OARF.orderFile)


def _limits(project: Project) -> list[Constraint]:
    """The limits that the shop states. Nothing is written, and no belief is needed."""
    from oarf.ontologies.terms import OARF

    if not (
        project.ontology.instances(OARF.Limit) or project.ontology.pairs(OARF.targetUtilisation)
    ):
        return []
    from oarf.reasoning.derivation.constraints import constraints

    deduced = constraints(project.model.classes)
    return [one.constraint for one in deduced if not one.settled]
