"""Rows as scaled tensors, and the order in which a stack's groups see them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from regexp.data.rows import Rows
from regexp.data.scaling import Scaler
from regexp.networks.losses import LOSSES
from regexp.training.fit import Fit

N_DICE = 2**18
GATHER_CELLS = 2**17


class Batch(NamedTuple):
    """x: (groups, rows, inputs + 1), ending in ones; y: (groups, 1, outputs, rows).

    pull: (groups, 1, 1, rows), each row's share of the mean times the loss's factor.
    dice: (groups,), below N_DICE, from which this step's noise is looked up.
    """

    x: Tensor
    y: Tensor
    pull: Tensor
    dice: Tensor


def write_inputs_(x: Tensor, rows: Rows, scaler: Scaler) -> None:
    """Fill the top of x, (at least rows, inputs + 1), but for its last column."""
    start = 0
    for piece in rows.pieces():
        x[start : start + len(piece), :-1] = torch.from_numpy(scaler.inputs(piece.x))
        start += len(piece)


def scaled_targets(rows: Rows, scaler: Scaler) -> Tensor:
    """(rows, outputs): standardized numbers, 0 or 1 for two classes, or one-hot for more."""
    if rows.data.task == "regression":
        return torch.from_numpy(scaler.targets(rows.y))
    classes = np.arange(rows.data.n_classes)[-rows.data.n_outputs :]
    return torch.from_numpy(rows.y[:, None] == classes)


def whole(sets: Sequence[tuple[Rows, Scaler]], like: Tensor, width: int = 0) -> Batch:
    """All of each group's rows, padded with rows of no weight to `width` or the longest."""
    data = sets[0][0].data
    width = max(width, *(len(rows) for rows, _ in sets))
    x = like.new_zeros(len(sets), width, sets[0][1].n_inputs + 1)
    y = like.new_zeros(len(sets), 1, data.n_outputs, width)
    pull = like.new_zeros(len(sets), 1, 1, width)
    x[..., -1] = 1
    for group, (rows, scaler) in enumerate(sets):
        write_inputs_(x[group], rows, scaler)
        y[group, 0, :, : len(rows)] = scaled_targets(rows, scaler).T
        share = rows.weights / rows.weights.sum()
        pull[group, 0, 0, : len(rows)] = torch.from_numpy(LOSSES[data.task].factor * share)
    return Batch(x, y, pull, like.new_zeros(len(sets), dtype=torch.long))


class Order:
    """One fit's batches: shuffled epochs end to end, so that every batch is full."""

    def __init__(self, fit: Fit) -> None:
        self.shuffler, self.roller = fit.random("batches"), fit.random("noise")
        self.n_rows, self.width = len(fit.train), fit.width
        self.waiting = np.empty(0, dtype=np.int64)

    def rows(self, n_steps: int) -> np.ndarray:
        """(steps, width) positions among the training rows."""
        wanted = n_steps * self.width
        if (short := wanted - len(self.waiting)) > 0:
            epochs = np.tile(np.arange(self.n_rows), (-(-short // self.n_rows), 1))
            self.shuffler.permuted(epochs, axis=1, out=epochs)
            self.waiting = np.concatenate([self.waiting, epochs.ravel()])
        taken, self.waiting = self.waiting[:wanted], self.waiting[wanted:]
        return taken.reshape(n_steps, self.width)

    def dice(self, n_steps: int) -> np.ndarray:
        return (self.roller.random(n_steps) * N_DICE).astype(np.int64)


class Feed:
    """Batches for the groups that `leaders` stand for, or for those of them still training."""

    def __init__(self, leaders: Sequence[Fit], like: Tensor) -> None:
        self.full_batch, self.width = leaders[0].full_batch, leaders[0].width
        scalers = {fit.train: fit.scaler for fit in leaders}
        self.tables = whole(list(scalers.items()), like, self.width)
        self.table_of = np.array([list(scalers).index(fit.train) for fit in leaders])
        orders = {(fit.train, fit.seed): fit for fit in leaders}
        self.orders = [Order(fit) for fit in orders.values()]
        self.order_of = np.array([list(orders).index((fit.train, fit.seed)) for fit in leaders])
        if not self.full_batch:
            n_rows = like.new_tensor([len(rows) for rows in scalers])
            self.x = self.tables.x.flatten(0, 1)
            self.y = self.tables.y[:, 0].mT.flatten(0, 1)
            self.pull = (self.tables.pull[:, 0, 0] * n_rows[:, None] / self.width).flatten()
        self.keep_(np.arange(len(leaders)))

    def keep_(self, groups: np.ndarray) -> None:
        """Serve only these of the present groups from now on."""
        self.table_of = self.table_of[groups]
        used, self.order_of = np.unique(self.order_of[groups], return_inverse=True)
        self.orders = [self.orders[at] for at in used]
        if self.full_batch:
            same = np.array_equal(self.table_of, np.arange(len(self.tables.x)))
            self.all_rows = [part if same else part[self.table_of] for part in self.tables[:3]]

    def batches(self, n_steps: int) -> Iterator[Batch]:
        if self.full_batch:
            x, y, pull = self.all_rows
            yield from (Batch(x, y, pull, dice) for dice in self._dice(n_steps))
            return
        # Gathering many steps at once saves calls; gathering too many would leave the cache.
        run = max(1, GATHER_CELLS // (len(self.table_of) * self.width * self.x.shape[1]))
        positions = self._by_group([order.rows(n_steps) for order in self.orders])
        positions += torch.as_tensor(self.table_of * self.tables.x.shape[1]).to(positions)[:, None]
        for index, dice in zip(positions.split(run), self._dice(n_steps).split(run), strict=True):
            steps, groups, width = index.shape
            index = index.reshape(-1)
            x = self.x.index_select(0, index).view(steps, groups, width, -1)
            y = self.y.index_select(0, index).view(steps, groups, 1, width, -1).mT.contiguous()
            pull = self.pull.index_select(0, index).view(steps, groups, 1, 1, width)
            yield from map(Batch, x, y, pull, dice)

    def _dice(self, n_steps: int) -> Tensor:
        return self._by_group([order.dice(n_steps) for order in self.orders])

    def _by_group(self, by_order: list[np.ndarray]) -> Tensor:
        stacked = np.stack([by_order[at] for at in self.order_of], axis=1)
        return torch.from_numpy(stacked).to(self.tables.x.device)
