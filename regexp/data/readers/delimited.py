"""Delimited text to cells. Python reads the top of the file, and Arrow the body."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from regexp.data.readers.body import name_columns
from regexp.data.readers.cells import Cells
from regexp.data.readers.dialect import (
    UNICODE,
    find_delimiter,
    find_encoding,
)
from regexp.data.readers.header import N_TOP, Top, find_top, is_header
from regexp.data.readers.names import count, loose, tidy
from regexp.data.readers.reading import Reading
from regexp.data.readers.records import Body, is_sentence, read_lines, split_records, trimmed
from regexp.errors import UserError

# Not "#,name", a colour, a rank or a spreadsheet's error.
COMMENT = re.compile(r"#(?![0-9a-fA-F]*[,;|]|[A-Z/0]+[!?]|N/A)|% |//|```|sep=")

Record = tuple[int, list[str]]  # the number of lines before a row, and its cells


def read_delimited(path: Path, reading: Reading, wanted: Sequence[str]) -> Cells:
    encoding = find_encoding(path, reading.encoding)
    try:
        cells = _read(path, encoding, reading, wanted)
    except UnicodeError as error:
        raise UserError(
            f"{path.name} is not {encoding} text throughout. Set dataset.encoding, such as "
            "dataset.encoding=cp1252, or save it as UTF-8."
        ) from error
    if encoding.lower() in UNICODE or reading.encoding:
        return cells
    note = f"Read as {encoding} text. If letters look wrong, set dataset.encoding."
    return replace(cells, notes=(note, *cells.notes))


def _read(path: Path, encoding: str, reading: Reading, wanted: Sequence[str]) -> Cells:
    head = list(islice(read_lines(path, encoding), 500))
    delimiter = find_delimiter(head, reading.delimiter, wanted)
    records = _top_records(read_lines(path, encoding), delimiter, wanted)
    if not records:
        raise UserError(f"{path.name} is empty, or all comments. Check that it was saved whole.")
    top = find_top([row for _, row in records], reading, wanted)
    body = records[top.start :]
    if not body:
        return name_columns(top, pa.table({}), path.name, reading)
    top, width = _fit_header(top, [row for _, row in body], delimiter, path.name)
    rows = Body(path, encoding, delimiter, body[0][0], width)
    is_irregular = delimiter == " " or any(
        f'{delimiter} "' in line or '\\"' in line for line in head
    )
    table = None if is_irregular else rows.regular()
    if table is None:
        table, n_short = rows.mended(n_needed=len(trimmed(top.names)) if top.names else width)
        if n_short:
            note = f"In {count(n_short, 'short row')}, the missing last cells became gaps."
            top = replace(top, notes=(*top.notes, note))
    rows.require_closed_quotes(table)
    return replace(name_columns(top, table, path.name, reading), delimiter=delimiter)


def _top_records(lines: Iterable[str], delimiter: str, wanted: Sequence[str]) -> list[Record]:
    """The first rows, without comments, though the header may be one, as NumPy writes it."""
    comments: list[Record] = []
    rows: list[Record] = []
    for at, row in split_records(lines, delimiter):
        if not "".join(row).strip():
            continue
        is_comment = not rows and COMMENT.match(delimiter.join(row))
        (comments if is_comment else rows).append((at, row))
        if len(rows) == N_TOP:
            break
    if not rows:
        return []
    width = _usual_width([row for _, row in rows[-50:]])
    rows[1:] = [(at, row) for at, row in rows[1:] if not _is_late_comment(row, width)]
    if delimiter == " ":
        fits = (width - 1, width)
        rows = [
            (at, row if len(row) in fits or not is_sentence(row) else [" ".join(row)])
            for at, row in rows
        ]
    return _commented_header(comments, rows, width, delimiter, wanted) + rows if comments else rows


def _is_late_comment(row: list[str], width: int) -> bool:
    return row[0] == "#" or (len(row) != width and bool(COMMENT.match(row[0])))


def _commented_header(
    comments: list[Record], rows: list[Record], width: int, delimiter: str, wanted: Sequence[str]
) -> list[Record]:
    """The comment that has a word for each column: with a wanted name, or right above the data."""
    names = {loose(name) for name in wanted if not name.isdecimal()}
    below = [[tidy(cell) for cell in row] for _, row in rows[:30]]
    for at, row in reversed(comments):
        is_apart = row[0] in ("#", "%", "//") and (delimiter == " " or len(row) > width)
        cells = row[1:] if is_apart else row
        if len(cells) != width or 2 * len(trimmed(cells)) <= width:
            continue
        if names & set(map(loose, cells)) and not names & set(map(loose, below[0])):
            return [(at, cells)]
        # Between blanks, any sentence may happen to have the right number of words.
        is_last = at == comments[-1][0] and (delimiter != " " or len(comments) == 1)
        if is_last and not is_header(below) and is_header([cells, *below]):
            return [(at, cells)]
    return []


def _usual_width(rows: Sequence[list[str]]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _fit_header(
    top: Top, body: Sequence[list[str]], delimiter: str, source: str
) -> tuple[Top, int]:
    """The header and the table's width. R leaves out the name of its column of row names."""
    width = _usual_width(body)
    if top.names is None:
        return top, width
    n_names = len(top.names)
    if width <= n_names or all(len(trimmed(row)) <= n_names for row in body):
        return top, max(width, len(trimmed(top.names)))
    if n_names == width - 1 and _has_row_names(body, delimiter):
        return replace(top, names=["", *top.names]), width
    raise UserError(
        f"{source} has {count(n_names, 'name')} in its header but {count(width, 'cell')} in a "
        "row. Name every column, or put quotes around cells that contain the delimiter."
    )


def _has_row_names(body: Sequence[list[str]], delimiter: str) -> bool:
    """Among commas, a few whole numbers may also be the front halves of decimals."""
    names = [row[0] for row in body]
    if len(set(names)) < len(names) or any(re.fullmatch(r"-.*|0[.,].*", name) for name in names):
        return False
    counts_up = names == [str(i + 1) for i in range(len(names))]
    return counts_up or delimiter != "," or len(names) > 20 or not names[0].isdecimal()
