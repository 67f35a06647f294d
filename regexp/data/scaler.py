"""The map from a table's numbers to a network's, and back."""

from dataclasses import dataclass
from types import ModuleType

import numpy as np

from regexp.data.bins import ramps
from regexp.data.tails import drawn_in


@dataclass(frozen=True, eq=False)
class Scaler:
    """x ↦ clip((x − centre)·gain, ±bound), a gap becoming 0; y ↦ (y − y_centre)/y_scale.

    A standardized value past `stray` counts as a gap. The tails of the columns `tailed` are drawn
    in, each with its `tail_slope`. The `bins` add inputs, one ramp for each column in `binned`.
    The columns `replaced` enter only through their ramps.
    """

    centre: np.ndarray
    gain: np.ndarray
    bound: np.ndarray
    y_centre: np.ndarray
    y_scale: np.ndarray
    log_target: bool
    stray: np.ndarray | None = None
    tailed: np.ndarray | None = None
    tail_slope: np.ndarray | None = None
    binned: np.ndarray | None = None
    bins: np.ndarray | None = None
    replaced: np.ndarray | None = None

    @property
    def sources(self) -> np.ndarray:
        """(n_inputs,): the column of x that each of a network's inputs comes from."""
        columns = np.arange(len(self.centre))
        return columns if self.binned is None else np.concatenate([columns, self.binned])

    @property
    def n_inputs(self) -> int:
        return len(self.sources)

    def arrays(self) -> dict[str, np.ndarray]:
        """By name, so that `Scaler(**arrays, log_target=...)` is this scaler again."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def inputs(self, x: np.ndarray, library: ModuleType = np) -> np.ndarray:
        """(rows, n_inputs). With torch as the `library`, x and the arrays are tensors."""
        z = (x - self.centre) * self.gain
        known = library.abs(z) <= (np.inf if self.stray is None else self.stray)
        z = library.where(known, z, 0).clip(-self.bound, self.bound)
        if self.tailed is not None and self.tail_slope is not None:
            z[:, self.tailed] = drawn_in(z[:, self.tailed], self.tail_slope, library)
        if self.binned is None or self.bins is None:
            return z
        encoded = library.hstack([z, ramps(z[:, self.binned], self.bins)])
        if self.replaced is not None:
            encoded[:, self.replaced] = 0
        return encoded

    def targets(self, y: np.ndarray) -> np.ndarray:
        # A search chooses the logarithm on training rows, and the holdout may go lower.
        with np.errstate(divide="ignore", invalid="ignore"):
            return ((np.log(y) if self.log_target else y) - self.y_centre) / self.y_scale

    def outputs(self, scaled: np.ndarray) -> np.ndarray:
        """A network's outputs (..., outputs) in the target's units. Logits pass unchanged."""
        with np.errstate(over="ignore", invalid="ignore"):
            values = scaled * self.y_scale + self.y_centre
            return np.exp(values) if self.log_target else values
