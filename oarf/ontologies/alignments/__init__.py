"""The alignments to other ontologies that ship with oarf, by the IRIs that import them."""

import re
from pathlib import Path

from pyoxigraph import NamedNode

from oarf.ontologies.terms import VOCABULARY

IOF = NamedNode(f"{VOCABULARY.value}/iof")
ALIGNMENTS = {IOF: Path(__file__).with_name("iof.ttl")}
# The imports that need no file beside an alignment, as it restates what it needs of them.
STANDS_FOR = {
    IOF: re.compile(
        r"""https?://(
            spec\.industrialontologies\.org/ontology/(\d+/)?(
                core/Core | core/meta/AnnotationVocabulary | productionplanning/ProductionPlanning
            )
            | purl\.obolibrary\.org/obo/bfo(/2020/bfo(-core)?)?
        )(\.owl|\.rdf)?[\#/]?""",
        re.VERBOSE,
    )
}
