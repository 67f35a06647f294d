"""The training losses and their derivatives.

outputs: (groups, members, outputs, rows); y and share broadcast against them. `share` is each
row's part in the mean: its weight over the batch's total.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import softplus


@dataclass(frozen=True)
class Loss:
    """`terms(outputs, y)` sum over outputs to a row's loss, whose slope is factor·(link − y)."""

    terms: Callable[[Tensor, Tensor], Tensor]
    link_: Callable[[Tensor], Tensor]
    factor: float

    def value(self, outputs: Tensor, y: Tensor, share: Tensor) -> Tensor:
        """(groups, members)"""
        return self.terms(outputs, y).mul_(share).sum((2, 3))

    def delta_(self, outputs: Tensor, y: Tensor, pull: Tensor) -> Tensor:
        """The derivative of `value` in the outputs, which it may overwrite; pull = factor·share."""
        return self.link_(outputs).sub_(y).mul_(pull)


LOSSES = {
    "regression": Loss(lambda z, y: (z - y).square_(), lambda z: z, 2),
    "binary": Loss(lambda z, y: softplus(z, threshold=40).sub_(y * z), torch.sigmoid_, 1),
    "multiclass": Loss(lambda z, y: z.log_softmax(2).mul_(y).neg_(), lambda z: z.softmax(2), 1),
}
