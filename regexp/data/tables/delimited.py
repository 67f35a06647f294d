"""Delimited text: chardet names the encoding, CleverCSV the delimiter, and Arrow cuts the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from regexp.data.tables.cells import Cells
from regexp.data.tables.header import N_TOP, Top, find_top, name_columns
from regexp.data.tables.names import count, listing, loose
from regexp.data.tables.reading import Reading
from regexp.errors import UserError

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
ONE_COLUMN = "\x1f"  # a delimiter that no text contains
BLOCK = 1 << 24  # bytes that are examined for the encoding, and parsed at a time
DECORATION = re.compile(r"[\s,;|\x1a]*|```\w*\s*|sep=.\s*|#.*|\(\d+ rows\)", re.DOTALL)


def read_delimited(path: Path, reading: Reading, wanted: Sequence[str]) -> Cells:
    encoding = _encoding(path, reading.encoding)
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


def _open(path: Path) -> pa.NativeFile:
    with path.open("rb") as file:
        is_gzip = file.read(2) == b"\x1f\x8b"
    return pa.input_stream(pa.OSFile(bytes(path)), compression="gzip" if is_gzip else None)


def _lines(path: Path, encoding: str) -> Iterator[str]:
    with io.TextIOWrapper(_open(path), encoding) as file:
        yield from file


def _encoding(path: Path, legacy: str | None) -> str:
    # Offered every code page, a detector takes a mostly numeric Latin-1 file for Chinese.
    import chardet

    with _open(path) as file:
        head = file.read(BLOCK + 4)
    try:
        known = [*UNICODE, legacy or "cp1252"]
        found = chardet.detect(head, max_bytes=BLOCK, include_encodings=known)["encoding"]
    except ValueError as error:
        raise UserError(f"dataset.encoding={legacy} is not known. Try cp1252 or cp932.") from error
    if found is None:
        raise UserError(f"{path.name} is not a table. Give delimited text, xlsx or Parquet.")
    return (legacy or "utf-8") if found == "ascii" else found


def _read(path: Path, encoding: str, reading: Reading, wanted: Sequence[str]) -> Cells:
    head = list(islice(_lines(path, encoding), 500))
    delimiter = _delimiter(head, reading.delimiter, wanted)
    is_padded = delimiter == " " or any(f'{delimiter} "' in line for line in head)
    records = _top_records(_split(_lines(path, encoding), delimiter))
    if not records:
        raise UserError(f"{path.name} is empty. Check that it was saved whole.")
    top = find_top([row for _, row in records], reading.header, wanted)
    body = records[top.start :]
    if not body:
        return name_columns(top, pa.table({}), path.name)
    width = Counter(len(row) for _, row in body).most_common(1)[0][0]
    top, skip = _fit_header(top, [row for _, row in body], width, path.name), body[0][0]
    if is_padded:
        rows = _split(islice(_lines(path, encoding), skip, None), delimiter)
        table = _cut(_unpadded(rows, delimiter), "utf-8", delimiter, 0, width, path.name)
    else:
        table = _cut(_open(path), encoding, delimiter, skip, width, path.name)
    return replace(name_columns(top, table, path.name), delimiter=delimiter)


def _delimiter(head: Sequence[str], given: str | None, wanted: Sequence[str]) -> str:
    if given is not None:
        return _given_delimiter(given)
    lines = [line.replace("\0", "") for line in head if not DECORATION.fullmatch(line)]
    if not lines or loose(lines[0]) in map(loose, wanted):
        return ONE_COLUMN
    lines = lines[: max(3, min(30, 20_000 // len(lines[-1])))]
    marks = {frozenset(mark for mark in ",;\t|" if mark in line) for line in lines}
    # With one candidate there is no question, and no need to wait for the sniffer to load.
    only = "".join(marks.pop()) if len(marks) == 1 else ""
    found = only if len(only) == 1 else _sniff("".join(lines))
    return " " if found == "\t" and _is_aligned(lines) else found


def _given_delimiter(given: str) -> str:
    delimiter = DELIMITERS.get(given, given.replace(r"\t", "\t"))
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise UserError(
            f"dataset.delimiter={given} must be one character, or one of {', '.join(DELIMITERS)}."
        )
    return delimiter


def _sniff(sample: str) -> str:
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(sample, list(DELIMITERS.values()))
    return str(dialect.delimiter if dialect and dialect.delimiter else ONE_COLUMN)


def _is_aligned(lines: Sequence[str]) -> bool:
    """Whether runs of spaces divide the columns as well as tabs do."""
    has_runs = any(re.search(r"\d  +[-\d]", line) for line in lines)
    return has_runs and len({len(row) for _, row in _split(lines, " ")}) == 1


def _split(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the number of lines before it. A space stands for any run of blanks."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader, before = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    for row in reader:
        yield before, row
        before = reader.line_num


def _top_records(records: Iterable[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """The first records that are not empty, nor comments among rows of another width."""
    top = list(islice(((at, row) for at, row in records if "".join(row).strip()), N_TOP))
    plain = [len(row) for _, row in top if not DECORATION.fullmatch(row[0])]
    usual = Counter(plain).most_common(1)[0][0] if plain else None
    is_comment = [row[0].startswith(("#", "```", "sep=")) for _, row in top]
    return [
        (at, row)
        for (at, row), comment in zip(top, is_comment, strict=True)
        if not comment or usual in (None, len(row))
    ]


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
