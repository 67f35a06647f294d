"""Predictions with their uncertainty: a mixture over draws, or a linearized network's Gaussian."""

from dataclasses import dataclass

import numpy as np
import torch

from regexp.data.randomness import stream
from regexp.networks.derivatives import jacobians
from regexp.networks.evaluation import scaled_outputs
from regexp.networks.predictor import Predictor
from regexp.statistics import mixtures

N_LOGIT_DRAWS = 256


@dataclass(frozen=True, eq=False)
class Predictive(Predictor):
    """sigma: (networks,), standardized. root: the covariance of the weights is root·rootᵀ.

    Only Laplace's approximation has a root, around a single network.
    """

    sigma: np.ndarray
    root: np.ndarray | None = None

    def _slopes(self, x: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """(rows, outputs, directions): how the outputs move along directions in the weights."""
        theta, along = torch.tensor(self.theta[0]).double(), torch.tensor(directions)
        pieces = jacobians(self.architecture, theta, torch.from_numpy(self.scaler.inputs(x)))
        return torch.cat([piece @ along for piece in pieces]).numpy()

    def pieces(self, x: np.ndarray, width: int = 1) -> list[np.ndarray]:
        return super().pieces(x, width if self.root is None else len(self.root) + N_LOGIT_DRAWS)

    def members(self, x: np.ndarray) -> np.ndarray:
        outputs = super().members(x)
        if self.root is None or self.task == "regression" or not len(x):
            return outputs
        draws = stream((), "logits").standard_normal((len(self.root), N_LOGIT_DRAWS // 2))
        moves = np.moveaxis(self._slopes(x, self.root @ draws), 2, 0)
        return outputs + np.concatenate([moves, -moves])

    def _components(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The means (networks, rows, outputs) and deviations of the standardized target."""
        variance = np.square(self.sigma)[:, None, None]
        if self.root is not None and len(x):
            variance = variance + np.square(self._slopes(x, self.root)).sum(2)
        means = scaled_outputs(self.architecture, torch.tensor(self.theta), self.scaler, [x])
        return means, np.sqrt(variance)

    def _mean_and_ends(self, x: np.ndarray) -> np.ndarray:
        means, deviations = self._components(x)
        ends = self.scaler.outputs(mixtures.quantiles(means, deviations, (0.025, 0.975)))
        return np.stack([self.scaler.outputs(means).mean(0), *ends])

    def predictions(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        if self.task != "regression":
            return super().predictions(x)
        mean, *ends = np.concatenate(self.by_pieces(self._mean_and_ends, x), axis=1)
        return mean, np.stack(ends)

    def assess(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row: −ln p(y), in the target's units, and the share of y inside the interval."""
        scaled, parts, start = self.scaler.targets(y), [], 0
        for part in self.pieces(x):
            mixture = (*self._components(part), scaled[start : start + len(part)])
            inside = np.abs(mixtures.cdf(*mixture) - 0.5) <= 0.475
            parts.append([-mixtures.log_density(*mixture), inside.mean(1)])
            start += len(part)
        nll, covered = np.concatenate(parts, axis=1)
        stretch = np.log(self.scaler.y_scale).sum() + (
            np.log(y).sum(1) if self.scaler.log_target else 0
        )
        return nll + stretch, covered
