"""A trained model: scaling, then one network or the average of several."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from regexp.data.rows import Task
from regexp.data.scaling import Scaler
from regexp.networks.architecture import Architecture
from regexp.networks.building import build
from regexp.networks.evaluation import outputs
from regexp.networks.modules import tensors_of
from regexp.settings import Model
from regexp.statistics.losses import average

PIECE_CELLS = 2**19


@dataclass(frozen=True, eq=False)
class Predictor:
    """theta: (networks, parameters): an ensemble's members, dropout's thinned nets, or draws."""

    model: Model
    task: Task
    n_outputs: int
    scaler: Scaler
    theta: np.ndarray

    @property
    def architecture(self) -> Architecture:
        return build(self.model, self.scaler.n_inputs, self.n_outputs)

    def pieces(self, x: np.ndarray, width: int = 1) -> list[np.ndarray]:
        """Rows, few enough at a time to hold every network's outputs, or `width` for each."""
        n_values = max(width, len(self.theta)) * self.n_outputs
        size = max(1, PIECE_CELLS // max(self.scaler.n_inputs, n_values))
        return [x[start : start + size] for start in range(0, max(len(x), 1), size)]

    def by_pieces[T](self, function: Callable[[np.ndarray], T], x: np.ndarray) -> list[T]:
        """The function of each piece, on as many threads as torch may use."""
        pieces = self.pieces(x)
        if len(pieces) == 1 or torch.get_num_threads() == 1 or not self.architecture.layers:
            return [function(piece) for piece in pieces]
        first = function(pieces[0])  # Compiles, once.
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return [first, *pool.map(function, pieces[1:])]

    def members(self, x: np.ndarray) -> np.ndarray:
        """(networks, rows, outputs), in the target's units or as logits."""
        return outputs(self.architecture, torch.tensor(self.theta), self.scaler, [x], self.task)

    def outputs(self, x: np.ndarray) -> np.ndarray:
        """(rows, outputs) for unscaled inputs."""
        return np.concatenate(
            self.by_pieces(lambda part: average(self.members(part), self.task), x)
        )

    def predictions(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The outputs and, if the model has one, their 95% interval: (2, rows, outputs)."""
        return self.outputs(x), None

    def to_module(self) -> nn.Module:
        return Exported(self).eval()


class Exported(nn.Module):
    """Encoded inputs (rows, inputs), unscaled, to outputs in the target's units, or logits.

    `networks` holds the trained modules themselves, which work on the standardized scale.
    """

    def __init__(self, predictor: Predictor) -> None:
        super().__init__()
        self.task, self.log_target = predictor.task, predictor.scaler.log_target
        self.networks = nn.ModuleList()
        for theta in torch.tensor(predictor.theta):
            network = predictor.architecture.module().to(theta.dtype)
            tensors = tensors_of(network)
            for name, values in predictor.architecture.named(theta).items():
                tensors[name].data.copy_(values)
            self.networks.append(network)
        for name, array in predictor.scaler.arrays().items():
            self.register_buffer(name, torch.tensor(array))

    def forward(self, x: Tensor) -> Tensor:
        arrays: dict[str, Any] = dict(self.named_buffers(recurse=False))
        scaler = Scaler(**arrays, log_target=self.log_target)
        scaled = cast(Tensor, scaler.inputs(cast(np.ndarray, x), torch))
        scaled = scaled.to(next(self.parameters()).dtype)
        z = torch.stack([network(scaled).reshape(len(x), -1) for network in self.networks])
        if self.task == "regression":
            z = z * arrays["y_scale"] + arrays["y_centre"]
            z = (z.exp() if self.log_target else z).mean(0)
        elif self.task == "binary":
            z = nn.functional.logsigmoid(z).logsumexp(0) - nn.functional.logsigmoid(-z).logsumexp(0)
        else:
            z = z[0] if len(z) == 1 else z.log_softmax(2).logsumexp(0) - np.log(len(z))
        return z.to(x.dtype) if x.is_floating_point() else z
