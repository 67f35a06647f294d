"""Running trained networks over rows, a cache-sized piece at a time."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from regexp.data.rows import Task
from regexp.data.scaling import Scaler
from regexp.networks.architecture import Architecture, Networks

PIECE_CELLS = 2**18


def row_slices(networks: Networks, n_rows: int) -> Iterator[slice]:
    n_units = networks.shape[0] * networks.shape[1] * networks.architecture.n_units
    size = max(64, PIECE_CELLS // n_units // 16 * 16)
    return (slice(start, start + size) for start in range(0, n_rows, size))


def outputs(
    architecture: Architecture, theta: Tensor, scaler: Scaler, xs: Iterable[np.ndarray], task: Task
) -> np.ndarray:
    """(nets, rows, outputs), in the target's units or as logits, for unscaled inputs in pieces."""
    if len(theta) > 1 and not architecture.stackable:
        xs = list(xs)
        return np.concatenate([outputs(architecture, t[None], scaler, xs, task) for t in theta])
    networks = architecture.stack(theta, 1, theta.dtype)
    parts = [theta.new_empty(len(theta), 0, architecture.n_outputs)]
    for unscaled in xs:
        x = pad(torch.from_numpy(scaler.inputs(unscaled)).to(theta), (0, 1), value=1)[None]
        parts += [
            networks.forward(x[:, rows])[0].mT.clone() for rows in row_slices(networks, len(x[0]))
        ]
    values = torch.cat(parts, dim=1).cpu().numpy()
    return scaler.outputs(values) if task == "regression" else values
