"""ML_JSS, the schedule language of Jin et al. (2025), extended with time."""
