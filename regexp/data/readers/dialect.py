"""How a text file is written: chardet names its encoding, and CleverCSV its delimiter."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from regexp.data.readers.names import loose
from regexp.errors import UserError

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
ONE_COLUMN = "\x1f"  # a delimiter that no text contains
N_EXAMINED = 1 << 25  # bytes that decide the encoding
DECORATION = re.compile(
    r"[\s,;|\x1a]*|```\w*\s*|sep=.\s*|#.*|\(\d+ rows\)|(Source|Notes?): .*", re.DOTALL
)


def open_bytes(path: Path) -> pa.NativeFile:
    with path.open("rb") as file:
        is_gzip = file.read(2) == b"\x1f\x8b"
    return pa.input_stream(pa.OSFile(bytes(path)), compression="gzip" if is_gzip else None)


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    with io.TextIOWrapper(open_bytes(path), encoding) as file:
        yield from file


def find_encoding(path: Path, legacy: str | None) -> str:
    # Offered every code page, a detector takes a mostly numeric Latin-1 file for Chinese.
    import chardet

    with open_bytes(path) as file:
        head = file.read(N_EXAMINED + 4)
    try:
        known = [*UNICODE, legacy or "cp1252"]
        found = chardet.detect(head, max_bytes=N_EXAMINED, include_encodings=known)["encoding"]
    except ValueError as error:
        raise UserError(f"dataset.encoding={legacy} is not known. Try cp1252 or cp932.") from error
    if found is None:
        raise UserError(f"{path.name} is not a table. Give delimited text, xlsx or Parquet.")
    return (legacy or "utf-8") if found == "ascii" else found


def find_delimiter(head: Sequence[str], given: str | None, wanted: Sequence[str]) -> str:
    if given is not None:
        return _given_delimiter(given)
    lines = [line.replace("\0", "") for line in head if not DECORATION.fullmatch(line)]
    if not lines or loose(lines[0]) in map(loose, wanted):
        return ONE_COLUMN
    lines = lines[: max(3, min(30, 20_000 // len(lines[-1])))]
    found = _obvious(lines) or _sniff("".join(lines))
    return " " if found == "\t" and _is_aligned(lines) else found


def _given_delimiter(given: str) -> str:
    delimiter = DELIMITERS.get(given, given.replace(r"\t", "\t"))
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise UserError(
            f"dataset.delimiter={given} must be one character, or one of {', '.join(DELIMITERS)}."
        )
    return delimiter


def _obvious(lines: Sequence[str]) -> str | None:
    """The mark that is in every line, unless it is a comma that may be a decimal mark.

    This spares most files the sniffer, which takes longer to import than they take to read.
    """
    bare = [re.sub('"[^"]*"', "", line) for line in lines]
    marks = [mark for mark in ";\t|," if all(mark in line for line in bare)]
    if marks == [","] and any(re.search(r"\d,\d+[ ;\t|]|[ ;\t|]-?\d+,\d+$", x) for x in bare):
        return None
    return marks[0] if marks and len(set(marks) - {","}) < 2 else None


def _sniff(sample: str) -> str:
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(sample, list(DELIMITERS.values()))
    return str(dialect.delimiter if dialect and dialect.delimiter else ONE_COLUMN)


def _is_aligned(lines: Sequence[str]) -> bool:
    """Whether runs of spaces divide the columns as well as tabs do."""
    has_runs = any(re.search(r"\d  +[-\d]", line) for line in lines)
    return has_runs and len({len(row) for _, row in split_records(lines, " ")}) == 1


def split_records(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the number of lines before it. A space stands for any run of blanks."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader, before = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    for row in reader:
        yield before, row
        before = reader.line_num
