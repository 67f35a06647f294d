"""Packing work into stacks, and running them on workers and devices."""
