"""One generator of faults for each promise that a schedule must keep."""
