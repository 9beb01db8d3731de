"""Gives orders the steps of their products, with durations drawn from the recipes."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oarf.sim.distributions import Distribution, number_text
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.orders import NONE, Orders, concatenate
from oarf.sim.shop import Alternative, Product, Shop


@dataclass(frozen=True)
class Streams:
    """Random streams by name, so that a change to one part of a shop leaves the rest alone."""

    key: tuple[int, ...]

    def of(self, *names: str) -> Streams:
        return Streams((*self.key, zlib.crc32("\n".join(names).encode())))

    def rng(self, name: str = "") -> np.random.Generator:
        return np.random.default_rng(self.of(name).key)

    def draw(self, name: str, recipe: Distribution, count: int) -> np.ndarray:
        if not recipe.is_random:
            return np.full(count, recipe.mean)
        return recipe.draw(self.rng(name), count)


def route_orders(
    shop: Shop,
    name: np.ndarray,
    product: Sequence[str] | np.ndarray,
    release: np.ndarray,
    *,
    due: np.ndarray | None = None,
    weight: np.ndarray | None = None,
    quantity: np.ndarray | None = None,
    attributes: Mapping[str, np.ndarray] | None = None,
    seed: int = 0,
) -> Orders:
    """Route a table with one row an order.

    A column that is not given, or NaN in it, is drawn from the product's recipe. A ``due`` of
    infinity means no due date.
    """
    names, which = np.unique(np.asarray(product, str), return_inverse=True)
    rows = np.argsort(which, kind="stable")
    parts = []
    for one, at in zip(names.tolist(), np.split(rows, np.cumsum(np.bincount(which))), strict=False):
        found = shop.product.get(one)
        if not found or not (found.steps or found.random_steps):
            raise OarfError(
                f"Order {str(name[at[0]])!r} asks for product {one!r}, which has no route in the "
                f"shop.{'' if found else did_you_mean(one, shop.product)}"
            )
        given = {"due": due, "weight": weight, "quantity": quantity}
        columns = {key: column[at] for key, column in given.items() if column is not None}
        parts.append(draw_orders(shop, found, release[at], Streams((seed,)).of(one), columns))
    orders = concatenate(parts).take(np.argsort(rows))
    return replace(orders, name=name, attributes={**orders.attributes, **(attributes or {})})


def draw_orders(
    shop: Shop,
    product: Product,
    release: np.ndarray,
    streams: Streams,
    given: Mapping[str, np.ndarray] | None = None,
    source: str = "",
) -> Orders:
    """Draw an order of ``product`` for each release. More orders leave the first unchanged."""
    count = len(release)

    def column(name: str, drawn: np.ndarray) -> np.ndarray:
        stated = (given or {}).get(name)
        return drawn if stated is None else np.where(np.isnan(stated), drawn, stated)

    quantity = column("quantity", streams.draw("quantity", product.quantity, count))
    words = {product.name: 0}
    route = _random_route if product.random_steps else _fixed_route
    columns = route(shop, product, quantity, streams, words)
    source_word = words.setdefault(source, len(words)) if source else NONE
    orders = Orders(
        words=tuple(words),
        name=np.arange(1, count + 1),
        release=release,
        due=release,
        weight=column("weight", streams.draw("weight", product.weight, count)),
        quantity=quantity,
        product=np.zeros(count, np.int32),
        source=np.full(count, source_word, np.int32),
        running_on=np.full(count, NONE, np.int32),
        attributes={
            name: np.full(count, value, object)
            if isinstance(value, str)
            else streams.draw(f"attribute {name}", value, count)
            for name, value in product.attributes
        },
        **columns,
    )
    due = release + (0.0 if product.due_factor or product.due_after else np.inf)
    if product.due_factor:
        due = due + streams.draw("due factor", product.due_factor, count) * orders.work()
    if product.due_after:
        due = due + streams.draw("due after", product.due_after, count)
    return replace(orders, due=column("due", due))


def _durations(
    alternative: Alternative, quantity: np.ndarray, streams: Streams
) -> tuple[np.ndarray, np.ndarray]:
    count = len(quantity)
    actual = streams.draw("takes", alternative.takes, count)
    if alternative.takes_per_piece.mean:
        actual += quantity * streams.draw("per piece", alternative.takes_per_piece, count)
    planned = actual
    if alternative.planned is not None:
        planned = alternative.planned + quantity * alternative.planned_per_piece
    if alternative.actual_factor:
        actual = actual * streams.draw("factor", alternative.actual_factor, count)
    return planned, actual


def _fixed_route(
    shop: Shop, product: Product, quantity: np.ndarray, streams: Streams, words: dict[str, int]
) -> dict[str, Any]:
    count = len(quantity)
    steps = sorted(product.steps, key=lambda step: step.position)

    def repeated(names: list[str]) -> np.ndarray:
        codes = [words.setdefault(name, len(words)) if name else NONE for name in names]
        return np.tile(np.array(codes, np.int32), count)

    drawn = [
        _durations(alternative, quantity, streams.of(step.name, alternative.resource))
        for step in steps
        for alternative in step.alternatives
    ]
    widths = np.tile([len(step.alternatives) for step in steps], count)
    return {
        "first_step": np.arange(count + 1) * len(steps),
        "step": repeated([number_text(step.position) for step in steps]),
        "family": repeated([step.family or product.name for step in steps]),
        "needs": repeated([step.needs for step in steps]),
        "first_alternative": np.concatenate([[0], np.cumsum(widths)]).astype(np.int32),
        "resource": repeated([one.resource for step in steps for one in step.alternatives]),
        "planned": np.column_stack([planned for planned, _ in drawn]).ravel(),
        "actual": np.column_stack([actual for _, actual in drawn]).ravel(),
    }


def _random_route(
    shop: Shop, product: Product, quantity: np.ndarray, streams: Streams, words: dict[str, int]
) -> dict[str, Any]:
    assert product.random_steps and product.random_step
    among = product.random_among or [machine.name for machine in shop.machines]
    lengths = np.minimum(streams.draw("steps", product.random_steps, len(quantity)), len(among))
    first_step = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
    total, longest = int(first_step[-1]), int(lengths.max(initial=0))
    chance = streams.rng("route").random(total)
    picks, positions = np.empty(total, np.int32), np.empty(total, np.int32)
    # Each step picks among the machines that its order has not visited, by skipping those it has.
    # With the longest routes first, the orders that are still going on are a slice.
    starts = first_step[np.argsort(-lengths, kind="stable")]
    going_on = len(lengths) - np.cumsum(np.bincount(lengths.astype(int)))
    visited: list[np.ndarray] = []  # each order's machines so far, in rising order
    for position, count in enumerate(going_on[:longest]):
        rows = starts[:count] + position
        pick = (chance[rows] * (len(among) - position)).astype(np.int32)
        for earlier in visited:
            pick += pick >= earlier[:count]
        picks[rows], positions[rows] = pick, position
        for at, earlier in enumerate(visited):
            visited[at], pick = np.minimum(earlier[:count], pick), np.maximum(earlier[:count], pick)
        visited.append(pick)
    del chance

    def codes(names: Sequence[str]) -> np.ndarray:
        return np.array([words.setdefault(name, len(words)) for name in names], np.int32)

    pieces = np.repeat(quantity, np.diff(first_step))
    planned, actual = _durations(product.random_step, pieces, streams)
    return {
        "first_step": first_step,
        "step": codes([str(position + 1) for position in range(longest)])[positions],
        "family": np.broadcast_to(np.int32(0), total),
        "needs": np.broadcast_to(np.int32(NONE), total),
        "first_alternative": np.arange(total + 1, dtype=np.int32),
        "resource": codes(among)[picks],
        "planned": planned,
        "actual": actual,
    }
