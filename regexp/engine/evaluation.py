"""Running trained networks over rows, a cache-sized piece at a time."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from regexp.data.rows import Task
from regexp.data.scaling import Scaler
from regexp.engine.batches import Batch
from regexp.engine.fit import Fit
from regexp.engine.losses import Loss
from regexp.engine.networks import Architecture, Networks

PIECE_CELLS = 2**18


def _pieces(networks: Networks, n_rows: int) -> Iterator[slice]:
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
            networks.forward(x[:, rows])[0].mT.clone() for rows in _pieces(networks, len(x[0]))
        ]
    values = torch.cat(parts, dim=1).cpu().numpy()
    return scaler.outputs(values) if task == "regression" else values


def mean_loss(networks: Networks, loss: Loss, batch: Batch) -> np.ndarray:
    """(nets,): the unpenalized loss, with no noise."""
    total = batch.x.new_zeros(networks.shape)
    for piece in _pieces(networks, batch.x.shape[1]):
        values = networks.forward(batch.x[:, piece])
        total += loss.value(values, batch.y[..., piece], batch.pull[..., piece])
    return total.flatten().double().cpu().numpy() / loss.factor


def thinned(fit: Fit, theta: Tensor) -> Tensor:
    """(masks, parameters): the networks that `mc_samples` dropout masks leave of `theta`.

    Dropping a unit is zeroing its outgoing weights, so their average is an ordinary ensemble, and
    a row's prediction does not depend on the rows beside it. Without masks: `theta` alone.
    """
    strengths = fit.strengths
    if not (fit.recipe.mc_samples and (strengths.dropout or strengths.input_dropout)):
        return theta[None]
    architecture, rng = fit.architecture, fit.random("masks")
    copies = theta.repeat(fit.recipe.mc_samples, 1)
    for block, part in zip(architecture.blocks, architecture.split(copies), strict=True):
        if block.kind == "weight":
            p = strengths.dropout if block.layer else strengths.input_dropout
            kept = rng.random((len(copies), 1, block.shape[1])) >= p
            part.mul_(torch.from_numpy(kept / (1 - p)).to(theta))
    return copies
