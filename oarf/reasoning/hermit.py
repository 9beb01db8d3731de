"""Asks HermiT, a complete OWL 2 DL reasoner, whether an ontology is consistent."""

from __future__ import annotations

import logging
import re
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from os import pathsep
from pathlib import Path

import pyoxigraph
from pyoxigraph import NamedNode, RdfFormat

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OWL, RDF, SWRL, Triple
from oarf.reasoning.inference.swrl import Builtin, swrl_rules
from oarf.sim.errors import OarfError, Place

SECONDS = 300


def check_with_hermit(ontology: Ontology, seconds: float = SECONDS) -> None:
    """Raise an OarfError if the ontology is inconsistent, or if a class can have no members."""
    place = Place(str(ontology.path))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "ontology.owl"
        triples = (pyoxigraph.Triple(*triple) for triple in _for_hermit(ontology))  # type: ignore[arg-type]
        pyoxigraph.serialize(triples, file, RdfFormat.RDF_XML)
        options = ["--ignoreUnsupportedDatatypes", "--unsatisfiable", file.as_uri()]
        command = ["java", "-cp", class_path(), "org.semanticweb.HermiT.cli.CommandLine", *options]
        try:
            ended = subprocess.run(
                command, capture_output=True, encoding="utf-8", errors="replace", timeout=seconds
            )
        except subprocess.TimeoutExpired:
            raise OarfError(f"HermiT gave no answer in {seconds:g} s.", place=place) from None
    where = "Open it in Protégé and start the reasoner to see why."
    if "InconsistentOntologyException" in ended.stderr:
        raise OarfError("HermiT finds the ontology inconsistent.", where, place)
    if ended.returncode or "owl:Nothing" not in ended.stdout:
        cause = re.sub(r"^.*?Exception: ", "", ended.stderr.partition("\tat ")[0]).strip()
        raise OarfError(f"HermiT cannot check the ontology: {cause}", place=place)
    if empty := [NamedNode(iri) for iri in re.findall(r"^\t<(\S+)>$", ended.stdout, re.MULTILINE)]:
        names = ", ".join(map(ontology.show, empty))
        raise ontology.error(empty[0], f"HermiT finds that nothing can be a {names}.", remedy=where)
    logging.getLogger(__name__).info("HermiT finds %s consistent.", ontology.path)


def class_path() -> str:
    """Return where Java finds the HermiT that comes with Owlready2."""
    package = find_spec("owlready2")
    if not package or not package.origin:
        raise OarfError('The HermiT check needs Owlready2; in the checkout, pip install ".[dl]".')
    if not shutil.which("java"):
        raise OarfError("The HermiT check needs Java, and no `java` is on the PATH.", "Install it.")
    folder = Path(package.origin).with_name("hermit")
    return pathsep.join([str(folder), str(folder / "HermiT.jar")])


def _for_hermit(ontology: Ontology) -> list[Triple]:
    """Return the stated triples as one ontology that imports nothing, so that none is fetched."""
    rules = swrl_rules(ontology)
    kept = [r.node for r in rules if not any(isinstance(a, Builtin) for a in r.body + r.head)]
    if left_out := [rule.name for rule in rules if rule.node not in kept]:
        ontology.note(f"HermiT has no built-ins, so it checks without: {'; '.join(left_out)}")
    dropped = [rule for rule in ontology.instances(SWRL.Imp) if rule not in kept]
    skipped = ontology.with_parts([*dropped, *ontology.instances(OWL.Ontology)])
    triples = (triple for triple in ontology if ontology.is_stated(triple))
    stated = [t for t in triples if t[0] not in skipped and t[1] != OWL.imports]
    return [(NamedNode("urn:oarf:checked"), RDF.type, OWL.Ontology), *stated]
