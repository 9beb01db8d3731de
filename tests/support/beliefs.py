"""A shop whose figures are easy to work by hand, and short ways to write OWL and SWRL for it.

A gear is 10 + 30 = 40 of work and a shaft 20 + 60 = 80. One of each comes every 100, so the mean
work is 60 and an order comes every 50. Of 1,000 orders 800 count, over a window of 40,000. The
mean weight is 2 and the mean margin 4. The saw's load is 30%, each lathe's 15%, the oven's 60%.
"""

import re
import shutil

from oarf import load
from oarf.ontologies.examples import EXAMPLES

FLOOR = """
@prefix : <https://example.org/shop#> .
@prefix oarf: <https://w3id.org/oarf#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix sosa: <http://www.w3.org/ns/sosa/> .
@prefix swrl: <http://www.w3.org/2003/11/swrl#> .
@prefix swrlb: <http://www.w3.org/2003/11/swrlb#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
<https://example.org/shop> a owl:Ontology ; owl:imports <https://w3id.org/oarf> .
:shop a oarf:Shop ; oarf:timeUnit oarf:Minute ; oarf:ordersPerRun 1000 .
:Lathe a owl:Class ; rdfs:subClassOf oarf:Machine .
:turning a oarf:Group .
:lathe1 a :Lathe ; oarf:inGroup :turning .
:lathe2 a :Lathe ; oarf:inGroup :turning .
:saw a oarf:Machine .
:oven a oarf:Machine .
:margin a owl:DatatypeProperty .
:tier a owl:DatatypeProperty .
:gear a oarf:Product ; oarf:hasStep :cut , :turn ; oarf:dueFactor 2 ;
    oarf:weightMix "choice(1: 50%, 3: 50%)" ; :margin 2 ; :tier "gold" .
:cut a oarf:Step ; oarf:position 1 ; oarf:runsOn :saw ; oarf:takes 10 .
:turn a oarf:Step ; oarf:position 2 ; oarf:runsOn :turning ; oarf:takes 30 .
:shaft a oarf:Product ; oarf:hasStep :crop , :bake ; oarf:dueFactor 2 ;
    oarf:weightMix "choice(1: 50%, 3: 50%)" ; :margin 6 ; :tier "plain" .
:crop a oarf:Step ; oarf:position 1 ; oarf:runsOn :saw ; oarf:takes 20 .
:bake a oarf:Step ; oarf:position 2 ; oarf:runsOn :oven ; oarf:takes 60 .
:home a oarf:Source ; oarf:generates :gear ; oarf:timeBetweenOrders "exponential(100)" .
:export a oarf:Source ; oarf:generates :shaft ; oarf:timeBetweenOrders "exponential(100)" .
"""
_FACETS = {">=": "minInclusive", ">": "minExclusive", "<=": "maxInclusive", "<": "maxExclusive"}


def belief(about, more="", name="it", kind="Negative", importance="High"):
    parts = [f"oarf:about {about if ':' in about else 'oarf:' + about}", more]
    parts.append(importance and f"oarf:importance oarf:{importance}")
    return f":{name} a oarf:{kind}Belief ; {' ; '.join(filter(None, parts))} .\n"


def limit(about, more, name="cap"):
    return f":{name} a oarf:Limit ; oarf:about oarf:{about} ; {more} .\n"


def own(name, formula, more=""):
    return f":{name} a sosa:ObservableProperty ; oarf:formula '''{formula} ''' {more} .\n"


def facet(on, sign, bound, how="someValuesFrom"):
    values = (
        "[ a rdfs:Datatype ; owl:onDatatype xsd:decimal ; "
        f"owl:withRestrictions ( [ xsd:{_FACETS[sign]} {bound} ] ) ]"
    )
    return restriction(on, how, values)


def restriction(on, how, value):
    return f"[ a owl:Restriction ; owl:onProperty {on} ; owl:{how} {value} ]"


def value(on, what):
    return restriction(on, "hasValue", what)


def some(on, what):
    return restriction(on, "someValuesFrom", what)


def only(on, what):
    return restriction(on, "allValuesFrom", what)


def no(cls):
    return f"[ owl:complementOf {cls} ]"


def one_of(*members):
    return f"[ owl:oneOf ( {' '.join(members)} ) ]"


def inverse(link):
    return f"[ owl:inverseOf {link} ]"


def denied(subject, link, target):
    parts = f"owl:sourceIndividual {subject} ; owl:assertionProperty {link}"
    return f"[] a owl:NegativePropertyAssertion ; {parts} ; owl:targetIndividual {target} ."


def both(*parts):
    return f"[ a owl:Class ; owl:intersectionOf ( {' '.join(parts)} ) ]"


def defined(name, *parts):
    whole = both(*parts) if len(parts) > 1 else parts[0]
    return f":{name} a owl:Class ; owl:equivalentClass {whole} .\n"


def swrl(text, name="rule", more=""):
    """A rule as Protégé's SWRL tab shows it, in Turtle."""

    def atom(predicate, arguments):
        terms = [f"<urn:swrl:var#{a[1:]}>" if a[0] == "?" else a for a in arguments.split(", ")]
        if predicate.startswith("swrlb:"):
            listed = " ".join(terms)
            return (
                f"[ a swrl:BuiltinAtom ; swrl:builtin {predicate} ; swrl:arguments ( {listed} ) ]"
            )
        first = f"{predicate} ; swrl:argument1 {terms[0]}"
        if len(terms) == 1:
            return f"[ a swrl:ClassAtom ; swrl:classPredicate {first} ]"
        links = ("importance", "forProduct", "fromSource", "atMachine", "inGroup", "customer")
        links += ("runsOn", "needs", "atStep", "inShop")
        links += ("hasBelief", "observedProperty", "hasFeatureOfInterest")
        kind = "Individual" if predicate.endswith(links) else "Datavalued"
        whole = f"swrl:propertyPredicate {first} ; swrl:argument2 {terms[1]}"
        return f"[ a swrl:{kind}PropertyAtom ; {whole} ]"

    body, head = (
        " ".join(atom(*found) for found in re.findall(r"([\w:]+)\(([^)]*)\)", side))
        for side in text.split("->")
    )
    variables = sorted(set(re.findall(r"\?(\w+)", text)))
    declared = "".join(f"<urn:swrl:var#{each}> a swrl:Variable .\n" for each in variables)
    atoms = f"swrl:body ( {body} ) ; swrl:head ( {head} )"
    return f'{declared}[] a swrl:Imp ; rdfs:label "{name}" ; {more} {atoms} .\n'


LATE = belief("Tardiness", name="late")
RUSH = defined("Rush", "oarf:Order", facet("oarf:orderWeight", ">=", 3))
DOWN = defined("Down", "oarf:Shop", facet("oarf:machinesDown", ">=", 1))
TIGHT = defined("Tight", "oarf:Order", facet("oarf:slack", "<", 0))


def example(name, folder, more=""):
    shutil.copytree(EXAMPLES[name].parent, folder, dirs_exist_ok=True)
    (folder / "shop.ttl").write_text(EXAMPLES[name].read_text("utf-8") + more, encoding="utf-8")
    return load(folder / "shop.ttl")
