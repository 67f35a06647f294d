"""Where a table starts among titles, prose and units, and what its columns are called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from regexp.data.readers.cells import GAP_WORDS
from regexp.data.readers.names import count, loose, tidy
from regexp.data.readers.reading import Reading

N_TOP = 200  # rows in which to look for the header
VALUE = re.compile(r"[-+−(<>≤≥=\s$€£¥.,]*\d[-+\d.,:/'’)%$€£¥\seETZ]*(?:[*#]+|(?<= )[a-z]{1,2})?")
PERIOD = re.compile(r"(1[89]|20)\d\d([-/ ]?[QM]?\d\d?){0,2}|\d\d?[-/.]\d\d?[-/.]\d{2,4}")
PROSE = {"the", "of", "and", "for", "at", "is", "are", "to", "from", "with", "by"}

Row = Sequence[str]


@dataclass(frozen=True)
class Top:
    """The top of a table: its header, if any, and the index of its first data row."""

    names: Row | None
    start: int
    notes: tuple[str, ...]


def find_top(rows: Sequence[Row], reading: Reading, wanted: Sequence[str]) -> Top:
    """Find the header among the first non-empty `rows`, with `wanted` names as a clue."""
    rows = [[tidy(cell) for cell in row] for row in rows[: max(30, 50_000 // len(rows[-1]))]]
    valued, header = _valued_columns(rows), reading.header
    at = _row_with_names(rows, wanted) if header is not False else None
    is_named = at is not None
    at = _first_full_row(rows, valued) if at is None else at
    notes = [f"Skipped {count(at, 'row')} above the table."] if at else []
    if not (is_named or (is_header(rows[at:]) if header is None else header)):
        way_out = (
            " If the first row holds names, set dataset.header=true." if header is None else ""
        )
        return Top(None, at, (*notes, f"No header: columns are named by position.{way_out}"))
    if not is_named and header is None and _is_data(rows[at], valued):
        notes.append("The header is mostly numbers. If it is data, set dataset.header=false.")
    start = at + 1
    while start <= at + 3 and _describes_columns(rows[start:], valued, reading.levels):
        start += 1
    if start > at + 1:
        notes.append(f"Skipped {count(start - at - 1, 'row')} of units or labels below the header.")
    return Top(rows[at], start, tuple(notes))


def cell_at(row: Row, i: int) -> str:
    return row[i] if i < len(row) else ""


def _said(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell.lower() not in GAP_WORDS]


def _lower(rows: Sequence[Row]) -> Sequence[Row]:
    """Some rows that are surely below the header."""
    return rows[len(rows) // 2 :][-20:]


def _valued_columns(rows: Sequence[Row]) -> list[int]:
    """The columns whose lower rows are mostly numbers or dates."""
    lower = _lower(rows)
    columns = (_said([cell_at(row, i) for row in lower]) for i in range(max(map(len, lower))))
    return [i for i, cells in enumerate(columns) if 2 * _n_values(cells) > len(cells)]


def _n_values(cells: Sequence[str]) -> int:
    return sum(bool(VALUE.fullmatch(cell)) for cell in cells)


def _is_data(row: Row, valued: Sequence[int]) -> bool:
    cells = _said([cell_at(row, i) for i in valued])
    return 2 * _n_values(cells) > len(cells)


def _width(row: Row) -> int:
    return sum(map(bool, row))


def _is_full(row: Row, usual: float) -> bool:
    """Whether over half its cells are filled, or half after the blank names of an index."""
    return 2 * _width(row) > usual or (
        2 * _width(row) == usual == len(row) and not row[0] and bool(row[-1])
    )


def _row_with_names(rows: Sequence[Row], wanted: Sequence[str]) -> int | None:
    """The best header among rows with wanted names. A position is no name, but a year is."""
    widest = max(map(_width, _lower(rows)))
    names = {loose(name) for name in wanted if not (name.isdecimal() and int(name) <= widest)}
    full = (i for i, row in enumerate(rows) if names and _is_full(row, widest))
    found = [i for i in full if not names.isdisjoint(map(loose, filter(None, rows[i])))]
    # Later rows may be the true header below prose or groups, or data with a name as a label.
    return _best_header(
        rows, [i for i in found if i == found[0] or _is_just_below(rows, found[0], i)]
    )


def _is_just_below(rows: Sequence[Row], first: int, later: int) -> bool:
    """Whether only a few rows of words lead from one row to another that is all words too."""
    return (
        later < first + 9
        and not any(_n_values(row) > 1 for row in rows[first + 1 : later])
        and not _n_values(rows[later])
    )


def _best_header(rows: Sequence[Row], candidates: Sequence[int]) -> int | None:
    """The first that has the most different names, unless it is wider than the table."""
    longest = max(map(len, _lower(rows)))

    def merit(i: int) -> tuple[bool, int]:
        return _width(rows[i]) <= longest, len({cell.lower() for cell in rows[i] if cell} - PROSE)

    return max(candidates, key=merit, default=None)


def _first_full_row(rows: Sequence[Row], valued: Sequence[int]) -> int:
    """The header if there is one, or else the first row of data."""
    usual = median(map(_width, _lower(rows)))
    full = [i for i, row in enumerate(rows) if _is_full(row, usual)] or [0]
    first_data = next((i for i in full if _is_data(rows[i], valued)), None)
    if first_data is not None and _is_axis(rows[first_data:]):
        return first_data
    above = [i for i in full if i < first_data] if first_data is not None else full[:2]
    if (best := _best_header(rows, above)) is not None:
        return best
    return next(i for i, row in enumerate(rows) if i == full[0] or _is_data(row, valued))


def is_header(rows: Sequence[Row]) -> bool:
    """Whether the first row is unlike the rest: words above numbers, or words that never recur."""
    if _is_axis(rows):
        return True
    if valued := _valued_columns(rows):
        cells = _said([cell_at(rows[0], i) for i in valued])
        return _n_values(cells) < len(cells)
    return 2 * _n_recurring(rows) <= _width(rows[0])


def _is_axis(rows: Sequence[Row]) -> bool:
    """Whether the first row alone is a run of periods, wavelengths or pandas' own column names."""
    return _is_run(rows[0]) and not any(map(_is_run, rows[1:]))


def _is_run(row: Row) -> bool:
    values = [cell for cell in row if VALUE.fullmatch(cell)]
    if len(set(values)) < max(2, len(values)):
        return False
    if all(map(PERIOD.fullmatch, values)):
        return True
    if len(values) < 3 or not all(cell.isdecimal() and len(cell) < 9 for cell in values):
        return False
    steps = {b - a for a, b in pairwise(map(int, values))}
    return len(steps) == 1 and steps.pop() > 0 and not 0 < int(values[0]) < 100


def _n_recurring(rows: Sequence[Row], skip: Sequence[int] = ()) -> int:
    """How many cells of the first row appear again in their columns."""
    skipped = set(skip)
    cells = [(i, cell) for i, cell in enumerate(rows[0]) if cell and i not in skipped]
    return sum(any(cell_at(row, i) == cell for row in rows[1:]) for i, cell in cells)


def _describes_columns(
    rows: Sequence[Row], valued: Sequence[int], levels: frozenset[str] | None
) -> bool:
    """Whether the first row has only words seen nowhere else, above numbers or a few labels."""
    if len(rows) < 3:
        return False
    first, lower = rows[0], _lower(rows)
    cells = [cell_at(first, i) for i in valued]
    above_numbers = [cell for cell in cells if cell == "-" or _said([cell])]  # "-" for no unit
    if _n_values(above_numbers) or _n_recurring(rows, skip=valued):
        return False
    # Each row of a second file is owed a prediction, so one that could be data is.
    if levels is not None:
        return len(set(above_numbers)) > 1 and levels.isdisjoint(map(loose, first))
    columns = ([cell_at(row, i) for row in lower] for i, cell in enumerate(first) if _said([cell]))
    return bool(above_numbers) or sum(2 * len(set(each)) < len(each) for each in columns) > 1
