"""One module a command: which fits it needs, and the tables that their predictions make."""
