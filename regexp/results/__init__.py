"""The run folder, and its views."""
