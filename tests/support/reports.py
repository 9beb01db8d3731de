"""Small shops with hand-made rules and evidence."""

import html
import re

import oarf
from oarf.evaluation.evidence import Contrast, Evidence, Simpler
from oarf.evaluation.statistics import Estimate, LimitCheck
from oarf.sim.rule import Branch, Condition, Input, Policy, Rule, Term

HEAD = """
@prefix : <https://example.org/works#> . @prefix oarf: <https://w3id.org/oarf#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
<https://example.org/works> a owl:Ontology ; owl:imports <https://w3id.org/oarf> .
:slowCosts a oarf:NegativeBelief ; oarf:about oarf:FlowTime ; oarf:importance oarf:High .
"""
# Shortest first helps the pins and hurts the frames, which take eight times as long.
WORKS = """
:shop a oarf:Shop ; rdfs:label "<script>alert(1)</script>" ; oarf:currentRule oarf:FIFO ;
    oarf:ordersPerRun 300 .
:saw a oarf:Machine ; rdfs:label "<b>x</b>" .
:pin a oarf:Product ; rdfs:label "=1+1" ; oarf:hasStep :cutPin ; oarf:dueFactor 5 .
:frame a oarf:Product ; rdfs:label "a'; --" ; oarf:hasStep :cutFrame ; oarf:dueFactor 5 .
:cutPin a oarf:Step ; oarf:position 1 ; oarf:runsOn :saw ; oarf:takes 5 .
:cutFrame a oarf:Step ; oarf:position 1 ; oarf:runsOn :saw ; oarf:takes 40 .
:pins a oarf:Source ; oarf:generates :pin ; oarf:timeBetweenOrders "exponential(12)" .
:frames a oarf:Source ; oarf:generates :frame ; oarf:timeBetweenOrders "exponential(100)" .
:lateCosts a oarf:NegativeBelief ; oarf:about oarf:Tardiness ; oarf:importance oarf:Low .
:noneForgotten a oarf:Limit ; oarf:about oarf:FlowTime ; oarf:statistic oarf:Maximum ;
    oarf:atMost 5000 .
"""
SHORTEST = Policy("learned", (Rule(branches=(Branch((Term(1.0, Input("Duration", "Log")),)),)),))


def project(folder, turtle=WORKS):
    (folder / "shop.ttl").write_text(HEAD + turtle, encoding="utf-8")
    return oarf.load(folder / "shop.ttl")


def deep_tree(leaves):
    """Halves the range of slack and of duration in turn, as an extracted tree does."""

    def branches(first, end, path):
        if end - first == 1:
            return [Branch((), float(first), path)]
        middle = (first + end) // 2
        terms = (Term(1.0, Input("Slack" if len(path) % 2 else "Duration")),)
        return branches(first, middle, (*path, Condition(terms, below=middle))) + branches(
            middle, end, (*path, Condition(terms, at_least=middle))
        )

    *others, last = branches(0, leaves, ())
    return Policy("learned", (Rule(branches=(*others, Branch((), last.constant))),))


def evidence(verdict="better", recommended="learned", over_textbook=0.05, **more):
    def against(rival, role, gain):
        return Contrast(rival, role, 10.0, Estimate(1.0), Estimate(gain, gain - 0.02, gain + 0.02))

    tested = {
        "test_runs": 250,
        "objective": Estimate(6.0, 5.0, 7.0),
        "comparisons": (against("FIFO", "current", 0.4), against("EDD", "textbook", over_textbook)),
        "simpler": (Simpler(Policy("learned-1", SHORTEST.rules), Estimate(-2.5, -2.6, -2.4)),),
    }
    curve = tuple((100 * n, 6 + 30 / n) for n in range(1, 20))
    known = {} if verdict == "untested" else tested
    return Evidence(verdict, recommended, "search", 0, 2000, curve=curve, **(known | more))


def text_of(path):
    body = path.read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def by_duration(coefficient, name="learned"):
    return Policy(name, (Rule(branches=(Branch((Term(coefficient, Input("Duration")),)),)),))


EVIDENCE = Evidence(
    "better",
    "learned",
    "search",
    seed=3,
    search_runs=2400,
    test_runs=300,
    objective=Estimate(2.5, 2.25, 2.75),
    comparisons=(Contrast("FIFO", "current", 5.0, Estimate(2.5, 2, 3), Estimate(0.5, 0.4, 0.6)),),
    limits=(LimitCheck("cap", "mean FlowTime at most 200", Estimate(150.0), 1.0, "holds", 0.0),),
    simpler=(Simpler(by_duration(1.0, "learned-1"), Estimate(0.25)),),
    curve=((24, 4.5), (48, 3.0)),
    facts=(("agreement", 0.93),),
    trials=(("shaped", 2.9), ("final", 3.4)),
    notes=("second", "first"),
)
