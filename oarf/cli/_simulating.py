"""The options and the wording that the commands which simulate have in common."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from oarf.cli._output import FILE, NEW_FILE
from oarf.cli._tables import table_options

if TYPE_CHECKING:
    from oarf.evaluation.evidence import SideEffect
    from oarf.evaluation.statistics import Estimate, LimitCheck

seed_option = click.option(
    "--seed",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    help="Decides all that is random.",
)
schedule_option = click.option(
    "--schedule", type=NEW_FILE, help="Write the schedule as CSV, and beside it what the run drew."
)
cluster_option = click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to run on.")


def orders_option(command: Callable[..., Any]) -> Callable[..., Any]:
    """``--orders``, and the options that say how to read that table."""
    orders = click.option("--orders", type=FILE, help="A table to use as the shop's orders.")
    return orders(table_options(command))


def figure(value: float) -> str:
    """Four digits, but every digit before the point."""
    if not math.isfinite(value):
        return "–"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 10) + 0.0:.4g}"


def with_interval(estimate: Estimate, *, share: bool = False) -> str:
    def show(value: float) -> str:
        return f"{round(value, 3) + 0.0:.1%}" if share and math.isfinite(value) else figure(value)

    if estimate.low is None or estimate.high is None or estimate.low == estimate.high:
        return show(estimate.mean)
    return f"{show(estimate.mean)} ({show(estimate.low)} to {show(estimate.high)})"


def limit_line(check: LimitCheck) -> str:
    cost = f" It costs {figure(check.cost)}." if check.cost is not None else ""
    verdict = "is undecided" if check.verdict == "undecided" else check.verdict
    return (
        f"Limit {check.name} ({check.statement}) {verdict}: {with_interval(check.value)}, "
        f"met in {check.share_of_runs:.0%} of runs.{cost}"
    )


def print_side_effects(effects: Sequence[SideEffect]) -> None:
    from oarf.evaluation.advice import cost_text

    for effect in effects:
        click.echo(f"{cost_text(effect)} To prevent that, add this to the shop and learn again:")
        click.echo(f"    {effect.limit}")


def print_descriptions(described: Mapping[str, str]) -> None:
    """Say in words what each rule's letters stand for."""
    for name, words in described.items():
        if words:
            click.echo(f"{name}: {words}.")


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def with_one_budget(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, so that the library's defaults hold for the others."""
    budgets = [name for name in ("seconds", "runs", "steps") if options.get(name) is not None]
    if len(budgets) > 1:
        raise click.UsageError(f"Give one budget: --{budgets[0]} or --{budgets[1]}.")
    return {name: value for name, value in options.items() if value is not None}
