"""A model that folds chose: one predictor or a weighted mean of several, with its intervals."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from regexp.data.rows import Task
from regexp.networks.predictor import Predictor
from regexp.statistics.bands import Band
from regexp.statistics.losses import average


@dataclass(frozen=True, eq=False)
class Blend:
    """`shares` add up to 1."""

    parts: tuple[Predictor, ...]
    shares: np.ndarray
    band: Band | None = None

    @property
    def task(self) -> Task:
        return self.parts[0].task

    def outputs(self, x: np.ndarray) -> np.ndarray:
        """(rows, outputs) for unscaled inputs."""
        return average(np.stack([part.outputs(x) for part in self.parts]), self.task, self.shares)

    def predictions(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The outputs and, if the model has one, their 95% interval: (2, rows, outputs)."""
        outputs = self.outputs(x)
        return outputs, None if self.band is None else self.band.around(outputs)

    def to_module(self) -> nn.Module:
        return self.parts[0].to_module() if len(self.parts) == 1 else ExportedBlend(self).eval()


AnyPredictor = Predictor | Blend


class ExportedBlend(nn.Module):
    """The weighted mean of its `parts`' outputs, or the logits of that of their probabilities."""

    shares: Tensor

    def __init__(self, blend: Blend) -> None:
        super().__init__()
        self.task, self.parts = blend.task, nn.ModuleList(p.to_module() for p in blend.parts)
        self.register_buffer("shares", torch.tensor(blend.shares).view(-1, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        z = torch.stack([part(x) for part in self.parts])
        shares = self.shares.to(z)
        if self.task == "regression":
            return (shares * z).sum(0)
        if self.task == "multiclass":
            return (z.log_softmax(2) + shares.log()).logsumexp(0)
        yes, no = ((nn.functional.logsigmoid(s * z) + shares.log()).logsumexp(0) for s in (1, -1))
        return yes - no
