"""The default learner: searches for a small tree of linear scores directly in the simulator."""

from oarf.agents.search.stages import refine, search

__all__ = ["refine", "search"]
