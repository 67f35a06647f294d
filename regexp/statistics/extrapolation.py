"""Bias and variance of a model trained on all N rows, from those N rows alone.

To first order, the variance between bootstrap copies is that at N, and the variance between sets
that each leave out a third is 3/4 of it: so it is 4/7 of their sum. Two things break that. Where a
network memorizes its rows, replicates that share a row agree near it, as fresh samples would not;
how far a row's own prediction moves when it is left out shows how much is missing. And where the
loss still falls fast with the rows, the replicates, which have fewer, vary more than fits on all.
"""

import numpy as np

from regexp.statistics.decomposition import Terms, scored_losses
from regexp.statistics.disagreement import zero_one_at_full_size
from regexp.statistics.intervals import jackknife_variance
from regexp.statistics.losses import row_losses
from regexp.statistics.replicates import FIRST_ORDER, Probes, Replicates, ratio

# The least that the fall in loss, from the replicates to all rows, leaves of the variance.
LEAST_KEPT = 0.5
# The formula's relative error, which no replicate shows.
RELATIVE_ERROR = 0.15
# What doubling the rows can do: the least that it leaves of the variance, and the range of its
# gain in loss, as a share of the last doubling's.
LEAST_LEFT, NEXT_GAIN = 0.45, (0.4, 0.8)


def at_full_size(
    holdout: Replicates, probes: Probes, truth: np.ndarray | None = None, noise_variance: float = 0
) -> Terms:
    """The expected loss is measured at N itself. `truth` is that of the holdout's rows."""
    design = holdout.design

    def losses_of(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return scored_losses(z.astype(float), holdout.y, truth, noise_variance)

    losses, noise = losses_of(holdout.whole)
    expected = float(design.mean(losses.mean(0)))
    partial_losses = design.mean(losses_of(holdout.partial)[0])
    kept = np.clip(ratio(expected, partial_losses.mean()), LEAST_KEPT, 1)
    (between, between_se), (missing, missing_se) = _between(holdout), _memorized(probes)
    seeds = holdout.whole.reshape(-1, *holdout.whole.shape[2:])
    seed = max(float(design.mean(holdout.variance(seeds))), 0)
    variance = max(float(FIRST_ORDER * kept * (between + missing)), seed)
    relative_se = ratio(np.hypot(between_se, missing_se), between + missing)
    # Errors are factors, so the truth can lie further above than below. Two of these reach both.
    variance_se = variance * np.expm1(2 * np.hypot(RELATIVE_ERROR, relative_se)) / 2

    # This table's model is luckier or less lucky than the average one, as its copies' models are.
    luck = partial_losses[: len(holdout.copies)].std(ddof=1)
    expected_se = np.hypot(design.se(losses.mean(0) - noise), luck)
    terms = _terms(expected, expected_se, variance, variance_se)
    terms |= {"variance_seed": seed, "variance_data": variance - seed}
    if holdout.y.ndim == 1:
        terms |= zero_one_at_full_size(holdout, probes)
    if truth is not None:
        terms["noise"] = float(design.mean(noise))
        terms["bias2"] = terms["bias2_plus_noise"] - terms["noise"]
    return terms


def _between(holdout: Replicates) -> tuple[float, float]:
    """The variance between the copies plus that between the thirds, and its standard error."""
    design, copies = holdout.design, holdout.copies

    def by_row(z: np.ndarray) -> np.ndarray:
        return holdout.variance(z).reshape(-1, len(holdout.y)).mean(0)

    both = by_row(copies) + by_row(holdout.by_division)
    without = np.array([by_row(np.delete(copies, at, axis=0)) for at in range(len(copies))])
    # The thirds are taken to be as uncertain as the copies.
    spread = 2 * jackknife_variance(design.mean(without)) + design.se(both) ** 2
    return max(float(design.mean(both)), 0), float(np.sqrt(spread))


def _memorized(probes: Probes) -> tuple[float, float]:
    """D²/L and its standard error, over the training rows that a replicate left out.

    L is the replicate's loss on such a row, and D the variance between it and the fit on all rows.
    """
    pairs = np.stack(np.broadcast_arrays(probes.whole[0], probes.partial))
    moves, design = probes.unseen(probes.variance(pairs))
    losses, _ = probes.unseen(row_losses(probes.partial.astype(float), probes.y))
    move = max(float(design.mean(moves)), 0)
    share = min(ratio(move, design.mean(losses)), 1)
    return share * move, share * design.se(moves)


def doubled(quarter: Terms, half: Terms, whole: Terms) -> Terms:
    """The terms at twice the rows, if each falls on as it did. Half of a fall is in doubt."""
    earlier = quarter["expected_loss"] - half["expected_loss"]
    last = max(half["expected_loss"] - whole["expected_loss"], 0)
    gain = last * np.clip(last / earlier if earlier > 0 else 1, *NEXT_GAIN)
    left = np.clip(whole["variance"] / half["variance"], LEAST_LEFT, 1) if half["variance"] else 1
    variance = float(whole["variance"] * left)
    # One lucky or unlucky fit can hide the last gain. The variance that goes is gained anyway.
    gain = max(gain, whole["variance"] - variance)
    expected = float(max(whole["expected_loss"] - gain, LEAST_LEFT * whole["expected_loss"]))
    variance_se = np.hypot(left * whole["variance_se"], (whole["variance"] - variance) / 2)
    expected_se = np.hypot(whole["expected_loss_se"], (whole["expected_loss"] - expected) / 2)
    return _terms(expected, expected_se, variance, variance_se)


def _terms(expected: float, expected_se: float, variance: float, variance_se: float) -> Terms:
    """The bias is what the variance leaves of the expected loss, and has the errors of both.

    This table's fit is one draw, and a lucky one's loss is below the variance. That hides the bias.
    """
    shows = variance <= expected
    return Terms(
        expected_loss=expected,
        variance=variance,
        bias2_plus_noise=expected - variance if shows else np.nan,
        variance_se=float(variance_se),
        bias2_se=float(np.hypot(expected_se, variance_se)) if shows else np.nan,
        expected_loss_se=float(expected_se),
    )
