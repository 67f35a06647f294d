"""Delimited text to cells. Python reads the top of the file, and Arrow the body."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regexp.data.readers.body import name_columns
from regexp.data.readers.cells import Cells
from regexp.data.readers.dialect import (
    DECORATION,
    UNICODE,
    find_delimiter,
    find_encoding,
    open_bytes,
    read_lines,
    split_records,
)
from regexp.data.readers.header import N_TOP, Top, find_top
from regexp.data.readers.names import count, listing
from regexp.data.readers.reading import Reading
from regexp.errors import UserError

BLOCK = 1 << 22  # bytes parsed at a time, and so the longest row
COMMENT = ("#", "```", "sep=")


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
    is_padded = delimiter == " " or any(f'{delimiter} "' in line for line in head)
    records = _top_records(split_records(read_lines(path, encoding), delimiter))
    if not records:
        raise UserError(f"{path.name} is empty. Check that it was saved whole.")
    top = find_top([row for _, row in records], reading, wanted)
    body = records[top.start :]
    if not body:
        return name_columns(top, pa.table({}), path.name, reading)
    width = Counter(len(row) for _, row in body).most_common(1)[0][0]
    top, skip = _fit_header(top, [row for _, row in body], width, path.name), body[0][0]
    if is_padded:
        rows = split_records(islice(read_lines(path, encoding), skip, None), delimiter)
        table = _cut(_unpadded(rows, delimiter), "utf-8", delimiter, 0, width, path.name)
    else:
        table = _cut(open_bytes(path), encoding, delimiter, skip, width, path.name)
    _require_closed_quotes(table, delimiter, path.name)
    return replace(name_columns(top, table, path.name, reading), delimiter=delimiter)


def _top_records(records: Iterable[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """The first records that are not empty, nor comments among rows of another width."""
    top = list(islice(((at, row) for at, row in records if "".join(row).strip()), N_TOP))
    widths = Counter(len(row) for _, row in top if not row[0].startswith(COMMENT))
    usual = widths.most_common(1)[0][0] if widths else 0
    top = [(at, _uncommented(row, usual)) for at, row in top]
    return [(at, row) for at, row in top if len(row) == usual or not row[0].startswith(COMMENT)]


def _uncommented(row: list[str], width: int) -> list[str]:
    """NumPy writes its header as a comment."""
    return row[1:] if row[0] == "#" and len(row) == width + 1 else row


def _fit_header(top: Top, body: Sequence[list[str]], width: int, source: str) -> Top:
    """The header, checked against the rows. R leaves out the name of its column of row names."""
    if top.names is None:
        return top
    n_names = len(top.names)
    if not any(top.names[width:]) and not any("".join(row[n_names:]).strip() for row in body):
        return top
    if n_names == width - 1 and _has_row_names(body):
        return replace(top, names=["", *top.names])
    raise UserError(
        f"{source} has {count(n_names, 'name')} in its header but {count(width, 'cell')} in a "
        "row. Set dataset.delimiter, or put quotes around cells that contain the delimiter."
    )


def _has_row_names(body: Sequence[list[str]]) -> bool:
    names = [row[0] for row in body]
    counts_up = names == [str(i + 1) for i in range(len(names))]
    return counts_up or len({name for name in names if name[:1].isalpha()}) == len(names) > 2


def _unpadded(records: Iterable[tuple[int, list[str]]], delimiter: str) -> pa.NativeFile:
    """The records written again without padding, which Arrow would take for part of a cell."""
    sink = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    csv.writer(sink, delimiter=delimiter).writerows(row for _, row in records)
    return pa.BufferReader(sink.detach().getbuffer())


def _cut(
    stream: pa.NativeFile, encoding: str, delimiter: str, skip: int, width: int, source: str
) -> pa.Table:
    """All rows after `skip` lines, as `width` columns of text."""
    ragged: list[pyarrow.csv.InvalidRow] = []

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        if DECORATION.fullmatch(row.text):
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(i) for i in range(width)]
    read = pyarrow.csv.ReadOptions(
        use_threads=False, block_size=BLOCK, skip_rows=skip, column_names=names, encoding=encoding
    )
    parse = pyarrow.csv.ParseOptions(
        delimiter=delimiter, newlines_in_values=True, invalid_row_handler=judge
    )
    convert = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    try:
        with stream:
            return pyarrow.csv.read_csv(stream, read, parse, convert)
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise UnicodeError from error
        if not ragged:
            raise
        raise UserError(
            f"Row {ragged[0].number} of {source} has {count(ragged[0].actual_columns, 'cell')} "
            f"where the others have {width}: {listing([ragged[0].text])}. Mend or remove that "
            "row, close any open quote, or set dataset.delimiter."
        ) from error


def _require_closed_quotes(table: pa.Table, delimiter: str, source: str) -> None:
    """An open quote makes one cell of the rows below it, and that can leave the width right."""
    cell, mark = rf"[^\n\x{ord(delimiter):02x}]*", rf"\x{ord(delimiter):02x}"
    rows = rf"(\n({cell}{mark}){{{min(table.num_columns - 1, 30)},}}{cell}){{3}}"
    for column in table.columns if table.num_columns > 1 else ():
        long = column.filter(pc.greater(pc.binary_length(column), max(30, 3 * table.num_columns)))
        if len(long) and len(found := long.filter(pc.match_substring_regex(long, rows))):
            raise UserError(
                f"{source} has a quote that is not closed, at {listing([found[0].as_py()])}. "
                "Close it or remove it."
            )
