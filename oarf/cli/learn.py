"""``oarf learn``"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import oarf
from oarf.cli._figures import (
    cluster_option,
    figure,
    limit_line,
    seed_option,
    with_interval,
    with_one_budget,
)
from oarf.cli._output import json_option, plain, print_json, print_table, shop_argument
from oarf.interrupts import INTERRUPTED, ending_at_once

if TYPE_CHECKING:
    from oarf.api.learning import Lesson
    from oarf.evaluation.evidence import Evidence


def _names(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [name.strip() for entry in given for name in entry.split(",") if name.strip()]


def _list_option(flag: str, text: str) -> Callable[..., Any]:
    return click.option(flag, multiple=True, callback=_names, metavar="A,B", help=text)


@click.command("learn")
@shop_argument
@click.option("--seconds", type=float, help="The budget in time. [default: 60]")
@click.option("--runs", type=int, help="A budget in simulated runs, which repeats exactly.")
@seed_option
@click.option(
    "--method",
    default="search",
    show_default=True,
    help="Or fitted-q, dqn, double-dqn, dueling-dqn, ppo or trpo, which need the neural extra.",
)
@_list_option("--inputs", "The only properties and attributes that the rule may read.")
@_list_option("--decisions", "Learn only these kinds of decision, such as Routing.")
@_list_option("--machines", "Learn sequencing only at these machines.")
@click.option("--most-terms", default=20, show_default=True, help="The largest size of a rule.")
@click.option("--test-runs", type=int, help="The unseen runs of the test. [default: up to 300]")
@click.option("--start", metavar="RULE", help="A rule for the search to start from, or none.")
@cluster_option
@click.option("--report/--no-report", default=True, help="Whether to write the page.")
@click.option("--steps", type=int, help="Neural: a budget in decisions, which repeats exactly.")
@click.option("--device", help="Neural: where torch trains, such as cpu or cuda.")
@click.option("--reward", help="Neural: the reward's form: accruing, final, shaped or surrogate.")
@click.option("--trial", is_flag=True, help="Neural: choose the reward's form and inputs by trial.")
@click.option(
    "--learner",
    "learners",
    multiple=True,
    metavar="KIND=METHOD",
    help="Neural: a method or a textbook rule for one kind of decision.",
)
@click.option("--leaves", type=int, help="Neural: the most leaves of the extracted tree.")
@click.option("--purity", type=float, help="Neural: merge subtrees that are at least this pure.")
@click.option("--refine", is_flag=True, help="Neural: tune the tree in the simulator.")
@click.option("--resume", is_flag=True, help="Neural: go on from the last checkpoint.")
@json_option
def command(shop: Path, report: bool, as_json: bool, **options: Any) -> None:
    """Learn a rule, test it on unseen runs, and write it as the rule learned.

    Ctrl-C keeps the best rule so far, marked as untested.
    """
    given = {k: v for k, v in with_one_budget(options).items() if v is not False and v != ()}
    project = oarf.load(shop)
    with ending_at_once():
        # A mistake in the shop comes first, as the simulator may have to be compiled.
        _ = project.shop
        import_module("oarf.sim.engine").load_kernel()
        import_module("oarf.agents.learning").find_method(options["method"])
    with _progress_bar() as progress:
        lesson = project.learn(report=report, progress=progress, **given)
    evidence = lesson.evidence
    if as_json:
        size = {
            "terms": lesson.policy.size,
            "branches": sum(len(r.branches) for r in lesson.policy.rules),
        }
        print_json(plain(evidence) | size | {"rule": lesson.text, "files": lesson.files})
    else:
        _print(lesson)
    if evidence.verdict in ("infeasible", "untested"):
        raise SystemExit(1 if evidence.verdict == "infeasible" else INTERRUPTED)


@contextmanager
def _progress_bar() -> Iterator[Callable[[float, str], None]]:
    """A bar on a terminal; elsewhere, a line for each stage."""
    from rich.console import Console
    from rich.progress import Progress

    stages: list[str] = []
    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("Reading the shop", total=1)

        def show(share: float, text: str) -> None:
            bar.update(task, completed=share, description=text)
            if bar.disable and text not in stages:
                stages.append(text)
                click.echo(f"{text}…", err=True)

        yield show


def _verdict(evidence: Evidence) -> str:
    if evidence.verdict == "untested":
        return "Stopped. The best rule so far is kept, untested; test it with oarf compare."
    if evidence.verdict == "infeasible":
        broken = ", ".join(check.name for check in evidence.limits if check.verdict == "fails")
        what = f"keeps the limit {broken}" if broken else "both finishes and keeps the limits"
        return f"No rule that was found {what}. Loosen it, or add capacity."
    if evidence.verdict == "keep":
        return f"Keep the simpler rule, {evidence.recommended}: the learned rule is no better."
    if evidence.verdict == "fitted":
        return (
            "The learned rule is fitted: it wins on these very orders. Nothing here is random, so "
            "there is no interval, and no evidence for other orders."
        )
    return f"Use the learned rule: it is the best on {evidence.test_runs} unseen runs."


def _print(lesson: Lesson) -> None:
    evidence = lesson.evidence
    click.echo(_verdict(evidence))
    for line in map(limit_line, evidence.limits):
        click.echo(line)
    if evidence.objective:
        rows = [("learned", figure(evidence.objective.mean), "")]
        for one in evidence.comparisons:
            role = "current" if one.role == "current" else "best textbook"
            gain = with_interval(one.gain, share=True)
            rows.append((f"{one.rival} ({role})", figure(one.rival_objective), gain))
        interval = (
            "" if evidence.objective.low is None else f" ({evidence.confidence:.0%} interval)"
        )
        click.echo()
        print_table(["Rule", "Objective", f"Gain of learned{interval}"], rows)
    click.echo(f"\n{lesson.text}\n")
    if evidence.simpler:
        sizes = ", ".join(f"{one.policy.name} {one.gain.mean:.0%}" for one in evidence.simpler)
        click.echo(f"Smaller rules, and their gain over the best textbook rule: {sizes}.")
    for name, value in evidence.facts + evidence.trials:
        click.echo(f"{name}: {figure(value)}")
    for note in evidence.notes:
        click.echo(note)
    if evidence.method == "search" and evidence.search_runs and evidence.verdict != "untested":
        click.echo(f"To repeat this search: --runs {evidence.search_runs} --seed {evidence.seed}")
    click.echo(f"Wrote {' and '.join(map(str, lesson.files))}.")
