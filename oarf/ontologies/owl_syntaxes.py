"""Reads OWL/XML, Functional and Manchester syntax through Horned-OWL, as triples.

Horned-OWL departs from Protégé in several small ways. Each function here mends one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from pyoxigraph import BlankNode, RdfFormat, parse

from oarf.ontologies.graph import Graph
from oarf.ontologies.iris import mended_in_xml
from oarf.ontologies.size_limits import QUOTED, Unreadable, check_brackets
from oarf.ontologies.terms import OWL, PREFIXES, RDF, SWRL, SWRLB, Triple
from oarf.ontologies.xml_text import Xml

Parsed = tuple[list[Triple], dict[str, str]]

_VARIABLES = "urn:swrl:var#"
# Manchester syntax also nests without brackets, as in "p some q some C".
_NESTING_WORDS = (
    r"(?<![^\s()])(?P<deeper>some|only|not|min|max|exactly)(?![^\s(<])"
    r"|(?P<ends>,|:\s|\s(?:and|or)\b)"
)


def parse_owl_xml(xml: Xml, base: str) -> Parsed:
    # Protégé appends a relative IRI to xml:base.
    relative = r"(<[\w:]+\s+IRI=[\"']|<IRI>)(?![A-Za-z][\w+.-]*:)"
    text = re.sub(relative, lambda found: found[1] + (xml.base or base), xml.text)
    text = mended_in_xml(text.replace(f' datatypeIRI="{RDF.iri}PlainLiteral"', ""))
    return _parse(text, "owx", "OWL/XML")


def parse_functional(text: str) -> Parsed:
    check_brackets(text)
    implied = (f"Prefix({name}:=<{iri}>) " for name, iri in _undeclared(text))
    return _parse("".join(implied) + text, "ofn", "Functional syntax")


def parse_manchester(text: str) -> Parsed:
    check_brackets(text, words=_NESTING_WORDS)
    implied = (f"Prefix: {name}: <{iri}> " for name, iri in _undeclared(text))
    shorthand = (
        r"\?(?P<variable>[\w-]+)(?![\w:-])"
        r"|(?<![\w:.-])(?P<float>[+-]?\d+(\.\d+)?([eE][+-]?\d+)?)[fF]\b"
        r"|(?P<keyword>\b(?:some|only)\s+)(?P<datatype>integer|decimal|float|string)(?![\w:-])"
    )
    spelt_out = re.sub(f"{QUOTED}|{shorthand}", _spell_out, text)
    return _parse("".join(implied) + spelt_out, "omn", "Manchester syntax")


def _undeclared(text: str) -> list[tuple[str, str]]:
    """Return the standard prefixes that the file may use without declaring them."""
    names = ("owl", "rdf", "rdfs", "xsd", "swrlb")
    return [(n, PREFIXES[n]) for n in names if not re.search(rf"Prefix\s*[(:]\s*{n}:", text)]


def _spell_out(found: re.Match[str]) -> str:
    if found["variable"]:
        # Horned-OWL would read ?gear as the individual :gear, so give it a full IRI.
        return f"?<{_VARIABLES}{found['variable']}>"
    if found["float"]:
        return f'"{found["float"]}"^^xsd:float'
    return f"{found['keyword']}xsd:{found['datatype']}" if found["datatype"] else found[0]


def _parse(text: str, serialization: Any, syntax: str) -> Parsed:
    import pyhornedowl

    try:
        ontology = pyhornedowl.open_ontology_from_string(text, serialization)
        _split_disjointness(ontology)
        quads = parse(ontology.save_to_string("rdf"), RdfFormat.RDF_XML)
        triples: list[Any] = [(quad.subject, quad.predicate, quad.object) for quad in quads]
    except (ValueError, SyntaxError) as error:
        raise _unreadable(str(error), text, syntax) from error
    except BaseException as error:
        # A panic in Rust has no class that can be imported.
        if type(error).__name__ != "PanicException":
            raise
        raise _unreadable(str(error), text, syntax) from error
    return _with_rules_mended(triples), dict(iter(ontology.prefix_mapping))


def _unreadable(message: str, text: str, syntax: str) -> Unreadable:
    line, found = None, ""
    if position := re.search(r"Byte(?:Position|Span)\((\d+)", message):
        data, at = text.encode(), int(position[1])
        line = data.count(b"\n", 0, at) + 1
        found = data[at : at + 40].decode(errors="ignore").partition("\n")[0].strip()
    if expected := re.search(r"positives: \[([^\]]+)\]", message):
        cause = f"expected {' or '.join(expected[1].split(', ')[:4])}"
    else:
        quoted = re.search(r'Error\("(.*?)",', message)
        cause = quoted[1] if quoted else message[:200]
    return Unreadable(f"this is not valid {syntax}: {cause}{f' at {found!r}' * bool(found)}.", line)


def _split_disjointness(ontology: Any) -> None:
    """State disjointness pair by pair: Horned-OWL only keeps the first term apart from the rest."""
    import pyhornedowl.model as model

    kinds: Any = (model.DisjointClasses, model.DisjointDataProperties)
    for component in [annotated.component for annotated in ontology.get_components()]:
        if isinstance(component, kinds) and len(component.first) > 2:
            for pair in combinations(component.first[1:], 2):
                ontology.add_component(type(component)(list(pair)))


def _with_rules_mended(triples: list[Triple]) -> list[Triple]:
    """Put annotations on the rules themselves, and see built-ins of two arguments as such."""
    graph = Graph(triple for triple in triples if isinstance(triple[0], BlankNode))
    dropped, added = set(), list[Triple]()
    for note in graph.subjects(OWL.annotatedTarget, SWRL.Imp):
        dropped.add(note)
        rule = graph.held(note, OWL.annotatedSource)[0]
        added += [(rule, p, v) for _, p, v in graph.about(note) if p not in OWL and p != RDF.type]
    for atom, predicate in graph.pairs(SWRL.propertyPredicate):
        if predicate in SWRLB:
            dropped.add(atom)
            added += _builtin_atom(graph, atom, predicate)
    return [triple for triple in triples if triple[0] not in dropped] + added


def _builtin_atom(graph: Graph, atom: Any, builtin: Any) -> Iterator[Triple]:
    cells = BlankNode(), BlankNode()
    yield from [(atom, RDF.type, SWRL.BuiltinAtom), (atom, SWRL.builtin, builtin)]
    yield from [(atom, SWRL.arguments, cells[0]), (cells[0], RDF.rest, cells[1])]
    yield cells[1], RDF.rest, RDF.nil
    for cell, argument in zip(cells, (SWRL.argument1, SWRL.argument2), strict=True):
        yield cell, RDF.first, graph.held(atom, argument)[0]
