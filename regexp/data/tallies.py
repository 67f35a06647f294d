"""Tables that list each combination of values once, with a count of how often it occurs.

Such a row is no record to be held out whole: new data has the same combination again. So it is
unfolded, and splits and resamples then divide what it counts.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regexp.data.columns.identifiers import is_whole
from regexp.data.copies import arise_by_chance, count_distinct, shuffled
from regexp.data.randomness import stream
from regexp.data.tables import Table

# Beyond this many rows, what is counted is dealt into random lots, each a small table of counts.
MOST_ROWS, FEWEST_LOTS = 20_000, 40
# A tally's rows, its combinations, and those that chance would fill are within this factor.
ALIKE = 3


class Unfolding(NamedTuple):
    """For each new row: the table's row that it comes from, its weight, and perhaps its lot."""

    origins: np.ndarray
    weights: np.ndarray
    lots: np.ndarray | None

    def applied(self, table: Table) -> Table:
        note = (
            f"The {len(table.y):,} rows tally {self.weights.sum():,.0f} cases. They were unfolded "
            f"into {len(self.origins):,} rows, so that the holdout and the folds divide the cases."
        )
        return replace(
            table,
            x=table.x[self.origins],
            y=table.y[self.origins],
            weights=self.weights,
            source_rows=table.source_rows[self.origins],
            notes=(*table.notes, note),
        )


def are_counts(weights: np.ndarray) -> bool:
    return 1 < weights.max() < 2**53 and is_whole(weights)


def is_tally(columns: Sequence[np.ndarray], counts: np.ndarray) -> bool:
    """`columns` are the inputs and the targets.

    A survey's weights may be whole too. But its people share few of the combinations that chance
    would give so many, or else many rows have each combination.
    """
    n_cases = int(min(counts.sum(), MOST_ROWS + ALIKE * len(counts)))
    places = (np.arange(n_cases) + 0.5) * counts.sum() / n_cases
    origins = np.searchsorted(counts.cumsum(), places)
    n_own = count_distinct(each[origins] for each in columns)
    n_by_chance = count_distinct(shuffled(each[origins] for each in columns))
    copies_are_chance = arise_by_chance(n_cases, n_own, n_by_chance)
    return copies_are_chance and max(n_by_chance, len(counts[counts > 0])) <= ALIKE * n_own


def unfolding(weights: np.ndarray) -> Unfolding:
    counts = weights.astype(np.int64)
    if weights.sum() <= MOST_ROWS:
        origins = np.repeat(np.arange(len(counts)), counts)
        return Unfolding(origins, np.ones(len(origins)), None)
    n_lots = max(FEWEST_LOTS, MOST_ROWS // len(counts))
    dealt = stream((), "lots").multinomial(counts, np.full(n_lots, 1 / n_lots))
    origins, lots = np.nonzero(dealt)
    return Unfolding(origins, dealt[origins, lots].astype(float), lots)
