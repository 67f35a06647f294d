"""Rows as scaled tensors, and the order in which a stack's groups see them."""

from collections.abc import Callable, Iterator, Sequence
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
DRAWN_ROWS = 2**19
Scaled = tuple[Rows, Scaler]


def scaled_targets(rows: Rows, scaler: Scaler) -> Tensor:
    """(rows, outputs): standardized numbers, 0 or 1 for two classes, or one-hot for more."""
    if rows.data.task == "regression":
        return torch.from_numpy(scaler.targets(rows.y))
    classes = [1] if rows.data.task == "binary" else np.arange(rows.data.n_classes)
    return torch.from_numpy(rows.y[:, None] == classes)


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
        for piece in rows.pieces():
            x[start : start + len(piece)] = torch.from_numpy(scaler.inputs(piece.x))
            start += len(piece)
    start_of = dict(zip(distinct, starts, strict=True))
    return Table(x, y, row_weights, data.task), np.array([start_of[each] for each in sets])


def whole(sets: Sequence[Scaled], like: Tensor, width: int = 0) -> Batch:
    """All of each group's rows, padded with rows of no weight to `width` or the longest."""
    table, starts = _table(sets, like)
    lengths = np.array([len(rows) for rows, _ in sets])
    places = np.arange(max(width, lengths.max()))
    rows = np.where(places < lengths[:, None], starts[:, None] + places, len(table.x) - 1)
    no_noise = like.new_zeros(len(sets), dtype=torch.long)
    return Batch(table, torch.from_numpy(rows).to(like.device), no_noise)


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


class Feed:
    """Batches for the groups that `leaders` stand for, or for those of them still training."""

    def __init__(self, leaders: Sequence[Fit], like: Tensor) -> None:
        self.width, self.noisy = leaders[0].width, bool(leaders[0].strengths.besides_alpha())
        sets = [(fit.train, fit.scaler) for fit in leaders]
        self.all_rows: Tensor | None = None
        if leaders[0].full_batch:
            self.table, self.all_rows, _ = whole(sets, like, self.width)
        else:
            self.table, self.starts = _table(sets, like, self.width)
        orders = {(fit.train, fit.seed): Order(fit) for fit in leaders}
        self.orders = [orders[fit.train, fit.seed] for fit in leaders]

    def keep_(self, groups: np.ndarray) -> None:
        """Serve only these of the present groups from now on."""
        self.orders = [self.orders[at] for at in groups]
        if self.all_rows is None:
            self.starts = self.starts[groups]
        else:
            self.all_rows = self.all_rows[groups]

    def batches(self, n_steps: int) -> Iterator[Batch]:
        most = max(1, DRAWN_ROWS // (len(self.orders) * self.width))
        for done in range(0, n_steps, most):
            count = min(most, n_steps - done)
            for rows, offsets in zip(self._rows(count), self._noise_offsets(count), strict=True):
                yield Batch(self.table, rows, offsets)

    def _rows(self, n_steps: int) -> Sequence[Tensor]:
        if self.all_rows is not None:
            return [self.all_rows] * n_steps
        return self._by_step(self._draw(Order.rows, n_steps) + self.starts[:, None])

    def _noise_offsets(self, n_steps: int) -> Sequence[Tensor]:
        if not self.noisy:
            return [self.table.x.new_zeros(len(self.orders), dtype=torch.long)] * n_steps
        return self._by_step(self._draw(Order.noise_offsets, n_steps))

    def _draw(self, draw: Callable[[Order, int], np.ndarray], n_steps: int) -> np.ndarray:
        """(steps, groups, ...). Groups that share an order draw from it once."""
        drawn = {order: draw(order, n_steps) for order in set(self.orders)}
        return np.stack([drawn[order] for order in self.orders], axis=1)

    def _by_step(self, values: np.ndarray) -> Sequence[Tensor]:
        return torch.from_numpy(values).to(self.table.x.device).unbind()
