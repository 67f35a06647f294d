"""Finding rows that are copies of each other, which a random split must keep together."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from regexp.data.randomness import stream

FEWEST_DISTINCT = 20


def copy_units(x: np.ndarray, columns: Sequence[str]) -> np.ndarray | None:
    """`number_copies` for encoded inputs, where `columns` names the source of each."""
    starts = np.sort(np.unique(columns, return_index=True)[1])
    blocks = np.split(x, starts[1:], axis=1)
    return number_copies([block @ np.arange(1, block.shape[1] + 1) for block in blocks])


def number_copies(inputs: Sequence[np.ndarray]) -> np.ndarray | None:
    """A number for each row, shared by rows with the same inputs; None if none need be.

    `inputs` has one array for each source column. They may be so coarse that copies arise by
    chance: then shuffling each on its own leaves at least half as many, and they are independent
    rows. Targets are not looked at, so that they cannot move the split.
    """
    if _are_all_different(inputs):
        return None
    units = pd.factorize(_hashes(inputs))[0]
    n_rows, n_distinct = len(units), int(units.max()) + 1
    if n_distinct == n_rows or n_distinct < min(FEWEST_DISTINCT, n_rows / 2):
        return None
    by_chance = arise_by_chance(n_rows, n_distinct, count_distinct(shuffled(inputs)))
    # Shuffling a lone column changes nothing. Coarse, it has many rows for each value.
    coarse = n_rows > 3 * n_distinct if len(inputs) == 1 else by_chance
    return None if coarse else _without_common_values(units)


def arise_by_chance(n_rows: int, n_distinct: int, n_distinct_shuffled: int) -> bool:
    """Whether shuffling leaves at least half as many copies."""
    return n_rows - n_distinct_shuffled >= (n_rows - n_distinct) / 2


def shuffled(columns: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Each on its own, so that only chance makes two rows equal."""
    rng = stream((), "copies")
    return (each[rng.permutation(len(each))] for each in columns)


def count_distinct(columns: Iterable[np.ndarray]) -> int:
    return len(pd.unique(_hashes(columns)))


def _without_common_values(units: np.ndarray) -> np.ndarray:
    """A lot that dwarfs the others is no duplicated record, but a value that new data has too."""
    sizes = np.bincount(units)
    is_common = sizes > max(20, 0.02 * len(units), 5 * np.median(sizes))
    return pd.factorize(np.where(is_common[units], -1 - np.arange(len(units)), units))[0]


def repeated(x: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Which rows of x are also rows of `among`."""
    return np.isin(_hashes(x.T), _hashes(among.T))


def _are_all_different(inputs: Sequence[np.ndarray]) -> bool:
    """A quick way out: a few measured columns tell most tables' rows apart."""
    return not len(inputs) or pd.Index(_hashes(inputs[:4])).is_unique


def _hashes(columns: Iterable[np.ndarray]) -> np.ndarray:
    hashes = np.zeros(1, dtype=np.uint64)
    for column in columns:
        hashes = hashes * np.uint64(1_000_003) + pd.util.hash_array(column + 0.0)
    return hashes
