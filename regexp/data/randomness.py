"""Random streams, named by what they are for."""

import numpy as np


def stream(seed: tuple[int, ...], purpose: str) -> np.random.Generator:
    """Independent random numbers for each seed and purpose."""
    return np.random.default_rng([*purpose.encode(), len(seed), *seed])
