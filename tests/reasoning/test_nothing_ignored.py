"""Generated axioms: each changes what is derived, is true of the shop already, or is named.

Truth is decided here, by a model checker over the hand-worked shop that shares no code with oarf.
"""

import os
import random
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from oarf.sim.errors import OarfError
from tests.support.beliefs import (
    LATE,
    RUSH,
    belief,
    both,
    denied,
    facet,
    no,
    one_of,
    only,
    restriction,
    some,
    value,
)

AXIOMS = int(os.environ.get("OARF_AXIOMS", "40"))
ONCE_IGNORED = (58, 122, 209, 406, 462, 852)
BELIEFS = (LATE, RUSH, belief("FlowTime", "oarf:appliesTo :Rush"))
KINDS = {
    "oarf:Machine": [":lathe1", ":lathe2", ":saw", ":oven"],
    "oarf:Step": [":cut", ":turn", ":crop", ":bake"],
    "oarf:Product": [":gear", ":shaft"],
    "oarf:Source": [":home", ":export"],
    "oarf:Group": [":turning"],
}
FACTS = {
    "oarf:inGroup": {":lathe1": {":turning"}, ":lathe2": {":turning"}},
    "oarf:runsOn": {":cut": {":saw"}, ":turn": {":turning"}, ":crop": {":saw"}, ":bake": {":oven"}},
    "oarf:hasStep": {":gear": {":cut", ":turn"}, ":shaft": {":crop", ":bake"}},
    "oarf:generates": {":home": {":gear"}, ":export": {":shaft"}},
    "oarf:takes": {":cut": {10}, ":turn": {30}, ":crop": {20}, ":bake": {60}},
    ":margin": {":gear": {2}, ":shaft": {6}},
}
VISITS = [(":gear", ":home", ":cut", ":saw"), (":shaft", ":export", ":crop", ":saw")]
VISITS += [(":gear", ":home", ":turn", lathe) for lathe in (":lathe1", ":lathe2")]
VISITS += [(":shaft", ":export", ":bake", ":oven")]
OF_AN_ORDER = ("oarf:forProduct", "oarf:fromSource", "oarf:atStep", "oarf:atMachine")
OF_AN_ORDER += ("oarf:orderWeight", "oarf:slack", ":margin")
KINDS["oarf:Order"] = [
    (*visit, weight, slack, 2 if visit[0] == ":gear" else 6)
    for visit in VISITS
    for weight in (1, 3)
    for slack in (-10, 0, 10)
]
EVERYTHING = [thing for things in KINDS.values() for thing in things]
# What each kind of thing has, and the kind of the values, or else bounds to compare them with.
LINKS = {
    "oarf:Order": {
        "oarf:forProduct": "oarf:Product",
        "oarf:fromSource": "oarf:Source",
        "oarf:atStep": "oarf:Step",
        "oarf:atMachine": "oarf:Machine",
        "oarf:orderWeight": (2, 5),
        "oarf:slack": (0,),
        ":margin": (4, 9),
    },
    "oarf:Machine": {"oarf:inGroup": "oarf:Group"},
    "oarf:Step": {"oarf:runsOn": "oarf:Machine", "oarf:takes": (15, 90)},
    "oarf:Product": {"oarf:hasStep": "oarf:Step", ":margin": (4, 9)},
    "oarf:Source": {"oarf:generates": "oarf:Product"},
    "oarf:Group": {},
}
OBJECT_LINKS = [
    (kind, link, to) for kind in LINKS for link, to in LINKS[kind].items() if isinstance(to, str)
]


def values(thing, link):
    if isinstance(thing, tuple):
        return {thing[OF_AN_ORDER.index(link)]} if link in OF_AN_ORDER else set()
    return FACTS.get(link, {}).get(thing, set())


def pairs(link):
    return {(thing, found) for thing in EVERYTHING for found in values(thing, link)}


class Class(NamedTuple):
    turtle: str
    has: Callable[[object], bool]


def named(kind):
    return Class(kind, lambda thing: thing in KINDS[kind])


def a_class(rng, kind, depth=2):
    """A class that tells things of one kind apart."""
    form = rng.choice(["link"] * 4 + ["plain"] + ["not", "and", "or"] * (depth > 0))
    if form in ("not", "and", "or"):
        a, b = a_class(rng, kind, depth - 1), a_class(rng, kind, depth - 1)
        return {
            "not": Class(no(a.turtle), lambda x: not a.has(x)),
            "and": Class(both(a.turtle, b.turtle), lambda x: a.has(x) and b.has(x)),
            "or": Class(
                f"[ owl:unionOf ( {a.turtle} {b.turtle} ) ]", lambda x: a.has(x) or b.has(x)
            ),
        }[form]
    if form == "link" and LINKS[kind] and depth >= 0:
        return a_restriction(rng, *rng.choice([*LINKS[kind].items()]), depth)
    if kind == "oarf:Order":
        return Class(":Rush", lambda x: max(values(x, "oarf:orderWeight"), default=0) >= 3)
    if kind == "oarf:Machine" and rng.random() < 0.5:
        return Class(":Lathe", lambda x: x in (":lathe1", ":lathe2"))
    members = rng.sample(KINDS[kind], min(len(KINDS[kind]), rng.choice([1, 2])))
    return Class(one_of(*members), lambda x: x in members)


def a_restriction(rng, link, to, depth):
    if not isinstance(to, str):
        bound, is_above, how = rng.choice(to), rng.random() < 0.5, rng.choice([any, all])
        word = "someValuesFrom" if how is any else "allValuesFrom"
        text = facet(link, ">=" if is_above else "<", bound, word)
        return Class(text, lambda x: how((v >= bound) == is_above for v in values(x, link)))
    form, one, count = rng.randrange(5), rng.choice(KINDS[to]), rng.randrange(3)
    filler = a_class(rng, to, depth - 1)
    return [
        Class(value(link, one), lambda x: one in values(x, link)),
        Class(some(link, filler.turtle), lambda x: any(map(filler.has, values(x, link)))),
        Class(only(link, filler.turtle), lambda x: all(map(filler.has, values(x, link)))),
        Class(restriction(link, "maxCardinality", count), lambda x: len(values(x, link)) <= count),
        Class(restriction(link, "minCardinality", count), lambda x: len(values(x, link)) >= count),
    ][form]


def about_classes(rng):
    kind = rng.choice(["oarf:Order"] * 4 + ["oarf:Machine", "oarf:Step", "oarf:Product"])
    a, b = named(kind), a_class(rng, kind)
    if rng.random() < 0.7:
        part = a_class(rng, kind, 1)
        a = Class(both(kind, part.turtle), lambda x: x in KINDS[kind] and part.has(x))
    atom = "[ a swrl:ClassAtom ; swrl:classPredicate {} ; swrl:argument1 :x ]".format
    rule = ":x a swrl:Variable . [] a swrl:Imp ; swrl:body ( {} ) ; swrl:head ( {} ) .".format
    first, second = ({x for x in EVERYTHING if one.has(x)} for one in (a, b))
    a, b = a.turtle, b.turtle
    return rng.choice(
        [
            (f"{a} rdfs:subClassOf {b} .", first <= second),
            (f"{a} rdfs:subClassOf {b} .", first <= second),
            (f"{a} owl:equivalentClass {both(kind, b)} .", first == second & {*KINDS[kind]}),
            (f"{a} owl:disjointWith {b} .", not first & second),
            (f"[] a owl:AllDisjointClasses ; owl:members ( {a} {b} ) .", not first & second),
            (f"{both(a, b)} rdfs:subClassOf oarf:Forbidden .", not first & second),
            (rule(atom(a), atom(b)), first <= second),
            (rule(atom(a) + atom(b), atom("owl:Nothing")), not first & second),
        ]
    )


def about_properties(rng):
    (kind, link, to), (_, other, _) = rng.sample(OBJECT_LINKS, 2)
    held, others = pairs(link), pairs(other)
    holders, found = [one for one, _ in held], [one for _, one in held]
    domain, range_ = a_class(rng, kind, 1), a_class(rng, to, 1)
    return rng.choice(
        [
            (f"{link} a owl:FunctionalProperty .", len({*holders}) == len(held)),
            (f"{link} a owl:InverseFunctionalProperty .", len({*found}) == len(held)),
            (f"{link} a owl:SymmetricProperty .", False),
            (f"{link} a owl:ReflexiveProperty .", False),
            (f"{link} rdfs:domain {domain.turtle} .", all(map(domain.has, holders))),
            (f"{link} rdfs:range {range_.turtle} .", all(map(range_.has, found))),
            (f"{link} rdfs:subPropertyOf {other} .", held <= others),
            (f"{link} owl:inverseOf {other} .", False),
            (f"{link} owl:propertyDisjointWith {other} .", not held & others),
        ]
    )


def about_individuals(rng):
    kind, link, to = rng.choice([row for row in OBJECT_LINKS if row[0] != "oarf:Order"])
    one, other, target = (rng.choice(KINDS[of]) for of in (kind, kind, to))
    cls = a_class(rng, kind)
    return rng.choice(
        [
            (f"{one} a {cls.turtle} .", cls.has(one)),
            (f"{one} a {cls.turtle} .", cls.has(one)),
            (f"{one} {link} {target} .", target in values(one, link)),
            (denied(one, link, target), target not in values(one, link)),
            (f"{one} owl:sameAs {other} .", one == other),
            (f"{one} owl:differentFrom {other} .", one != other),
        ]
    )


def derived(project):
    return project.shop, project.objective, {note.cause for note in project.ontology.notes}


def test_each_axiom_is_applied_or_implied_or_named(shop):
    *before, notes = derived(shop(*BELIEFS))
    outcomes, ignored = Counter(), []
    for seed in (*range(AXIOMS), *ONCE_IGNORED):
        rng = random.Random(seed)
        axiom, is_true = rng.choice([*[about_classes] * 4, about_properties, about_individuals])(
            rng
        )
        try:
            *after, said = derived(shop(*BELIEFS, axiom))
        except OarfError:
            outcomes["refused"] += 1
            continue
        outcome = "applied" if repr(after) != repr(before) else "noted" if said - notes else ""
        outcomes[outcome or "implied"] += 1
        ignored += [] if outcome or is_true else [f"{seed}: {axiom}"]
    assert not ignored, f"{outcomes}\n" + "\n".join(ignored)
    assert len(outcomes) == 4, outcomes
