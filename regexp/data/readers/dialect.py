"""How a text file is written: chardet names its encoding, and CleverCSV its delimiter."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from regexp.data.readers.names import loose
from regexp.data.readers.records import DECORATION, split_records
from regexp.errors import UserError

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
ONE_COLUMN = "\x1f"  # a delimiter that no text contains
N_EXAMINED = 1 << 25  # bytes that decide the encoding


def find_encoding(path: Path, legacy: str | None) -> str:
    # Offered every code page, a detector takes a mostly numeric Latin-1 file for Chinese.
    import chardet

    with path.open("rb") as file:
        head = file.read(N_EXAMINED + 4)
    try:
        known = [*UNICODE, legacy or "cp1252"]
        found = chardet.detect(head, max_bytes=N_EXAMINED, include_encodings=known)["encoding"]
    except ValueError as error:
        raise UserError(f"dataset.encoding={legacy} is not known. Try cp1252 or cp932.") from error
    if found is None:
        raise UserError(
            f"{path.name} is not a table in a format that regexp reads. Save it as CSV."
        )
    return (legacy or "utf-8") if found == "ascii" else found


def find_delimiter(head: Sequence[str], given: str | None, wanted: Sequence[str]) -> str:
    if given is not None:
        return _given_delimiter(given)
    lines = [line.replace("\0", "") for line in head if not DECORATION.fullmatch(line)]
    if not lines or loose(lines[0]) in map(loose, wanted):
        return ONE_COLUMN
    names = {loose(name) for name in wanted if not name.isdecimal()}
    named = (
        i
        for i, line in enumerate(lines[:-3])
        if names & set(map(loose, re.split(r'[,;|\s"]+', line[:999])))
    )
    lines = lines[next(named, 0) :]  # what is above a wanted name is no part of the table
    # Quoted text hides its marks and its line breaks.
    sample = "".join(lines[: max(3, 200_000 // len(lines[-1]))])
    lines = re.sub(r'"(?:[^"\\]|\\.)*+"', "q", sample, flags=re.DOTALL).splitlines(keepends=True)
    runs = {mark: _longest_run(lines, mark) for mark in ";\t|,"}
    longest = max(runs.values(), key=len)
    is_table = 2 * len(longest) > len(lines)
    marks = [mark for mark, run in runs.items() if is_table and len(run) == len(longest)]
    start = max(longest.start - 1, 0) if is_table else len(lines) // 2
    lines = lines[start:][: max(3, min(30, 20_000 // len(lines[-1])))]
    found = _obvious(marks, lines) or _sniff("".join(lines))
    return " " if found == "\t" and _is_aligned(lines) else found


def _longest_run(lines: Sequence[str], mark: str) -> range:
    """The longest stretch of lines that all have the mark: the table, among titles and notes."""
    breaks = [-1, *(i for i, line in enumerate(lines) if mark not in line), len(lines)]
    return max((range(before + 1, after) for before, after in pairwise(breaks)), key=len)


def _given_delimiter(given: str) -> str:
    delimiter = DELIMITERS.get(given, given.replace(r"\t", "\t"))
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise UserError(
            f"dataset.delimiter={given} must be one character, or one of {', '.join(DELIMITERS)}."
        )
    return delimiter


def _obvious(marks: Sequence[str], lines: Sequence[str]) -> str | None:
    """The mark that runs through the table, unless it is a comma that may be a decimal mark.

    This spares most files the sniffer, which takes longer to import than they take to read.
    """
    if marks == [","] and any(re.search(r"\d,\d+[ ;\t|]|[ ;\t|]-?\d+,\d+$", x) for x in lines):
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
