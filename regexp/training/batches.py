"""Rows as scaled tensors, and the order in which a stack's groups see them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from regexp.data.rows import Rows
from regexp.data.scaling import Scaler
from regexp.networks.batch import N_NOISE_OFFSETS, Batch, Table
from regexp.training.fit import Fit

# Drawing the rows of many steps at once saves calls.
DRAWN_ROWS = 2**18
# Scaling this many at a time keeps its copies in the cache.
SCALED_CELLS = 2**15
Scaled = tuple[Rows, Scaler]


def scaled_targets(rows: Rows, scaler: Scaler) -> Tensor:
    """(rows, outputs): standardized numbers, 0 or 1 for two classes, or one-hot for more."""
    if rows.data.task == "regression":
        return torch.from_numpy(scaler.targets(rows.y))
    classes = [1] if rows.data.task == "binary" else np.arange(rows.data.n_classes)
    return torch.from_numpy(rows.y[:, None] == classes)


def write_inputs_(x: Tensor, rows: Rows, scaler: Scaler) -> None:
    size = max(1, SCALED_CELLS // scaler.n_inputs)
    for start in range(0, len(rows), size):
        piece = slice(start, start + size)
        x[piece] = torch.from_numpy(scaler.inputs(rows.take(piece).x))


def _table(sets: Sequence[Scaled], like: Tensor, batch_size: int = 0) -> tuple[Table, np.ndarray]:
    """The distinct sets end to end and then a row of no weight; and where each set starts.

    The weights sum to 1 over a set or, on average, over `batch_size` of its rows.
    """
    distinct = list(dict.fromkeys(sets))
    *starts, end = accumulate((len(rows) for rows, _ in distinct), initial=0)
    data, n_inputs = sets[0][0].data, sets[0][1].n_inputs
    x, y = like.new_zeros(end + 1, n_inputs), like.new_zeros(end + 1, data.n_outputs)
    row_weights = like.new_zeros(end + 1)
    for start, (rows, scaler) in zip(starts, distinct, strict=True):
        own, weights = slice(start, start + len(rows)), rows.weights
        total = len(rows) / batch_size if batch_size else 1
        y[own] = scaled_targets(rows, scaler)
        row_weights[own] = torch.from_numpy(weights / weights.sum() * total)
        write_inputs_(x[own], rows, scaler)
    start_of = dict(zip(distinct, starts, strict=True))
    return Table(x, y, row_weights, data.task), np.array([start_of[each] for each in sets])


def _first_rows(table: Table, sets: Sequence[Scaled], starts: np.ndarray, width: int) -> Batch:
    places, lengths = np.arange(width), np.array([len(rows) for rows, _ in sets])
    rows = np.where(places < lengths[:, None], starts[:, None] + places, len(table.x) - 1)
    no_noise = table.x.new_zeros(len(sets), dtype=torch.long)
    return Batch(table, torch.from_numpy(rows).to(table.x.device), no_noise)


def whole(sets: Sequence[Scaled], like: Tensor, width: int = 0) -> Batch:
    """All of each group's rows, padded with rows of no weight to `width` or the longest."""
    table, starts = _table(sets, like)
    return _first_rows(table, sets, starts, max(width, *(len(rows) for rows, _ in sets)))


class Order:
    """One fit's batches: shuffled epochs end to end, so that every batch is full."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.n_rows, self.width = fit, len(fit.train), fit.width
        self.waiting = np.empty(0, dtype=np.int64)

    @cached_property
    def shuffler(self) -> np.random.Generator:
        return self.fit.random("batches")

    @cached_property
    def noise(self) -> np.random.Generator:
        return self.fit.random("noise")

    def rows(self, n_steps: int) -> np.ndarray:
        """(steps, width) positions among the training rows."""
        wanted = n_steps * self.width
        if (short := wanted - len(self.waiting)) > 0:
            epochs = np.tile(np.arange(self.n_rows), (-(-short // self.n_rows), 1))
            self.shuffler.permuted(epochs, axis=1, out=epochs)
            self.waiting = np.concatenate([self.waiting, epochs.ravel()])
        taken, self.waiting = self.waiting[:wanted], self.waiting[wanted:]
        return taken.reshape(n_steps, self.width)

    def noise_offsets(self, n_steps: int) -> np.ndarray:
        return (self.noise.random(n_steps) * N_NOISE_OFFSETS).astype(np.int64)


@dataclass(frozen=True)
class Steps:
    """A batch's parts over `count` steps, each (count, groups, ...), or None if it stays."""

    count: int
    rows: Tensor | None
    noise_offsets: Tensor | None


class Feed:
    """Batches for the groups that `leaders` stand for, or for those of them still training.

    `batch` stays in place, and is refilled at each step from what `steps` draws.
    """

    def __init__(self, leaders: Sequence[Fit], like: Tensor) -> None:
        first, sets = leaders[0], [(fit.train, fit.scaler) for fit in leaders]
        self.shuffles, self.noisy = not first.full_batch, bool(first.strengths.besides_alpha())
        table, self.starts = _table(sets, like, first.width if self.shuffles else 0)
        self.batch = _first_rows(table, sets, self.starts, first.width)
        orders = {(fit.train, fit.seed): Order(fit) for fit in leaders}
        self.orders = [orders[fit.train, fit.seed] for fit in leaders]

    def keep_(self, groups: np.ndarray) -> None:
        """Serve only these of the present groups from now on."""
        self.orders, self.starts = [self.orders[at] for at in groups], self.starts[groups]
        self.batch = self.batch.of_groups(groups)

    def steps(self, n_steps: int) -> Iterator[Steps]:
        most = max(1, DRAWN_ROWS // self.batch.rows.numel()) if self.shuffles else n_steps
        for done in range(0, n_steps, most):
            count, rows, offsets = min(most, n_steps - done), None, None
            if self.shuffles:
                rows = self._tensor(self._draw(Order.rows, count) + self.starts[:, None])
            if self.noisy:
                offsets = self._tensor(self._draw(Order.noise_offsets, count))
            yield Steps(count, rows, offsets)

    def _draw(self, draw: Callable[[Order, int], np.ndarray], n_steps: int) -> np.ndarray:
        """Groups that share an order draw from it once."""
        drawn = {order: draw(order, n_steps) for order in set(self.orders)}
        return np.stack([drawn[order] for order in self.orders], axis=1)

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.batch.rows.device)
