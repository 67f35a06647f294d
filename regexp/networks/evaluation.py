"""Running trained networks over unscaled rows."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from regexp.data.rows import Task
from regexp.data.scaling import Scaler
from regexp.networks.architecture import Architecture


def scaled_outputs(
    architecture: Architecture, theta: Tensor, scaler: Scaler, xs: Iterable[np.ndarray]
) -> np.ndarray:
    """(nets, rows, outputs), on the networks' own scale, for unscaled inputs in pieces."""
    if len(theta) > 1 and not architecture.stackable:
        xs = list(xs)
        return np.concatenate([scaled_outputs(architecture, t[None], scaler, xs) for t in theta])
    networks = architecture.stack(theta, 1, theta.dtype)
    parts = [theta.new_empty(len(theta), 0, architecture.n_outputs)]
    parts += [networks.outputs(torch.from_numpy(scaler.inputs(x)).to(theta)) for x in xs if len(x)]
    return np.concatenate([part.cpu().numpy() for part in parts], axis=1)


def outputs(
    architecture: Architecture, theta: Tensor, scaler: Scaler, xs: Iterable[np.ndarray], task: Task
) -> np.ndarray:
    """The same in the target's units, or as logits."""
    values = scaled_outputs(architecture, theta, scaler, xs)
    return scaler.outputs(values) if task == "regression" else values
