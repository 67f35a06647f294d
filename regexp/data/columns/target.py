"""The target: which task it sets, and its value in each row."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from regexp.data.columns.dates import looks_like_time
from regexp.data.columns.identifiers import is_coded, is_whole
from regexp.data.columns.labels import (
    Labels,
    are_truths,
    merge_notes,
    parse_labels,
    recode,
    respelled,
)
from regexp.data.columns.measures import as_numbers, fitted, is_numeric
from regexp.data.columns.parsing import Parser
from regexp.data.columns.schema import Column, Notation, Schema
from regexp.data.readers.cells import GAP_WORDS, text
from regexp.data.readers.names import listing
from regexp.data.readers.reading import Reading
from regexp.errors import UserError

MAX_CLASSES = 1000
NO_LABEL = tuple(word for word in GAP_WORDS if word not in ("none", "missing", "-"))


@dataclass(frozen=True)
class Target:
    names: tuple[str, ...]
    y: np.ndarray  # (rows, outputs) with NaN for gaps, or (rows,) class indices with -1
    classes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    outputs: tuple[Column, ...] = ()

    @property
    def gaps(self) -> np.ndarray:
        """(rows, outputs)"""
        return (self.y < 0)[:, None] if self.classes else np.isnan(self.y)


def read_target(parsers: list[Parser], reading: Reading) -> Target:
    """The task is decided on all rows, as the split needs the classes."""
    if len(parsers) > 1 and reading.task == "classification":
        raise UserError("dataset.task=classification takes one dataset.target. Name just one.")
    if len(parsers) > 1 or reading.task == "regression":
        return _as_outputs(parsers)
    (parser,) = parsers
    name, rows = parser.name, parser.all_rows
    if parser.declared == "category":
        return _as_classes(name, parser.labels, reading)
    values = parser.values(_output(parser))
    levels = pd.unique(values.finite(rows))
    if not is_numeric(values, rows) or (
        len(levels) <= max(10, len(rows) / 2) and is_coded(parser, rows)
    ):
        return _as_classes(name, _word_labels(parser.cells, parser.notation), reading)
    if len(levels) == 2 or reading.task == "classification":
        labels = _number_labels(parser.cells, values.numbers)
        return _as_classes(name, labels, reading, *values.stray_notes(name))
    if 2 < len(levels) <= 20 and is_whole(levels):
        note = (
            f'"{name}" has only {len(levels)} whole values, and was read as a number. '
            "If they are classes, set dataset.task=classification."
        )
        return _as_outputs(parsers, note)
    return _as_outputs(parsers)


def _output(parser: Parser) -> Column:
    """Numbers, or lap times and the like in seconds, unless they are a few slots such as 9:30."""
    column = as_numbers(parser, parser.all_rows)
    if is_numeric(parser.values(column), parser.all_rows) or not looks_like_time(parser.cells):
        return column
    is_timed = len(pd.unique(parser.seconds)) > 10
    return Column(parser.name, "duration") if is_timed else column


def _as_outputs(parsers: list[Parser], *notes: str) -> Target:
    y, outputs = [], []
    for parser in parsers:
        rows = parser.all_rows
        column = _output(parser)
        values = parser.values(column)
        numbers = values.finite(rows)
        if not is_numeric(values, rows) and values.is_stray.sum() >= len(numbers):
            raise UserError(
                f"dataset.target={parser.name} must be numeric for a regression, and it has "
                f"{listing(values.strays())}. For classes, name one target "
                "and set dataset.task=classification."
            )
        if not len(numbers) or numbers.min() == numbers.max():
            raise _nothing_to_learn(parser.name, [f"{number:g}" for number in numbers[:1]])
        if column.kind == "duration":
            notes = (*notes, f'The times in "{parser.name}" were read as seconds.')
        y.append(values.numbers)
        outputs.append(fitted(column, values, rows))
        notes = (*notes, *values.stray_notes(parser.name))
    names = tuple(parser.name for parser in parsers)
    return Target(names, np.column_stack(y), notes=notes, outputs=tuple(outputs))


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


def _as_classes(name: str, labels: Labels, reading: Reading, *notes: str) -> Target:
    n_classes, n_rows = len(labels.names), int(labels.counts().sum())
    if n_classes < 2:
        raise _nothing_to_learn(name, labels.names, "more than one class")
    if n_classes > min(MAX_CLASSES, n_rows if reading.as_is else max(10, n_rows / 2)):
        raise UserError(
            f"dataset.target={name} has {n_classes:,} different labels in {n_rows:,} rows, such "
            f"as {listing(labels.names[:3])}: too many for classes. Choose another column, or set "
            "dataset.task=regression if they are numbers."
        )
    return Target((name,), labels.codes, tuple(labels.names), (*notes, *merge_notes(name, labels)))


def classes_like(parser: Parser, schema: Schema) -> Target:
    """Another table's classes, in training's terms. A class that training never saw is a gap."""
    labels, notation = parser.labels, parser.notation
    if are_truths(schema.classes):
        labels = respelled(labels, schema.classes)
    codes = recode(labels, schema.classes, notation)
    is_new = codes == len(schema.classes)
    new = [labels.names[i] for i in np.unique(labels.codes[is_new])]
    notes = (f"Training had no class {listing(new)}, so such rows count as gaps.",) if new else ()
    return Target(schema.targets, np.where(is_new, -1, codes), schema.classes, notes)
