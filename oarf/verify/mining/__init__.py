"""Mines verified schedules for patterns in which order a machine took first."""
