"""OWL's class expressions and data ranges, read from triples into plain structures."""

from __future__ import annotations

from dataclasses import dataclass

from pyoxigraph import BlankNode, NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.size_limits import MOST_NESTING
from oarf.ontologies.terms import OWL, RDF, RDFS, XSD, Term, as_number, local_name


@dataclass(frozen=True)
class Inverse:
    property: NamedNode


@dataclass(frozen=True)
class Named:
    iri: NamedNode


@dataclass(frozen=True)
class Datatype:
    """``facets`` pairs a name such as ``minInclusive`` with a literal."""

    iri: NamedNode
    facets: tuple[tuple[str, Term], ...] = ()


@dataclass(frozen=True)
class And:
    parts: tuple[Expression, ...]


@dataclass(frozen=True)
class Or:
    parts: tuple[Expression, ...]


@dataclass(frozen=True)
class Not:
    part: Expression


@dataclass(frozen=True)
class OneOf:
    members: tuple[Term, ...]


@dataclass(frozen=True)
class Some:
    property: Property
    filler: Expression


@dataclass(frozen=True)
class Only:
    property: Property
    filler: Expression


@dataclass(frozen=True)
class HasValue:
    property: Property
    value: Term


@dataclass(frozen=True)
class HasSelf:
    property: Property


@dataclass(frozen=True)
class Count:
    """Between ``least`` and ``most`` values of the property belong to ``filler``."""

    property: Property
    least: int
    most: int | None
    filler: Expression


Property = NamedNode | Inverse
Expression = Named | Datatype | And | Or | Not | OneOf | Some | Only | HasValue | HasSelf | Count
THING = Named(OWL.Thing)

_DATATYPES = {
    RDFS.Literal,
    RDF.PlainLiteral,
    RDF.langString,
    RDF.XMLLiteral,
    OWL.real,
    OWL.rational,
}
_COUNTS = {
    OWL.minCardinality: (True, False),
    OWL.maxCardinality: (False, True),
    OWL.cardinality: (True, True),
    OWL.minQualifiedCardinality: (True, False),
    OWL.maxQualifiedCardinality: (False, True),
    OWL.qualifiedCardinality: (True, True),
}
_CONSTRUCTORS = (OWL.intersectionOf, OWL.unionOf, OWL.complementOf, OWL.oneOf, OWL.onProperty)


def definitions(ontology: Ontology, cls: Term) -> list[Expression]:
    """Return each expression that is enough to be a member: equivalent classes and subclasses."""
    narrower = ontology.subjects(RDFS.subClassOf, cls)
    nodes = [
        *ontology.values(cls, OWL.equivalentClass),
        *ontology.subjects(OWL.equivalentClass, cls),
        *(sub for sub in narrower if _is_stated_within(ontology, sub, cls)),
        *_equivalent_to_a_part_of(ontology, cls),
    ]
    found = [expression(ontology, node) for node in nodes if node != cls]
    return sorted({*found, *own_definition(ontology, cls)}, key=repr)


def _equivalent_to_a_part_of(ontology: Ontology, cls: Term) -> list[Term]:
    """Each unnamed class that is said to be equivalent to ``cls and ...``."""
    wholes, cells = set(), [*ontology.holders(RDF.first, cls)]
    seen = {*cells}
    while cells:
        cell = cells.pop()
        found = [w for w in ontology.holders(OWL.intersectionOf, cell) if isinstance(w, BlankNode)]
        wholes.update(found)
        outer = (one for whole in found for one in ontology.holders(RDF.first, whole))
        cells += (new := {*ontology.holders(RDF.rest, cell), *outer} - seen)
        seen |= new
    link = OWL.equivalentClass
    same = (one for w in wholes for one in (*ontology.held(w, link), *ontology.holders(link, w)))
    return [one for one in same if isinstance(one, BlankNode) and one not in wholes]


def _is_stated_within(ontology: Ontology, narrower: Term, cls: Term) -> bool:
    """Whether an axiom says ``narrower SubClassOf cls``, or ``SubClassOf cls and ...``."""
    named = Named(cls) if isinstance(cls, NamedNode) else None
    return any(
        node == cls
        or (isinstance(node, BlankNode) and named in conjuncts(expression(ontology, node)))
        for node in ontology.held(narrower, RDFS.subClassOf)
        if ontology.is_stated((narrower, RDFS.subClassOf, node))
    )


def conjuncts(whole: Expression) -> list[Expression]:
    """Return the parts of an ``and``, however nested. Anything else is its own only part."""
    if isinstance(whole, And):
        return [each for part in whole.parts for each in conjuncts(part)]
    return [whole]


def own_definition(ontology: Ontology, cls: Term) -> list[Expression]:
    """Return what OWL 1 tools put on the name itself, as in ``:A owl:unionOf ( :B :C )``."""
    defined = any(ontology.held(cls, constructor) for constructor in _CONSTRUCTORS)
    return [_constructed(ontology, cls, ())] if defined else []


def expression(ontology: Ontology, node: Term, within: tuple[Term, ...] = ()) -> Expression:
    """Return the class expression or data range that starts at ``node``."""
    if node in within or len(within) > MOST_NESTING:
        problem = f"contains itself or is nested more than {MOST_NESTING} deep. Give a part a name."
        raise ontology.error(within[0], f"a class expression {problem}")
    if isinstance(node, BlankNode):
        return _constructed(ontology, node, within)
    if not isinstance(node, NamedNode):
        raise ontology.error(node, f"{ontology.show(node)} stands where a class is expected.")
    if node in XSD or node in _DATATYPES:
        return Datatype(node)
    if ontology.is_a(node, RDFS.Datatype):
        meaning = ontology.value(node, OWL.equivalentClass)
        return expression(ontology, meaning, (*within, node)) if meaning else Datatype(node)
    return Named(node)


def property_of(ontology: Ontology, node: Term) -> Property:
    inverted = ontology.value(node, OWL.inverseOf) if isinstance(node, BlankNode) else None
    if isinstance(inverted, NamedNode):
        return Inverse(inverted)
    if not isinstance(node, NamedNode):
        raise ontology.error(node, f"{ontology.show(node)} stands where a property is expected.")
    return node


def _constructed(ontology: Ontology, node: Term, within: tuple[Term, ...]) -> Expression:
    def part(inner: Term) -> Expression:
        return expression(ontology, inner, (*within, node))

    for kind, predicate in ((And, OWL.intersectionOf), (Or, OWL.unionOf)):
        if head := ontology.value(node, predicate):
            return kind(tuple(sorted(set(map(part, ontology.items(head))), key=repr)))
    for predicate in (OWL.complementOf, OWL.datatypeComplementOf):
        if inner := ontology.value(node, predicate):
            return Not(part(inner))
    if head := ontology.value(node, OWL.oneOf):
        return OneOf(tuple(sorted(ontology.items(head), key=str)))
    if isinstance(datatype := ontology.value(node, OWL.onDatatype), NamedNode):
        limits = ontology.items(ontology.value(node, OWL.withRestrictions) or RDF.nil)
        facets = [(local_name(p), v) for each in limits for _, p, v in ontology.about(each)]
        return Datatype(datatype, tuple(sorted(facets, key=repr)))
    if on := ontology.value(node, OWL.onProperty):
        along = property_of(ontology, on)
        if filler := ontology.value(node, OWL.someValuesFrom):
            return Some(along, part(filler))
        if filler := ontology.value(node, OWL.allValuesFrom):
            return Only(along, part(filler))
        if (value := ontology.value(node, OWL.hasValue)) is not None:
            return HasValue(along, value)
        if ontology.held(node, OWL.hasSelf):
            return HasSelf(along)
        filler = ontology.value(node, OWL.onClass) or ontology.value(node, OWL.onDataRange)
        for predicate, (is_least, is_most) in _COUNTS.items():
            stated = ontology.value(node, predicate)
            if stated is not None and isinstance(count := as_number(stated), int):
                least, most = count if is_least else 0, count if is_most else None
                return Count(along, least, most, part(filler) if filler else THING)
    remedy = "A restriction needs owl:onProperty and, for example, owl:someValuesFrom."
    raise ontology.error(node, f"a class expression is incomplete. {remedy}")


def parts_of(whole: Expression) -> list[Expression]:
    """Return the expression and everything nested in it."""
    match whole:
        case And(parts) | Or(parts):
            return [whole, *(nested for part in parts for nested in parts_of(part))]
        case Not(part) | Some(_, part) | Only(_, part) | Count(_, _, _, part):
            return [whole, *parts_of(part)]
    return [whole]


def names_in(whole: Expression) -> list[Term]:
    """Return the classes, properties and individuals that an expression names."""
    names: list[Term] = []
    for part in parts_of(whole):
        if along := getattr(part, "property", None):
            names.append(along.property if isinstance(along, Inverse) else along)
        match part:
            case Named(name) | HasValue(_, name):
                names.append(name)
            case OneOf(members):
                names += members
    return names


FACET_SIGNS = {
    "minInclusive": ">=",
    "minExclusive": ">",
    "maxInclusive": "<=",
    "maxExclusive": "<",
}


def wording(ontology: Ontology, whole: Expression | Property) -> str:
    """Return the expression as Protégé shows it: ``oarf:Order and (:tier value 1)``."""

    def say(part: Expression | Property) -> str:
        plain = isinstance(part, NamedNode | Named | Datatype | OneOf)
        return wording(ontology, part) if plain else f"({wording(ontology, part)})"

    match whole:
        case NamedNode():
            return ontology.show(whole)
        case Inverse(inverted):
            return f"inverse {say(inverted)}"
        case Named(iri) | Datatype(iri, ()):
            return say(iri)
        case Datatype(iri, facets):
            limits = (f"{FACET_SIGNS.get(f, f)} {ontology.show(v)}" for f, v in facets)
            return f"{say(iri)}[{', '.join(limits)}]"
        case And(parts) | Or(parts):
            return (" and " if isinstance(whole, And) else " or ").join(map(say, parts))
        case Not(part):
            return f"not {say(part)}"
        case OneOf(members):
            return "{" + ", ".join(map(ontology.show, members)) + "}"
        case Some(along, filler) | Only(along, filler):
            return f"{say(along)} {'some' if isinstance(whole, Some) else 'only'} {say(filler)}"
        case HasValue(along, value):
            return f"{say(along)} value {ontology.show(value)}"
        case HasSelf(along):
            return f"{say(along)} Self"
    bound = "min" if whole.most is None else "exactly" if whole.least == whole.most else "max"
    count = f"{say(whole.property)} {bound} {whole.least if whole.most is None else whole.most}"
    return count if whole.filler == THING else f"{count} {say(whole.filler)}"
