"""The columns that the user gave a part: target, weights, split, dropped or of a stated type."""

import numpy as np
import pandas as pd
import pyarrow as pa

from regexp.data.columns.labels import label_key, parse_labels
from regexp.data.columns.numbers import parse_numbers
from regexp.data.columns.roles import (
    Verdict,
    as_category,
    as_number,
    as_time,
    ignored,
    is_labels_by_type,
    is_numeric,
    judge,
    sure_numbers,
)
from regexp.data.columns.schema import Notation
from regexp.data.readers.cells import Cells, Declared, is_gap, text
from regexp.data.readers.names import find_column, listing, rejoined
from regexp.data.readers.reading import Reading
from regexp.errors import UserError

TARGET, WEIGHTS, SPLIT = "dataset.target", "dataset.weights", "split.column"
DROP, CATEGORICAL, NUMERIC = "dataset.drop", "dataset.categorical", "dataset.numeric"


def named_columns(reading: Reading) -> dict[str, tuple[str, ...]]:
    """The columns under each key, as the user typed them."""
    return {
        TARGET: reading.target,
        WEIGHTS: () if reading.weights is None else (reading.weights,),
        SPLIT: () if reading.split_column is None else (reading.split_column,),
        DROP: reading.drop,
        CATEGORICAL: reading.categorical,
        NUMERIC: reading.numeric,
    }


def assign(cells: Cells, reading: Reading) -> dict[str, str]:
    """The key that claims each named column. With no target, the last free column is it."""
    keys: dict[str, str] = {}
    names = list(cells.columns)
    for key, typed in named_columns(reading).items():
        for name in (find_column(word, names, key) for word in rejoined(typed, names)):
            first = keys.setdefault(name, key)
            if first != key and (first, key) not in ((SPLIT, DROP), (WEIGHTS, DROP)):
                raise UserError(
                    f'{first} and {key} both name "{name}", and a column has one role. '
                    "Take it out of one of them."
                )
    if not reading.target:
        free = [name for name in names if name not in keys and cells.declared.get(name) != "index"]
        if not free:
            raise UserError("No column is left to be the target. Set dataset.target.")
        keys[free[-1]] = TARGET
    return keys


def judge_input(
    name: str,
    cells: pa.ChunkedArray,
    key: str | None,
    declared: Declared | None,
    notation: Notation,
    reading: Reading,
) -> Verdict:
    if key in (DROP, SPLIT):
        return ignored(key, int(is_gap(text(cells), notation.missing).sum()))
    if key == CATEGORICAL:
        return as_category(name, parse_labels(cells, notation), CATEGORICAL)
    if key != NUMERIC:
        if declared == "index":
            return ignored("index", 0)
        if is_labels_by_type(cells, declared):
            return as_category(name, parse_labels(cells, notation))
        if reading.as_is and cells.type != pa.string():
            return as_number(name, parse_numbers(cells, notation))
        return judge(name, cells, notation, reading.dayfirst)
    parsed = sure_numbers(name, cells, notation)
    if len(parsed.strays) and np.isnan(parsed.values).all():
        raise UserError(
            f"{NUMERIC}={name} has no numbers, only cells such as "
            f"{listing([parsed.strays[0].as_py()])}. Take it out of {NUMERIC}."
        )
    return as_number(name, parsed, NUMERIC)


def read_weights(name: str, cells: pa.ChunkedArray, notation: Notation) -> np.ndarray:
    """Each row's weight; NaN for a gap."""
    parsed = sure_numbers(name, cells, notation)
    negative = [f"{value:g}" for value in parsed.values[parsed.values < 0][:3]]
    if wrong := negative or parsed.strays[:3].to_pylist():
        raise UserError(
            f"{WEIGHTS}={name} must be numbers that are not negative, and it has "
            f"{listing(wrong)}. Correct them, or choose another column."
        )
    if not (parsed.values > 0).any():
        raise UserError(f"{WEIGHTS}={name} has no weight above zero. Choose another column.")
    return parsed.values


def read_split_key(
    name: str, cells: pa.ChunkedArray, notation: Notation, reading: Reading
) -> np.ndarray:
    """Each row's time, or a number that stands for its group in any file; NaN for a gap."""
    if reading.split_kind != "time":
        labels = parse_labels(cells, notation)
        keys = np.array([label_key(name, notation.match_case) for name in labels.names], object)
        return np.append(pd.util.hash_array(keys) % 2**53, np.nan)[labels.codes]
    parsed = sure_numbers(name, cells, notation)
    if is_numeric(parsed):
        return parsed.values
    if timed := as_time(name, cells, notation, reading.dayfirst):
        return timed[1]
    raise UserError(
        f"{SPLIT}={name} must be dates or numbers for split=time, and it has "
        f"{listing(parsed.strays[:3].to_pylist())}. Write dates like 2024-01-31."
    )
