"""Trains many networks at once, as stacks, over all cores or on a GPU."""
