"""Learners, and the paired evaluation that judges what they learn. Knows no RDF."""
