"""A shop together with all that oarf has written about it, for queries."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pyoxigraph import Literal

from oarf.ontologies.documents import Document
from oarf.ontologies.graph import Graph
from oarf.ontologies.loading import add_document
from oarf.ontologies.ontology import Ontology
from oarf.ontologies.syntaxes import parse_file
from oarf.ontologies.terms import OARF, RDF, RDFS, Term, Triple, local_name
from oarf.reasoning.inference import infer
from oarf.sim.errors import OarfError
from oarf.sim.wording import branch_sentence, condition_text
from oarf.storage.decisions_head import head_of
from oarf.storage.families import edited_rules, family_of, is_edited_version
from oarf.storage.paths import SIDECARS, sidecar_iri, sidecar_path
from oarf.storage.rule_individuals import RuleReader
from oarf.storage.rule_labels import is_written_by_oarf

# What evidence still says of a rule that has been edited since its test.
_STILL_TRUE = (RDF.type, OARF.method, OARF.seed, OARF.searchRuns, OARF.hasSimplerVersion)
_FIGURES = (OARF.gain, OARF.amount, OARF.hasMean)  # of a simpler version


def merged_graph(
    shop: Ontology,
    rules: Callable[[], RuleReader],
    rewards: Document | None = None,
    more: Sequence[Document] = (),
) -> Ontology:
    """``rewards`` that were derived in memory take the place of the rewards file."""
    merged = shop.copy()
    for kind in SIDECARS:
        path = sidecar_path(shop.path, kind)
        if kind == "rewards" and rewards:
            merged.include(rewards)
        elif path.exists():
            document = parse_file(path)
            add_document(merged, _up_to_date(merged, document) if kind == "rules" else document)
        merged.prefixes.setdefault(kind, f"{sidecar_iri(shop, kind)}#")
    for document in more:
        add_document(merged, document)
    if merged.all_pairs(OARF.hasBranch):
        try:
            merged.add([*_in_words(merged, rules())], "the rules in words")
        except OarfError as error:
            merged.note(f"The rules cannot be put into words: {error}")
    infer(merged)
    return merged


def split_files(paths: Sequence[Path]) -> tuple[list[Document], list[Path]]:
    """What to infer from, and the files of decisions, which are large and need no inference."""
    heads = {path: head_of(path) if path.is_file() else None for path in paths}
    documents = [head or parse_file(path) for path, head in heads.items()]
    runs = [path for path, head in heads.items() if head]
    if len(runs) > 1:
        raise OarfError(f"{runs[0]} and {runs[1]} name their choices alike; query one at a time.")
    return documents, runs


def _up_to_date(merged: Ontology, document: Document) -> Document:
    """The rules file without what an edit may have outdated: our labels, and test results."""
    file = Graph(document.triples)
    parts = {part for link in (OARF.hasBranch, OARF.hasCondition) for _, part in file.pairs(link)}
    void: set[Triple] = {
        (part, RDFS.label, label)
        for part in parts
        for label in file.held(part, RDFS.label)
        if is_written_by_oarf(label.value)
    }
    verdicts: list[Triple] = []
    for rule in edited_rules(file):
        # One that was kept under another name is the user's own by now, and has no digest.
        if file.held(rule, OARF.digest):
            merged.note(f"{local_name(rule)} has been edited, so it counts as untested.")
        for evidence in file.held(rule, OARF.hasEvidence):
            void |= _with_parts(file, [t for t in file.about(evidence) if t[1] not in _STILL_TRUE])
            verdicts.append((evidence, OARF.verdict, Literal("untested")))
    for figures, _ in file.pairs(OARF.runsAs):
        if is_edited_version(file, figures):
            void |= _with_parts(file, [t for t in file.about(figures) if t[1] in _FIGURES])
    return replace(document, triples=[*(t for t in file if t not in void), *verdicts])


def _with_parts(file: Graph, results: list[Triple]) -> set[Triple]:
    parts = {part for _, _, value in results for part in family_of(file, value)}
    return {*results, *(t for part in parts for t in file.about(part))}


def _in_words(merged: Ontology, reader: RuleReader) -> Iterator[Triple]:
    """Each branch and condition as it is now: a statement, and a label unless it has its own."""
    texts: dict[Term, str] = {}
    for rule, graph in reader.homes.items():
        if graph.held(rule, OARF.hasBranch):
            for at, (node, branch, tests) in enumerate(reader.branches(rule)):
                texts[node] = branch_sentence(branch, at == 0)
                texts |= zip(tests, map(condition_text, branch.conditions), strict=True)
    for node, text in texts.items():
        yield node, OARF.statement, Literal(text)
        if not merged.held(node, RDFS.label):
            yield node, RDFS.label, Literal(text)
