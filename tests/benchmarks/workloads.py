"""What every contender trains: ReLU networks under Adam and L2, for 5 folds × some strengths."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

N_FOLDS, N_ROWS = 5, 1280
BETAS = (0.9, 0.99)


@dataclass(frozen=True)
class Workload:
    name: str
    sizes: tuple[int, ...]
    batch: int
    n_networks: int
    steps: int
    rate: float
    # Only regexp's own engine heeds these. Several outputs are classes.
    activation: str = "relu"
    penalty: str = "l2"
    dropout: float = 0

    @property
    def alphas(self):
        return np.geomspace(1e-3, 3e-2, self.n_networks // N_FOLDS)

    @property
    def flops(self):
        """Of one network's step: three products a layer, less the gradient in the inputs."""
        products = [n_in * n_out for n_in, n_out in pairwise(self.sizes)]
        return 2 * self.batch * (3 * sum(products) - products[0])

    def data(self):
        """Standardized x (rows, inputs) and y (rows, 1), from three hidden factors."""
        rng = np.random.default_rng(0)
        z = rng.standard_normal((N_ROWS, 3))
        x = z @ rng.standard_normal((3, self.sizes[0]))
        x += 0.3 * rng.standard_normal(x.shape)
        y = np.sin(z[:, :1]) + z[:, 1:2] * z[:, 2:] + 0.6 * rng.standard_normal((N_ROWS, 1))
        return [((v - v.mean(0)) / v.std(0)).astype(np.float32) for v in (x, y)]

    def folds(self):
        """Row numbers: training (folds, rows) and validation (folds, rows)."""
        scored = np.arange(N_ROWS).reshape(N_FOLDS, -1)
        return np.stack([np.setdiff1d(scored, own) for own in scored]), scored

    def batches(self):
        """(steps, folds, batch) row numbers: shuffled epochs, end to end."""
        train, rng = self.folds()[0], np.random.default_rng(1)
        n_epochs = -(-self.steps * self.batch // train.shape[1])
        order = np.concatenate([rng.permuted(train, axis=1) for _ in range(n_epochs)], axis=1)
        return order.reshape(N_FOLDS, -1, self.batch).swapaxes(0, 1)[: self.steps].copy()

    def initial(self):
        """Each layer's weights (strengths, folds, in, out) and biases (strengths, folds, out)."""
        rng, lead = np.random.default_rng(2), (len(self.alphas), N_FOLDS)

        def uniform(n_in, *shape):
            return (rng.uniform(-0.5, 0.5, (*lead, *shape)) / n_in**0.5).astype(np.float32)

        return [(uniform(i, i, o), uniform(i, o)) for i, o in pairwise(self.sizes)]


WORKLOADS = (
    Workload("small", (8, 50, 1), 32, 100, 2048, 3e-3),
    Workload("small-128", (8, 50, 1), 128, 100, 2000, 3e-3),
    Workload("mid", (64, 128, 128, 1), 64, 50, 512, 3e-4),
    Workload("wide", (784, 256, 256, 1), 128, 10, 200, 1e-4),
)
# Compared with another checkout of regexp.
SHAPES = (
    Workload("odd widths", (13, 37, 21, 1), 50, 50, 1000, 3e-3),
    Workload("batch 512", (50, 64, 1), 512, 20, 500, 3e-3),
    Workload("200 inputs", (200, 48, 1), 128, 20, 600, 1e-3),
    Workload("ten classes", (40, 72, 10), 128, 30, 700, 3e-3),
    Workload("tanh", (12, 40, 40, 1), 96, 30, 1000, 3e-3, activation="tanh"),
    Workload("dropout", (20, 100, 1), 128, 30, 1000, 3e-3, dropout=0.2),
    Workload("L1", (30, 60, 1), 64, 50, 1000, 3e-3, penalty="l1"),
)
