"""`regexp train`."""
