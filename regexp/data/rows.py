"""A data set as arrays, and subsets of its rows."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

Task = Literal["regression", "binary", "multiclass"]


def digest(*arrays: np.ndarray | None) -> str:
    """A checksum of the arrays' shapes and contents."""
    checksum = hashlib.sha256()
    for array in arrays:
        if array is not None:
            checksum.update(repr(array.shape).encode())
            checksum.update(np.ascontiguousarray(array).data)
    return checksum.hexdigest()[:32]


@dataclass(frozen=True, eq=False)
class Data:
    """Unscaled inputs and targets.

    x: (rows, inputs), NaN for a gap; y: (rows, outputs) numbers or (rows,) class indices;
    numeric: (inputs,), false for 0/1 indicators; truth: the noise-free y or the class
    probabilities, where they are known. Rows with the same number in `units` are never divided,
    and if `timed`, those numbers rise with time.
    """

    x: np.ndarray
    y: np.ndarray
    numeric: np.ndarray
    n_classes: int = 0
    weights: np.ndarray | None = None
    truth: np.ndarray | None = None
    units: np.ndarray | None = None
    timed: bool = False

    @property
    def task(self) -> Task:
        if not self.n_classes:
            return "regression"
        return "binary" if self.n_classes == 2 else "multiclass"

    @property
    def n_outputs(self) -> int:
        """Two classes take one logit."""
        return {0: self.y.shape[-1], 2: 1}.get(self.n_classes, self.n_classes)

    @cached_property
    def checksum(self) -> str:
        return digest(self.x, self.y, self.numeric, self.weights, self.units)

    def all_rows(self) -> Rows:
        return Rows(self, np.arange(len(self.x)))


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a data set, perhaps with repeats. Equal contents compare equal."""

    data: Data
    index: np.ndarray

    @cached_property
    def key(self) -> str:
        return self.data.checksum + digest(self.index)

    def __repr__(self) -> str:
        return f"Rows({self.key})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __len__(self) -> int:
        return len(self.index)

    @property
    def x(self) -> np.ndarray:
        return self.data.x[self.index]

    @property
    def y(self) -> np.ndarray:
        return self.data.y[self.index]

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self)) if self.data.weights is None else self.data.weights[self.index]

    @property
    def units(self) -> np.ndarray:
        return self.index if self.data.units is None else self.data.units[self.index]

    @property
    def truth(self) -> np.ndarray | None:
        return None if self.data.truth is None else self.data.truth[self.index]

    def take(self, selection: np.ndarray | slice) -> Rows:
        return Rows(self.data, self.index[selection])

    def thinned(self, most: int) -> Rows:
        """At most `most` of the rows, evenly spaced."""
        if len(self) <= most:
            return self
        return self.take(np.linspace(0, len(self) - 1, most).astype(int))

    def pieces(self, width: int = 0) -> Iterator[Rows]:
        """The rows in order, about a million cells at a time, so that copies stay small.

        `width` is the number of columns that they will grow to.
        """
        size = max(1, 2**20 // max(width, self.data.x.shape[1]))
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))
