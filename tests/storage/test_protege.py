"""What oarf writes, opened and saved again by the library behind Protégé."""

import shutil
from dataclasses import replace

from oarf import load
from oarf.sim.rule import Branch, Input, Membership, Policy, Rule, Term
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation
from tests.support.beliefs import DOWN, RUSH, belief, facet, limit, swrl
from tests.support.reports import EVIDENCE

SYNTAXES = ("turtle", "rdfxml", "owlxml", "functional", "manchester")
STATEMENTS = (
    RUSH,
    DOWN,
    belief("Tardiness", "oarf:weightedBy :margin", "late", importance="Low"),
    belief("WaitingTime", "oarf:appliesTo :Rush ; oarf:during :Down", "rush"),
    limit("FlowTime", "oarf:statistic oarf:Maximum ; oarf:atMost 3000"),
    ":turning oarf:targetUtilisation 0.1 . :shop oarf:horizon 300 .",
    f":Rush rdfs:subClassOf {facet('oarf:tardiness', '<=', 500, 'allValuesFrom')} .",
    swrl("oarf:slack(?o, ?s) ^ swrlb:greaterThan(0, ?s) -> oarf:importance(:late, oarf:High)"),
)


def test_every_syntax_gives_the_same_rewards_and_rules(shop, tmp_path, owl_api):
    project = shop(*STATEMENTS)
    classes = [
        cost.measure.applies_to for cost in project.objective.costs if cost.measure.applies_to
    ]
    terms = (Term(11.23456789, Input("margin", "Log", 1e-7)), Term(-2.5e-20, Input("Slack")))
    branches = (*(Branch(terms, 1.0, (Membership(cls),)) for cls in classes), Branch(terms))
    policy = Policy("learned", (Rule(branches=branches), *project.policy("LeastWork").rules))
    evidence = replace(EVIDENCE, notes=('a "quoted" note', "and a second"))
    project.store_rule(policy, evidence)
    simulation = Simulation(draw(project.shop), project.objective, policy, log=True)
    simulation.run()
    project.write_observations(tmp_path / "run.ttl", simulation.schedule())
    names = ("shop.ttl", "shop.rewards.ttl", "shop.rules.ttl")
    checks = [("check", tmp_path / name) for name in (*names, "run.ttl")]
    saves = [("save", tmp_path / name, tmp_path / "saved" / name) for name in names]

    assert owl_api(("know", project.path), *checks, *saves) == []

    assert len(classes) == 2
    for syntax in SYNTAXES:
        (folder := tmp_path / syntax).mkdir()
        for name in names:
            shutil.copy(tmp_path / "saved" / name / syntax / "shop.owl", folder / name)
        saved, again = (folder / names[1]).read_bytes(), load(folder / "shop.ttl")
        assert not again.derive().edited, syntax
        assert (folder / names[1]).read_bytes() == saved, syntax
        assert again.objective == project.objective, syntax
        assert (again.policy("learned"), again.evidence()) == (policy, evidence), syntax
        assert not again.is_stale(), syntax
        again.store_rule(policy, evidence)
        assert again.rule_names == ["learned", "learned-1"], syntax
