"""One rule for the holdout, the folds, the stopping set and the resamples.

Units (a group, a moment, or the copies of a row) are put in a line, and the line is cut. In time
the line is the calendar. Otherwise it is random, with each class spread evenly along it.
"""

from collections.abc import Sequence

import numpy as np

from regexp.data.rows import Rows

Rng = np.random.Generator
N_PERIODS = 20
# Folds whose sizes differ by more than this share are dealt instead of cut.
UNEVEN = 0.1


def n_units(rows: Rows) -> int:
    return len(np.unique(rows.units))


def _line(rows: Rows, first: np.ndarray, sizes: np.ndarray, rng: Rng) -> np.ndarray:
    """The units in order. `first` is a row of each, and `sizes` are their numbers of rows."""
    line = rng.permutation(len(first))
    if not rows.data.n_classes:
        return line
    labels, sizes, place = rows.y[first][line], sizes[line], np.empty(len(line))
    for label in np.unique(labels):
        own = sizes[labels == label]
        place[labels == label] = (own.cumsum() - own / 2) / own.sum()
    return line[np.argsort(place, kind="stable")]


def _parts(rows: Rows, cuts: Sequence[float] | np.ndarray, rng: Rng | None) -> np.ndarray:
    """Each row's part, when the line is cut at these shares of its rows. No part is empty."""
    _, first, unit, sizes = np.unique(rows.units, True, True, True)
    line = np.arange(len(first)) if rng is None else _line(rows, first, sizes, rng)
    middles = sizes[line].cumsum() - sizes[line] / 2
    before = np.arange(1, len(cuts) + 1)
    spare = np.searchsorted(middles, np.multiply(cuts, len(rows))) - before
    edges = np.maximum.accumulate(spare.clip(0, len(line) - len(cuts) - 1)) + before
    part = np.empty(len(line), dtype=int)
    part[line] = np.searchsorted(edges, np.arange(len(line)), side="right")
    return part[unit]


def _dealt(rows: Rows, n_parts: int, rng: Rng) -> np.ndarray:
    """Each row's part. Large units go to the emptiest part, and the line fills the rest."""
    _, first, unit, sizes = np.unique(rows.units, True, True, True)
    part, filled = np.full(len(first), -1), np.zeros(n_parts)
    for own in np.lexsort((rng.permutation(len(first)), -sizes)):
        if sizes[own] <= UNEVEN * _level(filled, len(rows)) / 2:
            break
        part[own] = filled.argmin()
        filled[part[own]] += sizes[own]
    small, room = np.flatnonzero(part < 0), np.maximum(_level(filled, len(rows)) - filled, 0)
    line = small[_line(rows, first[small], sizes[small], rng)]
    part[line] = np.searchsorted(room.cumsum(), sizes[line].cumsum() - sizes[line] / 2)
    return part[unit]


def _level(filled: np.ndarray, n_rows: int) -> float:
    """The size to which the emptier parts rise when all other rows are poured in."""
    poured = n_rows - filled.sum()
    return ((poured + np.sort(filled).cumsum()) / np.arange(1, len(filled) + 1)).min()


def hold_out(rows: Rows, fraction: float, rng: Rng) -> tuple[Rows, Rows]:
    """(the rest, about `fraction` of the rows): the latest ones, in time."""
    taken = _parts(rows, [1 - fraction], None if rows.data.timed else rng) == 1
    return rows.take(~taken), rows.take(taken)


def folds(rows: Rows, n_folds: int, rng: Rng) -> list[tuple[Rows, Rows]]:
    """(training, validation) rows. In time, each period is predicted from all that came before."""
    if rows.data.timed:
        part = _parts(rows, np.arange(1, n_folds + 1) / (n_folds + 1), None)
        return [(rows.take(part <= k), rows.take(part == k + 1)) for k in range(n_folds)]
    part = _parts(rows, np.arange(1, n_folds) / n_folds, rng)
    if np.ptp(sizes := np.bincount(part)) > max(1, UNEVEN * sizes.mean()):
        part = _dealt(rows, n_folds, rng)
    return [(rows.take(part != k), rows.take(part == k)) for k in range(n_folds)]


def clusters(rows: Rows) -> np.ndarray:
    """0, 1, … for sets of rows that can pass as independent: units, or in time, long periods."""
    if not rows.data.timed:
        return np.unique(rows.units, return_inverse=True)[1]
    n_periods = min(N_PERIODS, n_units(rows))
    return _parts(rows, np.arange(1, n_periods) / n_periods, None)


def halves(rows: Rows, rng: Rng) -> tuple[Rows, Rows]:
    if not rows.data.timed:
        return hold_out(rows, 0.5, rng)
    return random_parts(rows, 2, rng)[1]


def random_parts(rows: Rows, n_parts: int, rng: Rng) -> list[tuple[Rows, Rows]]:
    """(the rest, one part), for each part. Classes fall as they may, as in a fresh sample."""
    cluster = clusters(rows)
    part = (rng.permutation(cluster.max() + 1) % n_parts)[cluster]
    return [(rows.take(part != at), rows.take(part == at)) for at in range(n_parts)]


def bootstrap(rows: Rows, rng: Rng) -> Rows:
    """Whole clusters, drawn with replacement."""
    cluster = clusters(rows)
    n = cluster.max() + 1
    copies = np.bincount(rng.integers(n, size=n), minlength=n)
    return rows.take(np.repeat(np.arange(len(rows)), copies[cluster]))
