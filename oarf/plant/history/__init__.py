"""Holds a model to the plant's own history: fits its delays, and replays its orders."""
