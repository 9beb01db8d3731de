"""Finds, in verified schedules, the patterns of who went first."""
