"""Cells to x. Training, `dataset.test` and `predict` all come through here."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from regexp.data.columns.dates import parse_clock, parse_dates
from regexp.data.columns.labels import parse_labels, recode
from regexp.data.columns.numbers import OTHER, decimal_mark, parse_numbers
from regexp.data.columns.schema import Column, Notation, Schema
from regexp.data.readers.cells import is_gap, text
from regexp.data.readers.frames import frame_cells
from regexp.data.readers.names import listing, require_columns
from regexp.errors import UserError

MAX_VALUES = 2_000_000_000


def encode(frame: pd.DataFrame, schema: Schema) -> np.ndarray:
    """x, as (rows, features), from a frame that has training's inputs as text or typed."""
    columns, notation = input_cells(frame, schema)
    return build_x(columns, schema, notation, np.arange(len(frame)))


def input_cells(frame: pd.DataFrame, schema: Schema) -> tuple[dict[str, pa.ChunkedArray], Notation]:
    """A frame's inputs under training's names, and how it spells them."""
    names = [column.name for column in schema.inputs]
    cells = frame_cells(frame, names).columns
    found = require_columns(names, cells, "The table")
    columns = {c.name: _with_na_level(cells[found[c.name]], c) for c in schema.inputs}
    return columns, notation_like(columns, schema, frame.attrs.get("delimiter"))


def _with_na_level(cells: pa.ChunkedArray, column: Column) -> pa.ChunkedArray:
    """`pandas.read_csv` makes a level such as "NA" a null, so make it the level again."""
    level = next((word for word in ("NA", "N/A", "n/a", "None") if word in column.levels), None)
    return cells.cast(pa.string()).fill_null(level) if level else cells


def notation_like(
    columns: dict[str, pa.ChunkedArray], schema: Schema, delimiter: str | None
) -> Notation:
    """Training's notation, with the decimal mark that another file's numbers show, if any."""
    others = {column.name for column in schema.inputs if column.kind != "numeric"}
    numeric = (cells for name, cells in columns.items() if name not in others)
    return replace(schema.notation, decimal=decimal_mark(numeric), delimiter=delimiter)


def build_x(
    columns: dict[str, pa.ChunkedArray], schema: Schema, notation: Notation, rows: np.ndarray
) -> np.ndarray:
    x, start = _allocate(len(rows), len(schema.features)), 0
    for column in schema.inputs if len(rows) else ():
        cells, width = columns[column.name], len(column.features)
        if column.kind == "categorical":
            codes = recode(parse_labels(cells, notation), column.levels, notation)[rows]
            x[:, start : start + width] = codes[:, None] == np.arange(width)
        else:
            x[:, start] = values = _values(cells, column, notation, schema.notation)[rows]
            if column.flags_gaps:
                x[:, start + 1] = np.isnan(values)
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
    return np.empty((n_rows, n_features))


def _values(cells: pa.ChunkedArray, column: Column, own: Notation, trained: Notation) -> np.ndarray:
    if column.kind == "numeric":
        values = _numbers(cells, column, own, trained)
    else:
        values = parse_clock(cells) if column.kind == "clock" else _dates(cells, column)
        values = np.where(is_gap(text(cells), own.missing), np.nan, values)
    if np.isnan(values).all():
        _require_gaps(cells, column, own)
    return values


def _numbers(
    cells: pa.ChunkedArray, column: Column, own: Notation, trained: Notation
) -> np.ndarray:
    """Where only "1,234" is to go by, take the likelier reading, unless its size rules it out."""
    parsed = parse_numbers(cells, own)
    if not parsed.unsure:
        return parsed.values
    mark = _likely_mark(parsed.unsure, own, trained)
    likely = parse_numbers(cells, replace(own, decimal=mark)).values
    other = parse_numbers(cells, replace(own, decimal=OTHER[mark])).values
    return other if _n_familiar(other, column) > _n_familiar(likely, column) else likely


def _likely_mark(cell: str, own: Notation, trained: Notation) -> str:
    if trained.decimal and own.delimiter in (None, trained.delimiter):
        return trained.decimal
    return "," if "," in cell and own.delimiter == ";" else "."


def _n_familiar(values: np.ndarray, column: Column) -> int:
    """How many values are of a size that training saw, give or take a factor of ten."""
    least, greatest = column.sizes or (0, np.inf)
    return int(((least / 10 <= np.abs(values)) & (np.abs(values) <= greatest * 10)).sum())


def _dates(cells: pa.ChunkedArray, column: Column) -> np.ndarray:
    dates = parse_dates(cells, column.dayfirst)
    if dates.unsure or dates.is_mixed:
        raise UserError(
            f'The dates in the column "{column.name}" do not show one order of day and month. '
            "Write them with the year first, such as 2024-01-31."
        )
    if np.isfinite(dates.values).any():
        return dates.values
    serials = parse_numbers(cells, Notation()).values  # a spreadsheet that lost its date format
    return np.where((serials > 10_000) & (serials < 80_000), serials, np.nan)


def _require_gaps(cells: pa.ChunkedArray, column: Column, notation: Notation) -> None:
    """A column without one readable cell is the wrong column, unless all its cells are gaps."""
    if column.kind == "numeric":
        words = parse_numbers(cells, notation).strays
    else:
        words = text(cells).filter(~is_gap(text(cells), notation.missing))
    if strangers := sorted(set(words.unique().to_pylist()) - set(column.strays)):
        held = {"numeric": "numbers", "date": "dates", "clock": "times of day"}[column.kind]
        raise UserError(
            f'The column "{column.name}" held {held} in training, and here it has '
            f"{listing(strangers)}. Correct it, or leave unknown cells empty."
        )
