"""Labels for the parts of a stored rule. They hold no number, since an edit would outdate it."""

from __future__ import annotations

import math
import re

from oarf.sim.rule import Branch, Condition, Membership, Term
from oarf.sim.wording import condition_text
from oarf.words import listed

# These also match the labels of oarf 0.1.0, which were whole sentences with their numbers.
_WRITTEN = re.compile(
    r"((If|Otherwise, if) .*, the|Otherwise the|The) score (is|reads) .*\."
    r"|.* is (at least|below|between) (−?[0-9].*|its thresholds?)|the \w+ is in .*"
)


def branch_label(branch: Branch, is_first: bool) -> str:
    tests = " and ".join(map(condition_label, branch.conditions))
    opening = "The" if is_first else "Otherwise the"
    if tests:
        opening = f"{'If' if is_first else 'Otherwise, if'} {tests}, the"
    return f"{opening} score {f'reads {_read(branch.terms)}' if branch.terms else 'is a constant'}."


def condition_label(condition: Condition | Membership) -> str:
    if isinstance(condition, Membership):
        return condition_text(condition)
    subject = f"{'a sum of ' * (len(condition.terms) > 1)}{_read(condition.terms) or 'nothing'}"
    if math.isfinite(condition.below) and math.isfinite(condition.at_least):
        return f"{subject} is between its thresholds"
    return f"{subject} is {'below' if math.isfinite(condition.below) else 'at least'} its threshold"


def _read(terms: tuple[Term, ...]) -> str:
    return listed(dict.fromkeys(term.input.about for term in terms))


def is_written_by_oarf(label: str) -> bool:
    return bool(_WRITTEN.fullmatch(label))
