"""Reading another file the way training read its own: `dataset.test` and `predict`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from regexp.data.columns.assignment import read_split_key, read_weights
from regexp.data.columns.labels import parse_labels, recode
from regexp.data.columns.numbers import parse_numbers
from regexp.data.columns.roles import Verdict, ignored, stray_notes
from regexp.data.columns.schema import Column, Notation, Schema
from regexp.data.columns.target import target_like
from regexp.data.readers.cells import Cells, is_gap, is_text, text
from regexp.data.readers.files import Origin, name_of, read_origin
from regexp.data.readers.names import count, loose, match_columns, require_columns
from regexp.data.readers.reading import Reading
from regexp.data.tables.encoding import input_cells, notation_like
from regexp.data.tables.table import Draft, Table
from regexp.errors import UserError


def read_cells(path: Path, schema: Schema) -> pd.DataFrame:
    """One row for each data row, with the cells as the file has them. `encode` makes it x."""
    cells = _cells(Path(path), schema)
    frame = pd.DataFrame({name: _series(column) for name, column in cells.columns.items()})
    frame.attrs.update(delimiter=cells.delimiter, notes=cells.notes)
    return frame


def surprises(frame: pd.DataFrame, schema: Schema) -> list[str]:
    """Notes on the cells that `encode` takes for gaps: unseen levels, and words among numbers."""
    columns, notation = input_cells(frame, schema)
    return [note for c in schema.inputs for note in _verdict(columns[c.name], c, notation).notes]


def load_like(origin: Origin, schema: Schema, reading: Reading | None = None) -> Table:
    """A second table with training's columns, by name and with training's types.

    It gets a split key too, if it has the split column of training's `reading`.
    """
    cells = _as_trained(_cells(origin, schema), schema, name_of(origin))
    columns = cells.columns
    notation = notation_like({n: columns[n] for n in _needed(schema)}, schema, cells.delimiter)
    settled = replace(notation, decimal=notation.decimal or schema.notation.decimal)
    target = target_like([columns[name] for name in schema.targets], schema, settled)
    inputs = {column.name: column for column in schema.inputs}
    verdicts = {name: _verdict(own, inputs.get(name), notation) for name, own in columns.items()}
    extras = {}
    if schema.weights in columns and (name := schema.weights):
        extras["weights"] = name, read_weights(name, columns[name], settled)
    elif schema.weights:
        note = f'There is no column "{schema.weights}", so all rows weigh the same.'
        cells = replace(cells, notes=(*cells.notes, note))
    if reading and reading.split_column:
        for name in match_columns([reading.split_column], columns).values():
            extras["split"] = name, read_split_key(name, columns[name], settled, reading)
    return Draft(cells, schema, notation, target, verdicts, extras).finish()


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
        f"{name_of(origin)} has {count(len(cells.columns), 'column')} and no header, where training "
        f"had {len(schema.unnamed)}. Give the same columns in order, with or without the target."
    )


def _as_trained(cells: Cells, schema: Schema, source: str) -> Cells:
    """The cells, with each column under the name that training gave it."""
    found = require_columns(_needed(schema), cells.columns, source)
    found |= match_columns([schema.weights] if schema.weights else [], cells.columns)
    renamed = {own: name for name, own in found.items()}
    return replace(cells, columns={renamed.get(own, own): c for own, c in cells.columns.items()})


def _series(column: pa.ChunkedArray) -> pd.Series:
    """Arrow-backed numbers keep whole numbers whole beside a gap."""
    if is_text(column):
        return pd.Series(column.fill_null(""), dtype="str")
    return pd.Series(column, dtype=pd.ArrowDtype(column.type))


def _verdict(cells: pa.ChunkedArray, column: Column | None, notation: Notation) -> Verdict:
    if column is not None and column.kind == "numeric":
        parsed = parse_numbers(cells, notation)
        notes = stray_notes(column.name, parsed.strays)
        return Verdict("numeric", "", int(np.isnan(parsed.values).sum()), column, notes)
    if column is not None and column.kind == "categorical":
        codes = recode(parse_labels(cells, notation), column.levels, notation)
        n_new = 0 if column.pools else int((codes == len(column.levels)).sum())
        note = f'In "{column.name}", training never saw the level of {count(n_new, "row")}.'
        return Verdict("categorical", "", int((codes < 0).sum()), column, (note,) if n_new else ())
    n_missing = int(is_gap(text(cells), notation.missing).sum())
    return Verdict("date", "", n_missing, column) if column else ignored("not an input", n_missing)
