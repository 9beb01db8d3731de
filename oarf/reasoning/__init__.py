"""From an ontology to a shop, its objective and its rules, and back."""
