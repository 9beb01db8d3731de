"""The one evaluation: paired runs, baselines, intervals and the verdict. It knows no RDF."""
