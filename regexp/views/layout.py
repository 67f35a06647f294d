"""A table as lines of text that fit the terminal."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import pandas as pd
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from regexp.results.tables import NUMBER
from regexp.wording import number, plain

WIDTH = 100
GAP = "  "
WIDEST_LABEL = 40
# A column's heading and then its cells.
Column = list[str]


def _columns(table: pd.DataFrame) -> list[Column]:
    return [[plain(name), *map(number, cells)] for name, cells in table.items()]


def _width(columns: Sequence[Column]) -> int:
    return sum(max(map(cell_len, column)) + len(GAP) for column in columns) - len(GAP)


def fits(table: pd.DataFrame) -> bool:
    return _width(_columns(table)) <= WIDTH


def table_lines(table: pd.DataFrame, bold: Sequence[bool] = ()) -> Iterator[Text]:
    """Nothing is cut. Columns that do not fit continue below, beside the labels again."""
    if not (columns := _columns(table)):
        return
    labels = _labels(columns)
    blocks = [list(labels)]
    for column in columns[len(labels) :]:
        if _width([*blocks[-1], column]) > WIDTH and len(blocks[-1]) > len(labels):
            blocks.append(list(labels))
        blocks[-1].append(column)
    for at, block in enumerate(blocks):
        if at:
            yield Text()
        yield from _block_lines(block, bold)


def _labels(columns: Sequence[Column]) -> Sequence[Column]:
    """The first few columns that tell the rows apart, or else the very first."""
    for count in range(1, len(columns)):
        labels = columns[:count]
        if _width(labels) > WIDEST_LABEL:
            break
        if len(set(zip(*labels, strict=True))) == len(columns[0]):
            return labels
    return columns[:1]


def _block_lines(columns: Sequence[Column], bold: Sequence[bool]) -> Iterator[Text]:
    widths = [_width([column]) for column in columns]
    for _ in range(_width(columns) - WIDTH):  # Long cells take several lines.
        widths[widths.index(max(widths))] -= 1
    numeric = [all(NUMBER.fullmatch(text) for text in cells if text) for _, *cells in columns]

    def lines(cells: Sequence[str], style: str) -> Iterator[Text]:
        for parts in zip_longest(*map(_folded, cells, widths, strict=True), fillvalue=""):
            yield Text(GAP.join(map(_padded, parts, widths, numeric, strict=True)).rstrip(), style)

    headings, *rows = zip(*columns, strict=True)
    yield from lines(headings, "bold")
    yield Text("─" * (sum(widths) + len(GAP) * (len(widths) - 1)))
    for cells, marked in zip_longest(rows, bold):
        yield from lines(cells, "bold cyan" if marked else "")


def _folded(text: str, width: int) -> list[str]:
    """Between words, where it can be."""
    if cell_len(text) <= width:
        return [text]
    return [line.plain.rstrip() for line in Text(text).wrap(Console(), width)]


def _padded(text: str, width: int, right: bool) -> str:
    room = " " * (width - cell_len(text))
    return room + text if right else text + room
