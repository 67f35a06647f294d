"""Bounds on the weights, enforced after each step."""

import torch
from torch import Tensor

from regexp.training.regularizer import Context, Regularizer


class MaxNorm(Regularizer):
    """Scales each unit's incoming weights back onto the ball ‖w‖₂ ≤ bound. Biases are free."""

    def __init__(self, context: Context, bound: Tensor) -> None:
        architecture, self.bound = context.networks.architecture, bound[..., None]
        parts = zip(architecture.blocks, architecture.split(context.networks.weights), strict=True)
        self.layers = [part.flatten(2) for block, part in parts if block.kind == "weight"]

    def after_step_(self) -> None:
        for layer in self.layers:
            norms = torch.linalg.vector_norm(layer, dim=2, keepdim=True)
            layer.mul_((self.bound / norms).clamp_(max=1))
