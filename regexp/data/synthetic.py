"""Data made from a known truth, so that bias can be told from noise."""

from collections.abc import Callable

import numpy as np

from regexp.data.randomness import stream
from regexp.data.rows import Data
from regexp.settings import Dataset

Maker = Callable[[Dataset, int, np.random.Generator], Data]


def _regression(x: np.ndarray, truth: np.ndarray, noise: float, rng: np.random.Generator) -> Data:
    y = truth + noise * rng.standard_normal(len(x))
    return Data(x, y[:, None], np.ones(x.shape[1], dtype=bool), truth=truth[:, None])


def friedman1(dataset: Dataset, n: int, rng: np.random.Generator) -> Data:
    """10 sin(πx₁x₂) + 20(x₃ − ½)² + 10x₄ + 5x₅ on the unit cube; other inputs are irrelevant."""
    x = rng.random((n, dataset.n_inputs))
    a, b, c, d, e = x[:, :5].T
    truth = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return _regression(x, truth, dataset.noise, rng)


def sine_truth(x: np.ndarray) -> np.ndarray:
    return np.sin(2 * np.pi * x[:, 0])


def sine(dataset: Dataset, n: int, rng: np.random.Generator) -> Data:
    x = rng.random((n, 1))
    return _regression(x, sine_truth(x), dataset.noise, rng)


def sparse_linear(dataset: Dataset, n: int, rng: np.random.Generator) -> Data:
    """Gaussian inputs. The first `n_active` have slopes of 3 down to 1.5, signs alternating."""
    x = rng.standard_normal((n, dataset.n_inputs))
    slopes = np.linspace(3, 1.5, dataset.n_active) * (-1) ** np.arange(dataset.n_active)
    return _regression(x, x[:, : dataset.n_active] @ slopes, dataset.noise, rng)


def _centres() -> np.ndarray:
    """(classes, components, 2): the same for every seed, so that the truth is one function."""
    return stream((), "centres").standard_normal((2, 10, 2)) + np.eye(2)[:, None]


def mixture_truth(x: np.ndarray, noise: float) -> np.ndarray:
    """(rows, 2): the class probabilities."""
    exponents = -np.square(x[:, None, None] - _centres()).sum(-1) / (2 * noise**2)
    densities = np.exp(exponents - exponents.max((1, 2), keepdims=True)).sum(2)
    return densities / densities.sum(1, keepdims=True)


def mixture(dataset: Dataset, n: int, rng: np.random.Generator) -> Data:
    """Two classes in the plane, each a mixture of ten Gaussians of deviation `noise`."""
    y = rng.integers(2, size=n)
    x = _centres()[y, rng.integers(10, size=n)] + dataset.noise * rng.standard_normal((n, 2))
    return Data(x, y, np.ones(2, dtype=bool), 2, truth=mixture_truth(x, dataset.noise))


MAKERS: dict[str, Maker] = {
    "friedman1": friedman1,
    "sine": sine,
    "sparse_linear": sparse_linear,
    "mixture": mixture,
}


def truth_at(dataset: Dataset, x: np.ndarray) -> np.ndarray | None:
    """For the sets that can be drawn on paper: the true y, or the second class's probability."""
    if dataset.name == "sine":
        return sine_truth(x)
    return mixture_truth(x, dataset.noise)[:, 1] if dataset.name == "mixture" else None
