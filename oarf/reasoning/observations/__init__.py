"""Which situations hold, by the SOSA observations that a plant makes of itself."""
