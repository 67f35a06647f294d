"""`regexp cv`."""
