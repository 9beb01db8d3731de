"""The textbook rules. To add one, add a function here: the candidate with the lowest value wins."""

from __future__ import annotations

import inspect
import itertools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from oarf.sim import properties as p
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.kernel import Function, Record, State, kernel
from oarf.sim.kernel.layout import FAR, PARAMETERS, TINY
from oarf.sim.rule import Policy, Rule


@dataclass(frozen=True)
class Textbook:
    """``grid`` holds the values to try for each of the ``parameters``; the first is the default."""

    name: str
    decides: Decision
    definition: str
    parameters: tuple[str, ...]
    grid: tuple[tuple[float, ...], ...]
    score: Callable[[State, Record], float]

    @property
    def term(self) -> str:
        """Its local name in the vocabulary: ``S/RPT+SPT`` is ``SperRPTplusSPT``."""
        return self.name.replace("+", "plus").replace("/", "per").replace("2PT", "TwoPT")

    @property
    def needs_setups(self) -> bool:
        """Whether, in a shop with no setups, it only repeats another rule."""
        return self.name in ("ATCS", "SST", "SSPT")

    @property
    def is_weighted(self) -> bool:
        """Whether it reads an order's weight, which a rule's ``weighted_by`` can change."""
        weighted = "WSPT HW WLWKR WMDD WMOD WCR+SPT WS/RPT+SPT ATC ATCS COVERT"
        return self.name.removeprefix("Release") in weighted.split()

    @property
    def defaults(self) -> tuple[float, ...]:
        return tuple(values[0] for values in self.grid)

    def settings(self) -> list[Rule]:
        """The rule with every combination of parameters on its grid."""
        return [
            Rule(self.decides, textbook=self.name, parameters=values)
            for values in itertools.product(*self.grid)
        ]


TEXTBOOK: dict[str, Textbook] = {}
DEFAULTS = {
    Decision.SEQUENCING: "FIFO",
    Decision.ROUTING: "CommonQueue",
    Decision.RELEASE: "ReleaseFIFO",
    Decision.TRANSPORT: "OldestRequest",
    Decision.ASSIGNMENT: "FirstFree",
    Decision.PRODUCTION: "PositionThreshold",
}


def textbook(name: str) -> Policy:
    """Return a textbook rule by its name in any letter case, such as ``SPT`` or ``ATC(3, 2)``."""
    call = re.fullmatch(r"([^()]*?)\s*(?:\(([^()]*)\))?", name.strip())
    known = {key.lower(): one for one in TEXTBOOK.values() for key in (one.name, one.term)}
    if not call or call[1].lower() not in known:
        raise OarfError(f"There is no textbook rule {name!r}.{did_you_mean(name, TEXTBOOK)}")
    found = known[call[1].lower()]
    try:
        values = tuple(float(value) for value in call[2].split(",")) if call[2] else ()
    except ValueError:
        raise OarfError(f"The parameters of {name!r} must be numbers.") from None
    rule = Rule(found.decides, textbook=found.name, parameters=values)
    parameters_of(rule)
    return Policy(name_of(rule), (rule,))


def name_of(rule: Rule) -> str:
    values = ", ".join(f"{value:g}" for value in rule.parameters)
    return f"{rule.textbook}({values})" if values else rule.textbook


def parameters_of(rule: Rule) -> tuple[float, ...]:
    """The parameters that a textbook rule runs with: its own, or else the defaults."""
    if rule.textbook not in TEXTBOOK or TEXTBOOK[rule.textbook].decides != rule.decides:
        raise OarfError(
            f"No textbook rule {rule.textbook!r} decides {rule.decides.question}."
            f"{did_you_mean(rule.textbook, TEXTBOOK)}"
        )
    found = TEXTBOOK[rule.textbook]
    sound = all(0 <= value < math.inf for value in rule.parameters)
    if len(rule.parameters) not in (0, len(found.parameters)) or not sound:
        wanted = f"{', '.join(found.parameters)}, each 0 or more" if found.parameters else "none"
        raise OarfError(f"{name_of(rule)} has the wrong parameters; it takes {wanted}.")
    if rule.weighted_by != "OrderWeight" and not found.is_weighted:
        raise OarfError(f"{rule.textbook} reads no weight, so it cannot be given one.")
    return rule.parameters or found.defaults


def _rule(
    decides: Decision, name: str, *, release: bool = False, **grid: Sequence[float]
) -> Callable[[Function], Function]:
    """With ``release``, the same score also picks the order that leaves a source."""

    def register(score: Function) -> Function:
        definition = " ".join((inspect.getdoc(score) or "").split())
        values = tuple(tuple(map(float, column)) for column in grid.values())
        TEXTBOOK[name] = Textbook(name, decides, definition, tuple(grid), values, score)
        if release:
            twin = f"Release{name}"
            TEXTBOOK[twin] = Textbook(twin, Decision.RELEASE, definition, (), (), score)
        return kernel(score)

    return register


@kernel
def _parameter(s: State, number: int) -> float:
    return s.numbers[s.rules[s.run.rule].number + PARAMETERS + number]


@kernel
def _weight(s: State, c: Record) -> float:
    return p.weight_by(s, c.order, s.rules[s.run.rule].weighted_by)


@kernel
def _per_weight(s: State, c: Record, value: float) -> float:
    return value / max(_weight(s, c), TINY)


@kernel
def draw_uniform(s: State) -> float:
    """The policy's own random stream (Park and Miller), apart from those that drew the world."""
    s.run.random = s.run.random * 48271 % 2147483647
    return s.run.random / 2147483647


SEQUENCING, ROUTING = Decision.SEQUENCING, Decision.ROUTING
TRANSPORT, ASSIGNMENT, PRODUCTION = Decision.TRANSPORT, Decision.ASSIGNMENT, Decision.PRODUCTION


@_rule(SEQUENCING, "FIFO", release=True)
def fifo(s: State, c: Record) -> float:
    """First in, first out: the order that joined the queue first."""
    return c.joined


@_rule(SEQUENCING, "LIFO", release=True)
def lifo(s: State, c: Record) -> float:
    """Last in, first out: the order that joined the queue last."""
    return -c.joined


@_rule(SEQUENCING, "RAND", release=True)
def rand(s: State, c: Record) -> float:
    """An order at random."""
    return draw_uniform(s)


@_rule(SEQUENCING, "FISFS")
def fisfs(s: State, c: Record) -> float:
    """First in the shop, first served: the earliest release date."""
    return p.release_date(s, c)


@_rule(SEQUENCING, "SPT", release=True)
def spt(s: State, c: Record) -> float:
    """Shortest processing time: the shortest step, counting only what is left of it."""
    return c.duration


@_rule(SEQUENCING, "WSPT", release=True)
def wspt(s: State, c: Record) -> float:
    """Weighted shortest processing time: the least duration ÷ weight."""
    return _per_weight(s, c, c.duration)


@_rule(SEQUENCING, "LPT")
def lpt(s: State, c: Record) -> float:
    """Longest processing time: the longest step."""
    return -c.duration


@_rule(SEQUENCING, "HW", release=True)
def hw(s: State, c: Record) -> float:
    """Highest weight."""
    return -_weight(s, c)


@_rule(SEQUENCING, "LWKR", release=True)
def lwkr(s: State, c: Record) -> float:
    """Least work remaining."""
    return p.work_remaining(s, c)


@_rule(SEQUENCING, "WLWKR")
def wlwkr(s: State, c: Record) -> float:
    """Weighted least work remaining: the least work remaining ÷ weight."""
    return _per_weight(s, c, p.work_remaining(s, c))


@_rule(SEQUENCING, "MWKR")
def mwkr(s: State, c: Record) -> float:
    """Most work remaining."""
    return -p.work_remaining(s, c)


@_rule(SEQUENCING, "LOPNR")
def lopnr(s: State, c: Record) -> float:
    """The fewest steps remaining."""
    return p.steps_remaining(s, c)


@_rule(SEQUENCING, "MOPNR")
def mopnr(s: State, c: Record) -> float:
    """The most steps remaining."""
    return -p.steps_remaining(s, c)


@_rule(SEQUENCING, "FDD/MWKR")
def fdd_per_mwkr(s: State, c: Record) -> float:
    """The least flow due date (release plus the work up to this step's end) ÷ work remaining."""
    left = p.work_remaining(s, c)
    return (p.release_date(s, c) + p.total_work(s, c) - left + c.duration) / max(left, TINY)


@_rule(SEQUENCING, "EDD", release=True)
def edd(s: State, c: Record) -> float:
    """Earliest due date."""
    return p.time_until_due(s, c)


@_rule(SEQUENCING, "ODD")
def odd(s: State, c: Record) -> float:
    """Earliest operation due date: the earliest step due date."""
    return p.step_due_date(s, c)


@_rule(SEQUENCING, "MDD")
def mdd(s: State, c: Record) -> float:
    """Modified due date: the least of max(time until due, work remaining)."""
    return max(p.time_until_due(s, c), p.work_remaining(s, c))


@_rule(SEQUENCING, "WMDD", release=True)
def wmdd(s: State, c: Record) -> float:
    """Weighted modified due date: MDD ÷ weight."""
    return _per_weight(s, c, mdd(s, c))


@_rule(SEQUENCING, "MOD")
def mod(s: State, c: Record) -> float:
    """Modified operation due date: the least of max(time until the step is due, duration)."""
    return max(p.step_due_date(s, c) - s.run.now, c.duration)


@_rule(SEQUENCING, "WMOD")
def wmod(s: State, c: Record) -> float:
    """Weighted modified operation due date: MOD ÷ weight."""
    return _per_weight(s, c, mod(s, c))


@_rule(SEQUENCING, "LS", release=True)
def ls(s: State, c: Record) -> float:
    """Least slack."""
    return p.slack(s, c)


@_rule(SEQUENCING, "S/OPN")
def slack_per_operation(s: State, c: Record) -> float:
    """The least slack ÷ steps remaining; a negative slack is multiplied instead."""
    slack, steps = p.slack(s, c), p.steps_remaining(s, c)
    return slack / steps if slack >= 0 else slack * steps


@_rule(SEQUENCING, "CR")
def cr(s: State, c: Record) -> float:
    """The least critical ratio."""
    return p.critical_ratio(s, c)


@_rule(SEQUENCING, "CR+SPT")
def cr_spt(s: State, c: Record) -> float:
    """The least duration × max(critical ratio, 1)."""
    return c.duration * max(p.critical_ratio(s, c), 1.0)


@_rule(SEQUENCING, "WCR+SPT")
def weighted_cr_spt(s: State, c: Record) -> float:
    """Weighted CR+SPT: CR+SPT ÷ weight."""
    return _per_weight(s, c, cr_spt(s, c))


@_rule(SEQUENCING, "S/RPT+SPT")
def srpt_spt(s: State, c: Record) -> float:
    """The least duration × max(slack ÷ work remaining, 1)."""
    return c.duration * max(p.critical_ratio(s, c) - 1, 1.0)


@_rule(SEQUENCING, "WS/RPT+SPT")
def weighted_srpt_spt(s: State, c: Record) -> float:
    """Weighted S/RPT+SPT: S/RPT+SPT ÷ weight."""
    return _per_weight(s, c, srpt_spt(s, c))


@_rule(SEQUENCING, "WINQ")
def winq(s: State, c: Record) -> float:
    """Work in next queue: the least work at the next machine."""
    return p.work_at_next_machine(s, c)


@_rule(SEQUENCING, "NINQ")
def ninq(s: State, c: Record) -> float:
    """Number in next queue: the shortest queue at the next machine."""
    return p.queue_at_next_machine(s, c)


@_rule(SEQUENCING, "PT+WINQ")
def pt_winq(s: State, c: Record) -> float:
    """The least duration + work at the next machine."""
    return c.duration + winq(s, c)


@_rule(SEQUENCING, "PT+WINQ+SL")
def pt_winq_sl(s: State, c: Record) -> float:
    """The least duration + work at the next machine + min(slack, 0)."""
    return pt_winq(s, c) + min(p.slack(s, c), 0.0)


@_rule(SEQUENCING, "2PT+WINQ+NPT")
def two_pt_winq_npt(s: State, c: Record) -> float:
    """The least 2 × duration + work at the next machine + next duration."""
    return c.duration + pt_winq(s, c) + p.next_duration(s, c)


@_rule(SEQUENCING, "RR")
def rr(s: State, c: Record) -> float:
    """Raghu and Rajendran's rule: the least duration × (slack ÷ work remaining × exp(−u) + exp(u))
    + work at the next machine, where u is the machine's utilisation."""
    busy = math.exp(p.utilisation(s, c))
    return c.duration * ((p.critical_ratio(s, c) - 1) / busy + busy) + winq(s, c)


@kernel
def _apparent_cost(s: State, c: Record, k: float, b: float) -> float:
    # The logarithm of the usual index keeps its order and cannot underflow.
    slack = p.slack(s, c) - b * (p.work_remaining(s, c) - c.duration)
    urgency = max(slack, 0.0) / max(k * s.run.mean_duration, TINY)
    return math.log(max(wspt(s, c), TINY)) + urgency


@_rule(SEQUENCING, "ATC", k=(3, 0.5, 1, 2, 4.5, 7, 12), b=(2, 0, 0.5, 1, 1.5, 3))
def atc(s: State, c: Record) -> float:
    """Apparent tardiness cost: the highest weight ÷ duration × exp(−max(slack − b × later work, 0)
    ÷ (k × the mean duration in the queue))."""
    return _apparent_cost(s, c, _parameter(s, 0), _parameter(s, 1))


@_rule(SEQUENCING, "ATCS", k=(3, 1, 7), b=(2, 0, 1), k2=(0.3, 0.03, 0.1, 1))
def atcs(s: State, c: Record) -> float:
    """ATC with setups: its index × exp(−setup ÷ (k2 × the mean duration in the queue))."""
    setup = p.setup_time_needed(s, c) / max(_parameter(s, 2) * s.run.mean_duration, TINY)
    return atc(s, c) + setup


@_rule(SEQUENCING, "COVERT", k=(4, 0.5, 1, 1.5, 2, 3, 6, 8, 12))
def covert(s: State, c: Record) -> float:
    """Cost over time: the highest weight ÷ duration × max(1 − max(slack, 0) ÷ (k × work remaining),
    0). Among orders where that is 0, WSPT."""
    expected_wait = max(_parameter(s, 0) * p.work_remaining(s, c), TINY)
    return -max(1 - max(p.slack(s, c), 0.0) / expected_wait, TINY) / max(wspt(s, c), TINY)


@_rule(SEQUENCING, "SST")
def sst(s: State, c: Record) -> float:
    """Shortest setup time."""
    return p.setup_time_needed(s, c)


@_rule(SEQUENCING, "SSPT")
def sspt(s: State, c: Record) -> float:
    """The shortest setup plus duration."""
    return sst(s, c) + c.duration


@kernel
def _own_queue(c: Record, value: float) -> float:
    return math.inf if c.special else value


@_rule(ROUTING, "EarliestFinish")
def earliest_finish(s: State, c: Record) -> float:
    """The machine that would finish the step first, counting its work, the trip and the setup."""
    start = max(p.time_until_back(s, c) + p.work_queued(s, c), p.trip_time(s, c))
    return _own_queue(c, start + sspt(s, c))


@_rule(ROUTING, "CommonQueue")
def common_queue(s: State, c: Record) -> float:
    """Wait for whichever machine takes the order first. With no common queue, EarliestFinish."""
    return -1.0 if c.special else earliest_finish(s, c)


@_rule(ROUTING, "ShortestQueue")
def shortest_queue(s: State, c: Record) -> float:
    """The machine with the fewest orders waiting, on their way or in process, for each place."""
    m, held = s.machines[c.machine], s.stations[c.machine].held
    return _own_queue(c, max(p.queue_length(s, c) + m.busy, held) / m.places)


@_rule(ROUTING, "LeastWork")
def least_work(s: State, c: Record) -> float:
    """The machine with the least work queued."""
    return _own_queue(c, p.work_queued(s, c))


@_rule(ROUTING, "FastestMachine")
def fastest_machine(s: State, c: Record) -> float:
    """The machine on which the step is shortest; among equals, the least work queued."""
    return _own_queue(c, c.duration + TINY * p.work_queued(s, c))


@_rule(ROUTING, "RandomMachine")
def random_machine(s: State, c: Record) -> float:
    """A machine at random."""
    return _own_queue(c, draw_uniform(s))


@_rule(TRANSPORT, "OldestRequest")
def oldest_request(s: State, c: Record) -> float:
    """The order that called first, with the nearest vehicle."""
    return c.joined + c.wait / (1 + c.wait)


@_rule(TRANSPORT, "NearestVehicle")
def nearest_vehicle(s: State, c: Record) -> float:
    """The pair of order and vehicle with the shortest empty run."""
    return c.wait


@_rule(TRANSPORT, "MostUrgentRequest")
def most_urgent_request(s: State, c: Record) -> float:
    """The order with the least slack, with the nearest vehicle."""
    return min(p.slack(s, c), FAR / 2) + 1e-6 * c.wait


@_rule(ASSIGNMENT, "FirstFree")
def first_free(s: State, c: Record) -> float:
    """The first second resource of the group that is free."""
    return 0.0


@_rule(ASSIGNMENT, "LeastUsed")
def least_used(s: State, c: Record) -> float:
    """The second resource with the least working time."""
    return p.working_time(s, c)


@_rule(ASSIGNMENT, "LeastVersatile")
def least_versatile(s: State, c: Record) -> float:
    """The second resource that is in the fewest groups, which saves the all-rounders."""
    return p.versatility(s, c)


@_rule(ASSIGNMENT, "LongestOnShift")
def longest_on_shift(s: State, c: Record) -> float:
    """The second resource with the most time left in its shift."""
    return -p.time_left_in_shift(s, c)


_LEVELS = (3, 1, 2, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 50, 100)


@kernel
def _shortfall(s: State, c: Record, have: float, level: float) -> float:
    return 0.0 if c.special else have / s.products[c.product].batch - level


@_rule(PRODUCTION, "StockThreshold", level=_LEVELS)
def stock_threshold(s: State, c: Record) -> float:
    """Make the product with the least stock, if that is below a level, counted in orders."""
    return _shortfall(s, c, p.stock(s, c), _parameter(s, 0))


@_rule(PRODUCTION, "PositionThreshold", level=_LEVELS)
def position_threshold(s: State, c: Record) -> float:
    """Make the product with the least stock plus work in progress, if that is below a level."""
    return _shortfall(s, c, p.stock_position(s, c), _parameter(s, 0))


@_rule(PRODUCTION, "TimedThreshold", level=_LEVELS[:8], extra=(2,), until=(0.36, 0.2, 0.6, 0.8))
def timed_threshold(s: State, c: Record) -> float:
    """StockThreshold with an extra on its level, until a share of the horizon has passed."""
    early = s.run.now < _parameter(s, 2) * s.floor.horizon
    return _shortfall(s, c, p.stock(s, c), _parameter(s, 0) + early * _parameter(s, 1))
