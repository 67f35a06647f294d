"""`regexp compare`."""
