"""Turns what a user names as a rule into something that can be run."""

from __future__ import annotations

import runpy
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oarf.sim.errors import OarfError, did_you_mean
from oarf.words import shell_word

if TYPE_CHECKING:
    from oarf.agents.neural.agent import Agent
    from oarf.api.project import Project
    from oarf.evaluation.evaluator import Evaluator
    from oarf.sim.rule import Policy
    from oarf.sim.shop import Shop

    Named = str | Path | Policy | Callable[..., float]
else:
    Named = Any

NETWORK = "network"


def contenders(
    project: Project, tuning: Evaluator, rules: Sequence[Named | None]
) -> list[Policy | Agent]:
    """Each rule with its parameters tuned, and the current rules for what it leaves open.

    None stands for the current rule. Different rules get different names.
    """
    from oarf.evaluation.baselines import tuned

    current = tuned(tuning, project.current)
    found: list[Policy | Agent] = []
    for rule in rules:
        one = current if rule is None else _contender(project, tuning, rule, current)
        namesakes = [other for other in found if other.name == one.name]
        if namesakes and not isinstance(rule, str | None) and one != namesakes[0]:
            one = _renamed(one, f"{one.name} ({len(found)})")
        found.append(one)
    return found


def _renamed(rule: Policy | Agent, name: str) -> Policy | Agent:
    from oarf.sim.rule import Policy

    if isinstance(rule, Policy):
        return replace(rule, name=name)
    return replace(rule, policy=replace(rule.policy, name=name))


def _contender(project: Project, tuning: Evaluator, rule: Named, current: Policy) -> Policy | Agent:
    from oarf.evaluation.baselines import tuned
    from oarf.sim.rule import Policy
    from oarf.sim.shop_statistics import shop_statistics

    policy = resolved(project, tuning.shop, rule, current)
    if not isinstance(policy, Policy):
        return policy
    kinds = shop_statistics(tuning.shop).decisions
    if isinstance(rule, str) and not any(one.decides in kinds for one in policy.rules):
        question = policy.rules[0].decides.question
        raise OarfError(f"{policy.name} decides {question}, which this shop never has to.")
    return tuned(tuning, policy.over(current))


def resolved(project: Project, shop: Shop, rule: Named, current: Policy) -> Policy | Agent:
    """What a name stands for. A function leaves the other decisions to ``current``."""
    if isinstance(rule, Path) or (isinstance(rule, str) and rule.lower().endswith(".npz")):
        return _renamed(saved_agent(Path(rule), shop), str(rule))
    if rule == NETWORK and NETWORK not in project.rule_names:
        if not (path := project.store.network_path).exists():
            remedy = f"Train a network: oarf learn {shell_word(project.path)} --method ppo"
            raise OarfError(f"There is no {path}.", remedy)
        return _renamed(saved_agent(path, shop), NETWORK)
    if isinstance(rule, str) and (".py:" in rule or rule.endswith(".py")):
        rule = _function_in(rule)
    if callable(rule):
        from oarf.agents.functions import function_agent

        return function_agent(rule, shop, current)
    return project.policy(rule) if isinstance(rule, str) else rule


def saved_agent(path: Path, shop: Shop) -> Agent:
    """The saved networks, with the rules that take the other decisions. They run without torch."""
    from oarf.agents.neural.saving import load
    from oarf.sim.packing.program import pack_program
    from oarf.sim.shop_statistics import shop_statistics

    if not path.is_file():
        raise OarfError(f"There is no file {path}; name a network that oarf learn has saved.")
    agent = load(path)[0]
    try:
        if gone := agent.scorers.keys() - shop_statistics(shop).decisions:
            raise OarfError(f"The shop does not decide {min(gone).question}.")
        pack_program(shop, (), agent.policy, agent.asks)
    except OarfError as error:
        raise OarfError(f"{path} was learned for another shop; learn again. {error}") from None
    return agent


def _function_in(reference: str) -> Callable[..., float]:
    """The function that ``rules.py:urgent`` names. The file is run."""
    file, _, name = reference.rpartition(":") if ".py:" in reference else (reference, "", "")
    if not Path(file).is_file():
        raise OarfError(f"There is no file {file}; name a function as FILE.py:NAME.")
    functions = {key: value for key, value in runpy.run_path(file).items() if callable(value)}
    if name not in functions:
        hint = did_you_mean(name, functions) or f" Name one as {file}:NAME."
        raise OarfError(f"{file} has no function {name!r}.{hint}")
    return functions[name]
