"""The shops that the benchmarks share."""

import csv
import os
from dataclasses import replace
from pathlib import Path

from oarf.api.base import Base
from oarf.ontologies.examples import EXAMPLES
from oarf.plant.importers.instances import read_instance
from oarf.sim.distributions import constant, parse_distribution
from oarf.sim.objective import Cost, Measure, Objective

INSTANCES = Path(
    os.environ.get("OARF_INSTANCES", Path(__file__).parents[2] / "shared/data/jobshop")
)
MAKESPAN = Objective((Cost(Measure("Makespan")),))
GOALS = {
    "weighted tardiness": Measure("Tardiness", weighted_by="OrderWeight"),
    "maximum tardiness": Measure("Tardiness", "Maximum"),
    "flow time": Measure("FlowTime"),
}
VARIANTS = (
    (0.85, 4, "weighted tardiness"),
    (0.95, 4, "weighted tardiness"),
    (0.95, 1.5, "weighted tardiness"),
    (0.95, 4, "maximum tardiness"),
    (0.85, 4, "flow time"),
)


def job_shop(load=0.85, due_factor=4, goal="weighted tardiness"):
    """The example job shop and an objective. Each machine gets 30 of work from a mean order."""
    shop = Base(EXAMPLES["job-shop"]).shop
    source = replace(
        shop.sources[0], time_between_orders=parse_distribution(f"exponential({30 / load:.3f})")
    )
    product = replace(shop.products[0], due_factor=constant(due_factor))
    return replace(shop, sources=(source,), products=(product,)), Objective((Cost(GOALS[goal]),))


def instance(name):
    return read_instance(next(INSTANCES.glob(f"{name}.*")))


def best_known(prefix):
    with (INSTANCES / "bounds.csv").open() as file:
        rows = csv.DictReader(file)
        return {row["name"]: float(row["upper"]) for row in rows if row["name"].startswith(prefix)}
