"""Genetic programming with DEAP on our kernel: python -m benchmarks.genetic [SECONDS [ROW...]]

The set-up is the usual one for dispatching rules: ramped half-and-half, depth up to 8, tournaments
of 7, 80% crossover, 15% mutation, elitism, and a fresh run for each generation.
"""

import operator
import random
import sys
import time

import numpy as np
from deap import algorithms, base, creator, gp, tools

from benchmarks.shops import VARIANTS, job_shop
from oarf.agents.bench import Bench
from oarf.agents.inputs import default_inputs
from oarf.agents.rivals import best_textbook
from oarf.agents.statistics import gain
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.rule import Branch, Policy, Rule, Term

POPULATION, ELITE, DEPTH = 500, 10, 8
USUAL = ("TimeUntilDue", "TimeInQueue", "FlowTime", "WorkQueued", "QueueLength")
OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "min": "min", "max": "max"}

creator.create("Cost", base.Fitness, weights=(-1.0,))
creator.create("Tree", gp.PrimitiveTree, fitness=creator.Cost)


def as_policy(tree):
    """The kernel evaluates a class's test as a number, so a tree can stand in for one."""
    nodes = iter(tree)

    def expression():
        node = next(nodes)
        return (OPERATORS[node.name], expression(), expression()) if node.arity else node.value

    score = Term(1.0, DefinedClass("tree", "order", expression()))
    return Policy("genetic", (Rule(branches=(Branch((score,)),)),))


def toolbox_for(names):
    primitives = gp.PrimitiveSet("score", 0)
    for name in OPERATORS:
        primitives.addPrimitive(operator.add, 2, name=name)
    for name in names:
        primitives.addTerminal(name, name=name)
    box = base.Toolbox()
    box.register("new", lambda: creator.Tree(gp.genHalfAndHalf(primitives, 2, 6)))
    box.register("mate", gp.cxOnePointLeafBiased, termpb=0.1)
    box.register(
        "mutate", gp.mutUniform, expr=lambda pset, type_: gp.genGrow(pset, 1, 4), pset=primitives
    )
    for variation in ("mate", "mutate"):
        box.decorate(variation, gp.staticLimit(operator.attrgetter("height"), DEPTH))
    return box


def evolve(bench, rival, seconds):
    names = [one.about for one in default_inputs(bench.shop, bench.objective, Decision.SEQUENCING)]
    box = toolbox_for(dict.fromkeys([*names, *USUAL]))
    most_in_shop = int(2 * bench.evaluate([rival], 6, "tune").peak.max() + 20)
    population, winners = [box.new() for _ in range(POPULATION)], []
    deadline = time.monotonic() + 0.97 * seconds
    while time.monotonic() < deadline:
        unique = {str(tree): tree for tree in population}
        run = range(len(winners) // ELITE, len(winners) // ELITE + 1)
        scores = bench.evaluate(
            [as_policy(tree) for tree in unique.values()], run, "train", most_in_shop
        )
        costs = dict(zip(unique, np.minimum(scores.objective[:, 0], 1e12), strict=True))
        for tree in population:
            tree.fitness.values = (costs[str(tree)],)
        winners += tools.selBest(population, ELITE)
        parents = tools.selTournament(population, POPULATION, 7)
        population = winners[-ELITE:] + algorithms.varOr(
            parents, box, POPULATION - ELITE, 0.8, 0.15
        )
    finalists = winners[-3 * ELITE :]
    means = bench.evaluate([as_policy(tree) for tree in finalists], 30, "select").objective.mean(1)
    return finalists[int(means.argmin())], len(winners) // ELITE


def main(seconds=600, *rows):
    for variant in [VARIANTS[int(row) - 1] for row in rows] or VARIANTS:
        random.seed(1)
        bench = Bench(*job_shop(*variant), seed=1)
        rival = best_textbook(bench)
        tree, generations = evolve(bench, rival, float(seconds))
        found = gain(*bench.evaluate([as_policy(tree), rival], 300, "test").objective)
        print(
            f"{variant}: {found.mean:.1%} over {rival.name}, {len(tree)} nodes, "
            f"{generations} generations",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
