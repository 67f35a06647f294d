"""What to do with the far values of an input: keep them, draw them in, or take them for gaps.

Distances are from the column's centre, in deviations of its bulk. A tail is kept as it is where
the target follows it. Otherwise it is drawn in by a logarithm, which keeps its order, and cut where
too few rows are left to learn from. A stray lies many times further out than all other values.
"""

from dataclasses import dataclass
from types import ModuleType

import numpy as np

# Within this distance nothing is changed, and a tail that is drawn in ends at most SPAN beyond it.
KNEE, SPAN = 4.0, 2.0
# The fewest rows that a network can learn a value's effect from.
SUPPORT = 8
# The jump in distance after which values are strays, and that after which they may be.
STRAY_JUMP, DOUBTFUL_JUMP = 20, 3
# A kept tail goes on to this many times its end, since the next sample may reach further.
ROOM = 2
# Keeping a tail must lower the misfit by this share, and by this many rows' worth besides.
LEAST_GAIN, EVIDENCE = 0.05, 8
MOST_ADJUSTED = 256


@dataclass(frozen=True)
class Tail:
    """Values are bounded at `bound`, and past `stray` they count as gaps."""

    kept: bool
    bound: float
    stray: float

    @property
    def slope(self) -> float:
        """The factor on the logarithm that draws the tail in."""
        return SPAN / max(SPAN, np.log1p(self.bound - KNEE))


NO_TAIL = Tail(False, KNEE, STRAY_JUMP * KNEE)


def drawn_in(z: np.ndarray, slope: np.ndarray | float, library: ModuleType = np) -> np.ndarray:
    """z up to the knee, and then slope·ln(1 + the excess).

    >>> drawn_in(np.array([-3.0, 3.0 + np.e]), 0.5).tolist()
    [-3.0, 4.5]
    """
    inner = z.clip(-KNEE, KNEE)
    return inner + library.sign(z) * slope * library.log1p(library.abs(z - inner))


def by_support(z: np.ndarray) -> Tail:
    """What the column's own values say. z: (rows,), with 0 for a gap."""
    distances = _beyond_the_knee(z)
    supported = distances[max(len(distances) - SUPPORT, 0)]
    (ends,) = np.nonzero(_ends(distances, STRAY_JUMP) & (distances >= supported))
    return Tail(False, supported, STRAY_JUMP * distances[ends[0]])


def bounded(z: np.ndarray, tail: Tail) -> np.ndarray:
    z = np.where(np.abs(z) <= tail.stray, z, 0).clip(-tail.bound, tail.bound)
    return z if tail.kept else drawn_in(z, tail.slope)


def by_target(z: np.ndarray, cautious: Tail, effect: np.ndarray, weights: np.ndarray) -> Tail:
    """Keep the tail as far as a straight line fits the column's `effect` better for it.

    effect: (rows, outputs), the target less what the other inputs explain.
    """
    distances = _beyond_the_knee(z)
    following = np.append(distances[1:], np.inf)
    ends = _ends(distances, DOUBTFUL_JUMP) & (distances > KNEE)
    candidates = [
        Tail(True, ROOM * end, min(STRAY_JUMP * end, max(ROOM * end, np.sqrt(end * beyond))))
        for end, beyond in zip(distances[ends], following[ends], strict=True)
    ]
    misfits = [_misfit(bounded(z, tail), effect, weights) for tail in candidates]
    needed = _misfit(bounded(z, cautious), effect, weights) / (1 + LEAST_GAIN + EVIDENCE / len(z))
    return candidates[np.argmin(misfits)] if min(misfits, default=np.inf) < needed else cautious


def linear_slopes(z: np.ndarray, y: np.ndarray, numeric: np.ndarray) -> np.ndarray:
    """(inputs, outputs): a light ridge on the first numeric inputs, and 0 for the others."""
    used = np.flatnonzero(numeric)[:MOST_ADJUSTED]
    x = z[:, used] - z[:, used].mean(0)
    slopes = np.zeros((z.shape[1], y.shape[1]))
    slopes[used] = np.linalg.solve(x.T @ x + len(used) * np.eye(len(used)), x.T @ y)
    return slopes


def _beyond_the_knee(z: np.ndarray) -> np.ndarray:
    """The knee, then the distances past it, rising."""
    distances = np.abs(z)
    return np.append(KNEE, np.sort(distances[distances > KNEE]))


def _ends(distances: np.ndarray, jump: float) -> np.ndarray:
    """Which of the rising distances are the last, or are followed by such a jump."""
    return np.append(distances[1:] > jump * distances[:-1], True)


def _misfit(column: np.ndarray, effect: np.ndarray, weights: np.ndarray) -> float:
    """The weighted squares that the best straight line leaves."""
    x = column - np.average(column, weights=weights)
    y = effect - np.average(effect, axis=0, weights=weights)
    products = np.einsum("r,ro->o", weights * x, y)
    explained = np.square(products).sum() / max((weights * x * x).sum(), 1e-300)
    return float(np.einsum("r,ro,ro->", weights, y, y) - explained)
