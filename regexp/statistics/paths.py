"""Where to look next along a path of strengths. `values` rise, and a NaN loss is unusable."""

import numpy as np

# A loss that changes by less than this share has stopped changing.
LEVEL = 1e-3
# The weight of the path's steepest stretch, beside 1 for those at the minimum.
SLOPE_WEIGHT = 0.2
# In the values' logarithm: how far a parabola listens, and how far from its bottom values go.
BANDWIDTH, REACH = 0.55, 0.2


def falling_edge(losses: np.ndarray) -> int:
    """−1 or 1 if the minimum is at the lower or the upper end and the loss still falls, else 0.

    >>> falling_edge(np.array([3.0, 2.0, 1.0])), falling_edge(np.array([3.0, 1.0, 1.0]))
    (1, 0)
    """
    if len(losses) < 2 or not np.isfinite(losses).any():
        return 0
    best = int(np.nanargmin(losses))
    if best not in (0, len(losses) - 1):
        return 0
    side = 1 if best else -1
    return side if losses[best - side] > losses[best] * (1 + LEVEL) else 0


def still_moving(end: float, neighbour: float, best: float) -> bool:
    """Whether the loss at an end differs from its neighbour's, by the measure of its height."""
    return abs(end - neighbour) > max(0.1 * (end - best), 10 * LEVEL * best)


def refined(values: np.ndarray, losses: np.ndarray, tolerance: float, n_new: int) -> np.ndarray:
    """`n_new` more values: most where the loss is within `tolerance` of its minimum.

    Some go where it changes fast, so that the curve can be drawn, and none on a high plateau.

    >>> refined(np.array([1.0, 4, 16, 64]), np.array([2.0, 1, 2, 2]), 0.1, 2).round(9).tolist()
    [2.0, 8.0]
    """
    losses = np.where(np.isfinite(losses), losses, np.nanmax(losses))
    logs, excess = np.log(values), np.minimum(losses[:-1], losses[1:]) - losses.min()
    widths, tiny = np.diff(logs), np.finfo(float).tiny
    slopes = np.abs(np.diff(np.log(losses.clip(tiny)))) / widths
    nearness = np.exp(-excess / max(tolerance, LEVEL * losses.min(), 1e-100))
    needs = widths * (nearness + SLOPE_WEIGHT * slopes / max(slopes.max(), tiny))
    pieces = np.ones(len(widths), dtype=int)
    for _ in range(n_new):
        pieces[np.argmax(needs / pieces)] += 1
    inner = [logs[at] + widths[at] * np.arange(1, n) / n for at, n in enumerate(pieces)]
    return np.exp(np.concatenate(inner))


def around_bottom(values: np.ndarray, losses: np.ndarray, n_new: int) -> np.ndarray:
    """Values near the bottom of a local parabola; none if the path has no bottom inside it.

    Training adds noise to each loss, so the lowest one is often not where the curve is lowest.
    """
    usable = np.isfinite(losses) & (losses > 0)
    logs, heights = np.log(values[usable]), np.log(losses[usable])
    if len(logs) < 3:
        return np.empty(0)
    bottom = logs[heights.argmin()]
    for _ in range(2):
        offsets = logs - bottom
        weights = np.exp(-np.square(offsets / BANDWIDTH) / 4)
        powers = np.vander(offsets, 3) * weights[:, None]
        (bend, slope, _), *_ = np.linalg.lstsq(powers, heights * weights)
        if bend < LEVEL:
            return np.empty(0)
        bottom += np.clip(-slope / (2 * bend), -BANDWIDTH, BANDWIDTH)
    new = bottom + REACH * np.linspace(-1, 1, n_new + 2)[1:-1]
    return np.exp(new[(logs[0] < new) & (new < logs[-1])])
