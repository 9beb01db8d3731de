"""The learners and the solvers. Knows no RDF."""
