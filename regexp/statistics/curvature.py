"""Eigenvalues of a curvature matrix, exactly or from its products with vectors."""

from collections.abc import Callable

import numpy as np

Product = Callable[[np.ndarray], np.ndarray]


def inverse(matrix: np.ndarray) -> np.ndarray:
    """The pseudo-inverse: dead units and softmax's free shift leave flat directions."""
    return np.linalg.pinv(matrix, rcond=1e-11, hermitian=True)


def profiled(matrix: np.ndarray, penalized: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The curvature in the penalized parameters when the free ones adjust: a Schur complement."""
    cross = matrix[np.ix_(penalized, free)]
    return (
        matrix[np.ix_(penalized, penalized)] - cross @ inverse(matrix[np.ix_(free, free)]) @ cross.T
    )


def shrinkage(eigenvalues: np.ndarray, alpha: float) -> np.ndarray:
    """h/(h + α): what an L2 penalty multiplies the optimum by, along each eigenvector.

    >>> shrinkage(np.array([3.0, 0.0]), 1).tolist()
    [0.75, 0.0]
    """
    return np.divide(
        eigenvalues, eigenvalues + alpha, np.zeros_like(eigenvalues), where=eigenvalues > 0
    )


def eigenpairs(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Falling eigenvalues, those within rounding of zero made zero, and their vectors as rows."""
    values, vectors = np.linalg.eigh(matrix)
    return np.where(values > 1e-12 * values[-1], values, 0)[::-1], vectors.T[::-1]


def lanczos(
    product: Product, start: np.ndarray, n_steps: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ritz values (falling), their vectors as rows, and each pair's residual norm."""
    basis = np.zeros((n_steps + 1, len(start)))
    basis[0] = start / np.linalg.norm(start)
    projected = np.zeros((n_steps, n_steps))
    for step in range(n_steps):
        image, known = product(basis[step]), basis[: step + 1]
        projected[step, : step + 1] = known @ image
        for _ in range(2):  # Rounding would otherwise bring back directions already found.
            image = image - known @ image @ known
        size = np.linalg.norm(image)
        if size <= 1e-10 * np.abs(projected).max():
            break
        basis[step + 1] = image / size
    values, vectors = eigenpairs(projected[: step + 1, : step + 1])
    return values, vectors @ basis[: step + 1], size * np.abs(vectors[:, -1])


def spectral_sample(
    product: Product, size: int, n_probes: int, n_steps: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and counts with Σ count·f(node) ≈ Σ f(eigenvalue): Hutchinson's probes, by Lanczos."""
    nodes, counts = [], []
    for probe in rng.choice([-1.0, 1.0], (n_probes, size)):
        values, vectors, _ = lanczos(product, probe, n_steps)
        nodes.append(values)
        counts.append(np.square(vectors @ probe) / n_probes)
    return np.concatenate(nodes), np.concatenate(counts)
