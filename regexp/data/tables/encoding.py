"""The values of the inputs to x. Training, `dataset.test` and `predict` all come through here."""

import numpy as np
import pyarrow as pa

from regexp.data.columns.parsing import Values
from regexp.data.columns.schema import Schema
from regexp.data.readers.cells import MAX_VALUES
from regexp.errors import UserError


def build_x(schema: Schema, values: dict[str, Values], rows: np.ndarray) -> np.ndarray:
    """(rows, features), for the rows at these positions."""
    x, start = _allocate(len(rows), len(schema.features)), 0
    for column in schema.inputs:
        numbers, width = values[column.name].numbers[rows], len(column.features)
        if column.kind == "categorical":
            known = np.flatnonzero(numbers < width)
            x[known, start + numbers[known].astype(int)] = 1
        else:
            x[:, start] = numbers
            if column.flags_gaps:
                x[:, start + 1] = np.isnan(numbers)
        start += width
    return x


def _allocate(n_rows: int, n_features: int) -> np.ndarray:
    if n_rows * n_features > MAX_VALUES:
        raise UserError(
            f"{n_rows:,} rows of {n_features:,} encoded inputs need "
            f"{n_rows * n_features * 8e-9:.0f} GB, and the limit is {MAX_VALUES * 8e-9:.0f} GB. "
            "Use fewer rows, or leave out columns with dataset.drop."
        )
    pa.default_memory_pool().release_unused()
    return np.zeros((n_rows, n_features))
