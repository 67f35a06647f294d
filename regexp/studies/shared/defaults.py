"""What `auto` means for the steps, the batch, the rate and the grids of strengths."""

import math

import numpy as np

from regexp.networks.architecture import Architecture
from regexp.settings import Job

GRIDS = {
    "dropout": (0, 0.01, 0.03, 0.06, 0.1, 0.2, 0.3, 0.5, 0.7),
    "input_dropout": (0, 0.01, 0.03, 0.06, 0.1, 0.2, 0.3, 0.5),
    "weight_noise": (0, 0.003, 0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.6),
    "input_noise": (0, 0.01, 0.03, 0.06, 0.1, 0.2, 0.3, 0.5, 1),
    "label_smoothing": (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.4),
    "mixup": (0, 0.03, 0.1, 0.2, 0.4, 1),
    "max_norm": (0, 0.25, 0.5, 1, 2, 4),
    "weight_average": (0, 0.1, 0.3, 0.6),
}


def batch_size(job: Job, n_rows: int) -> int | None:
    """None takes all rows. A larger table supports a finer fit, which small batches would blur."""
    if job.batch_size == "full" or job.optimizer.name == "lbfgs":
        return None
    if job.batch_size != "auto":
        return job.batch_size
    return 128 if n_rows < 2048 else 256 if n_rows < 8192 else 512


def steps(job: Job, n_rows: int) -> int:
    """2,000 up to 10,000 rows, then growing with their square root. Of a list, the longest."""
    if job.epochs is not None:
        return math.ceil(job.epochs * n_rows / min(batch_size(job, n_rows) or n_rows, n_rows))
    if job.steps != "auto":
        return max(job.steps) if isinstance(job.steps, tuple) else job.steps
    return 500 if job.optimizer.name == "lbfgs" else max(2000, 100 * round(0.2 * n_rows**0.5))


def repeats(job: Job, n_rows: int) -> int:
    """Enough rounds to score 750 rows, but three at most, and 15 folds."""
    return max(1, min(math.ceil(750 / n_rows), 3, 15 // job.cv.folds))


def rate(job: Job, architecture: Architecture) -> float:
    """A unit's output moves with the number of its inputs, so wide and deep networks go slower."""
    if job.optimizer.lr != "auto":
        return job.optimizer.lr
    fan_in = max(b.size // b.shape[0] for b in architecture.blocks if b.kind == "weight")
    depth = max(1, architecture.n_layers - 1)
    return rounded(0.03 * min(1, (64 / fan_in) ** 0.5) / depth)


def alpha_range(job: Job) -> tuple[float, float]:
    """Wide enough to run from no visible effect to the constant predictor."""
    weakest, strongest = 1e-6, 3.0
    if job.penalty.name == "decay":
        weakest, strongest = 1e-3, 100
    elif job.model.name == "linear":
        # A ridge only approaches the constant, where a lasso or a network's penalty reaches it.
        weakest = 1e-4
        strongest = {"l1": 3, "group_lasso": 3, "elastic_net": 30}.get(job.penalty.name, 300)
    if job.optimizer.name == "sgd":
        strongest = min(strongest, 30)  # Beyond 2/rate, the penalty's own step is unstable.
    return weakest, strongest


def geometric(lowest: float, highest: float, n_values: int) -> tuple[float, ...]:
    return tuple(map(rounded, np.geomspace(lowest, highest, n_values)))


def rounded(value: float) -> float:
    """To three figures, so that a chosen strength can be typed."""
    return float(f"{value:.3g}")
