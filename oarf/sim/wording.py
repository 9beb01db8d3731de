"""Rules, rewards and classes in words and formulas, for the terminal, labels and the report."""

from __future__ import annotations

import math
from collections.abc import Iterable

from oarf.sim.classes import Expression
from oarf.sim.objective import Constraint, Cost
from oarf.sim.rule import Branch, Condition, Input, Membership, Policy, Rule, Term

_TRANSFORMS = {
    "Identity": "{}",
    "Log": "ln({})",
    "LogOnePlus": "ln(1 + [{}]⁺)",
    "LogOnePlusNegative": "ln(1 + [−{}]⁺)",
    "PositivePart": "[{}]⁺",
    "NegativePart": "[−{}]⁺",
}
_SIGNS = {"*": "×", "/": "÷", "-": "−", "**": "^", "<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
LEGEND = "[x]⁺ is x, or 0 if x is negative."


def number(value: float, digits: int = 6) -> str:
    """A number for reading, with a true minus sign."""
    text = f"{float(f'{value:.{digits}g}') + 0.0:.12g}"
    return f"−{text[1:]}" if text.startswith("-") else text


def weighted_sum(parts: Iterable[tuple[float, str]], digits: int = 6) -> str:
    """Join pairs of a factor and a text, as in ``2 × a − b + 3``. A constant has no text."""
    text = ""
    for factor, name in parts:
        size = number(abs(factor), digits)
        product = name if name and size == "1" else f"{size} × {name}" if name else size
        plus, minus = (" + ", " − ") if text else ("", "−")
        text += (minus if factor < 0 else plus) + product
    return text or "0"


def input_text(source: Input) -> str:
    scaled = source.about if source.scale == 1 else f"{source.about}/{number(source.scale)}"
    return _TRANSFORMS[source.transform].format(scaled)


def terms_text(terms: Iterable[Term], constant: float = 0.0) -> str:
    parts = [(term.coefficient, input_text(term.input)) for term in terms]
    return weighted_sum([*parts, (constant, "")] if constant else parts)


def condition_text(condition: Condition | Membership) -> str:
    if isinstance(condition, Membership):
        return f"the {condition.of.of} is in {condition.of.name}"
    bounds = (("at least", condition.at_least), ("below", condition.below))
    limits = [f"{words} {number(bound)}" for words, bound in bounds if math.isfinite(bound)]
    return f"{terms_text(condition.terms)} is {' and '.join(limits) or 'anything'}"


def branch_opening(branch: Branch, first: bool) -> str:
    """The start of a branch's sentence, up to its score."""
    tests = " and ".join(condition_text(condition) for condition in branch.conditions)
    if tests:
        return f"{'If' if first else 'Otherwise, if'} {tests}, the score is"
    return "The score is" if first else "Otherwise the score is"


def branch_sentence(branch: Branch, first: bool) -> str:
    return f"{branch_opening(branch, first)} {terms_text(branch.terms, branch.constant)}."


def rule_heading(rule: Rule) -> str:
    """One sentence on what a rule decides, and how."""
    place = f" at {', '.join(rule.machines)}" if rule.machines else ""
    settings = f"({', '.join(map(number, rule.parameters))})" if rule.parameters else ""
    how = f"follow {rule.textbook}{settings}" if rule.textbook else "the lowest score wins"
    return f"{rule.decides.term}{place} ({rule.decides.question}): {how}."


def rule_lines(rule: Rule) -> list[str]:
    """A rule for the terminal. A long score has a line for each term."""
    lines = [rule_heading(rule)]
    for at, branch in enumerate(rule.branches):
        sentence = branch_sentence(branch, at == 0)
        if len(sentence) <= 96 or not branch.terms:
            lines.append(f"  {sentence}")
            continue
        parts = [(term.coefficient, f" × {input_text(term.input)}") for term in branch.terms]
        parts += [(branch.constant, "")] if branch.constant else []
        lines.append(f"  {branch_opening(branch, at == 0)}")
        lines += [f"    {'−' if c < 0 else '+'} {number(abs(c))}{text}" for c, text in parts]
    if rule.waits_up_to:
        lines.append(f"  A machine may wait up to {number(rule.waits_up_to)} for a coming order.")
    return lines


def policy_text(policy: Policy) -> str:
    """Every rule of a policy in words, on several lines."""
    text = "\n".join(line for rule in policy.rules for line in rule_lines(rule))
    return f"{text}\n{LEGEND}" if "]⁺" in text else text


def reward_text(costs: Iterable[Cost]) -> str:
    """The reward, which is minus the sum of the costs."""
    return weighted_sum(((-cost.weight, str(cost.measure)) for cost in costs), digits=4)


def inequality_text(constraint: Constraint) -> str:
    """A constraint in the form H(f) ≤ 0."""
    measure, bound = str(constraint.measure), constraint.bound
    ceiling = constraint.sense == "at most"
    parts = [(1.0, measure), (-bound, "")] if ceiling else [(bound, ""), (-1.0, measure)]
    return f"{weighted_sum(parts)} ≤ 0"


def expression_text(expression: Expression) -> str:
    """The test of a defined class, such as ``OrderWeight ≥ 4 and product is gear``."""
    if isinstance(expression, str):
        return expression
    if not isinstance(expression, tuple):
        return number(expression)
    operator, *operands = expression
    if operator == "is":
        return f"{operands[0]} is {operands[1]}"
    if operator == "at":
        return f"{operands[1]} at {operands[0]}"
    if operator in ("not", "abs", "min", "max"):
        return f"{operator}({', '.join(map(expression_text, operands))})"
    bare: tuple[str, ...] = ("is", "at", "not", "abs", "min", "max")
    bare += _COMPARISONS if operator in ("and", "or") else ()
    texts = [
        f"({expression_text(part)})"
        if isinstance(part, tuple) and part[0] not in bare
        else expression_text(part)
        for part in operands
    ]
    return f" {_SIGNS.get(operator, operator)} ".join(texts)
