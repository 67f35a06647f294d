"""`regexp bayes`."""
