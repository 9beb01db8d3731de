"""A plant's own tables in, and its schedules, lists and rules out."""
