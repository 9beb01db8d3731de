"""Learns for every combination of scenario, beliefs, method and seed, into one table."""

from __future__ import annotations

import csv
import hashlib
import io
import itertools
import logging
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oarf.api.project import Project
from oarf.files import locked, write_text
from oarf.sim.errors import OarfError
from oarf.words import PLAIN_SIGNS, spreadsheet_safe

if TYPE_CHECKING:
    from oarf.agents.finalists import Tested
    from oarf.evaluation.evidence import Evidence
    from oarf.sim.rule import Policy

log = logging.getLogger(__name__)

FORMAT_VERSION = "1"
COLUMNS = (
    *("scenario", "beliefs", "method", "seed", "verdict", "objective", "current", "current_gain"),
    *("textbook", "textbook_gain", "textbook_gain_low", "textbook_gain_high", "terms", "runs"),
    *("rule", "key", "format_version"),
)
VALUE = "value_"  # starts the name of a further column for each belief


def sweep(
    shops: Sequence[Path | str],
    table: Path | str,
    *,
    beliefs: Mapping[str, Sequence[str]] | None = None,
    methods: Sequence[str] = ("search",),
    seeds: Sequence[int] = (0,),
    seconds: float = 60.0,
    runs: int | None = None,
    test_runs: int | None = None,
    cluster: str | None = None,
) -> list[dict[str, str]]:
    """Learn for each shop, each mix of the importances in ``beliefs``, each method and each seed.

    Each result is added to the CSV file ``table`` at once, and what is already there for the same
    shop and settings is not learned again. The column ``value_NAME`` holds a belief's measure.
    No rule is stored beside the shops.
    """
    from oarf.agents.learning import find_method, learn
    from oarf.agents.task import Settings
    from oarf.evaluation.workers import workers_at
    from oarf.storage.rules_file import shop_digest

    table, beliefs = Path(table), beliefs or {}
    rows, wanted = _read(table), []
    for method in methods:
        find_method(method)
    # Everything is read first, so that a mistake in the last shop does not show up hours later.
    cases = [
        (project, mix, project.with_importances(mix))
        for project in map(Project, shops)
        for degrees in itertools.product(*beliefs.values())
        for mix in [dict(zip(beliefs, degrees, strict=True))]
    ]
    with workers_at(cluster) as workers:
        for (project, mix, objective), method, seed in itertools.product(cases, methods, seeds):
            settings = Settings(method, seconds, runs, seed, test_runs)
            cell = {
                "scenario": str(project.path),
                "beliefs": " ".join(f"{belief}={degree}" for belief, degree in mix.items()),
                "method": method,
                "seed": seed,
            }
            digest = (cell, shop_digest(project.shop, objective), project.current, settings)
            wanted.append(key := hashlib.sha256(repr(digest).encode()).hexdigest()[:16])
            if key in rows:
                continue
            log.info("Learning %s", ", ".join(str(value) for value in cell.values() if value != ""))
            tested = learn(project.shop, objective, project.current, settings, workers=workers)
            policy, evidence = tested.policy, tested.evidence
            if evidence.verdict == "untested":
                raise KeyboardInterrupt
            row = cell | _figures(policy, evidence) | {"key": key, "format_version": FORMAT_VERSION}
            row |= _values(project, tested)
            rows[key] = {
                name: "" if value in (None, math.inf, -math.inf) else str(spreadsheet_safe(value))
                for name, value in row.items()
            }
            with locked(table):
                rows = _read(table) | rows
                _write(table, rows)
    blank = dict.fromkeys(_columns(rows), "")
    return [blank | rows[key] for key in wanted]


def _figures(policy: Policy, evidence: Evidence) -> dict[str, Any]:
    from oarf.sim.wording import policy_text

    current, textbook = evidence.comparisons[:2]
    return {
        "verdict": evidence.verdict,
        "objective": evidence.objective.mean if evidence.objective else None,
        "current": current.rival,
        "current_gain": current.gain.mean,
        "textbook": textbook.rival,
        "textbook_gain": textbook.gain.mean,
        "textbook_gain_low": textbook.gain.low,
        "textbook_gain_high": textbook.gain.high,
        "terms": policy.size,
        "runs": evidence.search_runs,
        "rule": " ".join(policy_text(policy).translate(str.maketrans(PLAIN_SIGNS)).split()),
    }


def _values(project: Project, tested: Tested) -> dict[str, float]:
    """The mean of each belief's measure on the test runs, in the shop's units."""
    from oarf.evaluation.paired import PairedRuns
    from oarf.reasoning.derivation.beliefs import read_beliefs

    beliefs, runs = read_beliefs(project.model.classes), tested.runs
    measures = {VALUE + one.name: one.measure for one in beliefs if one.measure}
    assert runs
    if not {*measures.values()} <= {*runs.evaluator.measures}:  # as for one that only trains
        runs = PairedRuns(runs.evaluator, [*measures.values()])
        runs.run([tested.policy], tested.evidence.test_runs)
    return {column: runs.mean(tested.policy, measure) for column, measure in measures.items()}


def _columns(rows: dict[str, dict[str, str]]) -> list[str]:
    return [*dict.fromkeys([*COLUMNS, *(name for row in rows.values() for name in row)])]


def _read(table: Path) -> dict[str, dict[str, str]]:
    if not table.exists():
        return {}
    reader = csv.DictReader(io.StringIO(table.read_text(encoding="utf-8-sig", errors="replace")))
    rows = list(reader)
    if newer := {row.get("format_version") or FORMAT_VERSION for row in rows} - {FORMAT_VERSION}:
        raise OarfError(
            f"{table} has format {max(newer)}, from a newer oarf. Upgrade oarf to add to it."
        )
    names = tuple(name for name in reader.fieldnames or () if not name.startswith(VALUE))
    if names != COLUMNS or any(None in row for row in rows):
        raise OarfError(f"{table} is not a table of a sweep, and would be lost; name another file.")
    return {row["key"]: row for row in rows}


def _write(table: Path, rows: dict[str, dict[str, str]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns := _columns(rows), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows.values())
    # Excel misreads a name with accents unless there is a byte-order mark.
    is_plain = "".join(columns).isascii() and all(
        (row["scenario"] + row["beliefs"]).isascii() for row in rows.values()
    )
    write_text(table, "\ufeff" * (not is_plain) + text.getvalue())
