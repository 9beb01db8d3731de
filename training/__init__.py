"""Makes the rules that ship with the package."""
