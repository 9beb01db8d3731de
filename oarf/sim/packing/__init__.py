"""Turns the frozen shop, world, objective and policy into the kernel's tables."""
