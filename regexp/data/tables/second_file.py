"""Reading another table the way training read its own: `dataset.test` and `predict`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from regexp.data.columns.assignment import read_split_key, read_weights
from regexp.data.columns.numbers import decimal_mark
from regexp.data.columns.parsing import Parser, Values
from regexp.data.columns.schema import Column, Schema
from regexp.data.columns.target import Target, classes_like
from regexp.data.readers.cells import Cells, is_text
from regexp.data.readers.files import Origin, name_of, read_origin
from regexp.data.readers.frames import frame_cells
from regexp.data.readers.names import count, listing, loose, match_columns, require_columns
from regexp.data.readers.reading import Reading
from regexp.data.tables.conforming import conform
from regexp.data.tables.encoding import build_x
from regexp.data.tables.table import Draft, Named, Table, abridged
from regexp.errors import UserError


def read_cells(path: Path, schema: Schema) -> pd.DataFrame:
    """One row for each data row, with the cells as the file has them. `encode` makes it x."""
    cells = _cells(Path(path), schema)
    frame = pd.DataFrame({name: _series(column) for name, column in cells.columns.items()})
    frame.attrs.update(delimiter=cells.delimiter, notes=cells.notes)
    return frame


def encode(frame: pd.DataFrame, schema: Schema) -> np.ndarray:
    """x, as (rows, features), from a frame that has training's inputs as text or typed."""
    return build_x(schema, _frame_values(frame, schema), np.arange(len(frame)))


def surprises(frame: pd.DataFrame, schema: Schema) -> list[str]:
    """Notes on what training never met: words among numbers, new levels, values out of range."""
    values = _frame_values(frame, schema)
    strays = [note for name, own in values.items() for note in own.stray_notes(name)]
    return [*abridged([*strays, *_new_levels(values, schema)]), *_out_of_range(values, schema)]


def load_like(origin: Origin, schema: Schema, reading: Reading | None = None) -> Table:
    """A second table with training's columns, by name and with training's types.

    It gets a split key too, if it has the split column of training's `reading`.
    """
    cells = _as_trained(_cells(origin, schema), _needed(schema), schema, name_of(origin))
    parsers = _parsers(cells, schema, is_frame=isinstance(origin, pd.DataFrame))
    values = _input_values(parsers, schema)
    notes, weights, split_key = abridged([*_new_levels(values, schema)]), None, None
    if schema.weights in parsers:
        weights = Named(schema.weights, read_weights(_settled(parsers[schema.weights], schema)))
    elif schema.weights:
        notes.append(f'There is no column "{schema.weights}", so all rows weigh the same.')
    if reading and reading.split_column:
        for name in match_columns([reading.split_column], parsers).values():
            parser = replace(_settled(parsers[name], schema), dayfirst=reading.dayfirst)
            split_key = Named(name, read_split_key(parser, reading))
    cells = replace(cells, notes=(*cells.notes, *notes))
    draft = Draft(cells, parsers, _target(parsers, schema), weights, split_key)
    return draft.table(schema, values, {}, build_x(schema, values, draft.rows))


def _needed(schema: Schema) -> list[str]:
    return [*(column.name for column in schema.inputs), *schema.targets]


def _cells(origin: Origin, schema: Schema) -> Cells:
    """Without a header, a file has training's columns in order, with or without the target."""
    levels = frozenset(loose(level) for column in schema.inputs for level in column.levels)
    header = None if schema.unnamed else True
    reading = Reading(header=header, encoding=schema.encoding, levels=levels)
    cells = read_origin(origin, reading if isinstance(origin, Path) else Reading(), _needed(schema))
    if cells.has_header:
        return cells
    for names in (schema.unnamed, [name for name in schema.unnamed if name not in schema.targets]):
        if len(names) == len(cells.columns):
            return replace(cells, columns=dict(zip(names, cells.columns.values(), strict=True)))
    raise UserError(
        f"{name_of(origin)} has {count(len(cells.columns), 'column')} and no header, where "
        f"training had {len(schema.unnamed)}. Give the same columns in order, with or without "
        "the target."
    )


def _as_trained(cells: Cells, needed: Sequence[str], schema: Schema, source: str) -> Cells:
    """The cells, with each column under the name that training gave it."""
    found = require_columns(needed, cells.columns, source)
    spare = cells.columns.keys() - found.values()
    found |= match_columns([schema.weights] if schema.weights else [], spare)
    renamed = {own: name for name, own in found.items()}
    return replace(cells, columns={renamed.get(own, own): c for own, c in cells.columns.items()})


def _series(column: pa.ChunkedArray) -> pd.Series:
    """Arrow-backed numbers keep whole numbers whole beside a gap."""
    if is_text(column):
        return pd.Series(column.fill_null(""), dtype="str")
    return pd.Series(column, dtype=pd.ArrowDtype(column.type))


def _frame_values(frame: pd.DataFrame, schema: Schema) -> dict[str, Values]:
    names = [column.name for column in schema.inputs]
    cells = replace(frame_cells(frame, names), delimiter=frame.attrs.get("delimiter"))
    parsers = _parsers(_as_trained(cells, names, schema, "The table"), schema, is_frame=True)
    return _input_values(parsers, schema)


def _parsers(cells: Cells, schema: Schema, is_frame: bool) -> dict[str, Parser]:
    """They have training's notation, with the decimal mark that these cells show, if any."""
    columns = dict(cells.columns)
    for column in schema.inputs if is_frame else ():
        # pandas.read_csv makes a level such as "NA" a null, so make it the level again.
        levels = [word for word in ("NA", "N/A", "n/a", "None") if word in column.levels]
        if levels and not column.keeps_nulls:
            columns[column.name] = columns[column.name].cast(pa.string()).fill_null(levels[0])
    numeric = {*(c.name for c in schema.inputs if c.kind == "numeric"), *schema.targets}
    decimal = decimal_mark(columns[name] for name in columns if name in numeric)
    notation = replace(schema.notation, decimal=decimal, delimiter=cells.delimiter)
    return {name: Parser(name, column, notation) for name, column in columns.items()}


def _settled(parser: Parser, schema: Schema) -> Parser:
    decimal = parser.notation.decimal or schema.notation.decimal
    return replace(parser, notation=replace(parser.notation, decimal=decimal))


def _input_values(parsers: dict[str, Parser], schema: Schema) -> dict[str, Values]:
    return {c.name: conform(parsers[c.name], c, schema.notation) for c in schema.inputs}


def _target(parsers: dict[str, Parser], schema: Schema) -> Target:
    if schema.classes:
        return classes_like(parsers[schema.targets[0]], schema)
    outputs = schema.outputs or map(Column, schema.targets)
    y = [conform(parsers[column.name], column, schema.notation).numbers for column in outputs]
    return Target(schema.targets, np.column_stack(y))


def _new_levels(values: dict[str, Values], schema: Schema) -> Iterator[str]:
    for column in schema.inputs:
        n_new = int((values[column.name].numbers == len(column.levels)).sum())
        if n_new and column.kind == "categorical" and not column.pools:
            yield f'In "{column.name}", training never saw the level of {count(n_new, "row")}.'


def _out_of_range(values: dict[str, Values], schema: Schema) -> Iterator[str]:
    outside = {}
    for column in schema.inputs:
        if column.span:
            numbers, (least, greatest) = values[column.name].numbers, column.span
            outside[column.name] = (numbers < least) | (numbers > greatest)
    names = sorted((n for n in outside if outside[n].any()), key=lambda n: -outside[n].sum())
    if names:
        rows = np.any([outside[name] for name in names], axis=0)
        yield (
            f"Outside the training range: {rows.sum():,} of {count(len(rows), 'row')}, in "
            f"{listing(names)}. Predictions there are less sure."
        )
