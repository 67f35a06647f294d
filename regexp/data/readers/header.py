"""Where a table starts among titles, prose and units, and what its columns are called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from regexp.data.readers.cells import GAP_WORDS
from regexp.data.readers.names import count, loose, tidy
from regexp.data.readers.reading import Reading

N_TOP = 60  # rows in which to look for the header
VALUE = re.compile(r"[-+−(\s$€£¥.,]*\d[-+\d.,:/'’)%$€£¥\seETZ]*")

Row = Sequence[str]


@dataclass(frozen=True)
class Top:
    """The top of a table: its header, if any, and the index of its first data row."""

    names: Row | None
    start: int
    notes: tuple[str, ...]


def find_top(rows: Sequence[Row], reading: Reading, wanted: Sequence[str]) -> Top:
    """Find the header among the first non-empty `rows`, with `wanted` names as a clue."""
    rows = [[tidy(cell) for cell in row] for row in rows]
    valued, header = _valued_columns(rows), reading.header
    at = _row_with_names(rows, wanted) if header is not False else None
    is_named = at is not None
    at = _first_full_row(rows, valued) if at is None else at
    notes = [f"Skipped {count(at, 'row')} above the table."] if at else []
    if not (is_named or (_is_header(rows[at:], valued) if header is None else header)):
        way_out = " If the first row holds names, set dataset.header=true." * (header is None)
        return Top(None, at, (*notes, f"No header: columns are named by position.{way_out}"))
    if not is_named and header is None and _is_data(rows[at], valued):
        notes.append("The header is mostly numbers. If it is data, set dataset.header=false.")
    if _is_units(rows[at + 1 :], valued, reading.levels):
        return Top(rows[at], at + 2, (*notes, "Skipped a row of units below the header."))
    return Top(rows[at], at + 1, tuple(notes))


def cell_at(row: Row, i: int) -> str:
    return row[i] if i < len(row) else ""


def _said(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell.lower() not in GAP_WORDS]


def _valued_columns(rows: Sequence[Row]) -> list[int]:
    """The columns whose lower rows are mostly numbers or dates."""
    lower = rows[len(rows) // 2 :][-10:]
    columns = (_said([cell_at(row, i) for row in lower]) for i in range(max(map(len, lower))))
    return [i for i, cells in enumerate(columns) if 2 * _n_values(cells) > len(cells)]


def _n_values(cells: Sequence[str]) -> int:
    return sum(bool(VALUE.fullmatch(cell)) for cell in cells)


def _is_data(row: Row, valued: Sequence[int]) -> bool:
    cells = _said([cell_at(row, i) for i in valued])
    return 2 * _n_values(cells) > len(cells)


def _width(row: Row) -> int:
    return sum(map(bool, row))


def _row_with_names(rows: Sequence[Row], wanted: Sequence[str]) -> int | None:
    """The fullest row that has wanted names. Digits are no clue, as they may be positions."""
    names = {loose(name) for name in wanted if not VALUE.fullmatch(name)}
    widest = max(map(_width, rows))
    full = (i for i, row in enumerate(rows[:30]) if names and 2 * _width(row) > widest)
    found = [i for i in full if any(cell[:1] and loose(cell) in names for cell in _words(rows[i]))]
    # The next row may be the true header below a row of groups, or data with a name as a label.
    close = [i for i in found if i == found[0] or (i == found[0] + 1 and _is_words(rows[i]))]
    return max(close, key=lambda i: len(set(rows[i]) - {""}), default=None)


def _is_words(row: Row) -> bool:
    return not _n_values(row)


def _words(row: Row) -> list[str]:
    return [cell for cell in row if not VALUE.fullmatch(cell)]


def _first_full_row(rows: Sequence[Row], valued: Sequence[int]) -> int:
    """The header if there is one, or else the first row of data."""
    usual = median(map(_width, rows[len(rows) // 2 :]))
    full = [i for i, row in enumerate(rows) if 2 * _width(row) > usual]
    first_data = next((i for i in full if _is_data(rows[i], valued)), None)
    above = [i for i in full if i < first_data] if first_data is not None else full[:2]
    if above:
        return max(above, key=lambda i: len(set(rows[i]) - {""}))
    return next(i for i, row in enumerate(rows) if i == full[0] or _is_data(row, valued))


def _is_header(rows: Sequence[Row], valued: Sequence[int]) -> bool:
    """Whether the first row is unlike the rest: words above numbers, or words that never recur."""
    first = rows[0]
    if _is_axis(first) and not any(map(_is_axis, rows[1:])):
        return True
    if valued:
        return bool(_words(_said([cell_at(first, i) for i in valued])))
    return 2 * _n_recurring(rows) <= _width(first)


def _is_axis(row: Row) -> bool:
    """Whether a row is evenly spaced, as years, wavelengths and pandas' own column names are."""
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 9]
    if len(numbers) < max(3, _width(row) - 1) or 0 < numbers[0] < 100:
        return False
    steps = {b - a for a, b in pairwise(numbers)}
    return len(steps) == 1 and steps.pop() > 0


def _n_recurring(rows: Sequence[Row], skip: Sequence[int] = ()) -> int:
    """How many cells of the first row appear again in their columns."""
    cells = [(i, cell) for i, cell in enumerate(rows[0]) if cell and i not in skip]
    return sum(any(cell_at(row, i) == cell for row in rows[1:]) for i, cell in cells)


def _is_units(rows: Sequence[Row], valued: Sequence[int], levels: frozenset[str] | None) -> bool:
    """Whether the first row has only words, seen nowhere else, where the rest have numbers."""
    if len(rows) < 3 or not valued:
        return False
    cells = _said([cell_at(rows[0], i) for i in valued])
    # Each row of a second file is owed a prediction, so one that could be data is.
    if levels is not None and (len(set(cells)) < 2 or levels & set(map(loose, rows[0]))):
        return False
    return bool(cells) and not _n_values(cells) and not _n_recurring(rows, skip=valued)
