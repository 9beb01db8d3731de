"""What a table of work in progress takes from the shop's products: routes, tools and defaults."""

from __future__ import annotations

import polars as pl

from oarf.plant.export.formulas import CANCELLED, DOWN, STATUSES
from oarf.plant.orders.names import NO_MACHINE
from oarf.plant.tables import Table
from oarf.sim.distributions import Distribution
from oarf.sim.shop import Alternative, Shop, once_a_shop

_OF_CURRENT_STEP = ("status", "start", "end", "ready", "actual", "remaining", "duration", "planned")
_TEXTS = ("product", "step", "name", "resource", "family", "needs")
_NUMBERS = ("position", "fixed", "per_piece", "ways")


def alternatives(shop: Shop) -> list[Alternative]:
    """Those of all the products' steps, as ``recipe`` numbers them."""
    return [one for p in shop.products for step in p.steps for one in step.alternatives]


def planned_time(way: Alternative) -> tuple[float, float]:
    """What a planner expects a step to take: for any quantity, and for each piece."""
    if way.planned is not None:
        return way.planned, way.planned_per_piece
    return way.takes.mean, way.takes_per_piece.mean


@once_a_shop
def routes(shop: Shop) -> pl.DataFrame:
    """A row for each alternative of each product's steps."""
    rows = [
        (
            *(product.name, f"{step.position:g}", step.name, one.resource or NO_MACHINE),
            *(step.family or None, step.needs or None),
            *(step.position, *planned_time(one), len(step.alternatives)),
        )
        for product in shop.products
        for step in product.steps
        for one in step.alternatives
    ]
    schema = dict.fromkeys(_TEXTS, pl.String) | dict.fromkeys(_NUMBERS, pl.Float64)
    return pl.DataFrame(rows, schema, orient="row").with_row_index("recipe")


def recipes_of(rows: pl.DataFrame, shop: Shop) -> pl.Series:
    """For rows of ``product``, ``step`` and ``resource``, the closest of the ``routes``, if any."""
    known = routes(shop)
    members = [(name, one.name) for name, group in shop.members.items() for one in group]
    in_groups = pl.DataFrame(members, ["resource", "member"], orient="row")
    by_member = known.join(in_groups, "resource", maintain_order="left")
    named = pl.concat([known, by_member.with_columns(resource="member").drop("member")])
    named = pl.concat([named, named.with_columns(step="name")])
    found = pl.Series("recipe", [None] * len(rows), pl.UInt32)
    for key in (("step", "resource"), ("resource",), ("step",)):
        if {"product", *key} <= {*rows.columns}:
            on = ["product", *key]
            first = named.unique(on, keep="first", maintain_order=True).select(*on, "recipe")
            closest = rows.select(on).join(first, on, "left", maintain_order="left")["recipe"]
            found = found.fill_null(closest)
    return found


def with_needs(frame: pl.DataFrame, shop: Shop) -> pl.DataFrame:
    """A table with no column for them takes its steps' families and tools from the products."""
    known = routes(shop)
    absent = [name for name in ("family", "needs") if name not in frame and known[name].count()]
    if not absent:
        return frame
    found = recipes_of(frame, shop)
    return frame.with_columns(known[name].gather(found) for name in absent)


def with_fixed_attributes(frame: pl.DataFrame, shop: Shop) -> pl.DataFrame:
    """Add the attributes that an order's product settles, unless the table has them."""
    stated: dict[str, dict[str, Distribution | str]] = {}
    for product in shop.products:
        for name, value in product.attributes:
            stated.setdefault(name, {})[product.name] = value
    for name, values in stated.items():
        is_drawn = any(not isinstance(one, str) and one.is_random for one in values.values())
        if "product" in frame and name not in frame and not is_drawn:
            fixed = {key: one if isinstance(one, str) else one.mean for key, one in values.items()}
            column = frame["product"].replace_strict(fixed, default=None)
            frame = frame.with_columns(column.alias(name))
    return frame


def routed(table: Table, frame: pl.DataFrame, shop: Shop) -> pl.DataFrame:
    """Give rows that are whole orders a row for each step and machine of their products.

    An order's ``step`` is the one that it has reached, and its progress is that step's.
    """
    known = routes(shop)
    absent = (name for name in ("step", "status") if name not in frame)
    frame = frame.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    has_route = frame["product"].is_in(known["product"].implode()).fill_null(False)
    is_down = frame["status"].eq_missing(STATUSES[DOWN])
    table.refuse(
        ~has_route & ~is_down, "product", "{} has no fixed route; give a row for each of its steps."
    )
    frame = _with_defaults(frame, shop).rename({"step": "reached"})
    down = frame.filter(is_down).with_columns(resource=pl.coalesce(pl.col("^running_on$"), None))
    rows = frame.filter(~is_down).drop("family", "needs", strict=False)
    rows = rows.join(known, "product", maintain_order="left").sort("at", "position", "recipe")
    reached = pl.col("reached")
    is_reached = reached.is_null() | (reached == pl.col("step")) | (reached == pl.col("name"))
    rows = rows.with_columns(current=pl.when(is_reached).then("position").min().over("at"))
    for at, product in rows.filter(pl.col("current").is_null()).select("at", "product").iter_rows():
        steps = known.filter(product=product).sort("position")["step"].unique(maintain_order=True)
        table.fail(at, "step", f"{product} has no step {{}}; its steps are {', '.join(steps)}.")
    is_cancelled = pl.col("status").is_in(STATUSES[CANCELLED].split(", "))
    is_current = pl.col("position") == pl.col("current")
    rows = rows.with_columns(
        *(
            pl.when(is_current).then(name).alias(name)
            for name in _OF_CURRENT_STEP[1:]
            if name in rows
        ),
        status=pl.when(is_cancelled | is_current)
        .then("status")
        .when(pl.col("position") < pl.col("current"))
        .then(pl.lit("done")),
    )
    usual = pl.col("fixed") + pl.col("quantity") * pl.col("per_piece")
    rows = rows.with_columns(duration=pl.coalesce(pl.col("^duration$"), usual))
    rows = pl.concat([rows, down], how="diagonal_relaxed")
    return rows.drop(*_NUMBERS, "name", "recipe", "reached", "current")


def _with_defaults(frame: pl.DataFrame, shop: Shop) -> pl.DataFrame:
    """What a run would take from the product. A weight or due date that it draws is unknown."""

    def of_product(values: dict[str, float]) -> pl.Expr:
        return pl.col("product").replace_strict(values, default=None, return_dtype=pl.Float64)

    quantities = {name: one.quantity.mean for name, one in shop.product.items()}
    weights = {
        name: one.weight.mean for name, one in shop.product.items() if not one.weight.is_random
    }
    frame = frame.with_columns(quantity=pl.coalesce(pl.col("^quantity$"), of_product(quantities)))
    if weights:
        frame = frame.with_columns(weight=pl.coalesce(pl.col("^weight$"), of_product(weights)))
    terms = {name: (one.due_factor, one.due_after) for name, one in shop.product.items()}
    terms = {
        name: both
        for name, both in terms.items()
        if any(both) and not any(one and one.is_random for one in both)
    }
    if "due" in frame or "release" not in frame or not terms:
        return frame
    factor, after = (
        of_product({name: one.mean if (one := both[at]) else 0.0 for name, both in terms.items()})
        for at in (0, 1)
    )
    sums = (
        routes(shop).group_by("product").agg((pl.col("fixed", "per_piece") / pl.col("ways")).sum())
    )
    fixed, per_piece = (
        of_product(dict(sums.select("product", name).iter_rows()))
        for name in ("fixed", "per_piece")
    )
    work = fixed + pl.col("quantity") * per_piece
    return frame.with_columns(due=pl.col("release") + factor * work + after)
