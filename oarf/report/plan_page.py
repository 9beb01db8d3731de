"""A plan as one page that needs no network, and prints."""

from __future__ import annotations

from oarf.plant.planning.gantt import order_rows, strips
from oarf.plant.planning.results import Plan
from oarf.plant.planning.sheets import SCHEDULE, Sheets
from oarf.report.templating import new_environment
from oarf.version import VERSION

MOST_ROWS, MOST_STEPS_A_SHEET, MOST_ORDERS_DRAWN, MOST_WEEKS = 2000, 200, 300, 8


def render_plan(plan: Plan, shop: str) -> str:
    scale, rows = order_rows(plan, MOST_ORDERS_DRAWN)
    return (
        new_environment()
        .get_template("plan.html.j2")
        .render(
            plan=plan,
            shop=shop,
            sheets=Sheets(plan),
            strips=strips(plan),
            scale=scale,
            order_rows=[*rows],
            SCHEDULE=SCHEDULE,
            MOST_ROWS=MOST_ROWS,
            MOST_STEPS_A_SHEET=MOST_STEPS_A_SHEET,
            MOST_WEEKS=MOST_WEEKS,
            version=VERSION,
        )
    )
