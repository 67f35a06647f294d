"""Arguments and YAML to typed jobs, and errors to messages."""
