"""Rank-normalized split R-hat and bulk effective sample size (Vehtari et al., 2021).

draws: (chains, draws) of one quantity.
"""

import numpy as np

# Chains agree at this R-hat or below, and have moved enough at this many effective draws.
GOOD_RHAT, GOOD_ESS = 1.05, 100


def _split(draws: np.ndarray) -> np.ndarray:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


def _normal_scores(draws: np.ndarray) -> np.ndarray:
    from scipy.special import ndtri

    _, value, counts = np.unique(draws, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - (counts - 1) / 2)[value].reshape(draws.shape)
    return ndtri((ranks - 3 / 8) / (draws.size + 1 / 4))


def _variances(draws: np.ndarray) -> tuple[float, float]:
    """Within the chains, and the overestimate that adds the spread between them."""
    within = draws.var(1, ddof=1).mean()
    return within, draws.var(1).mean() + draws.mean(1).var(ddof=1)


def rhat(draws: np.ndarray) -> float:
    """The worse of the bulk's and the tails'. Chains that never move give infinity."""
    halves = _split(draws)
    folded = np.abs(halves - np.median(halves))
    pairs = (_variances(_normal_scores(values)) for values in (halves, folded))
    return max(np.sqrt(total / within) if within > 1e-12 else np.inf for within, total in pairs)


def ess(draws: np.ndarray) -> float:
    """Autocorrelations are summed in pairs while those stay positive and falling (Geyer)."""
    scores = _normal_scores(_split(draws))
    n, (within, total) = scores.shape[1], _variances(scores)
    if within <= 1e-12:
        return 1.0
    power = np.abs(np.fft.rfft(scores - scores.mean(1, keepdims=True), 2 * n)) ** 2
    rho = 1 - (within - np.fft.irfft(power)[:, :n].mean(0) / n) / total
    rho[0] = 1
    pairs = rho[: max(1, (n - 1) // 2) * 2].reshape(-1, 2).sum(1)
    end = int(np.argmax(pairs <= 0)) if (pairs <= 0).any() else len(pairs) - 1
    time = 2 * np.minimum.accumulate(pairs[:end]).sum() - 1 + max(rho[2 * end], 0)
    return scores.size / max(time, 1 / np.log10(scores.size))
