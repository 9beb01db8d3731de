"""Which classes, properties and SWRL rules depend on what happens while the shop runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

from pyoxigraph import NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, OWL, RDF, RDFS, Term, Triple, is_reserved
from oarf.reasoning.classes.observation_atoms import with_readings
from oarf.reasoning.inference import expressions as owl
from oarf.reasoning.inference.clauses import Origin
from oarf.reasoning.inference.swrl import Atom, ClassAtom, PropertyAtom, SwrlRule, swrl_rules
from oarf.reasoning.names import OBSERVED, Names

_OF_AN_ORDER = (OARF.Order, OARF.forProduct, OARF.fromSource, OARF.atMachine, OARF.inShop)
_WHAT_TO_MAKE = (OARF.forProduct, OARF.hasStep)
_OF_A_RUN = {*OBSERVED, *_OF_AN_ORDER, OARF.hasMachine, OARF.atStep}
# The classes of the vocabulary to which a shop's own axioms and rules add members as it runs.
CONCLUDED = (OARF.Forbidden, OARF.GoesFirst)


class Dependence:
    """Finds the terms and SWRL rules that read run-time values.

    Only these need compiling, since inference has applied all the others.
    """

    def __init__(self, names: Names, also_running: Collection[Term] = ()) -> None:
        self.listed_orders = _listed_orders(names)
        self._running = {*_OF_A_RUN, *also_running, *self.listed_orders, *_own_links(names)}
        self._sources: dict[Term, set[Term]] = {}
        self._names, self._ontology = names, names.ontology
        self._definitions: dict[Term, list[owl.Expression]] = {}
        self._timeless: set[Term] = set()
        self._rules = [*map(with_readings, swrl_rules(names.ontology))]
        self._heads: dict[Term, list[tuple[SwrlRule, Atom]]] = defaultdict(list)
        for rule in self._rules:
            for head in rule.head:
                for term in _concluded(head):
                    self._heads[term].append((rule, head))

    @cached_property
    def running_rules(self) -> list[SwrlRule]:
        """The SWRL rules whose bodies read, however indirectly, an order or an observation."""
        return [rule for rule in self._rules if self.is_of_a_run(*_body_terms(rule))]

    def rules_for(self, term: Term) -> list[tuple[SwrlRule, Atom]]:
        """The running rules that conclude a class or a property, each with that atom."""
        return [pair for pair in self._heads.get(term, ()) if pair[0] in self.running_rules]

    def rules_concluding(self, term: Term) -> list[tuple[SwrlRule, Atom]]:
        return self._heads.get(term, [])

    def is_concluded(self, term: Term) -> bool:
        return term in self._heads

    def inverses(self, along: Term) -> list[NamedNode]:
        ontology = self._ontology
        found = {*ontology.held(along, OWL.inverseOf), *ontology.holders(OWL.inverseOf, along)}
        return sorted((term for term in found if isinstance(term, NamedNode)), key=str)

    def definitions(self, cls: Term) -> list[owl.Expression]:
        if cls not in self._definitions:
            self._definitions[cls] = owl.definitions(self._ontology, cls)
        return self._definitions[cls]

    def chains(self, along: Term) -> list[list[owl.Property]]:
        """The paths whose ends are values of a property: its subproperties and its chains."""
        ontology = self._ontology
        narrower = {
            *ontology.subjects(RDFS.subPropertyOf, along),
            *ontology.subjects(OWL.equivalentProperty, along),
            *ontology.values(along, OWL.equivalentProperty),
        }
        paths = [[term] for term in sorted(narrower - {along}, key=str)]
        paths += map(ontology.items, ontology.values(along, OWL.propertyChainAxiom))
        paths = [] if along in OARF else paths
        return [[owl.property_of(ontology, link) for link in path] for path in paths]

    def sources(self, term: Term) -> set[Term]:
        """The terms from which a class gets its members, or a property its values."""
        if term in OARF and term not in CONCLUDED:
            return set()
        if term not in self._sources:
            self._sources[term] = {
                *(found for whole in self.definitions(term) for found in terms_of(whole)),
                *(_forward(link) for chain in self.chains(term) for link in chain),
                *(found for rule, _ in self._heads.get(term, ()) for found in _body_terms(rule)),
            }
        return self._sources[term]

    def closure(self, *terms: Term) -> set[Term]:
        """The terms, and all that they depend on through their sources and their inverses."""
        seen, waiting = {*terms}, [*terms]
        while waiting:
            term = waiting.pop()
            inverses = () if term in OARF else self.inverses(term)
            waiting += (new := {*self.sources(term), *inverses} - seen)
            seen |= new
        return seen

    def is_of_a_run(self, *terms: Term) -> bool:
        seen = {*terms} - self._timeless
        waiting = [*seen]
        while waiting:
            term = waiting.pop()
            if term in self._running or self._names.attribute(term) or self._names.is_formula(term):
                return True
            waiting += (new := self.sources(term) - seen - self._timeless)
            seen |= new
        self._timeless |= seen
        return False

    def is_settled(self, rule: SwrlRule) -> bool:
        """Whether a rule reads only what is stated of single orders, so inference applied it."""
        ontology, orders = self._ontology, self._names.orders
        if not orders:
            return False
        read = self.closure(*_body_terms(rule))
        if not any(ontology.held(o, link) for o in orders for link in _WHAT_TO_MAKE):
            return not any(term in _OF_A_RUN or self._names.attribute(term) for term in read)
        changing = read & _OF_A_RUN - {OARF.Order, OARF.forProduct, OARF.fromSource}
        return all(changing <= ontology.forward[order].keys() for order in orders)


def _own_links(names: Names) -> set[Term]:
    """The user's properties of which single orders have values."""
    links = {link for node in names.orders for link in names.ontology.forward.get(node, ())}
    return {link for link in links if link not in OARF and not is_reserved(link)}


def _listed_orders(names: Names) -> dict[Term, set[str]]:
    """For each class of the user's, the orders that are in it other than by a definition."""
    ontology, listed = names.ontology, defaultdict(set)
    for node, name in names.orders.items():
        for cls in ontology.held(node, RDF.type):
            is_own = isinstance(cls, NamedNode) and cls not in OARF and not is_reserved(cls)
            if is_own and not is_defined(ontology, (node, RDF.type, cls)):
                listed[cls].add(name)
    return listed


def is_defined(ontology: Ontology, membership: Triple) -> bool:
    """Whether a membership follows from a definition or a rule, which a compiler also follows."""
    origin = ontology.origin(membership)
    if not isinstance(origin, Origin):
        return False
    axiom = origin.clause.axiom
    parts = (part for _, wider in axiom.inclusions for part in owl.conjuncts(wider))
    is_of_itself = any(isinstance(part, owl.Named) and part.iri == membership[2] for part in parts)
    return bool(axiom.rule) or (is_of_itself and axiom.triple[1] not in (RDFS.domain, RDF.type))


def terms_of(whole: owl.Expression) -> Iterator[NamedNode]:
    """Yield the named classes and the properties in a class expression."""
    for part in owl.parts_of(whole):
        if isinstance(part, owl.Named):
            yield part.iri
        elif isinstance(part, owl.Some | owl.Only | owl.HasValue | owl.HasSelf | owl.Count):
            yield _forward(part.property)


def terms_of_atom(atom: Atom) -> list[NamedNode]:
    if isinstance(atom, ClassAtom):
        return [*terms_of(atom.cls)]
    return [atom.property] if isinstance(atom, PropertyAtom) else []


def _concluded(head: Atom) -> list[NamedNode]:
    """The classes that a head gives a member, or the property that it gives a value."""
    if isinstance(head, ClassAtom):
        return [part.iri for part in owl.conjuncts(head.cls) if isinstance(part, owl.Named)]
    return terms_of_atom(head)


def _body_terms(rule: SwrlRule) -> list[NamedNode]:
    return [term for atom in rule.body for term in terms_of_atom(atom)]


def _forward(along: owl.Property) -> NamedNode:
    return along.property if isinstance(along, owl.Inverse) else along
