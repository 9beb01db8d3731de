"""Checks schedules without the simulator, proves them in Coq, and mines them for patterns."""
