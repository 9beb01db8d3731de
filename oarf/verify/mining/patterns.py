"""Mines three kinds of pattern: between two orders, over one property, and over a score."""

from __future__ import annotations

import logging
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from oarf.sim.errors import OarfError
from oarf.sim.features import refuse_features
from oarf.sim.objective import Pattern
from oarf.sim.rule import Policy
from oarf.sim.schedule import Schedule
from oarf.sim.shop import Shop
from oarf.verify.checker import check_claim
from oarf.verify.claim import Claim
from oarf.verify.mining.choices import Choices, choices_of
from oarf.verify.mining.fitting import GOOD_ENOUGH, fit_rule
from oarf.verify.mining.found import LEAST_CONFIDENCE, LEAST_SUPPORT, Mined
from oarf.verify.mining.queues import Queues, ranges
from oarf.verify.timeline import Timeline, by_value

log = logging.getLogger(__name__)

MOST_AT_A_STATION = 3
MOST_PAIRS = 2000
NEIGHBOURS = 30  # orders further apart than this in every schedule hardly compete
SIGNIFICANCE = 3.5  # standard deviations, as some forty patterns are tried at each station
FEWEST_TO_FIT = 60
MOST_LOCAL_FITS = 12


def mine(
    shop: Shop,
    schedules: Iterable[Schedule | Claim],
    least_confidence: float = LEAST_CONFIDENCE,
    least_support: int = LEAST_SUPPORT,
    pairs: bool = True,
    scores: bool = True,
    attributes: Collection[str] | None = None,
) -> tuple[Mined, ...]:
    """Verify the schedules and mine them. ``pairs`` needs the same orders in all of them.

    Of the orders' own numeric columns, only ``attributes`` are looked at, if that is given.
    """
    if not 0.5 < least_confidence <= 1:
        raise OarfError(
            f"The least confidence is {least_confidence}", "give one above 0.5, up to 1."
        )
    histories = histories_of(shop, schedules)
    choices = choices_of(histories)
    if attributes is not None:
        for name in histories[0].t.orders.attributes.keys() - {*attributes}:
            choices.values.pop(name, None)
    found: list[Mined] = []
    if len(choices):
        machines = [machine.name for machine in shop.machines]
        if scores:
            found += _scores(choices, machines)
        for station, there in _stations(shop, choices):
            found += _by_property(station, choices.take(there), least_confidence, least_support)
    if pairs:
        found += _by_pair(histories, least_confidence, min(len(histories), 2))
    return tuple(one for one in found if one.confidence >= least_confidence)


def histories_of(shop: Shop, schedules: Iterable[Schedule | Claim]) -> list[Queues]:
    claims = [one if isinstance(one, Claim) else Claim(one) for one in schedules]
    if not claims:
        raise OarfError("There is nothing to mine", "give at least one schedule.")
    for claim in claims:
        refuse_features("Mining", "Learn a rule instead.", shop, claim.schedule.orders)
        if fault := check_claim(shop, claim).fault:
            raise OarfError(f"{fault.message} Only schedules that can be run are mined.")
    return [Queues(Timeline(shop, claim)) for claim in claims]


def agreement(shop: Shop, policy: Policy, schedules: Iterable[Schedule | Claim]) -> float:
    """The share of the schedules' contested choices that the policy would have made too."""
    choices = choices_of(histories_of(shop, schedules))
    return choices.agreement(policy, [one.name for one in shop.machines]) if len(choices) else 1.0


def _stations(shop: Shop, choices: Choices) -> Iterator[tuple[str, np.ndarray]]:
    busy = list(by_value(choices.machine))
    if len(busy) > 1:
        yield "", np.arange(len(choices))
    yield from ((shop.machines[machine].name, there) for machine, there in busy)


def _by_property(
    station: str, choices: Choices, least_confidence: float, least_support: int
) -> Iterator[Mined]:
    """Yield the strongest pattern, then those that explain choices which it leaves open."""
    plausible = []
    for name, values in choices.values.items():
        for lowest_first in (True, False):
            favoured = choices.is_lowest(values if lowest_first else -values)
            chance = choices.total(favoured) / np.diff(choices.first)
            applies, followed = chance < 1, favoured[choices.chosen]
            if (
                applies.sum() >= max(least_support, 1)
                and followed[applies].mean() >= least_confidence
            ):
                pattern = Pattern(station, about=name, lowest_first=lowest_first)
                mined = Mined(pattern, int(applies.sum()), float(followed[applies].mean()))
                plausible.append((mined, favoured))
    # The candidates that the patterns so far cannot tell from the chosen one.
    tied = np.ones(len(choices.chosen), bool)
    for _ in range(MOST_AT_A_STATION):
        tests = [_against_chance(choices, favoured, tied) for _, favoured in plausible]
        clear = [at for at, (_, deviations) in enumerate(tests) if deviations >= SIGNIFICANCE]
        if not clear:
            return
        mined, favoured = plausible.pop(max(clear, key=lambda at: tests[at][0]))
        yield mined
        tied &= favoured | ~favoured[choices.chosen][choices.owner]


def _against_chance(
    choices: Choices, favoured: np.ndarray, tied: np.ndarray
) -> tuple[float, float]:
    """How many more choices followed a pattern than chance would, and in standard deviations."""
    chance = choices.total(favoured & tied) / choices.total(tied)
    excess = (favoured[choices.chosen] - chance).sum()
    return excess, excess / math.sqrt((chance * (1 - chance)).sum() + 1e-9)


def _scores(choices: Choices, machines: Sequence[str]) -> Iterator[Mined]:
    """Fit one rule for the shop, and another for each machine whose choices clearly differ."""
    if len(choices) < FEWEST_TO_FIT:
        return
    is_test = np.random.default_rng(0).permutation(len(choices)) < len(choices) // 4
    train, test = choices.take(~is_test), choices.take(is_test)
    rule = fit_rule(train)
    agreed = test.agrees(test.score(rule))
    elsewhere, local = np.ones(len(test), bool), []
    by_machine = sorted(by_value(test.machine), key=lambda station: -(~agreed[station[1]]).sum())
    for machine, there in by_machine[:MOST_LOCAL_FITS] if len(by_machine) > 1 else ():
        own = train.take(train.machine == machine)
        if agreed[there].mean() >= GOOD_ENOUGH - 0.05 or len(own) < FEWEST_TO_FIT:
            continue
        better = test.agrees(test.score(fit_rule(own, may_split=False)))[there]
        gained, lost = (better & ~agreed[there]).sum(), (agreed[there] & ~better).sum()
        if gained - lost > 2.5 * math.sqrt(gained + lost):
            own_rule = fit_rule(own)
            better = test.agrees(test.score(own_rule))[there]
            local.append(
                Mined(
                    replace(own_rule, machines=(machines[machine],)),
                    len(there),
                    float(better.mean()),
                )
            )
            elsewhere[there] = False
    rest = train.take(np.isin(train.machine, test.machine[elsewhere]))
    if local and len(rest) >= FEWEST_TO_FIT:
        rule = fit_rule(rest)
        agreed = test.agrees(test.score(rule))
    if elsewhere.any():
        yield Mined(rule, int(elsewhere.sum()), float(agreed[elsewhere].mean()))
    yield from local


def _by_pair(
    histories: Sequence[Queues], least_confidence: float, least_support: int
) -> list[Mined]:
    starts: dict[str, list[dict[str, float]]] = defaultdict(list)
    for queues in histories:
        names, stations = queues.t.orders.name[queues.t.step_order], [*queues.t.shop.members]
        for queue, steps in by_value(np.where(queues.t.started, queues.queue, -1)):
            latest_first = steps[np.argsort(-queues.start[steps], kind="stable")]
            # An order that comes back to a station counts with its first visit.
            starts[stations[queue]].append({str(names[s]): queues.start[s] for s in latest_first})
    ranked = [
        one
        for station, visits in starts.items()
        for one in _pairs_at(station, visits, least_confidence, least_support)
    ]
    if len(ranked) > MOST_PAIRS:
        log.warning("Keeping the %s surest and closest pairs of orders.", f"{MOST_PAIRS:,}")
    return [mined for _, mined in sorted(ranked, key=lambda one: one[0])[:MOST_PAIRS]]


def _pairs_at(
    station: str, visits: list[dict[str, float]], least_confidence: float, least_support: int
) -> Iterator[tuple[tuple[float, ...], Mined]]:
    """Yield the pairs at a station, each with a key by which the surest and closest sort first."""
    names = sorted({name for starts in visits for name in starts})
    times = np.array([[starts.get(name, np.nan) for name in names] for starts in visits])
    near = []
    for row in times:
        sequence = np.argsort(row, kind="stable")[: (~np.isnan(row)).sum()]
        turn = np.arange(len(sequence))
        earlier, later = ranges(turn + 1, np.minimum(turn + 1 + NEIGHBOURS, len(turn)))
        near.append(sequence[earlier] * len(names) + sequence[later])
    first, then = np.divmod(np.unique(np.concatenate(near)), len(names))
    support, followed, gap = np.zeros((3, len(first)))
    for row in times:
        lead = row[then] - row[first]
        support += ~np.isnan(lead)
        followed += lead > 0
        gap += np.abs(np.nan_to_num(lead))
    confidence = followed / support
    kept = np.flatnonzero((support >= least_support) & (confidence >= least_confidence))
    keys = np.array([-confidence, -support, gap])
    for at in kept[np.lexsort(keys[::-1, kept])][: MOST_PAIRS + 1]:
        pattern = Pattern(station, first=names[first[at]], then=names[then[at]])
        yield tuple(keys[:, at]), Mined(pattern, int(support[at]), float(confidence[at]))
