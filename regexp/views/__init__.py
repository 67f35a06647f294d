"""Runs as people see them: the terminal, the sentences and the report."""
