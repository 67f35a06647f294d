"""Imputation and standardization, learned from one fit's training rows."""

from dataclasses import dataclass, replace
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from regexp.data import tails
from regexp.data.bins import edges, fit_bins, heights
from regexp.data.moments import SAMPLED_ROWS, input_moments, quantiles, target_moments
from regexp.data.rows import Data, Rows
from regexp.data.scaler import Scaler
from regexp.data.tails import Tail

__all__ = ["Scaler", "Scaling", "binned", "fit_scaler", "has_strays", "target_moments"]

# Values that would flatten the rest of their column are left out of its bulk. Under a fixed bound
# they lie FAR_RANGES times the 5%-95% range outside that range. Under `auto`, which must also serve
# a column that is nearly all one value, they lie FAR_DISTANCES typical distances from the median.
FAR_RANGES, FAR_DISTANCES = 20, 40


@dataclass(frozen=True)
class Binning:
    """`counts` are the ramps of each numeric column: fewer than `n_bins` where values are tied.

    They are the same for all of a job's fits, which can then share a stack. With `only`, the ramps
    replace their column.
    """

    n_bins: int
    counts: tuple[int, ...]
    only: bool


@dataclass(frozen=True)
class Scaling:
    """How to scale. Images are `pooled`: one mean and one deviation for all pixels.

    With `clip="strays"`, strays count as gaps and nothing else is bounded.
    """

    clip: float | Literal["auto", "strays"] | None = None
    log_target: bool = False
    pooled: bool = False
    binning: Binning | None = None

    def n_inputs(self, data: Data) -> int:
        """How many inputs a network gets from this data, whichever rows it learns from."""
        return data.x.shape[1] + (sum(self.binning.counts) if self.binning else 0)


# A scaler is kept as long as its rows are.
_fitted: WeakKeyDictionary[Rows, dict[Scaling, Scaler]] = WeakKeyDictionary()


def fit_scaler(rows: Rows, scaling: Scaling) -> Scaler:
    known = _fitted.setdefault(rows, {})
    if scaling not in known:
        known[scaling] = _fit(rows, scaling)
    return known[scaling]


def _fit(rows: Rows, scaling: Scaling) -> Scaler:
    if scaling.binning:
        return _with_bins(rows, replace(scaling, binning=None), scaling.binning)
    sample = rows.thinned(SAMPLED_ROWS).x
    low, middle, high = quantiles(sample, (0.05, 0.5, 0.95))
    if isinstance(scaling.clip, str):
        distances = np.abs(sample - middle)
        (typical,) = quantiles(np.where(distances > 0, distances, np.nan), (0.7,))
        reach = np.where(typical > 0, FAR_DISTANCES * typical, np.inf)
        return _with_tails(rows, scaling, middle, reach)
    fenced = (high > low) & (scaling.clip is not None)
    reach = np.where(fenced, FAR_RANGES * (high - low), np.inf)
    moments = input_moments(rows, middle, middle - low + reach, high - middle + reach)
    bound = np.where(rows.data.numeric, scaling.clip or np.inf, np.inf)
    return replace(_standardizing(rows, scaling, *moments), bound=bound)


def binned(scaling: Scaling, rows: Rows, n_bins: int, only: bool) -> Scaling:
    """With as many ramps as these rows can fill."""
    counts = tuple(len(own) - 1 for own in edges(_numbers(rows, scaling), n_bins))
    return replace(scaling, binning=Binning(n_bins, counts, only))


def _numbers(rows: Rows, plain: Scaling) -> np.ndarray:
    """A sample of the numeric columns, standardized."""
    return fit_scaler(rows, plain).inputs(rows.thinned(SAMPLED_ROWS).x)[:, rows.data.numeric]


def _with_bins(rows: Rows, plain: Scaling, binning: Binning) -> Scaler:
    bins = fit_bins(_numbers(rows, plain), binning.n_bins, binning.counts)
    columns = np.flatnonzero(rows.data.numeric).repeat(binning.counts)
    replaced = np.unique(columns[heights(bins) > 0]) if binning.only else None
    return replace(fit_scaler(rows, plain), binned=columns, bins=bins, replaced=replaced)


def has_strays(rows: Rows, log_target: bool) -> bool:
    scaler = fit_scaler(rows, Scaling("auto", log_target))
    return bool((_furthest(rows, scaler) > scaler.stray).any())


def _standardizing(rows: Rows, scaling: Scaling, centre: np.ndarray, spread: np.ndarray) -> Scaler:
    """A column that is constant or empty in `rows` gets a gain of 0: nothing was learned of it."""
    if scaling.pooled:
        overall = np.sqrt(np.mean(spread**2) + centre.var())
        centre, spread = np.full_like(centre, centre.mean()), np.full_like(spread, overall)
    varies = spread > 1e-14 * np.abs(centre)
    gain = np.where(varies, 1 / np.where(varies & rows.data.numeric, spread, 1), 0)
    y_centre, y_scale = target_moments(rows, scaling.log_target)
    return Scaler(centre, gain, np.full_like(gain, np.inf), y_centre, y_scale, scaling.log_target)


def _furthest(rows: Rows, scaler: Scaler) -> np.ndarray:
    """(columns,): the largest standardized distance."""
    distances = (np.abs(piece.x - scaler.centre) for piece in rows.pieces())
    return np.max([np.fmax.reduce(part, initial=0) for part in distances], axis=0) * scaler.gain


def _with_tails(rows: Rows, scaling: Scaling, middle: np.ndarray, reach: np.ndarray) -> Scaler:
    bulk = _standardizing(rows, scaling, *input_moments(rows, middle, reach, reach))
    found = _tails(rows, bulk)
    if scaling.clip == "strays":
        found = [Tail(True, np.inf, tail.stray) for tail in found]
    if scaling.pooled or not any(tail.kept for tail in found):
        return _bounding(bulk, found)
    # A column whose tail is kept is standardized with its tail, and its limits follow.
    kept, gain = np.array([tail.kept for tail in found]), np.where(bulk.gain > 0, bulk.gain, 1)
    reach = np.where(kept, [tail.stray for tail in found] / gain, reach)
    whole = _standardizing(rows, scaling, *input_moments(rows, middle, reach, reach))
    factors = np.where(kept & (whole.gain > 0), whole.gain / gain, 1)
    rescaled = [
        Tail(tail.kept, max(tail.bound * factor, tails.KNEE), tail.stray * factor)
        for tail, factor in zip(found, factors, strict=True)
    ]
    return _bounding(whole, rescaled)


def _bounding(scaler: Scaler, found: list[Tail]) -> Scaler:
    tailed = [at for at, tail in enumerate(found) if not tail.kept and tail.bound > tails.KNEE]
    return replace(
        scaler,
        bound=np.array([tail.bound for tail in found]),
        stray=np.array([tail.stray for tail in found]),
        tailed=np.array(tailed, dtype=np.int64),
        tail_slope=np.array([found[at].slope for at in tailed]),
    )


def _tails(rows: Rows, bulk: Scaler) -> list[Tail]:
    """One for each column. Indicators never reach the knee."""
    data = rows.data

    def column(at: int) -> np.ndarray:
        return np.nan_to_num((data.x[rows.index, at] - bulk.centre[at]) * bulk.gain[at])

    found, long = [tails.NO_TAIL] * len(bulk.centre), _furthest(rows, bulk) > tails.KNEE
    for at in np.flatnonzero(long).tolist():
        found[at] = tails.by_support(column(at))
    # A class's probability levels off, so only a number can follow a tail.
    if data.n_classes or not long.any():
        return found
    cautious, sample = _bounding(bulk, found), rows.thinned(SAMPLED_ROWS)
    slopes = tails.linear_slopes(cautious.inputs(sample.x), bulk.targets(sample.y), data.numeric)
    fitted = [np.einsum("rc,co->ro", cautious.inputs(part.x), slopes) for part in rows.pieces()]
    residuals, weights = bulk.targets(rows.y) - np.concatenate(fitted), rows.weights
    for at in np.flatnonzero(long).tolist():
        z = column(at)
        effect = residuals + np.outer(tails.bounded(z, found[at]), slopes[at])
        found[at] = tails.by_target(z, found[at], effect, weights)
    return found
