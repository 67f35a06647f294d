"""Spreadsheets: the sheet that holds the table, as columns."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from regexp.data.readers.body import name_columns
from regexp.data.readers.cells import Cells, written
from regexp.data.readers.header import N_TOP, find_top
from regexp.data.readers.names import listing, loose, match_columns
from regexp.data.readers.reading import Reading
from regexp.errors import UserError

Grid = list[list[object]]


def read_workbook(path: Path, reading: Reading, wanted: Sequence[str]) -> Cells:
    sheets = _sheets(path, with_hidden=reading.sheet is not None)
    name = _choose(sheets, reading.sheet, wanted, path.name)
    rows = sheets[name]
    if not rows:
        raise UserError(f'Sheet "{name}" of {path.name} is empty. Check dataset.sheet.')
    top = find_top([[_word(cell) for cell in row] for row in rows[:N_TOP]], reading, wanted)
    columns = zip(*rows[top.start :], strict=True)
    body = pa.table({str(i): _column(values) for i, values in enumerate(columns)})
    cells = name_columns(top, body, path.name, reading)
    if reading.sheet is None and sum(map(bool, sheets.values())) > 1:
        note = f'Read the sheet "{name}". Set dataset.sheet for another.'
        return replace(cells, notes=(note, *cells.notes))
    return cells


def _sheets(path: Path, with_hidden: bool) -> dict[str, Grid]:
    """The non-empty rows of each sheet."""
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            names = book.sheet_names if with_hidden or not shown else shown
            grids = {name: _unmerged(book, name) for name in names}
    except CalamineError as error:
        raise UserError(
            f"{path.name} is not a workbook that can be opened ({error}). "
            "Unpack it if it is an archive, or save it again as xlsx or CSV."
        ) from error
    return {name: [row for row in grid if any(map(_word, row))] for name, grid in grids.items()}


def _unmerged(book: CalamineWorkbook, name: str) -> Grid:
    """Each cell of a merged range holds its value, unless that is a title, alone in its row."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        sheet, ranges = book.get_sheet_by_name(name, load_merged_cells=False), []
    grid: Grid = [list(row) for row in sheet.to_python()]
    first_row, first_column = sheet.start or (0, 0)
    for (top, left), (bottom, right) in ranges:
        rows, at = grid[top - first_row : bottom - first_row + 1], left - first_column
        if top < first_row or not rows or not 0 <= at < len(rows[0]):
            continue
        if sum(cell != "" for cell in rows[0]) > 1:
            stop = min(right - first_column + 1, len(rows[0]))
            for row in rows:
                row[at:stop] = [rows[0][at]] * (stop - at)
    return grid


def _choose(sheets: dict[str, Grid], given: str | None, wanted: Sequence[str], source: str) -> str:
    """The given sheet, or else the largest of those that have the most wanted names."""
    if given is not None:
        if found := match_columns([given], sheets):
            return found[given]
        raise UserError(
            f"dataset.sheet={given} is not a sheet of {source}. It has {listing([*sheets], 12)}."
        )
    names = set(map(loose, wanted))

    def merit(name: str) -> tuple[int, int]:
        rows = ({loose(c) for c in row if isinstance(c, str)} for row in sheets[name][:10])
        return max((len(names & row) for row in rows), default=0), sum(map(len, sheets[name]))

    return max(sheets, key=merit)


def _word(cell: object) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def _column(values: Sequence[object]) -> pa.ChunkedArray:
    """Numbers where every cell is stored as one, so that no decimal mark has to be guessed."""
    cells = [None if value == "" else value for value in values]
    numbers = [cell for cell in cells if type(cell) in (int, float)]
    if len(numbers) + cells.count(None) < len(cells):
        return written(map(_word, values))
    column = pa.chunked_array([[None if c is None else float(_word(c)) for c in cells]], "float64")
    try:
        return column.cast(pa.int64())
    except pa.ArrowInvalid:
        return column
