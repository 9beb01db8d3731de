"""Draws everything random in a run before it starts, so that every rule faces the same world.

The window is the span over which machines, stock and money are measured. It runs from the first to
the last counted release of generated orders, from 0 to a horizon, and for an order table from its
first release to a time before which no rule could finish.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from oarf.sim import events as kinds
from oarf.sim.demand import draw_sales
from oarf.sim.distributions import Distribution
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.figures import UNCOUNTED_SHARE, availability, figures, table_window
from oarf.sim.kernel import layout
from oarf.sim.orders import Orders, concatenate
from oarf.sim.routing import Streams, draw_orders
from oarf.sim.shop import Machine, Shop, Source
from oarf.sim.validation import MOST_ORDERS

EARLIER_SHARE = 0.6  # of a history's orders, by release, that calibration and learning may see
RECENT_ORDERS = 10
MOST_FAILURES = 200_000

Scripted = tuple[float, int, int, float]  # time, kind, order or machine, value
Surging = tuple[float, float, float, str]  # start, end, factor, source


@dataclass(frozen=True, eq=False)
class World:
    """One run's orders, failures, events and customers.

    The first ``arrivals`` orders come by themselves, in order of release. Any others are the
    orders that a make-to-stock shop may start: one for each product at each decision.
    """

    shop: Shop
    seed: int
    orders: Orders
    arrivals: int
    counted: np.ndarray
    window: tuple[float, float]
    script: list[Scripted]
    failures: list[np.ndarray]  # for each machine and second resource: times up and down, in turn
    sales: np.ndarray
    tables: dict[Any, Any] = field(default_factory=dict, repr=False)  # kept by oarf.sim.packing

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"tables": {}}  # they hold addresses, which a copy must not use


def draw(shop: Shop, seed: int = 0, run: int = 0, purpose: str = "simulate") -> World:
    """Draw a world. Worlds that differ in ``seed``, ``run`` or ``purpose`` share nothing random."""
    if seed < 0:
        raise OarfError(f"The seed is {seed}; give a whole number of 0 or more.")
    streams = Streams((seed, run)).of(purpose)
    span = _span(shop)
    times = {e.name: _event_times(e, streams.of("event", e.name), span) for e in shop.events}
    surges = [
        (start, start + lasts, event.factor, event.source)
        for event in shop.events
        if isinstance(event, kinds.Surge)
        for start, lasts in _with(times, event, streams, event.lasts)
    ]
    orders = _orders(shop, streams, times, surges)
    arrivals = len(orders) if orders is not None else 0
    if shop.market:
        offers = _offers(shop, streams)
        orders = offers if orders is None else concatenate([orders, offers])
        orders = replace(orders, name=np.arange(1, len(orders) + 1))
    assert orders is not None
    counted, window = _counted(shop, orders)
    if shop.orders is not None and not shop.horizon:
        span = max(span, 2 * window[1])
    return World(
        shop=shop,
        seed=zlib.crc32(repr(streams.key).encode()),
        orders=orders,
        arrivals=arrivals,
        counted=counted,
        window=window,
        script=_script(shop, streams, times, orders, arrivals),
        failures=[_failures(m, streams, span) for m in shop.machines + shop.second_resources],
        sales=draw_sales(shop, streams.of("market"), [surge[:3] for surge in surges]),
    )


def split_history(shop: Shop) -> tuple[Shop, Shop]:
    """Return the shop with the earlier orders of its table, and with the later ones."""
    assert shop.orders is not None
    rows = np.argsort(shop.orders.release, kind="stable")
    cut = min(max(round(len(rows) * EARLIER_SHARE), 1), len(rows) - 1)
    if cut < 1:
        raise OarfError(
            "A history needs at least two orders: one to learn from and one to test on."
        )
    earlier, later = shop.orders.take(rows[:cut]), shop.orders.take(rows[cut:])
    return replace(shop, orders=earlier), replace(shop, orders=later)


def _span(shop: Shop) -> float:
    """How far events and failures are drawn: well past the last release."""
    if shop.horizon:
        return shop.horizon
    typical = figures(shop)
    if shop.orders is not None:
        return 3 * (max(float(shop.orders.release.min()), 0) + typical.window)
    return 2 * shop.orders_per_run * typical.time_between_orders + 10 * typical.mean_work


def _renewals(
    gap: Distribution, streams: Streams, enough: Callable[[np.ndarray], Any]
) -> np.ndarray:
    """Times with the given gaps between them, as many as it takes to be ``enough``."""
    count = 1024
    while not enough(times := np.cumsum(streams.draw("gaps", gap, count))):
        if count > MOST_ORDERS:
            raise OarfError(
                f"Gaps of {gap} make more than {MOST_ORDERS:,} orders or events in a run; "
                "lengthen them or shorten the run."
            )
        count = min(4 * count, MOST_ORDERS + 1)
    return times


def _event_times(event: kinds.Event, streams: Streams, span: float) -> np.ndarray:
    first = streams.draw("at", event.at, 1) if event.at else np.zeros(0)
    if not event.every:
        return first
    times = first.sum() + _renewals(event.every, streams, lambda times: times[-1] > span)
    return np.concatenate([first, times[times <= span]])


def _with(
    times: dict[str, np.ndarray], event: kinds.Event, streams: Streams, recipe: Distribution
) -> list[tuple[float, float]]:
    """Pair each time at which an event happens with a draw from one of its recipes."""
    at = times[event.name]
    values = streams.of("event", event.name).draw(f"value {recipe}", recipe, len(at))
    return list(zip(at.tolist(), values.tolist(), strict=True))


def _hurried(times: np.ndarray, surges: list[Surging], source: str) -> np.ndarray:
    """Move arrival times so that they come faster during the surges."""
    mine = [surge for surge in surges if surge[3] in ("", source)]
    if not mine:
        return times
    edges = np.unique([0.0, *(edge for surge in mine for edge in surge[:2])])
    pace = np.ones(len(edges))
    for start, end, factor, _ in mine:
        pace[np.searchsorted(edges, start) : np.searchsorted(edges, end)] *= factor
    passed = np.concatenate([[0], np.cumsum(pace[:-1] * np.diff(edges))])
    piece = np.maximum(np.searchsorted(passed, times, "right") - 1, 0)
    return edges[piece] + (times - passed[piece]) / pace[piece]


def _releases(shop: Shop, source: Source, streams: Streams, surges: list[Surging]) -> np.ndarray:
    assert source.time_between_orders

    def releases(times: np.ndarray) -> np.ndarray:
        sizes = streams.draw("at once", source.orders_at_once, len(times)).round().astype(int)
        if sizes.sum() > 8 * MOST_ORDERS:
            raise OarfError(f"Source {source.name!r} sends too many orders at once; send fewer.")
        return np.repeat(_hurried(times, surges, source.name), sizes)

    def enough(times: np.ndarray) -> bool:
        if shop.horizon:
            return bool(_hurried(times[-1:], surges, source.name)[0] >= shop.horizon)
        return len(releases(times)) >= shop.orders_per_run

    times = releases(_renewals(source.time_between_orders, streams, enough))
    return times[times < shop.horizon] if shop.horizon else times[: shop.orders_per_run]


def _orders(
    shop: Shop, streams: Streams, times: dict[str, np.ndarray], surges: list[Surging]
) -> Orders | None:
    """The orders that come by themselves, in order of release."""
    parts = (
        _generated(shop, streams, surges)
        if shop.orders is None
        else [_table(shop, streams, surges)]
    )
    last = shop.horizon or max(part.release.max(initial=0) for part in parts)
    for event in shop.events:
        if isinstance(event, kinds.Rush):
            parts.append(_rush(shop, event, streams, times, last))
    if not parts:
        return None
    orders = concatenate(parts)
    if (np.diff(orders.release) < 0).any():
        orders = orders.take(np.argsort(orders.release, kind="stable"))
    if shop.orders is None:
        return replace(orders, name=np.arange(1, len(orders) + 1))
    return orders


def _table(shop: Shop, streams: Streams, surges: list[Surging]) -> Orders:
    orders = shop.orders
    assert orders is not None
    if shop.resample:
        orders = _resampled(orders, streams.rng("resample"))
    release = orders.release.copy() if surges else orders.release
    for word in np.unique(orders.source) if surges else ():
        mine = (orders.source == word) & (release > 0)
        source = orders.word(word) or next((source.name for source in shop.sources), "")
        release[mine] = _hurried(release[mine], surges, source)
    return replace(orders, release=release, due=orders.due + (release - orders.release))


def _resampled(orders: Orders, rng: np.random.Generator) -> Orders:
    """Keep the release times, and fill them with blocks of consecutive orders drawn at random."""
    rows = np.argsort(orders.release, kind="stable")
    count = len(rows)
    block = max(round(count ** (1 / 3)), 1)
    starts = rng.integers(0, count, -(-count // block))
    drawn = orders.take(rows[(starts[:, None] + np.arange(block)).ravel()[:count] % count])
    release = orders.release[rows]
    return replace(
        drawn,
        name=orders.name[rows],
        release=release,
        due=drawn.due + (release - drawn.release),
        running_on=np.full(count, -1, np.int32),
    )


def _generated(shop: Shop, streams: Streams, surges: list[Surging]) -> list[Orders]:
    sources = [source for source in shop.sources if source.products]
    releases = [_releases(shop, s, streams.of("source", s.name), surges) for s in sources]
    if sources and not shop.horizon:
        first = np.argsort(np.concatenate(releases), kind="stable")[: shop.orders_per_run]
        owners = np.repeat(np.arange(len(sources)), [len(times) for times in releases])
        counts = np.bincount(owners[first], minlength=len(sources))
        releases = [times[:count] for times, count in zip(releases, counts, strict=True)]
    parts = []
    for source, times in zip(sources, releases, strict=True):
        own = streams.of("source", source.name)
        shares = np.array(source.shares or [1.0] * len(source.products))
        which = np.zeros(len(times), int)
        if len(shares) > 1:
            which = own.rng("product").choice(len(shares), len(times), p=shares / shares.sum())
        for number, name in enumerate(source.products):
            mine = times[which == number]
            parts.append(
                draw_orders(shop, shop.product[name], mine, own.of(name), None, source.name)
            )
    return parts


def _rush(
    shop: Shop, event: kinds.Rush, streams: Streams, times: dict[str, np.ndarray], last: float
) -> Orders:
    own = streams.of("event", event.name)
    starts = times[event.name]
    counts = own.draw("count", event.count, len(starts)).round().astype(int)
    lasts = own.draw("lasts", event.lasts, len(starts))
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    release = np.repeat(starts, counts) + within * np.repeat(lasts / np.maximum(counts, 1), counts)
    # Only a one-off rush on an order table outlasts the other orders.
    if event.every or shop.horizon or shop.orders is None:
        release = release[release <= last]
    product = shop.product[event.product]
    if event.due_factor:
        product = replace(product, due_factor=event.due_factor, due_after=None)
    product = replace(product, weight=event.weight or product.weight)
    source = next((s.name for s in shop.sources if event.product in s.products), "")
    orders = draw_orders(shop, product, release, own, None, source)
    return replace(orders, name=np.array([f"{event.name}-{n}" for n in orders.name], object))


def _offers(shop: Shop, streams: Streams) -> Orders:
    assert shop.market and shop.horizon
    ticks = np.arange(shop.market.decisions(shop.horizon))
    release = ticks * shop.market.decide_every
    products = [shop.product[demand.product] for demand in shop.market.demands]
    return concatenate(
        [draw_orders(shop, p, release, streams.of("make", p.name)) for p in products]
    )


def _counted(shop: Shop, orders: Orders) -> tuple[np.ndarray, tuple[float, float]]:
    if shop.horizon:
        return orders.release < shop.horizon, (0.0, shop.horizon)
    counted = np.ones(len(orders), bool)
    if shop.orders is not None:
        return counted, table_window(shop, orders)
    skipped = int(len(orders) * UNCOUNTED_SHARE)
    counted[:skipped] = counted[len(orders) - skipped :] = False
    start, end = orders.release[counted][[0, -1]]
    return counted, (start, end) if end > start else table_window(shop, orders)


def _failures(machine: Machine, streams: Streams, span: float) -> np.ndarray:
    if not (machine.time_between_failures and machine.time_to_repair):
        return np.zeros(0)
    expected = span * availability(machine) / machine.time_between_failures.mean
    if expected > MOST_FAILURES:
        raise OarfError(
            f"Machine {machine.name!r} would fail more than {MOST_FAILURES:,} times a run; "
            "check the unit of its time between failures."
        )
    own, count = streams.of("machine", machine.name), int(1.5 * expected) + 32
    up = own.draw("up", machine.time_between_failures, count)
    times = np.column_stack([up, own.draw("down", machine.time_to_repair, count)]).ravel()
    # The list repeats, so one that takes no time would hold the clock still.
    return times if times.any() else np.zeros(0)


def order_row(orders: Orders, name: str, owner: str) -> int:
    names = orders.name.astype(str)
    for row in np.flatnonzero(names == name)[:1]:
        return int(row)
    near = did_you_mean(name, names[:10_000].tolist())
    raise OarfError(f"{owner} names order {name!r}, but there is no such order.{near}")


def _script(
    shop: Shop, streams: Streams, times: dict[str, np.ndarray], orders: Orders, arrivals: int
) -> list[Scripted]:
    script: list[Scripted] = []
    floor = {m.name: at for at, m in enumerate(shop.machines + shop.second_resources)}
    for event in shop.events:
        if isinstance(event, kinds.Outage):
            machine = floor[event.machine]
            if not event.lasts:
                script += [(at, layout.LOSE, machine, 0) for at in times[event.name][:1]]
                continue
            for at, lasts in _with(times, event, streams, event.lasts):
                script += [(at, layout.BREAK, machine, 0), (at + lasts, layout.MEND, machine, 0)]
        elif isinstance(event, kinds.OrderEvent):
            script += _order_script(event, streams, times, orders, arrivals)
    return script


def _order_script(
    event: kinds.OrderEvent,
    streams: Streams,
    times: dict[str, np.ndarray],
    orders: Orders,
    arrivals: int,
) -> list[Scripted]:
    at = times[event.name]
    kind, values = layout.CANCEL, [0.0] * len(at)
    if isinstance(event, kinds.PriorityChange):
        kind, values = layout.REWEIGH, [v for _, v in _with(times, event, streams, event.weight)]
    elif isinstance(event, kinds.DueDateChange):
        kind, values = layout.SHIFT_DUE, [v for _, v in _with(times, event, streams, event.shift)]
    if event.order:
        rows = np.full(len(at), order_row(orders, event.order, f"Event {event.name!r}"))
    elif not arrivals:
        raise OarfError(f"Event {event.name!r} needs orders that come from a source or a table.")
    else:
        released = np.searchsorted(orders.release[:arrivals], at, "right")
        chance = streams.of("event", event.name).rng("order").random(len(at))
        rows = released - 1 - (chance * np.minimum(released, RECENT_ORDERS)).astype(int)
    # News of an order that has not come yet reaches the floor with the order.
    return [
        (max(time, orders.release[row]), kind, int(row), value)
        for time, row, value in zip(at.tolist(), rows, values, strict=True)
        if row >= 0
    ]
