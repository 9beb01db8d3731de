"""The four stages as text for the terminal."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from oarf.reasoning.derivation.beliefs import SIGN_WORDS
from oarf.reasoning.derivation.results import Derivation, Grounds, Priority, Reward
from oarf.sim.wording import formula_text, hard_rule_text, inequality_text, number, reward_text

if TYPE_CHECKING:
    from oarf.reasoning.observations.now import Observed

WIDTH = 100
MOST_PRIORITIES = 10

# The statements behind each term and constraint, by its name in the rewards file.
Statements = Mapping[str, list[str]]


def stages(derived: Derivation, statements: Statements) -> list[str]:
    """With ``statements``, everything is shown in full and with its reasons."""
    return [
        "1. Schemas: what each kind of decision observes",
        *_schemas(derived, bool(statements)),
        "\n2. Priorities: the sum of the importances of the beliefs about each property",
        *_priorities(derived, bool(statements)),
        "\n3. Constraints: H(f) ≤ 0",
        *_constraints(derived, statements),
        *_hard_rules(derived),
        "\n4. Rewards" + (f", as edited in {derived.path}" if derived.edited else ""),
        *_rewards(derived),
        *_terms(derived, statements),
    ]


def _wrapped(text: str, indent: int) -> str:
    first, rest = " " * indent, " " * (indent + 2)
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _schemas(derived: Derivation, in_full: bool) -> Iterator[str]:
    for schema in derived.schemas:
        counts = ", ".join(f"{name} {len(found)}" for name, found in schema.concepts.items())
        if schema.decides is not None:
            yield f"  {schema.decides.term} ({schema.decides.question})"
        if in_full or schema.decides is None:
            yield from (
                _wrapped(f"{name}: {', '.join(p)}", 4) for name, p in schema.concepts.items()
            )
        else:
            yield f"    properties by concept: {counts}"
    for cls in dict.fromkeys(cls for schema in derived.schemas for cls in schema.classes):
        kind = "a situation" if cls.of == "shop" else f"a class of {cls.of}s"
        yield _wrapped(f"{cls.name} is {kind}: {formula_text(cls.test)}", 2)


def _priorities(derived: Derivation, in_full: bool) -> Iterator[str]:
    shown = [
        one
        for rank, one in enumerate(derived.priorities)
        if in_full or rank < MOST_PRIORITIES or any(not part.how for part in one.beliefs)
    ]
    width = max(len(one.about) for one in shown)
    for one in shown:
        yield f"  {one.about:<{width}}  {number(one.priority, 4):>6}  {_origin(one)}"
        for part in one.beliefs if in_full else ():
            way = f"it {part.how}" if part.how else "stated"
            yield _wrapped(
                f"{number(part.amount)} from {part.belief} ({SIGN_WORDS[part.sign]}): {way}", 6
            )
    if hidden := len(derived.priorities) - len(shown):
        yield f"  and {hidden} lower ones, all inferred, which --explain lists"


def _origin(priority: Priority) -> str:
    stated = [f"{part.belief} {number(part.amount)}" for part in priority.beliefs if not part.how]
    inferred = sum(part.amount for part in priority.beliefs if part.how)
    return ", ".join(stated + [f"inferred {number(inferred, 4)}"] * bool(inferred))


def _constraints(derived: Derivation, statements: Statements) -> Iterator[str]:
    if not derived.constraints:
        yield "  none"
    # The machines of a group share a remark, which is said once, after the last of them.
    last = {one.settled: one for one in derived.constraints if one.settled}
    for one in derived.constraints:
        constraint = one.constraint
        runs = f", in {constraint.confidence:.0%} of runs" * constraint.measure.is_maximum
        yield f"  {one.inequality}{runs}  [{constraint.name}]"
        yield from _grounds(one.grounds, statements.get(f"constraint-{constraint.name}"))
        if last.get(one.settled) is one:
            yield _wrapped(one.settled, 4)
    in_force = derived.objective.constraints
    if {*in_force} != {one.constraint for one in derived.constraints}:
        yield f"  In force instead, as edited in {derived.path}:"
        yield from [f"    {inequality_text(one)}" for one in in_force] or ["    none"]


def _hard_rules(derived: Derivation) -> Iterator[str]:
    if derived.hard_rules:
        yield "\n   Hard rules, which bind every agent"
    for rule in derived.hard_rules:
        yield _wrapped(hard_rule_text(rule), 2)
        label = "" if rule.name == rule.reason else f'"{rule.name}": '
        yield _wrapped(f"by {label}{rule.reason} ({rule.place})", 6)


def _grounds(grounds: Grounds, statements: list[str] | None) -> Iterator[str]:
    if statements is not None:
        yield from (_wrapped(reason, 6) for reason in grounds.reasons)
        yield from (f"        {statement}" for statement in statements)


def _formula(reward: Reward) -> Iterator[str]:
    if len(reward.formula) <= WIDTH - 13:
        yield f"    reward = {reward.formula}"
        return
    first, *others = (reward_text([cost]) for cost in reward.costs)
    yield f"    reward = {first}"
    yield from (f"           {'− ' + t[1:] if t[0] == '−' else '+ ' + t}" for t in others)


def _shared(rewards: list[Reward], when: str = "") -> Iterator[str]:
    """Kinds of decision that have the same reward share a heading."""
    kinds = defaultdict(list)
    for reward in rewards:
        kinds[reward.situation, reward.formula].append(reward)
    for (situation, _), same in kinds.items():
        names = ", ".join("Each step" if r.decision is None else r.decision.term for r in same)
        yield f"  {names}{when or (situation and f', during {situation}')}"
        yield from _formula(same[0])


def _rewards(derived: Derivation) -> Iterator[str]:
    yield from _shared(derived.rewards)
    if derived.objective.training:
        yield _wrapped(f"Rules are judged by: {derived.formula}", 2)
    if derived.objective.constraints:
        yield "  Each is subject to the constraints."


def _terms(derived: Derivation, statements: Statements) -> Iterator[str]:
    if statements:
        yield "\n  Where the weights come from" + ", before any edit" * derived.edited
    for term in derived.terms if statements else ():
        yield f"  {number(term.cost.weight)} × {term.cost.measure}  [{term.cost.name}]"
        yield from _grounds(term.grounds, statements.get(f"term-{term.cost.name}"))


def moment(now: Observed) -> list[str]:
    """Which situations hold by a file of observations, and the rewards for them."""
    lines = ["\nNow" + (f", at {now.time.isoformat(' ', 'seconds')}" if now.time else "")]
    for one in now.situations:
        state = {True: "holds", False: "does not hold", None: "cannot be told"}[one.holds]
        seen = [f"{name} is {number(value)}" for name, value in one.readings.items()]
        seen += [f"nothing observes {name}" for name in one.missing]
        lines.append(_wrapped(f"{one.name} {state}: {', '.join(seen)}", 2))
    if not now.situations:
        lines.append("  The shop defines no situation, so its rewards never change.")
    return [*lines, *_shared(now.rewards, when=", now")]
