"""The shops that the benchmarks share."""

import csv
import os
import tempfile
from pathlib import Path

from oarf import Project
from oarf.ontologies.examples import EXAMPLES
from oarf.plant.importers.instances import read_instance
from oarf.sim.objective import Cost, Measure, Objective

INSTANCES = Path(
    os.environ.get("OARF_INSTANCES", Path(__file__).parents[2] / "shared/data/jobshop")
)
MAKESPAN = Objective((Cost(Measure("Makespan")),))
GOALS = {
    "weighted tardiness": "oarf:Tardiness ; oarf:weightedBy oarf:OrderWeight",
    "maximum tardiness": "oarf:Tardiness ; oarf:statistic oarf:Maximum",
    "flow time": "oarf:FlowTime",
}
VARIANTS = (
    (0.85, 4, "weighted tardiness"),
    (0.95, 4, "weighted tardiness"),
    (0.95, 1.5, "weighted tardiness"),
    (0.95, 4, "maximum tardiness"),
    (0.85, 4, "flow time"),
)


def job_shop(load=0.85, due_factor=4, goal="weighted tardiness"):
    """The example as a user would edit it, and its derived objective.

    Each machine gets 30 of work from a mean order.
    """
    floor = EXAMPLES["job-shop"].read_text().partition(":lateOrdersCost")[0]
    floor = floor.replace("35.294", f"{30 / load:.3f}").replace("Factor 4", f"Factor {due_factor}")
    belief = f":goal a oarf:NegativeBelief ; oarf:importance oarf:High ; oarf:about {GOALS[goal]} ."
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "shop.ttl").write_text(floor + belief)
        project = Project(Path(folder, "shop.ttl"))
        return project.shop, project.objective


def instance(name):
    return read_instance(next(INSTANCES.glob(f"{name}.*")))


def best_known(prefix):
    with (INSTANCES / "bounds.csv").open() as file:
        rows = csv.DictReader(file)
        return {row["name"]: float(row["upper"]) for row in rows if row["name"].startswith(prefix)}
