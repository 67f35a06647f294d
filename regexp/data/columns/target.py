"""The target: which task it sets, and its value in each row."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from regexp.data.columns.identifiers import is_whole
from regexp.data.columns.labels import Labels, merge_notes, parse_labels, recode
from regexp.data.columns.numbers import Parsed, parse_numbers
from regexp.data.columns.roles import is_numeric, stray_notes, sure_numbers
from regexp.data.columns.schema import Notation, Schema
from regexp.data.readers.cells import GAP_WORDS, text
from regexp.data.readers.names import listing
from regexp.errors import UserError

MAX_CLASSES = 1000
NO_LABEL = tuple(word for word in GAP_WORDS if word not in ("none", "missing", "-"))


@dataclass(frozen=True)
class Target:
    y: np.ndarray  # (rows, outputs) with NaN for gaps, or (rows,) class indices with -1
    classes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def gaps(self) -> np.ndarray:
        """(rows, outputs)"""
        return (self.y < 0)[:, None] if self.classes else np.isnan(self.y)


def read_target(
    columns: dict[str, pa.ChunkedArray], task: str, notation: Notation, as_is: bool
) -> Target:
    parsed = {name: sure_numbers(name, cells, notation) for name, cells in columns.items()}
    if len(columns) > 1 and task == "classification":
        raise UserError("dataset.task=classification takes one dataset.target. Name just one.")
    if len(columns) > 1 or task == "regression":
        return _as_numbers(parsed)
    ((name, numbers),) = parsed.items()
    if not is_numeric(numbers):
        return _as_classes(name, _word_labels(columns[name], notation))
    levels = pd.unique(numbers.values[np.isfinite(numbers.values)])
    if len(levels) == 2 or task == "classification":
        labels = _number_labels(columns[name], numbers.values)
        return _as_classes(name, labels, stray_notes(name, numbers.strays), as_is)
    if 2 < len(levels) <= 20 and is_whole(levels):
        note = (
            f'"{name}" has only {len(levels)} whole values, and was read as a number. '
            "If they are classes, set dataset.task=classification."
        )
        return _as_numbers(parsed, (note,))
    return _as_numbers(parsed)


def _as_numbers(parsed: dict[str, Parsed], notes: tuple[str, ...] = ()) -> Target:
    for name, numbers in parsed.items():
        values = numbers.values[np.isfinite(numbers.values)]
        if not is_numeric(numbers) and len(numbers.strays) >= len(values):
            raise UserError(
                f"dataset.target={name} must be numeric for a regression, and it has "
                f"{listing(numbers.strays.unique().to_pylist())}. For classes, name one target "
                "and set dataset.task=classification."
            )
        if not len(values) or values.min() == values.max():
            raise _nothing_to_learn(name, [f"{value:g}" for value in values[:1]])
        notes += stray_notes(name, numbers.strays)
    return Target(np.column_stack([numbers.values for numbers in parsed.values()]), (), notes)


def _nothing_to_learn(name: str, values: list[str], need: str = "at least two") -> UserError:
    has = f"only the value {listing(values)}" if values else "no values"
    return UserError(
        f"dataset.target={name} has {has}, and a target needs {need}. "
        "Choose another column, or add rows."
    )


def _word_labels(cells: pa.ChunkedArray, notation: Notation) -> Labels:
    """Labels, where "NA" is a gap unless it stands among codes such as "EU" and "APAC"."""
    labels = parse_labels(cells, notation, NO_LABEL)
    if all(re.fullmatch("(?!YES|NO|TRUE|POS|NEG)[A-Z]{2,5}", name) for name in labels.names):
        return parse_labels(cells, notation, [word for word in NO_LABEL if word != "na"])
    return labels


def _number_labels(cells: pa.ChunkedArray, values: np.ndarray) -> Labels:
    """One class for each value, spelled as in its first row."""
    rows = np.flatnonzero(np.isfinite(values))
    _, first, inverse = np.unique(values[rows], return_index=True, return_inverse=True)
    codes = np.full(len(values), -1, dtype=np.int64)
    codes[rows] = inverse
    return Labels(text(cells.take(rows[first])).to_pylist(), codes, [])


def _as_classes(
    name: str, labels: Labels, notes: tuple[str, ...] = (), as_is: bool = False
) -> Target:
    n_classes, n_rows = len(labels.names), int(labels.counts.sum())
    if n_classes < 2:
        raise _nothing_to_learn(name, labels.names, "more than one class")
    if n_classes > min(MAX_CLASSES, n_rows if as_is else max(10, n_rows / 2)):
        raise UserError(
            f"dataset.target={name} has {n_classes:,} different labels in {n_rows:,} rows, such "
            f"as {listing(labels.names[:3])}: too many for classes. Choose another column, or set "
            "dataset.task=regression if they are numbers."
        )
    return Target(labels.codes, tuple(labels.names), (*notes, *merge_notes(name, labels)))


def target_like(columns: list[pa.ChunkedArray], schema: Schema, notation: Notation) -> Target:
    """Another file's target, in training's terms. A class that training never saw is a gap."""
    if not schema.classes:
        return Target(np.column_stack([parse_numbers(c, notation).values for c in columns]))
    labels = parse_labels(columns[0], notation)
    codes = recode(labels, schema.classes, notation)
    is_new = codes == len(schema.classes)
    new = [labels.names[i] for i in np.unique(labels.codes[is_new])]
    notes = (f"Training had no class {listing(new)}, so such rows count as gaps.",) if new else ()
    return Target(np.where(is_new, -1, codes), schema.classes, notes)
