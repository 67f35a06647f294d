"""What the fits of `resample=curve` predict, for the holdout and for training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regexp.statistics.decomposition import convex_part, gap
from regexp.statistics.intervals import Design

# The variance at N rows over that between the copies plus that between the thirds.
FIRST_ORDER = 4 / 7


@dataclass(frozen=True, eq=False)
class Replicates:
    """Outputs for some rows, as (training sets, seeds, rows, outputs), every fit seeded apart.

    `whole` were trained on all rows, `copies` on bootstrap copies, and each three `thirds` in a row
    on the rows outside one part of a division into three.
    """

    whole: np.ndarray
    copies: np.ndarray
    thirds: np.ndarray
    y: np.ndarray
    design: Design

    @cached_property
    def partial(self) -> np.ndarray:
        """The copies and then the thirds."""
        return np.concatenate([self.copies, self.thirds])

    @property
    def by_division(self) -> np.ndarray:
        """The thirds as (3, divisions, seeds, rows, outputs)."""
        return self.thirds.reshape(-1, 3, *self.thirds.shape[1:]).swapaxes(0, 1)

    def variance(self, z: np.ndarray) -> np.ndarray:
        """(..., rows), along the first axis of some of these outputs."""
        centre = self.whole[0, 0] if self.y.ndim == 2 else 0
        return gap(z.astype(float) - centre, convex_part(self.y))


@dataclass(frozen=True, eq=False)
class Probes(Replicates):
    """For training rows. `left_out` is (partial sets, rows): which sets lack which rows."""

    left_out: np.ndarray

    def unseen(self, values: np.ndarray) -> tuple[np.ndarray, Design]:
        """Each row's mean of (partial sets, seeds, rows) over the sets that lack it; its design."""
        counts = self.left_out.sum(0)
        means = (values.mean(1) * self.left_out).sum(0) / np.maximum(counts, 1)
        return means, Design(self.design.weights * counts, self.design.clusters)


def ratio(part: float | np.ndarray, total: float | np.ndarray) -> float:
    """0 where there is no total, as for a fit that never errs."""
    return float(part / total) if total > 0 else 0
