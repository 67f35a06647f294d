"""Bias and variance of a model trained on all N rows, from those N rows alone.

To first order, the variance at N is that between bootstrap copies, and also 4/3 of that between
sets that each leave out a third. The bootstrap runs low where a network nearly interpolates, since
a repeated row then adds nothing, and high where it is smooth. The thirds err the other way. So the
estimate is a weighted geometric mean of the two. The expected loss is measured at N itself.
"""

import numpy as np

from regexp.statistics.decomposition import Terms, convex_part, gap, scored_losses
from regexp.statistics.intervals import Design, jackknife_variance

BOOTSTRAP_WEIGHT = 0.6
# The estimate's relative error that no replicate shows: that of this one table, and of the formula.
RELATIVE_ERROR = 0.27
# What doubling the rows can do: the least that it leaves of the variance, and the range of its
# gain in loss, as a share of the last doubling's.
LEAST_LEFT, NEXT_GAIN = 0.45, (0.4, 0.8)


def at_full_size(
    whole: np.ndarray,
    copies: np.ndarray,
    thirds: np.ndarray,
    y: np.ndarray,
    design: Design,
    truth: np.ndarray | None = None,
    noise_variance: float = 0,
) -> Terms:
    """Each of the first three is (training sets, seeds, rows, outputs), every fit seeded apart.

    `whole` were trained on all rows, `copies` on bootstrap copies, and each three `thirds` in a row
    on the rows outside one part of a division into three.
    """
    phi, centre = convex_part(y), whole.mean((0, 1)) if y.ndim == 2 else 0

    def variance_of(z: np.ndarray) -> np.ndarray:
        """(rows,), along the first axis."""
        return gap(z.astype(float) - centre, phi).reshape(-1, len(y)).mean(0)

    losses, noise = scored_losses(whole.astype(float), y, truth, noise_variance)
    expected, by_row = float(design.mean(losses.mean(0))), losses.mean(0) - noise
    by_copies = variance_of(copies)
    by_thirds = 4 / 3 * variance_of(thirds.reshape(-1, 3, *thirds.shape[1:]).swapaxes(0, 1))
    seed = float(design.mean(variance_of(whole.reshape(-1, *whole.shape[2:]))))
    first, second = (max(float(design.mean(each)), 0) for each in (by_copies, by_thirds))
    variance = max(first**BOOTSTRAP_WEIGHT * second ** (1 - BOOTSTRAP_WEIGHT), seed)
    # The variance is a part of the expected loss, of which this table's fits are only one draw.
    expected = max(expected, variance)
    left_out = [variance_of(np.delete(copies, at, axis=0)) for at in range(len(copies))]
    spread = jackknife_variance(design.mean(np.array(left_out))) / 2 + design.se(by_copies) ** 2
    variance_se = variance * np.sqrt(RELATIVE_ERROR**2 + (spread / first**2 if first else 0))

    # This table's model is luckier or less lucky than the average one, as its copies' models are.
    luck = design.mean(scored_losses(copies.astype(float), y, truth, noise_variance)[0]).std(ddof=1)
    expected_se = np.hypot(design.se(by_row), luck)
    terms = _terms(expected, expected_se, variance, variance_se)
    terms |= {"variance_seed": seed, "variance_data": variance - seed}
    if truth is not None:
        terms["noise"] = float(design.mean(noise))
        terms["bias2"] = expected - variance - terms["noise"]
    return terms


def doubled(quarter: Terms, half: Terms, whole: Terms) -> Terms:
    """The terms at twice the rows, if each falls on as it did. Half of a fall is in doubt."""
    earlier = quarter["expected_loss"] - half["expected_loss"]
    last = max(half["expected_loss"] - whole["expected_loss"], 0)
    gain = last * np.clip(last / earlier if earlier > 0 else 1, *NEXT_GAIN)
    left = np.clip(whole["variance"] / half["variance"], LEAST_LEFT, 1) if half["variance"] else 1
    variance = float(whole["variance"] * left)
    expected = float(
        max(whole["expected_loss"] - gain, LEAST_LEFT * whole["expected_loss"], variance)
    )
    variance_se = np.hypot(left * whole["variance_se"], (whole["variance"] - variance) / 2)
    expected_se = np.hypot(whole["expected_loss_se"], (whole["expected_loss"] - expected) / 2)
    return _terms(expected, expected_se, variance, variance_se)


def _terms(expected: float, expected_se: float, variance: float, variance_se: float) -> Terms:
    """The bias is what the variance leaves of the expected loss, and has the errors of both."""
    return Terms(
        expected_loss=expected,
        variance=variance,
        bias2_plus_noise=expected - variance,
        variance_se=float(variance_se),
        bias2_se=float(np.hypot(expected_se, variance_se)),
        expected_loss_se=float(expected_se),
    )
