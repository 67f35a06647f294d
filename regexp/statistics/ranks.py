"""Methods compared over data sets, whose losses share no unit.

Losses are (data sets, methods), or one method's (data sets,). A failed method has an infinite loss.
scipy is imported where it is used, because that is slow and most commands never get here.
"""

import math

import numpy as np

LEVEL = 0.05


def ranks(losses: np.ndarray) -> np.ndarray:
    """1 for the lowest loss on each data set. Ties share their mean rank."""
    from scipy.stats import rankdata

    return rankdata(losses, axis=1)


def relative_loss(losses: np.ndarray, reference: np.ndarray) -> tuple[float, float, float]:
    """The geometric mean of the ratios, and the 95% Student interval of it; NaN where undefined."""
    from scipy.stats import t

    both = np.concatenate([losses, reference])
    if not (len(both) and np.isfinite(both).all() and (both > 0).all()):
        return np.nan, np.nan, np.nan
    logs = np.log(losses / reference)
    if len(logs) == 1:
        return math.exp(logs[0]), np.nan, np.nan
    reach = t.ppf(1 - LEVEL / 2, len(logs) - 1) * logs.std(ddof=1) / math.sqrt(len(logs))
    mean, low, high = np.exp([logs.mean(), logs.mean() - reach, logs.mean() + reach])
    return mean, low, high


def signed_rank_p(losses: np.ndarray, reference: np.ndarray) -> float:
    """Wilcoxon's two-sided test of the log ratios.

    It takes (a − b)/(|a| + |b|), which has their signs and ranks, and also exists for a loss of 0.
    """
    from scipy.stats import wilcoxon

    differ = losses != reference
    if not differ.any():
        return 1.0
    a, b = losses[differ], reference[differ]
    finite = np.isfinite(a - b)
    gaps = np.divide(a - b, np.abs(a) + np.abs(b), out=np.sign(a - b), where=finite)
    return float(wilcoxon(gaps).pvalue)


def holm(p_values: np.ndarray) -> np.ndarray:
    """P-values that allow for how many there are: the i-th least of m is multiplied by m − i.

    >>> holm(np.array([0.04, 0.01, 0.03])).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p_values)
    scaled = p_values[order] * np.arange(len(p_values), 0, -1)
    corrected = np.empty(len(p_values))
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected


def fewest_data_sets(n_comparisons: int) -> int:
    """How many it takes for a method that wins on all to pass the corrected test, at 2/2ⁿ.

    >>> fewest_data_sets(1), fewest_data_sets(10)
    (6, 9)
    """
    return math.ceil(math.log2(2 * n_comparisons / LEVEL))
