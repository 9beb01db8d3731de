"""Turns the frozen shop, scenario, objective and policy into the kernel's tables."""
