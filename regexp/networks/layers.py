"""A network as a chain of affine layers, which is what the compiled passes can run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from regexp.networks.activations import ACTIVATIONS

NAMES = {activation.module: name for name, activation in ACTIVATIONS.items()}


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
    """Weights (n_out, n_in) and biases; a convolution applies them at each of its positions."""

    n_in: int
    n_out: int
    activation: str | None = None
    convolution: Convolution | None = None

    @property
    def n_positions(self) -> int:
        return len(self.convolution.windows) if self.convolution else 1

    @property
    def n_units(self) -> int:
        return self.n_out * self.n_positions


def layers_of(module: nn.Module, n_inputs: int) -> tuple[Layer, ...]:
    """The module's layers, if it is certain to be nothing more than a chain of them; else none."""
    layers: list[Layer] = []
    x = torch.zeros(2, n_inputs)
    for part in _parts(module):
        if not _is_plain(part, x):
            return ()
        if isinstance(part, nn.Linear):
            layers.append(Layer(part.in_features, part.out_features))
        elif isinstance(part, nn.Conv2d):
            shape: Any = part.kernel_size, part.dilation, part.padding, part.stride
            convolution = Convolution(tuple(x.shape[1:]), *shape)
            layers.append(Layer(part.weight[0].numel(), part.out_channels, None, convolution))
        elif type(part) in NAMES:
            if not layers or layers[-1].activation:
                return ()
            layers[-1] = replace(layers[-1], activation=NAMES[type(part)])
        x = part(x)
    # A layer that is frozen, or that shares its weights, would leave fewer.
    n_trained = sum(tensor.requires_grad for tensor in module.parameters())
    sound = n_trained == 2 * len(layers) == len(module.state_dict()) and not layers[-1].activation
    return tuple(layers) if sound else ()


def _parts(module: nn.Module) -> Iterator[nn.Module]:
    if type(module) is nn.Sequential and not _is_altered(module):
        for part in module:
            yield from _parts(part)
    else:
        yield module


def _is_altered(module: nn.Module) -> bool:
    hooks = [value for name, value in vars(module).items() if name.endswith("_hooks")]
    return any(hooks) or "forward" in vars(module)


def _is_plain(part: nn.Module, x: Tensor) -> bool:
    """Subclasses do not count: they may do anything."""
    if _is_altered(part) or len(x) != 2:
        return False
    if type(part) is nn.Linear:
        return x.ndim == 2
    if type(part) is nn.Conv2d:
        zero_padded = part.padding_mode == "zeros" and not isinstance(part.padding, str)
        return x.ndim == 4 and part.groups == 1 and zero_padded
    if type(part) is nn.GELU:
        return part.approximate == "none"
    return type(part) in (*NAMES, nn.Flatten, nn.Unflatten, nn.Identity)
