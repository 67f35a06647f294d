"""`regexp spectrum`."""
