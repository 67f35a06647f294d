"""The spectrum of a trained network's curvature, as a piece of work for the runner."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NotRequired, TypedDict

import numpy as np
import torch

from regexp.networks.derivatives import GaussNewton
from regexp.runtime.work import Machine, Stack, Tick, pack
from regexp.statistics import curvature
from regexp.training.fit import Fit
from regexp.training.penalties import block_factors

EXACT_PARAMETERS = 3000
MOST_ROWS = 20_000
LANCZOS_STEPS, N_PROBES, TRACE_PROBES = 80, 4, 200


@dataclass(frozen=True)
class Curvature:
    """At the start of `fit`, on its training rows. Without `spectrum`, only the trace."""

    fit: Fit
    spectrum: bool


class Measured(TypedDict):
    """vectors: (directions, penalized weights).

    `nodes` and `counts` stand for all eigenvalues in a sum.
    """

    trace: np.ndarray
    values: NotRequired[np.ndarray]
    vectors: NotRequired[np.ndarray]
    nodes: NotRequired[np.ndarray]
    counts: NotRequired[np.ndarray]


def penalized(fit: Fit) -> np.ndarray:
    factors = block_factors(fit.recipe.penalty, fit.architecture)
    return fit.architecture.per_parameter(factors).numpy() > 0


def _measure(request: Curvature, device: str, tick: Tick) -> list[Measured]:
    fit, shape = request.fit, request.fit.architecture
    matrix = GaussNewton(shape, fit.initial(), fit.train.thinned(MOST_ROWS), fit.scaler)
    held = penalized(fit)
    free, weights = ~held & ~shape.mask("buffer").numpy(), shape.mask("weight").numpy()
    if shape.n_parameters > EXACT_PARAMETERS or not shape.stackable:
        return [_estimate(request, matrix, held, free, weights)]
    full = matrix.matrix().numpy()
    trace = np.array(full.diagonal()[weights].sum())
    if not request.spectrum:
        return [Measured(trace=trace)]
    values, vectors = curvature.eigenpairs(curvature.profiled(full, held, free))
    counts = np.ones(len(values))
    return [Measured(trace=trace, values=values, vectors=vectors, nodes=values, counts=counts)]


def _estimate(
    request: Curvature, matrix: GaussNewton, held: np.ndarray, free: np.ndarray, weights: np.ndarray
) -> Measured:
    push, pull = matrix.factor()
    rng, n_images = request.fit.random("probes"), matrix.root.shape[0] * matrix.root.shape[1]
    # Hutchinson's estimate of tr FᵀF, as the mean of ‖Fᵀu‖² over random signs u.
    probes = (torch.from_numpy(rng.choice([-1.0, 1.0], n_images)) for _ in range(TRACE_PROBES))
    trace = np.array(np.mean([np.square(pull(u).numpy()[weights]).sum() for u in probes]))
    if not request.spectrum:
        return Measured(trace=trace)

    def times(part: np.ndarray, values: np.ndarray) -> np.ndarray:
        vector = np.zeros(len(part))
        vector[part] = values
        return pull(push(torch.from_numpy(vector))).numpy()

    n_free = int(free.sum())
    block = np.array([times(free, unit)[free] for unit in np.eye(n_free)]).reshape(n_free, n_free)
    inverse = curvature.inverse(block)

    def product(vector: np.ndarray) -> np.ndarray:
        image = times(held, vector)
        return (image - times(free, inverse @ image[free]))[held]

    size = int(held.sum())
    values, vectors, residuals = curvature.lanczos(
        product, rng.standard_normal(size), LANCZOS_STEPS
    )
    settled = residuals <= 1e-3 * values
    nodes, counts = curvature.spectral_sample(product, size, N_PROBES, LANCZOS_STEPS, rng)
    values, vectors = values[settled], vectors[settled]
    return Measured(trace=trace, values=values, vectors=vectors, nodes=nodes, counts=counts)


@pack.register
def _(first: Curvature, requests: Sequence[Curvature], machine: Machine) -> list[Stack]:
    return [
        Stack([each], 1.0 if each.spectrum else 0.2, partial(_measure, each)) for each in requests
    ]
