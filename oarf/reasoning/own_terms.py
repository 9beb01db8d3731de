"""Which of the user's terms may be properties of their own, and what each is called."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from pyoxigraph import Literal, NamedNode

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, OWL, SOSA, STANDARD, Term, local_name
from oarf.ontologies.vocabulary import observables
from oarf.reasoning.inference.swrl import PropertyAtom, swrl_rules
from oarf.sim.naming import spelling

_HOLDERS = (OARF.Machine, OARF.SecondResource, OARF.Group, OARF.Shop)


class OwnTerms:
    """``names`` has the terms that a formula, a SWRL rule or a machine's attribute defines.

    In a domain that is no shop, it also has those that are ``observed``.
    """

    def __init__(self, ontology: Ontology, is_domain: bool) -> None:
        self.ontology, self._is_domain = ontology, is_domain
        self.with_formula = sorted({term for term, _ in ontology.pairs(OARF.formula)}, key=str)

    @cached_property
    def computed(self) -> list[Term]:
        """The data properties to which rules, machines or the shop give a value."""
        ontology = self.ontology
        heads = (head for rule in swrl_rules(ontology) for head in rule.head)
        found = {head.property for head in heads if isinstance(head, PropertyAtom)}
        parts = (part for kind in _HOLDERS for part in ontology.instances(kind))
        found |= {p for one in parts for _, p, v in ontology.about(one) if isinstance(v, Literal)}
        return sorted(filter(self._is_users_value, found), key=str)

    def _is_users_value(self, term: Term) -> bool:
        others = (OWL.ObjectProperty, OWL.AnnotationProperty)
        return _is_users(term) and not any(self.ontology.is_a(term, kind) for kind in others)

    def _observed(self) -> Iterator[Term]:
        ontology = self.ontology
        yield from filter(_is_users, sorted(ontology.instances(SOSA.ObservableProperty), key=str))
        yield from filter(_is_users, sorted(ontology.instances(OWL.DatatypeProperty), key=str))

    @cached_property
    def names(self) -> dict[Term, str]:
        """One that is called like a built-in property keeps its colon, as ``:Slack``."""
        found: dict[Term, str] = {}
        taken: set[str] = set()
        observed = self._observed() if self._is_domain else ()
        for term in dict.fromkeys([*self.with_formula, *self.computed, *observed]):
            name, is_defined = local_name(term), term in (*self.with_formula, *self.computed)
            if not isinstance(term, NamedNode) or term in OARF:
                cause = "oarf:formula belongs on a named property of your own."
                raise self.ontology.error(term, cause, OARF.formula)
            if name in found.values() and term in self.with_formula:
                cause = f"two properties of your own are called {name}"
                raise self.ontology.error(term, cause, remedy="rename one.")
            if name not in found.values() and (is_defined or _stem(name) not in taken):
                found[term] = f":{name}" if name in observables() and not self._is_domain else name
                taken.add(_stem(name))
        return found

    @cached_property
    def _by_stem(self) -> dict[str, str]:
        return {_stem(name): name for name in reversed(self.names.values())}

    def name(self, term: Term) -> str | None:
        """``:urgency`` and ``:hasUrgency`` stand for ``:Urgency``, unless they are defined too."""
        if term in self.names or not _is_users(term) or self.ontology.is_a(term, OWL.Class):
            return self.names.get(term)
        return self._by_stem.get(_stem(local_name(term)))

    @cached_property
    def terms(self) -> dict[str, Term]:
        return {name: term for term, name in self.names.items()}


def _is_users(term: Term) -> bool:
    return isinstance(term, NamedNode) and not term.value.startswith(STANDARD)


def _stem(name: str) -> str:
    return spelling(name[3:] if name.startswith("has") and name[3:4].isupper() else name)
