"""YAML and overrides to typed jobs, with every check that needs no data."""
