"""The rows below a header as named columns, without what is no data."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regexp.data.readers.cells import (
    GAP_WORDS,
    Cells,
    Declared,
    is_gap,
    is_text,
    mask,
    matches,
    text,
)
from regexp.data.readers.header import VALUE, Row, Top, cell_at
from regexp.data.readers.names import count, loose, number_repeats, tidy
from regexp.data.readers.reading import Reading
from regexp.errors import UserError

TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt|totale|合計|合计", re.IGNORECASE)


def name_columns(top: Top, body: pa.Table, source: str, reading: Reading) -> Cells:
    """The rows below `top` as named columns, less empty rows and margins, notes and a total.

    A second file keeps the empty rows between its others, so that predictions line up with it.
    """
    empty = _rows_equal(body, ())
    if reading.levels is not None:
        empty = np.logical_and.accumulate(empty[::-1])[::-1]
    body = _without(body, empty | _are_comments(body))
    if top.names and body.num_columns > 1:  # files joined end to end repeat their header
        body = _without(body, _rows_equal(body, top.names))
    notes = top.notes
    if n_footnotes := _n_footnotes(body, reading.levels):
        body = body[:-n_footnotes]
        notes = (*notes, f"Skipped {count(n_footnotes, 'row')} of notes below the table.")
    if not body.num_rows:
        raise UserError(f"{source} has no rows of data. Check that it was saved whole.")
    if _ends_with_total(body, reading.levels or frozenset()):
        body, notes = body[:-1], (*notes, "Skipped the last row, which is a total.")
    named = [(cell_at(top.names or (), i), column) for i, column in enumerate(body.columns)]
    named = [(name, column) for name, column in named if name or not _equals(column, "").all()]
    names = number_repeats([name or f"column_{i}" for i, (name, _) in enumerate(named)])
    columns = {name: column for name, (_, column) in zip(names, named, strict=True)}
    n_unnamed = next((i for i, (name, _) in enumerate(named) if name), 0)
    declared: dict[str, Declared] = dict.fromkeys(names[:n_unnamed], "unnamed")
    return Cells(columns, notes, top.names is not None, declared=declared)


def _equals(column: pa.ChunkedArray, word: str) -> np.ndarray:
    if is_text(column):
        return mask(pc.equal(text(column), word))
    return mask(column.is_null()) & (not word)


def _rows_equal(body: pa.Table, row: Row) -> np.ndarray:
    equal = np.ones(body.num_rows, dtype=bool)
    for i, column in enumerate(body.columns):
        equal &= _equals(column, cell_at(row, i))
        if not equal.any():
            break
    return equal


def _without(body: pa.Table, rows: np.ndarray) -> pa.Table:
    """By slices where it can, as a filter copies the table."""
    edges = np.flatnonzero(np.diff(rows, prepend=True, append=True)).reshape(-1, 2)
    if not rows.any():
        return body
    if len(edges) > 100:
        return body.filter(~rows)
    return pa.concat_tables([body[:0], *(body[start:stop] for start, stop in edges)])


def _are_comments(body: pa.Table) -> np.ndarray:
    """A "#" starts a comment among numbers. Among words it must stand apart, unlike a hashtag's."""
    if not body.num_columns or not is_text(first := body.column(0)):
        return np.zeros(body.num_rows, dtype=bool)
    marked = mask(pc.starts_with(first, "#").fill_null(False))
    if not marked.any():
        return marked
    others = text(first.filter(~marked)[:100]).to_pylist()
    is_numbers = 2 * sum(bool(VALUE.fullmatch(cell)) for cell in others) > len(others)
    words = text(first)
    comments = marked & (~is_gap(words) if is_numbers else matches(words, "#+( .*)?"))
    return comments & (comments.mean() < 0.5)


def _n_footnotes(body: pa.Table, levels: frozenset[str] | None) -> int:
    """How many last rows have only words in their first cell. A second file needs a sentence."""
    for n in range(min(30, body.num_rows) if body.num_columns > 1 else 0):
        first, *rest = (column[-1 - n].as_py() for column in body.columns)
        cell = tidy(str(first))
        is_data = levels is not None and (len(cell.split()) < 3 or loose(cell) in levels)
        if is_data or cell.lower() in GAP_WORDS or VALUE.fullmatch(cell) or set(rest) - {"", None}:
            return n
    return 0


def _ends_with_total(body: pa.Table, levels: frozenset[str]) -> bool:
    """Whether the last row starts with "Total", in a column where no other row says so."""
    for column in body.columns:
        if cell := tidy(str(column[-1].as_py() or "")):
            is_total = body.num_rows > 2 and TOTAL.fullmatch(cell) and loose(cell) not in levels
            return bool(is_total) and _equals(column, cell).sum() == 1
    return False
