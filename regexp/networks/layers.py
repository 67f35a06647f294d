"""A network as affine layers, which is what the compiled passes can run."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Convolution:
    """`image` is the input's (channels, height, width). The rest is as in `nn.Conv2d`."""

    image: tuple[int, ...]
    kernel_size: tuple[int, ...]
    dilation: tuple[int, ...]
    padding: tuple[int, ...]
    stride: tuple[int, ...]

    @cached_property
    def windows(self) -> Tensor:
        """(positions, weights of a channel): which unit each weight meets, or −1 for padding."""
        units = torch.ones(self.image, dtype=torch.float64).flatten().cumsum(0).view(self.image)
        shape: Any = self.kernel_size, self.dilation, self.padding, self.stride
        return (nn.functional.unfold(units, *shape).T - 1).long().contiguous()


@dataclass(frozen=True)
class Layer:
    """activation(weights·source + biases + addend), with weights (n_out, n_in).

    `source` and `addend` number the network's values: 0 is its inputs, and i + 1 is what layer i
    gives. The weights lie at `start` among the parameters, and the biases follow them. A
    convolution applies them at each of its positions.
    """

    n_in: int
    n_out: int
    source: int
    start: int
    activation: str | None = None
    addend: int | None = None
    convolution: Convolution | None = None

    @property
    def n_positions(self) -> int:
        return len(self.convolution.windows) if self.convolution else 1

    @property
    def n_units(self) -> int:
        return self.n_out * self.n_positions
