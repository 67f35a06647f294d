"""What a stack of networks is shown in one pass."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from regexp.networks.kernels.vectors import Values

N_NOISE_OFFSETS = 2**18


class Table(NamedTuple):
    """Scaled rows. x: (rows, inputs); y: (rows, outputs); row_weights: (rows,).

    The objective is the sum over a batch's rows of their weight times the loss named `loss`.
    """

    x: Tensor
    y: Tensor
    row_weights: Tensor
    loss: str


class Batch(NamedTuple):
    """rows: (groups, width), positions in the table.

    noise_offsets: (groups,), below N_NOISE_OFFSETS, from which this step's noise is looked up.
    """

    table: Table
    rows: Tensor
    noise_offsets: Tensor

    def of_groups(self, groups: np.ndarray) -> Batch:
        return Batch(self.table, self.rows[groups], self.noise_offsets[groups])

    def take(self, column: Tensor) -> Tensor:
        """A copy of the batch's part of one of the table's tensors: (groups, width, ...)."""
        return column.index_select(0, self.rows.view(-1)).unflatten(0, self.rows.shape)

    def gathered(self) -> Table:
        """Copies of the batch's rows, each tensor (groups, width, ...)."""
        x, y, row_weights, loss = self.table
        return Table(self.take(x), self.take(y), self.take(row_weights), loss)

    def holding(self, gathered: Table) -> Batch:
        """The batch with other contents, shaped as `gathered` gives them."""
        x, y, row_weights, loss = gathered
        table = Table(x.flatten(0, 1), y.flatten(0, 1), row_weights.flatten(0, 1), loss)
        rows = torch.arange(self.rows.numel(), device=x.device).view_as(self.rows)
        return Batch(table, rows, self.noise_offsets)


class UnitDropout(NamedTuple):
    """p: (nets,). The draw for hidden unit u in row r is draws[noise offset + u·width + r].

    Units are counted through all layers. A kernel reads up to DRAWS_OVERRUN further draws.
    """

    draws: Tensor
    p: Tensor


DRAWS_OVERRUN = 64


def dropout_mask(draw: Values, p: Values) -> Values:
    """Inverted dropout's multiplier, for a uniform draw: 0 with probability p, else 1/(1 − p)."""
    return (1 / (1 - p)).where(draw >= p, 0)
