"""A Python function as a rule: it scores one candidate, and the lowest score wins."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from oarf.agents.inputs import input_names
from oarf.agents.neural.agent import Agent
from oarf.agents.neural.candidates import Candidates
from oarf.agents.neural.scorer import Scorer
from oarf.sim.errors import OarfError
from oarf.sim.naming import kind_of
from oarf.sim.packing.program import Ask
from oarf.sim.rule import Input, Policy
from oarf.sim.shop import Shop
from oarf.sim.shop_statistics import shop_statistics


@dataclass(frozen=True, eq=False, kw_only=True)
class FunctionScorer(Scorer):
    function: Callable[..., float]
    name: str
    dtype: ClassVar[type] = np.float64

    def scores(self, candidates: Candidates) -> np.ndarray:
        found = [self.function(*row) for row in candidates.rows.tolist()]
        try:
            scores = np.array(found, float)
        except (TypeError, ValueError):
            scores = np.array([np.nan])
        if scores.shape != (len(found),) or np.isnan(scores).any():
            raise OarfError(f"{self.name} must return one number for each candidate, and not NaN.")
        return -scores


def function_agent(function: Callable[..., float], shop: Shop, others: Policy) -> Agent:
    """The function's parameters without a default name what it reads, such as ``work_remaining``.

    It decides sequencing, unless it has an attribute ``decides``.
    """
    name = getattr(function, "__name__", type(function).__name__).strip("<>")
    kind = kind_of(getattr(function, "decides", "Sequencing"))
    if kind not in shop_statistics(shop).decisions:
        raise OarfError(f"{name} decides {kind.question}, which this shop never has to.")
    parameters = inspect.signature(function).parameters.values()
    wanted = [one.name for one in parameters if one.default is one.empty]
    try:
        inputs = input_names(shop, wanted)
    except OarfError as error:
        raise OarfError(
            f"The parameters of {name} must be named after properties. {error}"
        ) from None
    scorer = FunctionScorer(Ask(tuple(map(Input, inputs))), {}, function=function, name=name)
    return Agent(replace(others, name=name), {kind: scorer})
