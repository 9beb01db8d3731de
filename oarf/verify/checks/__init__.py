"""The checks of a schedule. Each yields the earliest faults of one kind."""
