"""The columns that the user gave a part: target, weights, split, dropped or of a stated type."""

import re

import numpy as np
import pandas as pd

from regexp.data.columns.labels import label_key
from regexp.data.columns.measures import as_measure, as_numbers
from regexp.data.columns.parsing import Parser
from regexp.data.columns.roles import Verdict, as_category, as_input, judge
from regexp.data.readers.cells import Cells
from regexp.data.readers.names import find_column, listing, loose, match_columns, rejoined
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
        for name in (name for word in rejoined(typed, names) for name in _meant(word, names, key)):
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
        keys[cells.target if cells.target in free else free[-1]] = TARGET
    return keys


def _meant(word: str, names: list[str], key: str) -> list[str]:
    """The column that a word names, or all copies of a repeated name where that makes sense."""
    copies = [name for name in names if loose(re.sub(r" \(\d+\)$", "", name)) == loose(word)]
    if (
        len(copies) < 2
        or match_columns([word], names)
        or not all(name.endswith(")") for name in copies)
    ):
        return [find_column(word, names, key)]
    if key in (TARGET, WEIGHTS, SPLIT):
        raise UserError(
            f"{key}={word} could mean any of {len(copies)} columns of that name. Give the position "
            f"of one, such as {key}={names.index(copies[0])}."
        )
    return copies


def judge_input(parser: Parser, key: str | None, rows: np.ndarray, reading: Reading) -> Verdict:
    if key in (DROP, SPLIT):
        return Verdict(None, key)
    if key == CATEGORICAL:
        return as_category(parser, rows, reading, CATEGORICAL)
    if key != NUMERIC:
        return judge(parser, rows, reading)
    column = as_measure(parser, rows) or as_numbers(parser, rows)
    values = parser.values(column)
    if values.strays() and np.isnan(values.numbers).all():
        raise UserError(
            f"{NUMERIC}={parser.name} has no numbers, only cells such as "
            f"{listing(values.strays()[:1])}. Take it out of {NUMERIC}."
        )
    return as_input(column, parser, rows, reading, NUMERIC)


def read_weights(parser: Parser) -> np.ndarray:
    """Each row's weight; NaN for a gap."""
    values = parser.values(as_numbers(parser, parser.all_rows))
    weights = values.numbers
    if wrong := [f"{weight:g}" for weight in weights[weights < 0][:3]] or values.strays()[:3]:
        raise UserError(
            f"{WEIGHTS}={parser.name} must be numbers that are not negative, and it has "
            f"{listing(wrong)}. Correct them, or choose another column."
        )
    if not (weights > 0).any():
        raise UserError(f"{WEIGHTS}={parser.name} has no weight above zero. Choose another column.")
    return weights


def read_split_key(parser: Parser, reading: Reading) -> np.ndarray:
    """Each row's time, or a number that stands for its group in any file; NaN for a gap."""
    if reading.split_kind != "time":
        labels = parser.labels
        keys = np.array([label_key(name, reading.match_case) for name in labels.names], object)
        return np.append(pd.util.hash_array(keys) % 2**53, np.nan)[labels.codes]
    if column := as_measure(parser, parser.all_rows):
        return parser.values(column).numbers
    words = parser.values(as_numbers(parser, parser.all_rows)).strays()
    raise UserError(
        f"{SPLIT}={parser.name} must be dates or numbers for split=time, and it has "
        f"{listing(words[:3])}. Write dates like 2024-01-31."
    )
