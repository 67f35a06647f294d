"""The rows of delimited text as columns. Arrow cuts them, once Python has mended any odd ones."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regexp.data.readers.cells import GAP_WORDS
from regexp.data.readers.header import VALUE
from regexp.data.readers.names import count, listing
from regexp.errors import UserError

BLOCK = 1 << 22  # bytes parsed at a time, and so the longest row
DECORATION = re.compile(
    r"[\s,;|\x1a]*|```\w*\s*|sep=.\s*|#.*|\(\d+ rows\)|(Source|Notes?): .*", re.DOTALL
)


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    with path.open(encoding=encoding) as file:
        yield from file


def split_records(
    lines: Iterable[str], delimiter: str, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the number of lines before it. A space stands for any run of blanks."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    lines = (_with_doubled_quotes(line, delimiter) if '"' in line else line for line in lines)
    reader, before = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict), 0
    for row in reader:
        yield before, row
        before = reader.line_num


def _with_doubled_quotes(line: str, delimiter: str) -> str:
    r"""A backslash escapes a quote, unless the line is sound without that, as "C:\" is."""
    if '\\"' not in line:
        return line
    is_sound = line.count('"') % 2 == 0 and not re.search(rf'\\"[^"\n{re.escape(delimiter)}]', line)
    return line if is_sound else line.replace('\\"', '""')


def trimmed(row: Sequence[str]) -> Sequence[str]:
    """A row without its empty last cells."""
    return row[: next((n for n in range(len(row), 0, -1) if row[n - 1].strip()), 0)]


def is_sentence(row: list[str]) -> bool:
    """Whether a line that blanks cut into the wrong number of cells is prose, and no broken row."""
    return 4 * sum(bool(VALUE.fullmatch(cell)) for cell in row) < len(row)


@dataclass(frozen=True)
class Body:
    """A file's rows after `skip` lines, which should have `width` cells each."""

    path: Path
    encoding: str
    delimiter: str
    skip: int
    width: int

    def regular(self) -> pa.Table | None:
        """The columns, or None if some row has another width."""
        try:
            return self._cut(pa.OSFile(bytes(self.path)), self.encoding, self.skip)
        except pa.ArrowInvalid as error:
            if "UTF8" in str(error):
                raise UnicodeError from error
            return None

    def mended(self, n_needed: int) -> tuple[pa.Table, int]:
        """The columns, and how many rows had fewer than `n_needed` cells."""
        sink, n_short = io.TextIOWrapper(io.BytesIO(), "utf-8", newline=""), 0
        writer = csv.writer(sink, delimiter=self.delimiter)
        for before, row in self._records():
            if len(row) != self.width:
                if DECORATION.fullmatch(self.delimiter.join(row)):
                    continue
                row = self._fitted(row, self.skip + before + 1)
                if 1 < len(row) < n_needed:
                    n_short += 1
            writer.writerow([*row, *[""] * (self.width - len(row))])
        return self._cut(pa.BufferReader(sink.detach().getbuffer()), "utf-8", 0), n_short

    def _fitted(self, row: list[str], line: int) -> list[str]:
        """Empty cells may be spare, and last cells missing. Blanks do not show which are."""
        if self.delimiter == " ":
            if is_sentence(row):
                return [" ".join(row)]
            cells, remark = row[: self.width], row[self.width :]
            is_numbers = all(VALUE.fullmatch(cell) or cell.lower() in GAP_WORDS for cell in cells)
            if remark and is_numbers and all(map(str.isalpha, remark)) and "NA" not in remark:
                return cells  # such as "Provisional"
            way_out = "Write NA for each gap, and put quotes around cells that contain blanks."
        elif len(trimmed(row)) <= self.width:
            return row[: self.width]
        else:
            way_out = "Put quotes around cells that contain the delimiter, or remove that row."
        raise UserError(
            f"Row {line} of {self.path.name} has {count(len(row), 'cell')} where the others have "
            f"{self.width}: {listing([self.delimiter.join(row)])}. {way_out}"
        )

    def _records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        lines = islice(read_lines(self.path, self.encoding), self.skip, None)
        before = 0
        try:
            for before, row in split_records(lines, self.delimiter, strict):
                yield before, row
        except csv.Error as error:
            raise UserError(
                f"{self.path.name} has a quote that is not closed, just after row "
                f"{self.skip + before + 1} ({error}). Close it or remove it."
            ) from error

    def _cut(self, stream: pa.NativeFile, encoding: str, skip: int) -> pa.Table:
        names = [str(i) for i in range(self.width)]
        read = pyarrow.csv.ReadOptions(
            use_threads=False,
            block_size=BLOCK,
            skip_rows=skip,
            column_names=names,
            encoding=encoding,
        )
        parse = pyarrow.csv.ParseOptions(
            delimiter=self.delimiter,
            newlines_in_values=True,
            invalid_row_handler=lambda row: "skip" if DECORATION.fullmatch(row.text) else "error",
        )
        convert = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        with stream:
            return pyarrow.csv.read_csv(stream, read, parse, convert)

    def require_closed_quotes(self, table: pa.Table) -> None:
        """An open quote makes one cell of the rows below it, which a strict pass finds out."""
        mark = rf"\x{ord(self.delimiter):02x}"
        row = rf"\n([^\n{mark}]*{mark}){{{min(self.width - 1, 30)},}}"
        for column in table.columns if self.width > 1 else ():
            long = column.filter(pc.greater(pc.binary_length(column), max(24, 2 * self.width)))
            if len(long) and pc.any(pc.match_substring_regex(long, row)).as_py():
                deque(self._records(strict=True), maxlen=0)
                return
