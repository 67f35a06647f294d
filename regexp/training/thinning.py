"""Dropout at prediction time, as an ensemble of thinned networks."""

import numpy as np
import torch
from torch import Tensor

from regexp.training.fit import Fit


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
            part.mul_(torch.from_numpy(np.where(kept, 1 / (1 - p), 0)).to(theta))
    return copies
