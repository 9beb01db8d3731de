"""The frozen shop, objective and rule, and the kernel that runs them. Knows no RDF."""
