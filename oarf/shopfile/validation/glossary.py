"""What the vocabulary itself says of its terms, apart from anything that a user adds."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from pyoxigraph import NamedNode

from oarf.ontologies.loading import read_text
from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OARF, OWL, RDF, Namespace, Term, local_name
from oarf.sim import errors

SCHEMA = Namespace("http://schema.org/")


@cache
def glossary() -> Ontology:
    return read_text(f"<urn:oarf:glossary> a {OWL.Ontology} .")


@cache
def terms() -> dict[str, NamedNode]:
    """Every term of the ``oarf:`` namespace, by local name."""
    declared = (term for term, _ in glossary().pairs(RDF.type) if isinstance(term, NamedNode))
    return {local_name(term): term for term in declared if term in OARF}


def is_unknown(term: Term) -> bool:
    """Whether a term claims to be ours, and is not."""
    return term in OARF and term not in glossary().forward


def either(ontology: Ontology, options: Iterable[Term]) -> str:
    """Return ``oarf:Machine, oarf:Group or oarf:Shop``."""
    *others, last = map(ontology.show, options)
    return f"{', '.join(others)} or {last}" if others else last


def nearest(ontology: Ontology, term: Term, known: Iterable[Term]) -> str:
    """Return `` Did you mean :lathe1?``, or nothing. Only local names are compared."""
    # Sorted so that, of two names that differ only in case, the one written like this term wins.
    is_capital = local_name(term)[:1].isupper()
    named = [other for other in known if isinstance(other, NamedNode) and other != term]
    named.sort(key=lambda other: local_name(other)[:1].isupper() == is_capital)
    by_name = {local_name(other): other for other in named}
    name = errors.nearest(local_name(term), by_name)
    return f" Did you mean {ontology.show(by_name[name])}?" if name else ""
