"""The shipped convolutional network, for small images."""

from collections.abc import Sequence

from torch import nn


def small_cnn(
    n_inputs: int, n_outputs: int, shape: Sequence[int], channels: Sequence[int]
) -> nn.Module:
    """3 × 3 convolutions of stride 2, each followed by a ReLU, then one affine layer.

    Rows arrive flat; `shape` is an image's (channels, height, width).
    """
    depth, height, width = shape
    if depth * height * width != n_inputs:
        raise ValueError(f"images of shape {tuple(shape)} do not have {n_inputs} values")
    layers: list[nn.Module] = [nn.Unflatten(1, (depth, height, width))]
    for n_channels in channels:
        layers += [nn.Conv2d(depth, n_channels, 3, stride=2, padding=1), nn.ReLU()]
        depth, height, width = n_channels, (height + 1) // 2, (width + 1) // 2
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(depth * height * width, n_outputs))
