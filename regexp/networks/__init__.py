"""Architectures, their passes, and trained predictors."""
