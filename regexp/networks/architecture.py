"""What every kind of network offers: an architecture, and a stack of networks that share it.

Axes: a stack has `groups` × `members` = `nets` networks, and the members of a group see the same
batch. `theta` is always (nets, parameters), each row in the order of the architecture's blocks.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from regexp.networks.batch import Batch, UnitDropout
from regexp.networks.layers import Layer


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
    # Empty unless it is nothing but affine layers.
    layers: tuple[Layer, ...] = ()

    @abstractmethod
    def initial(self, rng: np.random.Generator) -> Tensor:
        """Starting parameters: (parameters,), float64."""

    @abstractmethod
    def module(self) -> nn.Module:
        """A new torch module whose tensors are named as the blocks are."""

    @abstractmethod
    def stack(self, theta: Tensor, n_groups: int, dtype: torch.dtype) -> Networks:
        """Networks holding a copy of `theta`, whose products are taken in `dtype`."""

    def compiles(self, device: str, dtype: torch.dtype) -> bool:
        """Whether its stacks run as kernels. If not, they go through autograd."""
        return bool(self.layers) and device == "cpu" and dtype != torch.bfloat16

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
    """A stack. `weights` and `grad` are (nets, parameters), and are only ever changed in place."""

    compiled = False

    def __init__(self, architecture: Architecture, theta: Tensor, n_groups: int) -> None:
        self.architecture = architecture
        self.shape = (n_groups, len(theta) // n_groups)
        self.weights = theta.clone(memory_format=torch.contiguous_format)
        self.grad = torch.zeros_like(self.weights)
        self.dropout: UnitDropout | None = None

    @abstractmethod
    def outputs(self, x: Tensor) -> Tensor:
        """(rows, inputs) → (nets, rows, outputs), for a stack of one group."""

    @abstractmethod
    def losses(self, batch: Batch) -> Tensor:
        """(nets,), in float64: the batch's objective, as the networks predict."""

    @abstractmethod
    def gradient_(self, batch: Batch) -> Tensor:
        """Fill `grad`, as the networks train. Their losses are returned, until the next call."""

    def compile_(self, loss: str) -> None:  # noqa: B027
        """Make now whatever code the other methods would make at their first call."""
