"""The vocabulary, shapes and examples; reading, querying and writing OWL files."""
