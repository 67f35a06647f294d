"""What every kind of network offers: an architecture, and a stack of networks that share it.

Axes: a stack has `groups` × `members` = `nets` networks, and the members of a group see the same
batch. `theta` is always (nets, parameters), each row in the order of the architecture's blocks.
A `flat` vector holds the same numbers in the layout that suits the stack's products.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Block:
    """One tensor of a network. `layer` counts the affine maps; it is -1 for anything else."""

    name: str
    shape: tuple[int, ...]
    kind: Literal["weight", "bias", "other", "buffer"]
    layer: int

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Architecture(ABC):
    """The shape of a network, without its numbers."""

    blocks: tuple[Block, ...]
    n_inputs: int
    n_outputs: int
    # Activations that one row produces, and its multiplications: what stacks are sized by.
    n_units: int
    n_products: int
    hidden: tuple[int, ...] = ()
    stackable = True

    @abstractmethod
    def initial(self, rng: np.random.Generator) -> Tensor:
        """Starting parameters: (parameters,), float64."""

    @abstractmethod
    def module(self) -> nn.Module:
        """A new torch module whose tensors are named as the blocks are."""

    @abstractmethod
    def stack(self, theta: Tensor, n_groups: int, dtype: torch.dtype) -> "Networks":
        """Networks holding a copy of `theta`, whose products are taken in `dtype`."""

    @cached_property
    def n_parameters(self) -> int:
        return sum(block.size for block in self.blocks)

    @property
    def n_layers(self) -> int:
        return 1 + max(block.layer for block in self.blocks)

    def split(self, theta: Tensor) -> list[Tensor]:
        """Views of (..., parameters), one (..., *shape) for each block."""
        parts = theta.split([block.size for block in self.blocks], dim=-1)
        lead = theta.shape[:-1]
        return [p.view((*lead, *b.shape)) for p, b in zip(parts, self.blocks, strict=True)]

    def named(self, theta: Tensor) -> dict[str, Tensor]:
        return dict(zip((block.name for block in self.blocks), self.split(theta), strict=True))

    def per_parameter(self, values: list[float]) -> Tensor:
        """One value for each block, repeated over its parameters."""
        sizes = [block.size for block in self.blocks]
        return torch.from_numpy(np.repeat(np.array(values, dtype=float), sizes))

    def mask(self, *kinds: str) -> Tensor:
        return self.per_parameter([block.kind in kinds for block in self.blocks]).bool()


class Networks(ABC):
    """A stack. `weights` and `grad` are flat, so an optimizer is a few calls whatever the depth."""

    def __init__(self, architecture: Architecture, theta: Tensor, n_groups: int) -> None:
        self.architecture = architecture
        self.shape = (n_groups, len(theta) // n_groups)
        self.weights = theta.new_empty(theta.numel())
        self.grad = torch.zeros_like(self.weights)
        # One multiplier for each hidden layer's activations while training, set by dropout.
        self.masks: list[Tensor] = []
        self.pack(theta, out=self.weights)

    @abstractmethod
    def forward(self, x: Tensor, training: bool = False) -> Tensor:
        """x: (groups, rows, inputs + 1), ending in ones → (groups, members, outputs, rows).

        The result may be overwritten by the caller, and is by the next call.
        """

    @abstractmethod
    def backward_(self, x: Tensor, delta: Tensor) -> None:
        """Fill `grad`, given the loss's derivative in the last training pass's outputs."""

    @abstractmethod
    def views(self, flat: Tensor) -> list[Tensor]:
        """Views of `flat`, one (groups, members, *shape) for each block."""

    def pack(self, theta: Tensor, out: Tensor | None = None) -> Tensor:
        flat = torch.empty_like(self.weights) if out is None else out
        parts = self.architecture.split(theta.unflatten(0, self.shape))
        for view, part in zip(self.views(flat), parts, strict=True):
            view.copy_(part)
        return flat

    def unpack(self, flat: Tensor) -> Tensor:
        theta = flat.new_empty(*self.shape, self.architecture.n_parameters)
        for part, view in zip(self.architecture.split(theta), self.views(flat), strict=True):
            part.copy_(view)
        return theta.flatten(0, 1)

    def consecutive_views(self, flat: Tensor, blocks: tuple[Block, ...]) -> list[Tensor]:
        """The plain layout: block after block, each contiguous over the whole stack."""
        parts = flat.split([math.prod(self.shape) * block.size for block in blocks])
        return [p.view((*self.shape, *b.shape)) for p, b in zip(parts, blocks, strict=True)]
