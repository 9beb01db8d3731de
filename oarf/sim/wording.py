"""Rules, rewards and classes in words and formulas, for the terminal, labels and the report."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

from oarf.sim.formulas import Apply, Formula, Is, Read, Variable
from oarf.sim.formulas.operators import COMPARISONS
from oarf.sim.hard_rules import HardRule
from oarf.sim.objective import Constraint, Cost
from oarf.sim.rule import (
    LOG_FLOOR,
    Branch,
    Condition,
    Input,
    Membership,
    Policy,
    Rule,
    Term,
    transformed,
)
from oarf.sim.rule_tree import Fork, flag_asked, tree_of

_SIGNS = {sign: sign for sign in ("and", "or", "+", "<", ">")}
_SIGNS |= {"*": "×", "/": "÷", "-": "−", "**": "^", "<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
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
    return formula_text(transformed(source.transform, Read(scaled)))


def terms_text(terms: Iterable[Term], constant: float = 0.0) -> str:
    parts = [(term.coefficient, input_text(term.input)) for term in terms]
    return weighted_sum([*parts, (constant, "")] if constant else parts)


def condition_text(condition: Condition | Membership) -> str:
    if isinstance(condition, Membership):
        return f"the {condition.of.of} is in {condition.of.name}"
    if (is_set := flag_asked(condition)) is not None:
        return f"{condition.terms[0].input.about} {'holds' if is_set else 'does not hold'}"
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
    place += f" during {rule.during.name}" if rule.during else ""
    settings = f"({', '.join(map(number, rule.parameters))})" if rule.parameters else ""
    how = f"follow {rule.textbook}{settings}" if rule.textbook else "the lowest score wins"
    if rule.weighted_by != "OrderWeight":
        how += f", weighted by {rule.weighted_by}" if rule.weighted_by else ", with equal weights"
    return " ".join(
        [f"{rule.decides.term}{place} ({rule.decides.question}): {how}.", *_tiers(rule)]
    )


def _tiers(rule: Rule) -> Iterator[str]:
    if rule.first:
        later = "".join(f", and then those in {one.name}" for one in rule.first[1:])
        yield f"Whatever their scores, those in {rule.first[0].name} go first{later}."
    if rule.last:
        yield f"Those in {' or '.join(one.name for one in rule.last)} go only if there is no other."


def _score_lines(opening: str, branch: Branch, indent: str) -> list[str]:
    """A long score has a line for each term."""
    sentence = f"{opening} {terms_text(branch.terms, branch.constant)}."
    if len(sentence) <= 96 or not branch.terms:
        return [indent + sentence]
    parts = [(term.coefficient, f" × {input_text(term.input)}") for term in branch.terms]
    parts += [(branch.constant, "")] if branch.constant else []
    lines = [f"  {'−' if c < 0 else '+'} {number(abs(c))}{text}" for c, text in parts]
    return [indent + line for line in (opening, *lines)]


def _tree_lines(fork: Fork, indent: str) -> Iterator[str]:
    """Each test once, with the branches that share it indented beneath."""
    for at, (tests, part) in enumerate(fork.ways):
        way = Branch(conditions=tests)
        if isinstance(part, Fork):
            yield f"{indent}{branch_opening(way, at == 0).removesuffix(', the score is')}:"
            yield from _tree_lines(part, f"{indent}    ")
        else:
            yield from _score_lines(branch_opening(way, at == 0), part.branch, indent)


def rule_lines(rule: Rule) -> list[str]:
    """A rule for the terminal."""
    lines = [rule_heading(rule)]
    if isinstance(tree := tree_of(rule), Fork):
        lines += _tree_lines(tree, "  ")
    elif tree:
        lines += _score_lines("The score is", tree.branch, "  ")
    if rule.waits_up_to:
        lines.append(f"  A machine may wait up to {number(rule.waits_up_to)} for a coming order.")
    return lines


def policy_text(policy: Policy) -> str:
    """Every rule of a policy in words, on several lines."""
    text = "\n".join(line for rule in policy.rules for line in rule_lines(rule))
    return f"{text}\n{LEGEND}" if "]⁺" in text else text


def hard_rule_text(rule: HardRule) -> str:
    """A hard rule in one sentence."""
    when = "always" if isinstance(rule.test, float) else formula_text(rule.test)
    return f"{'Goes first' if rule.goes_first else 'Forbidden'}: {when}."


def reward_text(costs: Iterable[Cost]) -> str:
    """The reward, which is minus the sum of the costs."""
    return weighted_sum(((-cost.weight, str(cost.measure)) for cost in costs), digits=4)


def inequality_text(constraint: Constraint) -> str:
    """A constraint in the form H(f) ≤ 0."""
    measure, bound = str(constraint.measure), constraint.bound
    ceiling = constraint.sense == "at most"
    parts = [(1.0, measure), (-bound, "")] if ceiling else [(bound, ""), (-1.0, measure)]
    return f"{weighted_sum(parts)} ≤ 0"


def formula_text(formula: Formula) -> str:
    """A formula for reading, such as ``OrderWeight ≥ 4 and product is gear``."""
    match formula:
        case Read(name, at) | Variable(name, at):
            return f"{name} at {at}" if at else name
        case Is(attribute, text):
            return f"{attribute} is {text}"
        case Apply() if formula.name:
            return formula.name
        case Apply("max", (x, 0.0)):
            return f"[{formula_text(x)}]⁺"
        case Apply("ln", (Apply("max", (x, floor)),)) if floor == LOG_FLOOR:
            return f"ln({formula_text(x)})"
        case Apply("neg", (x,)):
            return f"−{_operand_text(x, formula)}"
        case Apply(operator, operands) if operator in _SIGNS:
            return f" {_SIGNS[operator]} ".join(_operand_text(one, formula) for one in operands)
        case Apply(operator, operands):
            return f"{operator}({', '.join(map(formula_text, operands))})"
    return number(formula)  # type: ignore[arg-type]


def _operand_text(operand: Formula, of: Apply) -> str:
    if not isinstance(operand, Apply) or operand.name or operand.operator not in _SIGNS:
        return formula_text(operand)
    is_clear = of.operator in ("and", "or") and operand.operator in COMPARISONS
    return formula_text(operand) if is_clear else f"({formula_text(operand)})"
