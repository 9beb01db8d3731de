"""Observations in SOSA: those of a simulated run, and those that a plant makes of itself."""
