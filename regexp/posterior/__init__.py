"""The penalty as a prior: samplers, the evidence and the polish, on the engine's networks."""
