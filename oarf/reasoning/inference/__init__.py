"""Adds to an ontology what follows from it."""

from oarf.ontologies.ontology import Ontology
from oarf.ontologies.terms import OWL, RDF, RDFS


def infer(ontology: Ontology) -> None:
    """Apply subclasses, subproperties and value restrictions until nothing is new."""
    size = 0
    while size < (size := len(ontology)):
        for subject, predicate, value in list(ontology):
            for wider in ontology.values(predicate, RDFS.subPropertyOf):
                ontology.insert((subject, wider, value), None)  # type: ignore[arg-type]
            if predicate == RDF.type:
                for wider in ontology.values(value, RDFS.subClassOf):
                    ontology.insert((subject, RDF.type, wider), None)
                for fixed in ontology.values(value, OWL.hasValue):
                    on = ontology.values(value, OWL.onProperty)[0]
                    ontology.insert((subject, on, fixed), None)  # type: ignore[arg-type]
