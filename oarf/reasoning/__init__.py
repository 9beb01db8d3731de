"""What follows from an ontology: inferred facts, compiled classes, and the derived objective."""
