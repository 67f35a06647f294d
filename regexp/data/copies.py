"""Finding rows that are copies of each other, which a random split must keep together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from regexp.data.randomness import stream

FEWEST_DISTINCT = 20


def copy_units(x: np.ndarray, columns: Sequence[str]) -> np.ndarray | None:
    """A number for each row, shared by rows with the same inputs; None if none need be.

    `columns` names the source of each column of x. Inputs may be so coarse that copies arise by
    chance: then shuffling each source column on its own leaves at least half as many, and they are
    independent rows. Targets are not looked at, so that they cannot move the split.
    """
    units = _number(x, columns, None)
    n_distinct = units.max() + 1
    if n_distinct == len(x) or n_distinct < min(FEWEST_DISTINCT, len(x) / 2):
        return None
    by_chance = len(x) - (_number(x, columns, stream((), "copies")).max() + 1)
    # Shuffling a lone column changes nothing. Coarse, it has many rows for each value.
    coarse = (
        len(x) > 3 * n_distinct
        if len(set(columns)) == 1
        else by_chance >= (len(x) - n_distinct) / 2
    )
    return None if coarse else units


def repeated(x: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Which rows of x are also rows of `among`."""
    columns = [""] * x.shape[1]
    return np.isin(_hashes(x, columns, None), _hashes(among, columns, None))


def _number(x: np.ndarray, columns: Sequence[str], rng: np.random.Generator | None) -> np.ndarray:
    """Number the distinct rows from 0."""
    return pd.factorize(_hashes(x, columns, rng))[0]


def _hashes(x: np.ndarray, columns: Sequence[str], rng: np.random.Generator | None) -> np.ndarray:
    hashes = np.zeros(len(x), dtype=np.uint64)
    order: np.ndarray | slice = slice(None)
    for at, column in enumerate(columns):
        if rng and (at == 0 or column != columns[at - 1]):
            order = rng.permutation(len(x))
        hashes = hashes * np.uint64(1_000_003) + pd.util.hash_array(x[:, at] + 0.0)[order]
    return hashes
