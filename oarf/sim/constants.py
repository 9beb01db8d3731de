"""Numbers that the simulator shares with everything that must compute as it does."""

FAR = 1e9  # how far off a rule sees a due date, horizon or closing time that never comes
TINY = 1e-9  # the least divisor
